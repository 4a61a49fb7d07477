"""What models warned of in training, as notes for the tables that hold their scores."""

import re
from collections.abc import Iterable

from niyet.report.privacy import without_folders
from niyet.runs.train_sizes import describe_size
from niyet.scoring.rows import CurvePoint, Leaderboard, Result


def warnings_of(board: Leaderboard, row: Result | CurvePoint) -> list[str]:
    group = next(group for group in board.groups if group.name == row.dataset)
    own = (loaded for name, loaded in group.everyone if name == row.model)
    return next(loaded.warnings for loaded in own if loaded.entry.train_size == _size(row))


def warning_notes(board: Leaderboard, rows: Iterable[Result | CurvePoint]) -> list[str]:
    notes = []
    for row in rows:
        trained_on = f" ({describe_size(size)})" if (size := _size(row)) else ""
        notes += as_notes(row.model, row.dataset + trained_on, warnings_of(board, row))
    return notes


def as_notes(model: str, dataset: str, warnings: Iterable[str]) -> list[str]:
    """Of those that differ only in their figures, as one fold's and another's do, the first."""
    kinds: dict[str, str] = {}
    for text in map(without_folders, warnings):
        kinds.setdefault(re.sub(r"\d+", "", text), text.rstrip(". \n"))
    return [f"Warning for {model} on {dataset}: {text}." for text in kinds.values()]


def _size(row: Result | CurvePoint) -> int | float | None:
    return row.train_size if isinstance(row, CurvePoint) else None
