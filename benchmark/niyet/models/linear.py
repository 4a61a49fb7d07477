"""Fits a calibrated linear head."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from niyet.data.dataset import Example
from niyet.data.folds import stratify
from niyet.inference.heads import NEVER, LinearHead
from niyet.models.interface import Context

INNER_FOLDS = 5
ENOUGH_HELD_OUT_ROWS = 1000


def fit_head(
    estimator: Any,
    features: Any,
    examples: Sequence[Example],
    context: Context,
    as_new: Callable[[Any, Any], Any] = lambda held, trained: held,
) -> LinearHead:
    """Fits a scikit-learn linear model, and one temperature on held-out training rows.

    `as_new` gives the features that held-out rows would have if only the others were known.
    """
    targets, width = context.targets(examples), len(context.labels)
    scores, golds = [], []
    for held in held_out_folds(examples, context.seed):
        head = fit_linear(estimator, features[~held], targets[~held], width)
        scores.append(head.scores(as_new(features[held], features[~held])))
        golds.append(targets[held])
    scale = best_scale(np.vstack(scores), np.concatenate(golds)) if scores else 1.0
    head = fit_linear(estimator, features, targets, width)
    return LinearHead(head.weights * scale, head.bias * scale)


def held_out_folds(examples: Sequence[Example], seed: int) -> list[NDArray[np.bool_]]:
    """A mask for each inner fold, until they hold enough rows to calibrate on."""
    intents = np.array([example.intent for example in examples], dtype=object)
    inner = np.array(stratify(examples, INNER_FOLDS, seed))
    if len(set(intents[inner == 0])) < len(set(intents)) / 2:
        inner = np.array(stratify(examples, 2, seed))
    folds: list[NDArray[np.bool_]] = []
    for fold in range(INNER_FOLDS):
        held = inner == fold
        if not held.any() or np.sum(folds) >= ENOUGH_HELD_OUT_ROWS:
            break
        if len(set(intents[~held])) > 1:
            folds.append(held)
    return folds


def fit_linear(estimator: Any, features: Any, targets: NDArray[Any], width: int) -> LinearHead:
    with warnings.catch_warnings():
        # scikit-learn suspects a regression problem when intents have a row or two each.
        warnings.filterwarnings("ignore", "The number of unique classes")
        estimator.fit(features, targets)
    coefficients, intercepts = estimator.coef_, estimator.intercept_
    if len(estimator.classes_) == 2:
        coefficients = np.vstack([-coefficients, coefficients]) / 2
        intercepts = np.concatenate([-intercepts, intercepts]) / 2
    weights = np.zeros((features.shape[1], width), dtype=np.float32)
    bias = np.full(width, NEVER, dtype=np.float32)
    weights[:, estimator.classes_] = coefficients.T
    bias[estimator.classes_] = intercepts
    return LinearHead(weights, bias)


def best_scale(scores: NDArray[np.float64], golds: NDArray[np.int64]) -> float:
    """Temperature scaling: the inverse temperature at which held-out rows are likeliest."""
    trained = scores > NEVER / 2
    usable = trained[np.arange(len(golds)), golds]
    if not usable.any():
        return 1.0
    scores, golds, trained = scores[usable], golds[usable], trained[usable]
    # Counting one more row as a miss keeps the scale finite when every held-out row is right.
    doubt = 1 / (len(golds) + 2)

    def loss(log_scale: float) -> float:
        logs = log_softmax(scores * np.exp(log_scale), axis=1)
        gold, any_intent = logs[np.arange(len(golds)), golds].mean(), logs[trained].mean()
        return float(-(1 - doubt) * gold - doubt * any_intent)

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 5), method="bounded").x))
