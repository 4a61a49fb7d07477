"""The threshold that a model is shipped with, and what others would give.

A row that falls back at any threshold has a confidence of NaN.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from niyet.results.arrays import Array, Flags, Labels
from niyet.scoring.thresholds import (
    DEFAULT_PRECISION,
    CoveragePoint,
    OperatingPoint,
    calibration_error,
    cuts,
    held_out,
    lowest_reaching,
    most_confident_first,
)

Curve = Sequence[CoveragePoint]
_LEAST_ROWS = 20
"""Any precision is reached on the few surest rows, by luck."""
_COVERAGE_STEPS = 100
_KEPT_PRECISIONS = np.arange(1, 201) / 200
# Both were chosen on samples of 4 and 10 rows an intent from MASSIVE's train part and bnkd-synth.
_PRIOR_ROWS = 100
_LEAST_COVERAGE = 0.25


def choose_operating_point(
    confidence: Array, correct: Flags, groups: Labels, required: float | None, out_of_scope: Array
) -> OperatingPoint:
    """For the `required` precision. Without one, for 95% only where that answers most rows."""
    curve = precision_curve(confidence, correct, out_of_scope)
    precision, open_rows = required or DEFAULT_PRECISION, ~np.isnan(confidence)
    confidence, correct, groups = confidence[open_rows], correct[open_rows], groups[open_rows]
    ranked = most_confident_first(confidence, correct)
    rule: Callable[[Array, Flags], float | None]
    rule = partial(lowest_reaching, precision=required) if required else _usual_threshold
    threshold = rule(*ranked)
    answered = 0 if threshold is None else int((confidence >= threshold).sum())
    if required:
        reaches = _is_enough(answered, len(open_rows))
    else:
        reaches = answered >= _LEAST_ROWS and answered > len(confidence) / 2
    if threshold is None or not reaches:
        rule, threshold = _best_trade, _best_trade(*ranked)
    coverage, reached = held_out(confidence, correct, groups, rule) if len(groups) else (0, None)
    return OperatingPoint(
        calibration_error=calibration_error(confidence, correct) if len(groups) else 0.0,
        threshold=min(threshold, 1.0),
        answered=coverage * float(open_rows.mean()),
        precision=reached,
        out_of_scope_caught=_recall(out_of_scope, threshold),
        target_precision=precision,
        reaches_target=reaches,
        curve=curve,
    )


def capped(point: OperatingPoint, ceiling: float) -> OperatingPoint:
    """With a threshold of at most `ceiling`, and that threshold's figures."""
    if point.threshold <= ceiling:
        return point
    there = point_at(point.curve, ceiling)
    holds = (there.precision or 0) >= point.target_precision
    return replace(
        point,
        threshold=ceiling,
        answered=there.coverage,
        precision=there.precision,
        out_of_scope_caught=there.out_of_scope_recall,
        reaches_target=point.reaches_target and holds,
    )


def precision_curve(
    confidence: Array, correct: Flags, out_of_scope: Array
) -> tuple[CoveragePoint, ...]:
    """A point for each percent of coverage, and the lowest for each half percent of precision."""
    open_rows = ~np.isnan(confidence)
    if not open_rows.any():
        return ()
    thresholds, covered, hits = cuts(
        *most_confident_first(confidence[open_rows], correct[open_rows])
    )
    precision = hits / covered
    best_below = np.maximum.accumulate(precision[::-1])[::-1]
    by_precision = np.searchsorted(-best_below, -_KEPT_PRECISIONS, side="right") - 1
    steps = np.linspace(0, covered[-1], _COVERAGE_STEPS + 1)
    kept = np.union1d(np.searchsorted(covered, steps), by_precision[by_precision >= 0])
    return tuple(
        CoveragePoint(
            threshold=min(float(thresholds[i]), 1.0),
            answered_rows=int(covered[i]),
            coverage=float(covered[i] / len(confidence)),
            precision=float(precision[i]),
            out_of_scope_recall=_recall(out_of_scope, thresholds[i]),
        )
        for i in kept
    )


def point_at(curve: Curve, threshold: float) -> CoveragePoint:
    """With the figures of the nearest point that is no lower."""
    if above := [point for point in curve if point.threshold >= threshold]:
        return replace(above[-1], threshold=threshold)
    return CoveragePoint(threshold, 0, 0.0, None, curve[0].out_of_scope_recall if curve else None)


def point_for(curve: Curve, precision: float) -> CoveragePoint | None:
    """The lowest threshold that reaches it on enough rows."""
    reaching = (p for p in reversed(_trusted(curve)) if (p.precision or 0) >= precision)
    return next(reaching, None)


def out_of_reach(curve: Curve, precision: float) -> str:
    best = max((point.precision or 0 for point in _trusted(curve)), default=0)
    most = f" (the most is {math.floor(best * 1000) / 10:g}%)" if best else ""
    return f"no threshold reaches {precision * 100:g}% precision{most}"


def _trusted(curve: Curve) -> list[CoveragePoint]:
    return [p for p in curve if _is_enough(p.answered_rows, round(p.answered_rows / p.coverage))]


def _is_enough(answered: int, rows: int) -> bool:
    return answered >= min(_LEAST_ROWS, rows / 4)


def _recall(out_of_scope: Array, threshold: float) -> float | None:
    return float((~(out_of_scope >= threshold)).mean()) if len(out_of_scope) else None


def _usual_threshold(confidence: Array, correct: Flags) -> float | None:
    """A model that is precise enough on all its rows must still refuse what it is unsure of."""
    lowest = lowest_reaching(confidence, correct, precision=DEFAULT_PRECISION)
    return None if lowest is None else max(lowest, _best_trade(confidence, correct))


def _best_trade(confidence: Array, correct: Flags) -> float:
    """The most right answers less wrong ones, for rows that are sorted by confidence.

    On few rows that maximum is mostly luck, so they are joined by a prior: calibrated rows of
    every confidence, which gain `t * (1 - t)` each, and so favour 0.5. The final model has more
    rows than the folds' had and is right more often, so the surest quarter is answered in any case.
    """
    thresholds, covered, hits = cuts(confidence, correct)
    # The same rows are answered from just above the next confidence up to this one.
    highest = np.append(1.0, thresholds)
    lowest = np.append(thresholds, 0.0)
    candidates = np.where((lowest < 0.5) & (highest > 0.5), 0.5, highest)
    gains = np.append(0, 2 * hits - covered) + _PRIOR_ROWS * candidates * (1 - candidates)
    surest = thresholds[covered <= math.ceil(_LEAST_COVERAGE * len(confidence))]
    return float(min(candidates[gains.argmax()], surest.min(initial=1.0)))
