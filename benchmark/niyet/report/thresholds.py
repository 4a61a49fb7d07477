"""A saved model's fallback threshold, beside the other choices."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from niyet.errors import first_few
from niyet.inference.manifest import read_manifest
from niyet.report.tables import Table, plain_table
from niyet.report.text import percent, percent_range, printable
from niyet.scoring.fallback import rarely_answered
from niyet.scoring.thresholds import CoveragePoint, Curve, point_at, point_for
from niyet.training.threshold import saved_curve

_PRECISIONS = (0.99, 0.95, 0.9, 0.8, 0.7, 0.6, 0.5)
_MOST_CHOICES = 4
_CROSS_VALIDATED = "Thresholds, on the cross-validated rows"
_ESTIMATES = "The folds' models learned from fewer rows; `niyet evaluate` scores the saved one."
_OF_FORMAT_2 = "This model's figures leave out its out-of-scope rows; train it again to count them."


def describe_threshold(folder: Path) -> str:
    manifest = read_manifest(folder)
    curve = saved_curve(folder, manifest)
    point = point_at(curve, manifest.threshold)
    rare = rarely_answered(manifest.median_confidences, manifest.threshold)
    if not curve:
        return f"{_falls_back(point)}\n"
    text = "".join(f"{sentence}\n" for sentence in threshold_sentences(point, rare))
    is_outdated = point.out_of_scope_recall is not None and not curve[0].coverage_interval
    notes = [_OF_FORMAT_2, _ESTIMATES] if is_outdated else [_ESTIMATES]
    return f"{text}\n{plain_table(choices_table(_CROSS_VALIDATED, point, curve, notes))}"


def threshold_sentences(point: CoveragePoint, rare: Sequence[str]) -> Iterator[str]:
    yield _falls_back(point)
    if point.precision is None:
        yield "In cross-validation it answered no row."
    else:
        yield (
            f"In cross-validation its coverage was {point.coverage:.1%}, and its precision "
            f"{point.precision:.1%}."
        )
        if point.coverage_interval and point.precision_interval:
            intervals = (
                percent_range(point.coverage_interval),
                percent_range(point.precision_interval),
            )
            yield "Their 95% intervals are {}, and {}.".format(*intervals)
    if point.out_of_scope_recall is not None:
        yield f"It caught {point.out_of_scope_recall:.1%} of the out-of-scope rows."
    if rare:
        yield (
            "These intents were answered rightly less than half the time: "
            f"{printable(first_few(rare))}."
        )


def with_interval(fraction: float | None, interval: tuple[float, float] | None) -> str:
    return f"{percent(fraction)} ({percent_range(interval)})" if interval else percent(fraction)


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
            with_interval(p.coverage, p.coverage_interval),
            with_interval(p.precision, p.precision_interval),
            percent(p.out_of_scope_recall),
        ]
        for name, p in sorted(chosen.values(), key=lambda choice: -choice[1].threshold)
    ]
    notes = [*notes, "To take another threshold: niyet threshold DIR T"]
    return Table(title, headers[:width], [row[:width] for row in rows], notes, (0,))


def shown(threshold: float) -> str:
    """With more digits near 1, where a rounded threshold would answer other rows, or none."""
    digits = 2 + math.ceil(-math.log10(1 - threshold)) if 0.99 < threshold < 1 else 3
    return f"{threshold:.{digits}f}"


def _falls_back(point: CoveragePoint) -> str:
    return f"The model falls back below a confidence of {shown(point.threshold)}."
