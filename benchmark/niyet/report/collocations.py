"""Collocations and their evaluation, as text."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

from niyet.collocations.gold import POOL_HEADER, Evaluation, WordPair
from niyet.collocations.ranking import Collocation
from niyet.report.tables import Table, csv_text, json_text, plain_table

FORMATS = ("table", "json", "csv")
_ALWAYS = ("w1", "w2", "count", "score")
_TEXT = ("w1", "w2", "intent", "distances")
_PERCENTS = (10, 25, 50, 75, 100)


def render_collocations(found: Sequence[Collocation], method: str, output_format: str) -> str:
    names = [
        field.name
        for field in fields(Collocation)
        if field.name in _ALWAYS or any(getattr(pair, field.name) is not None for pair in found)
    ]
    rows = [[getattr(pair, name) for name in names] for pair in found]
    if output_format == "json":
        records = [dict(zip(names, row, strict=True)) for row in rows]
        return json.dumps(records, indent=2, allow_nan=False) + "\n"
    if output_format == "csv":
        return csv_text([names, *(map(_flat, row) for row in rows)])
    cells = [list(map(_cell, names, row)) for row in rows]
    rare = sum(pair.count == 1 for pair in found) > len(found) / 2
    notes = ["Most of these were seen once; --min-count leaves such pairs out."] if rare else []
    text_columns = tuple(i for i, name in enumerate(names) if name in _TEXT)
    return plain_table(Table(f"Collocations by {method}", names, cells, notes, text_columns))


def render_evaluation(evaluation: Evaluation, output_format: str) -> str:
    size, curves = evaluation.candidates, [*evaluation.curves, evaluation.base]
    fractions = [taken / size for taken in range(1, size + 1)]
    if output_format == "json":
        counts = ("unit", "pooled", "candidates", "collocations", "precision", "base_f")
        content = {name: getattr(evaluation, name) for name in counts} | {"shares": fractions}
        return json_text(content | {"curves": [asdict(c) | {"mean_f": c.mean_f} for c in curves]})
    if output_format == "csv":
        points = (
            [curve.method, *point]
            for curve in curves
            for point in zip(fractions, curve.precision, curve.recall, curve.f, strict=True)
        )
        return csv_text([["method", "share", "precision", "recall", "f"], *points])
    return plain_table(_evaluation_table(evaluation))


def pool_csv(pairs: Iterable[WordPair]) -> str:
    return csv_text([POOL_HEADER, *([*pair, ""] for pair in pairs)])


def _evaluation_table(evaluation: Evaluation) -> Table:
    size = evaluation.candidates
    cuts = [math.ceil(size * percent / 100) - 1 for percent in _PERCENTS]
    rows = [
        [
            curve.method,
            f"{curve.mean_f:.3f}",
            *(f"{curve.precision[i]:.2f} {curve.recall[i]:.2f} {curve.f[i]:.2f}" for i in cuts),
        ]
        for curve in [*sorted(evaluation.curves, key=lambda c: -c.mean_f), evaluation.base]
    ]
    notes = [
        f"{evaluation.collocations} of the pool's {size} pairs are collocations: "
        f"precision {evaluation.precision:.3f}, base F {evaluation.base_f:.3f}.",
        "Mean F is over all fractions of the list. Base is a random order.",
    ]
    if evaluation.pooled > size:
        notes.append(f"The tendency filter kept {size} of {evaluation.pooled} pairs.")
    title = f"Precision, recall and F by the fraction of the list taken ({evaluation.unit})"
    return Table(title, ["Method", "Mean F", *(f"{p}%" for p in _PERCENTS)], rows, notes, (0,))


def _cell(name: str, value: Any) -> str:
    if value is None:
        return ""
    if name == "intent_share":
        return f"{value:.0%}"
    if isinstance(value, float):
        # Smaller p-values underflow to 0.
        tiny = "<1e-300" if value < 1e-300 else f"{value:.2g}"
        return tiny if name == "p_value" else f"{value:.2f}"
    return str(_flat(value))


def _flat(value: Any) -> Any:
    return " ".join(map(str, value)) if isinstance(value, tuple) else value
