"""What each confidence threshold gives, and which one to take.

Coverage is the fraction of all the rows that are answered, and precision the fraction of those that
are right. Out-of-scope rows count in both, and any answer to one is wrong.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import betaincinv

from niyet.errors import InputError
from niyet.results.arrays import Array, Flags, Labels
from niyet.scoring.bootstrap import ALPHA

DEFAULT_PRECISION = 0.95
EVEN_ODDS = 0.5
"""Above this calibrated confidence an answer is more often right than wrong."""
_STEPS = 1000
_LEAST_ROWS = 20
"""Any precision is reached on the few surest rows, by luck."""


@dataclass(frozen=True)
class CoveragePoint:
    """What one threshold gives on some rows, out-of-scope ones included.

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
    coverage_interval, precision_interval : (float, float) or None
        Their 95% intervals. None if no row is answered, or for a saved model of format 2.
    """

    threshold: float
    answered_rows: int
    coverage: float
    precision: float | None
    out_of_scope_recall: float | None
    coverage_interval: tuple[float, float] | None = None
    precision_interval: tuple[float, float] | None = None


Curve = Sequence[CoveragePoint]


def check_precision(precision: float) -> None:
    if not 0 < precision <= 1:
        raise InputError(f"a target precision is a fraction, such as 0.95, not {precision:g}")


def as_threshold(confidence: Array) -> Array:
    """Rounded down to three decimals, so that a printed threshold is the one that was measured."""
    return np.floor(confidence * _STEPS) / _STEPS


def precision_curve(
    confidence: Array, correct: Flags, out_of_scope: Flags, groups: Labels
) -> tuple[CoveragePoint, ...]:
    """The highest threshold first. A row that falls back at any threshold has a NaN."""
    order = np.argsort(-confidence)[: np.count_nonzero(~np.isnan(confidence))]
    levels = as_threshold(confidence[order])
    last = np.flatnonzero(np.diff(levels, append=-1))
    answered, rows, outside = last + 1, len(confidence), int(out_of_scope.sum())
    precision = np.cumsum((correct & ~out_of_scope)[order])[last] / answered
    missed = np.cumsum(out_of_scope[order])[last]
    # Duplicates are right or wrong together, so an interval counts each group once.
    firsts = np.sort(np.unique(groups[order], return_index=True)[1])
    precision_ends = clopper_pearson(precision, np.searchsorted(firsts, answered))
    coverage_ends = clopper_pearson(answered / rows, len(np.unique(groups)))
    return tuple(
        CoveragePoint(
            threshold=min(float(levels[last[i]]), 1.0),
            answered_rows=int(answered[i]),
            coverage=float(answered[i] / rows),
            precision=float(precision[i]),
            out_of_scope_recall=float(1 - missed[i] / outside) if outside else None,
            coverage_interval=coverage_ends[i],
            precision_interval=precision_ends[i],
        )
        for i in range(len(last))
    )


def point_at(curve: Curve, threshold: float) -> CoveragePoint:
    """With the figures of the nearest point that is no lower."""
    if above := [point for point in curve if point.threshold >= threshold]:
        return replace(above[-1], threshold=threshold)
    has_out_of_scope = curve and curve[0].out_of_scope_recall is not None
    return CoveragePoint(threshold, 0, 0.0, None, 1.0 if has_out_of_scope else None)


def point_for(curve: Curve, precision: float) -> CoveragePoint | None:
    """The lowest threshold that reaches it on enough rows."""
    reaching = (p for p in reversed(_trusted(curve)) if (p.precision or 0) >= precision)
    return next(reaching, None)


def default_threshold(curve: Curve, highest: float) -> float:
    """Even odds, raised towards the default precision as far as `highest`.

    It is lowered where it would refuse most of the right answers. That happens with three or four
    rows an intent, where the folds' models are far weaker than the saved one.
    """
    right = [round(point.answered_rows * (point.precision or 0)) for point in curve]
    strict = [p.threshold for p, kept in zip(curve, right, strict=True) if 2 * kept < right[-1]]
    if strict and strict[-1] < EVEN_ODDS:
        return strict[-1]
    point = point_for(curve, DEFAULT_PRECISION)
    return max(EVEN_ODDS, min(point.threshold, highest)) if point else EVEN_ODDS


def out_of_reach(curve: Curve, precision: float) -> str:
    best = max((point.precision or 0 for point in _trusted(curve)), default=0)
    most = f" (the most is {math.floor(best * 1000) / 10:g}%)" if best else ""
    return f"no threshold reaches {precision * 100:g}% precision{most}"


def _trusted(curve: Curve) -> list[CoveragePoint]:
    return [p for p in curve if p.answered_rows >= _LEAST_ROWS or p.coverage >= 1 / 4]


def clopper_pearson(fractions: Array, counts: Labels | int) -> list[tuple[float, float]]:
    hits, misses = fractions * counts, (1 - fractions) * counts
    low = np.where(hits > 0, betaincinv(hits, misses + 1, ALPHA / 2), 0)
    high = np.where(misses > 0, betaincinv(hits + 1, misses, 1 - ALPHA / 2), 1)
    return list(zip(low.round(4).tolist(), high.round(4).tolist(), strict=True))
