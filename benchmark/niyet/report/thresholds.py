"""A saved model's fallback threshold, beside the other choices."""

import math
from collections.abc import Sequence

from niyet.report.formats import plain_table
from niyet.report.tables import Table
from niyet.report.text import percent
from niyet.scoring.operating_points import Curve, point_at, point_for
from niyet.scoring.thresholds import CoveragePoint, OperatingPoint

_PRECISIONS = (0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)
_MOST_CHOICES = 4
_CROSS_VALIDATED = "Thresholds, on the cross-validated rows"
_ESTIMATES = "The folds' models learned from fewer rows; `niyet evaluate` scores the saved one."


def describe_threshold(point: OperatingPoint) -> str:
    """What `train` chose, and why."""
    target = f"{point.target_precision * 100:g}% precision"
    reason = ""
    if not point.reaches_target:
        short = " on enough rows" if point_for(point.curve, point.target_precision) else ""
        reason = (
            f"No threshold reaches {target}{short}, so this one is the best trade of right "
            "answers against wrong ones.\n"
        )
    precision = "" if point.precision is None else f", at {point.precision:.1%} precision"
    caught = point.out_of_scope_caught
    out_of_scope = "" if caught is None else f"It catches {caught:.1%} of the out-of-scope rows.\n"
    return (
        f"{reason}{_falls_back(point.threshold)}On rows that didn't choose the threshold, its "
        f"coverage was {point.answered:.1%}{precision}.\n{out_of_scope}"
        f"{_cross_validated(point.threshold, point.curve)}"
    )


def describe_saved(threshold: float, curve: Curve) -> str:
    return _falls_back(threshold) + _cross_validated(threshold, curve)


def choices_table(
    title: str, current: CoveragePoint, curve: Curve, notes: Sequence[str] = ()
) -> Table:
    """The highest threshold first."""
    chosen = {current.answered_rows: ("Current", current)}
    for precision in _PRECISIONS:
        point = point_for(curve, precision)
        if point and point is not curve[-1] and len(chosen) <= _MOST_CHOICES:
            chosen.setdefault(point.answered_rows, (f"{precision:.0%} precision", point))
    lowest = point_at(curve, 0.0)
    chosen.setdefault(lowest.answered_rows, ("No threshold", lowest))
    headers = ["Choice", "Threshold", "Coverage", "Precision", "Out-of-scope recall"]
    width = len(headers) - (current.out_of_scope_recall is None)
    rows = [
        [
            name,
            shown(p.threshold),
            *map(percent, (p.coverage, p.precision, p.out_of_scope_recall)),
        ]
        for name, p in sorted(chosen.values(), key=lambda choice: -choice[1].threshold)
    ]
    notes = [*notes, "To take another threshold: niyet threshold DIR T"]
    return Table(title, headers[:width], [row[:width] for row in rows], notes, (0,))


def shown(threshold: float) -> str:
    """With more digits near 1, where a rounded threshold would answer other rows, or none."""
    digits = 2 + math.ceil(-math.log10(1 - threshold)) if 0.99 < threshold < 1 else 3
    return f"{threshold:.{digits}f}"


def _falls_back(threshold: float) -> str:
    return f"The model falls back below a confidence of {shown(threshold)}.\n"


def _cross_validated(threshold: float, curve: Curve) -> str:
    if not curve:
        return ""
    table = choices_table(_CROSS_VALIDATED, point_at(curve, threshold), curve, [_ESTIMATES])
    return "\n" + plain_table(table)
