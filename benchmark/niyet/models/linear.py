"""Fits a linear head."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from niyet.inference.heads import NEVER, LinearHead


def fit_linear(estimator: Any, features: Any, targets: NDArray[Any], width: int) -> LinearHead:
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
