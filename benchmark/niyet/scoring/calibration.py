"""Fits the calibrator to first choices on unseen rows, and measures how well confidences hold."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from niyet.inference.calibration import Calibration
from niyet.results.arrays import Array, Flags, Labels

CALIBRATION_BINS = 10
_PARTS = 5
# Both were chosen on draws from MASSIVE's train part and bnkd-synth, and on stored predictions.
_PRIOR_PRECISION = 2.0
_PRIOR_SURE_ROWS = 30
_LEAST_SLOPE = 0.05


def fit_calibration(top: Array, correct: Flags, intents: int) -> Calibration:
    """The likeliest one, under a prior that leaves the probabilities as they are."""

    def at(values: Sequence[float]) -> Calibration:
        slope, intercept, ceiling = map(float, values)
        return Calibration(slope, intercept, ceiling=ceiling)

    def loss(values: Sequence[float]) -> float:
        confidence = at(values).confidence(top, intents)
        slope, intercept, ceiling = values
        prior = _PRIOR_PRECISION / 2 * ((slope - 1) ** 2 + intercept**2)
        prior -= _PRIOR_SURE_ROWS * np.log(ceiling)
        return float(prior - np.log(np.where(correct, confidence, 1 - confidence)).sum())

    # By Laplace's rule of succession, no number of right answers makes the next one certain.
    surest = 1 - 1 / (len(top) + 2)
    bounds = [(_LEAST_SLOPE, None), (None, None), (0.5, surest)]
    return at(minimize(loss, (1, 0, surest), method="L-BFGS-B", bounds=bounds).x)


def cross_calibrated(top: Array, correct: Flags, intents: int, groups: Labels) -> Array:
    """Each fifth of the rows gets the calibrator of the others. Duplicates stay together."""
    _, units = np.unique(groups, return_inverse=True)
    # RandomState's stream never changes, so neither does a published figure.
    parts = np.random.RandomState(0).permutation(units.max() + 1)[units] % _PARTS
    confidence = np.empty(len(top))
    for own in (parts == part for part in range(_PARTS)):
        calibration = fit_calibration(top[~own], correct[~own], intents)
        confidence[own] = calibration.confidence(top[own], intents)
    return confidence


def calibration_error(confidence: Array, correct: Flags) -> float:
    """The expected calibration error: the gap between confidence and accuracy, bin by bin."""
    _, hits, believed = binned(confidence, correct, CALIBRATION_BINS)
    return float(np.abs(hits - believed).sum() / len(confidence))


def binned(confidence: Array, correct: Flags, bins: int) -> Array:
    """For bins of equal width: their rows, their hits, and the sum of their confidences."""
    place = np.clip((confidence * bins).astype(int), 0, bins - 1)
    return np.array([np.bincount(place, weights, bins) for weights in (None, correct, confidence)])
