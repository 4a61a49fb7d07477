"""The linear layer that turns features into probabilities, and its fitting."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.special import softmax

from niyet.inference.storage import load_arrays

COLLOCATION_WEIGHT = 0.3
"""Beside vectors of length 1, a collocation counts about as much as a word of a short text."""
NEVER = -1e4
"""The bias of an intent that had no training row."""
_FILE = "head.safetensors"


@dataclass(frozen=True)
class LinearHead:
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]

    def scores(self, features: Any) -> NDArray[np.float64]:
        return np.asarray(features @ self.weights + self.bias, dtype=np.float64)

    def probabilities(self, features: Any) -> NDArray[np.float64]:
        return np.asarray(softmax(self.scores(features), axis=1))

    def save(self, folder: Path) -> None:
        save_file({"weights": self.weights, "bias": self.bias}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**load_arrays(folder / _FILE))


def fit_linear(estimator: Any, features: Any, targets: NDArray[Any], width: int) -> LinearHead:
    """`estimator` is a linear classifier of scikit-learn's, and `width` the number of labels."""
    with warnings.catch_warnings():
        # scikit-learn suspects a regression problem when intents have a row or two each.
        warnings.filterwarnings("ignore", "The number of unique classes")
        estimator.fit(features, targets)
    coefficients, intercepts = estimator.coef_, np.atleast_1d(estimator.intercept_)
    if len(estimator.classes_) == 2:
        coefficients = np.vstack([-coefficients, coefficients]) / 2
        intercepts = np.concatenate([-intercepts, intercepts]) / 2
    weights = np.zeros((features.shape[1], width), dtype=np.float32)
    bias = np.full(width, NEVER, dtype=np.float32)
    weights[:, estimator.classes_] = coefficients.T
    bias[estimator.classes_] = intercepts
    return LinearHead(weights, bias)
