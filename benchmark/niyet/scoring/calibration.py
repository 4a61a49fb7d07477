"""Fits the calibrator to first choices on unseen rows, and measures how well confidences hold."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from niyet.inference.calibration import LEAST_LEAD, Calibration, lead_of
from niyet.results.arrays import Array, Flags, Labels

CALIBRATION_BINS = 10
_PARTS = 5
# Both were chosen on draws from MASSIVE's train part and bnkd-synth, and on stored predictions.
_PRIOR_PRECISION = 2.0
_PRIOR_SURE_ROWS = 30
_LEAST_SLOPE = 0.05


def fit_calibration(top: Array, correct: Flags, intents: int) -> Calibration:
    """The likeliest one, under a prior that leaves the probabilities as they are."""
    odds, scale = logit(lead_of(top, intents)), 1 - 1 / intents

    def loss(values: Array) -> tuple[float, Array]:
        """With its exact gradient, so that every machine finds the same figures."""
        slope, intercept, ceiling = values
        rise = expit(slope * odds + intercept)
        confidence = 1 / intents + scale * (LEAST_LEAD + (ceiling - LEAST_LEAD) * rise)
        likelihood = np.where(correct, confidence, 1 - confidence)
        by_ceiling = np.where(correct, -scale, scale) / likelihood * rise
        by_intercept = by_ceiling * (ceiling - LEAST_LEAD) * (1 - rise)
        away = np.array([slope - 1, intercept])
        prior = _PRIOR_PRECISION * away @ away / 2 - _PRIOR_SURE_ROWS * np.log(ceiling)
        gradient = np.array([by_intercept @ odds, by_intercept.sum(), by_ceiling.sum()])
        gradient += (*_PRIOR_PRECISION * away, -_PRIOR_SURE_ROWS / ceiling)
        return prior - np.log(likelihood).sum(), gradient

    # By Laplace's rule of succession, no number of right answers makes the next one certain.
    surest = 1 - 1 / (len(top) + 2)
    bounds = [(_LEAST_SLOPE, None), (None, None), (0.5, surest)]
    found = minimize(loss, (1, 0, surest), jac=True, method="L-BFGS-B", bounds=bounds)
    slope, intercept, ceiling = found.x.tolist()
    return Calibration(slope, intercept, ceiling=ceiling)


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
