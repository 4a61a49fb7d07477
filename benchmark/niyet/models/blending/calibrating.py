"""Fits a blend's confidences to held-out rows."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from niyet.inference.calibration import Calibration, Floats
from niyet.inference.heads import NEVER

# Held-out rows are all in scope, so they can't say what dissimilarity should cost. This is in
# log-odds for a standard deviation, and was chosen on CLINC150's dev part.
_PENALTY = 1.0
_FEWEST_ROWS, _LEAST_DEVIATION = 8, 0.03
# Of the slope, the intercept, the floor and the ceiling.
_USUAL = np.array([1.0, 0.0, 0.0, 1.0])
_PRECISION = np.array([8.0, 2.0, 50.0, 200.0])
_BOUNDS = [(0.2, 3), (-5, 5), (0, 0.3), (0.8, 0.9999)]


def fit_calibration(scores: Floats, similarities: Floats, golds: NDArray[np.int64]) -> Calibration:
    """The likeliest one, under a prior that leaves the probabilities as they are."""
    if len(golds) < _FEWEST_ROWS:
        return Calibration()
    deviation = max(float(similarities.std()), _LEAST_DEVIATION)
    start = Calibration(usual_similarity=float(similarities.mean()), penalty=_PENALTY / deviation)
    evidence, right = start.evidence(scores, similarities), scores.argmax(axis=1) == golds
    chance = 1 / (scores > NEVER / 2).sum(axis=1)

    def at(values: Floats) -> Calibration:
        slope, intercept, floor, ceiling = map(float, values)
        return replace(start, slope=slope, intercept=intercept, floor=floor, ceiling=ceiling)

    def loss(values: Floats) -> float:
        confidence = chance + (1 - chance) * at(values).lead(evidence)
        likelihood = np.log(np.where(right, confidence, 1 - confidence)).sum()
        return float(_PRECISION @ (values - _USUAL) ** 2 / 2 - likelihood)

    return at(minimize(loss, [1, 0, 0.02, 0.98], method="L-BFGS-B", bounds=_BOUNDS).x)
