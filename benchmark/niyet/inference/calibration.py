"""Temperature scaling."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from niyet.inference.heads import NEVER


def best_scale(scores: NDArray[np.float64], golds: NDArray[np.int64]) -> float:
    """The inverse temperature at which held-out rows are likeliest."""
    trained = scores > NEVER / 2
    usable = trained[np.arange(len(golds)), golds]
    if not usable.any():
        return 1.0
    scores, golds, trained = scores[usable], golds[usable], trained[usable]
    # Counting one more row as a miss keeps the scale finite when every held-out row is right.
    doubt = 1 / (len(golds) + 2)

    def loss(log_scale: float) -> float:
        logs = log_softmax(scores * np.exp(log_scale), axis=1)
        return float(
            -(1 - doubt) * logs[np.arange(len(golds)), golds].mean() - doubt * logs[trained].mean()
        )

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), method="bounded").x))
