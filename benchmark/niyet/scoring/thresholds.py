"""When to fall back: what a model's confidence is worth, and where to cut it.

`confidence` is that of each row's first choice, and `correct` says whether the choice was right.
A row is covered when its confidence is at or above the threshold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from niyet.errors import InputError
from niyet.results.arrays import Array, Flags, Labels

DEFAULT_PRECISION = 0.95
CALIBRATION_BINS = 10
_PARTS = 5
_LEAST_ROWS = 20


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
        If False, the threshold is the one that maximises correct minus wrong predictions.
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

    threshold: float
    target_precision: float
    reaches_target: bool


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"a target precision is a fraction, such as 0.95, not {precision:g}")


def choose_threshold(confidence: Array, correct: Flags, precision: float) -> float | None:
    """The lowest threshold at which the covered rows reach `precision`, or None."""
    confidence, correct = _most_confident_first(confidence, correct)
    return _lowest(confidence, correct, precision)


def choose_operating_point(
    confidence: Array, correct: Flags, groups: Labels, precision: float, out_of_scope: Array
) -> OperatingPoint:
    """For a model that is to be shipped. A row that falls back anyway has a confidence of NaN."""
    open_rows = ~np.isnan(confidence)
    confidence, correct, groups = confidence[open_rows], correct[open_rows], groups[open_rows]
    ranked = _most_confident_first(confidence, correct)
    rule: Callable[[Array, Flags], float | None] = partial(_lowest, precision=precision)
    threshold = rule(*ranked)
    # Any precision is reached on the few surest rows, by luck.
    enough = min(_LEAST_ROWS, len(open_rows) / 4)
    reaches = threshold is not None and bool((confidence >= threshold).sum() >= enough)
    if threshold is None or not reaches:
        rule, threshold = _best_trade, _best_trade(*ranked)
    coverage, reached = _held_out(confidence, correct, groups, rule) if len(groups) else (0, None)
    caught = float((~(out_of_scope >= threshold)).mean()) if len(out_of_scope) else None
    return OperatingPoint(
        calibration_error=calibration_error(confidence, correct) if len(groups) else 0.0,
        threshold=min(threshold, 1.0),
        answered=coverage * float(open_rows.mean()),
        precision=reached,
        out_of_scope_caught=caught,
        target_precision=precision,
        reaches_target=reaches,
    )


def assess_fallback(
    confidence: Array,
    correct: Flags,
    groups: Labels,
    precision: float,
    out_of_scope: Array | None = None,
) -> Fallback:
    """`out_of_scope` holds the confidences for rows that have no intent. They choose nothing."""
    threshold = choose_threshold(confidence, correct, precision)
    rule = partial(_lowest, precision=precision)
    coverage, reached = _held_out(confidence, correct, groups, rule)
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
    thresholds, covered, hits = _cuts(*_most_confident_first(confidence, correct))
    wanted = np.arange(1, points + 1) * len(confidence) / points
    kept = np.unique(np.searchsorted(covered, wanted))
    return np.array([thresholds, covered / len(confidence), hits / covered])[:, kept]


def _held_out(
    confidence: Array, correct: Flags, groups: Labels, rule: Callable[[Array, Flags], float | None]
) -> tuple[float, float | None]:
    """Coverage and precision, when each fifth of the rows gets the threshold of the others.

    A group of duplicates stays together.
    """
    _, units = np.unique(groups, return_inverse=True)
    # RandomState's stream never changes, so neither does a published figure.
    parts = np.random.RandomState(0).permutation(units.max() + 1)[units] % _PARTS
    confidence, correct, parts = _most_confident_first(confidence, correct, parts)
    covered = np.zeros(len(confidence), dtype=bool)
    for part in range(_PARTS):
        others = parts != part
        threshold = rule(confidence[others], correct[others])
        if threshold is not None:
            covered |= ~others & (confidence >= threshold)
    reached = float(correct[covered].mean()) if covered.any() else None
    return float(covered.mean()), reached


def _most_confident_first(confidence: Array, *others: NDArray[Any]) -> tuple[Any, ...]:
    order = np.argsort(-confidence)
    return confidence[order], *(other[order] for other in others)


def _cuts(confidence: Array, correct: Flags) -> tuple[Array, Labels, Labels]:
    """Each distinct threshold, with the rows covered and the hits. Ties can't be cut apart."""
    last = np.flatnonzero(np.diff(confidence, append=-1))
    return confidence[last], last + 1, np.cumsum(correct, dtype=np.int64)[last]


def _lowest(confidence: Array, correct: Flags, precision: float) -> float | None:
    thresholds, covered, hits = _cuts(confidence, correct)
    reaching = thresholds[hits / covered >= precision]
    return float(reaching[-1]) if len(reaching) else None


def _best_trade(confidence: Array, correct: Flags) -> float:
    """The highest threshold that maximises correct minus wrong predictions; 1 if all lose."""
    thresholds, covered, hits = _cuts(confidence, correct)
    gains = 2 * hits - covered
    return float(thresholds[gains.argmax()]) if gains.max(initial=-1) >= 0 else 1.0
