"""When to fall back: what a model's confidence is worth, and where to cut it.

`confidence` is that of each row's first choice, and `correct` says whether the choice was right.
A row is covered when its confidence is at or above the threshold.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from niyet.errors import InputError
from niyet.results.arrays import Array, Flags, Labels

DEFAULT_PRECISION = 0.95
CALIBRATION_BINS = 10
_PARTS = 5


@dataclass(frozen=True, kw_only=True)
class Fallback:
    """The confidence below which a model should fall back, and what that costs.

    Attributes
    ----------
    threshold : float or None
        The lowest that reaches the target precision. None if none does.
    answered : float
        The coverage: the fraction of rows at or above the threshold. Like ``precision``, it is
        measured on rows that did not choose the threshold.
    precision : float or None
        The fraction of the covered rows that were correct. None if none was covered.
    out_of_scope_caught : float or None
        The fraction of out-of-scope rows that fall back. None if there are none.
    calibration_error : float
        The expected calibration error, over ten bins.
    """

    calibration_error: float
    threshold: float | None
    answered: float
    precision: float | None
    out_of_scope_caught: float | None


@dataclass(frozen=True)
class CoveragePoint:
    """What one threshold gives on some rows.

    Attributes
    ----------
    threshold : float
        Below this confidence the model falls back.
    answered_rows : int
        How many rows don't fall back.
    coverage : float
        The same, as a fraction of all the rows.
    precision : float or None
        The fraction of the answered rows that are right. None if none is answered.
    out_of_scope_recall : float or None
        The fraction of the out-of-scope rows that fall back. None if there are none.
    """

    threshold: float
    answered_rows: int
    coverage: float
    precision: float | None
    out_of_scope_recall: float | None


@dataclass(frozen=True, kw_only=True)
class OperatingPoint(Fallback):
    """The threshold that a trained model is saved with.

    Attributes
    ----------
    threshold : float
        Below this confidence the model falls back.
    target_precision : float
        The precision that was asked for.
    reaches_target : bool
        If False, the threshold is the best trade of right answers against wrong ones.
    answered : float
        The coverage: the fraction of rows at or above the threshold. Like ``precision``, it is
        measured on rows that did not choose the threshold.
    precision : float or None
        The fraction of the covered rows that were correct. None if none was covered.
    out_of_scope_caught : float or None
        The fraction of out-of-scope rows that fall back. None if there are none.
    calibration_error : float
        The expected calibration error, over ten bins.
    curve : tuple of CoveragePoint
        What other thresholds give on the cross-validated rows, the highest first.
    """

    threshold: float
    target_precision: float
    reaches_target: bool
    curve: tuple[CoveragePoint, ...] = field(repr=False)


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"a target precision is a fraction, such as 0.95, not {precision:g}")


def choose_threshold(confidence: Array, correct: Flags, precision: float) -> float | None:
    """The lowest threshold at which the covered rows reach `precision`, or None."""
    confidence, correct = most_confident_first(confidence, correct)
    return lowest_reaching(confidence, correct, precision)


def assess_fallback(
    confidence: Array,
    correct: Flags,
    groups: Labels,
    precision: float,
    out_of_scope: Array | None = None,
) -> Fallback:
    """`out_of_scope` holds the confidences for rows that have no intent. They choose nothing."""
    threshold = choose_threshold(confidence, correct, precision)
    rule = partial(lowest_reaching, precision=precision)
    coverage, reached = held_out(confidence, correct, groups, rule)
    caught = None
    if threshold is not None and out_of_scope is not None and len(out_of_scope):
        caught = float((out_of_scope < threshold).mean())
    return Fallback(
        calibration_error=calibration_error(confidence, correct),
        threshold=threshold,
        answered=coverage,
        precision=reached,
        out_of_scope_caught=caught,
    )


def calibration_error(confidence: Array, correct: Flags) -> float:
    """The expected calibration error: the gap between confidence and accuracy, bin by bin."""
    _, hits, believed = binned(confidence, correct, CALIBRATION_BINS)
    return float(np.abs(hits - believed).sum() / len(confidence))


def binned(confidence: Array, correct: Flags, bins: int) -> Array:
    """For bins of equal width: their rows, their hits, and the sum of their confidences."""
    place = np.clip((confidence * bins).astype(int), 0, bins - 1)
    return np.array([np.bincount(place, weights, bins) for weights in (None, correct, confidence)])


def coverage_curve(confidence: Array, correct: Flags, points: int) -> Array:
    """Thresholds, the fraction of rows that each covers, and the accuracy on those."""
    thresholds, covered, hits = cuts(*most_confident_first(confidence, correct))
    wanted = np.arange(1, points + 1) * len(confidence) / points
    kept = np.unique(np.searchsorted(covered, wanted))
    return np.array([thresholds, covered / len(confidence), hits / covered])[:, kept]


def held_out(
    confidence: Array, correct: Flags, groups: Labels, rule: Callable[[Array, Flags], float | None]
) -> tuple[float, float | None]:
    """Coverage and precision, when each fifth of the rows gets the threshold of the others.

    A group of duplicates stays together.
    """
    _, units = np.unique(groups, return_inverse=True)
    # RandomState's stream never changes, so neither does a published figure.
    parts = np.random.RandomState(0).permutation(units.max() + 1)[units] % _PARTS
    confidence, correct, parts = most_confident_first(confidence, correct, parts)
    covered = np.zeros(len(confidence), dtype=bool)
    for part in range(_PARTS):
        others = parts != part
        threshold = rule(confidence[others], correct[others])
        if threshold is not None:
            covered |= ~others & (confidence >= threshold)
    reached = float(correct[covered].mean()) if covered.any() else None
    return float(covered.mean()), reached


def most_confident_first(confidence: Array, *others: NDArray[Any]) -> tuple[Any, ...]:
    order = np.argsort(-confidence)
    return confidence[order], *(other[order] for other in others)


def cuts(confidence: Array, correct: Flags) -> tuple[Array, Labels, Labels]:
    """Each distinct threshold, with the rows covered and the hits. Ties can't be cut apart."""
    last = np.flatnonzero(np.diff(confidence, append=-1))
    return confidence[last], last + 1, np.cumsum(correct, dtype=np.int64)[last]


def lowest_reaching(confidence: Array, correct: Flags, precision: float) -> float | None:
    thresholds, covered, hits = cuts(confidence, correct)
    reaching = thresholds[hits / covered >= precision]
    return float(reaching[-1]) if len(reaching) else None
