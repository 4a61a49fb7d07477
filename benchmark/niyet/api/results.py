"""Reads a results folder, or a leaderboard of submissions."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Unpack

from niyet.api.arguments import Location, several
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError, require_choice
from niyet.report import formats
from niyet.report.page.building import to_html
from niyet.results.loading import Sources, gather
from niyet.results.store import Store
from niyet.results.texts import choose_group, texts_for
from niyet.scoring.comparison import Difference, compare_models
from niyet.scoring.leaderboard import Leaderboard, build_leaderboard
from niyet.scoring.metrics import DEFAULT_METRIC
from niyet.scoring.mistakes import ErrorReport, analyse
from niyet.scoring.thresholds import DEFAULT_PRECISION
from niyet.scoring.verdicts import DEFAULT_COST
from niyet.submissions.board import sources

FORMATS: dict[str, Callable[[Leaderboard], str]] = {
    "table": formats.to_table,
    "json": formats.to_json,
    "csv": formats.to_csv,
    "markdown": formats.to_markdown,
    "latex": formats.to_latex,
    "html": to_html,
}


def leaderboard(
    folder: Location = "results",
    *,
    metric: str = DEFAULT_METRIC,
    cost: str = DEFAULT_COST,
    precision: float = DEFAULT_PRECISION,
    superseded: bool = False,
) -> Leaderboard:
    """`cost` decides who is cheapest, and `precision` is the target of the fallback thresholds.

    `superseded` adds the results that a later run with the same names has replaced.
    """
    groups, hidden = gather(_sources(folder), superseded)
    return build_leaderboard(groups, hidden, metric=metric, cost=cost, precision=precision)


def render(
    board: Leaderboard,
    format: str = "table",
    *,
    texts: bool | Sequence[Location] = False,
    **reading: Unpack[ReadKeywords],
) -> str:
    """`texts` puts the confident mistakes' utterances in the page: True, or the data's paths."""
    require_choice("format", format, FORMATS)
    if not texts:
        return FORMATS[format](board)
    if format != "html":
        raise InputError("only the page holds utterances; pass --format html")
    given = [] if texts is True else several(texts)
    return to_html(board, texts_for(board.groups, given, ReadOptions.of(reading)))


def compare(
    folder: Location, model_a: str, model_b: str, *, metric: str = DEFAULT_METRIC
) -> list[Difference]:
    """A minus B, with its paired 95% interval, on each dataset that both have finished."""
    groups, _ = gather(_sources(folder), models=[model_a, model_b])
    return compare_models(groups, model_a, model_b, metric)


def mistakes(
    folder: Location, model: str, data: Location | None = None, **reading: Unpack[ReadKeywords]
) -> ErrorReport:
    """A model's errors on one dataset, given by name or by path, with their texts if it is here."""
    groups, _ = gather(_sources(folder), models=[model])
    finished = [group for group in groups if model in group.models]
    if not finished:
        raise InputError(f"{model} has no finished run on all the rows of a dataset in {folder}")
    given = None if data is None else os.fspath(data)
    group, dataset = choose_group(
        finished, given, ReadOptions.of(reading), Path(folder).expanduser()
    )
    rows = dataset.rows if dataset else ()
    return analyse(group, model, [row.text for row in rows], [row.place for row in rows])


def _sources(folder: Location) -> Sources:
    """A leaderboard's submissions, or else a results folder."""
    path = Path(folder).expanduser()
    return sources(path) or Store(path)
