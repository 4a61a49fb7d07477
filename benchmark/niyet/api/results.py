"""Reads a results folder, or a leaderboard of submissions."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError, require_choice
from niyet.files import Location, several
from niyet.report import comparison, tables
from niyet.report.leaderboard import exports
from niyet.report.leaderboard.columns import check_columns
from niyet.report.leaderboard.notes import leaderboard_notes
from niyet.report.leaderboard.paper import paper_table
from niyet.report.leaderboard.summary import to_summary
from niyet.report.leaderboard.tables import leaderboard_tables
from niyet.report.page.building import to_html
from niyet.results.groups import ResultGroup
from niyet.results.loading import Sources, gather
from niyet.results.store import Store
from niyet.results.texts import choose_group, texts_for
from niyet.scoring.comparison import Comparison, compare_models
from niyet.scoring.leaderboard import build_leaderboard
from niyet.scoring.metrics import DEFAULT_METRIC, METRICS
from niyet.scoring.mistakes import ErrorReport, analyse
from niyet.scoring.rows import Leaderboard
from niyet.scoring.thresholds import DEFAULT_PRECISION
from niyet.scoring.verdicts import DEFAULT_COST
from niyet.submissions.board import sources

FORMATS = ("table", "summary", "json", "csv", "markdown", "latex", "html")
_DRAWN = {"table": tables.as_text, "markdown": tables.as_markdown, "latex": tables.as_latex}
_WHOLE: dict[str, Callable[[Leaderboard], str]] = {
    "summary": to_summary,
    "json": exports.to_json,
    "csv": exports.to_csv,
    "html": to_html,
}


def leaderboard(
    folder: Location = "results",
    *,
    metric: str = DEFAULT_METRIC,
    cost: str = DEFAULT_COST,
    precision: float = DEFAULT_PRECISION,
    superseded: bool = False,
    models: str | Sequence[str] = (),
    datasets: str | Sequence[str] = (),
    baseline: str | None = None,
) -> Leaderboard:
    """Rank the models in a results folder, with confidence intervals.

    Parameters
    ----------
    folder : str or path, default="results"
        A results folder, or a leaderboard folder of submissions.
    metric : str, default="weighted_f1"
        "accuracy", "span_f1", or "macro_" or "weighted_" with "f1", "precision" or "recall".
    cost : str, default="latency_ms"
        The cost to compare: this, "fit_seconds", "latency_p95_ms", "texts_per_second",
        "size_bytes" or "peak_memory_bytes".
    precision : float, default=0.95
        The precision at which to report each model's coverage.
    superseded : bool, default=False
        Include the results that a later run with the same names has replaced.
    models, datasets : str or sequence of str, default=()
        Rank only these models, and only on these datasets, in this order. By default, all.
    baseline : str, optional
        A model's name. Each other row then has its paired `gains` over that one.

    Returns
    -------
    Leaderboard
        `results` has a row for each model and dataset, and `means` the means over datasets.

    Examples
    --------
    >>> board = niyet.leaderboard("results", metric="accuracy")
    >>> [row.model for row in board.results]
    ['tfidf-svm']
    """
    require_choice("metric", metric, METRICS)
    picked = several([*several(models), *filter(None, [baseline])]) if models else None
    groups, hidden = gather(_sources(folder), superseded, models=picked)
    if baseline is not None:
        require_choice("baseline", baseline, {name for g in groups for name in _listed(g)})
    if datasets:
        groups = _picked_groups(groups, several(datasets), picked or [])
    board = build_leaderboard(
        groups, hidden, metric=metric, cost=cost, precision=precision, baseline=baseline
    )
    return replace(board, picked=picked or [], folder=Path(folder).expanduser())


def render(
    board: Leaderboard | Comparison,
    format: str = "table",
    *,
    columns: str | Sequence[str] = (),
    details: bool = False,
    texts: bool | Sequence[Location] = False,
    **reading: Unpack[ReadKeywords],
) -> str:
    """Format a leaderboard or a comparison as text, or a leaderboard as an HTML page.

    Parameters
    ----------
    board : Leaderboard or Comparison
        What `leaderboard` or `compare` returned.
    format : {"table", "summary", "json", "csv", "markdown", "latex", "html"}, default="table"
        "summary" is the rankings and verdicts, in 100 columns. "markdown" and "latex" are one table
        of models by datasets. A comparison has "table", "json", "markdown" and "latex".
    columns : str or sequence of str, default=()
        For "table", "markdown" and "latex", the only columns to show: metrics, costs or "gain".
    details : bool, default=False
        Write every table that "table" has in "markdown" or "latex".
    texts : bool or sequence of paths, default=False
        Put the texts of the mistakes in the HTML page. Give the datasets' paths in place of True
        if they have moved.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    str
        The formatted leaderboard.

    Examples
    --------
    >>> "tfidf-svm" in niyet.render(niyet.leaderboard("results"), "markdown")
    True
    """
    if isinstance(board, Comparison):
        require_choice("format", format, comparison.FORMATS)
        if columns or texts:
            raise InputError("columns and texts are for a leaderboard, not for a comparison")
        return comparison.render_comparison(board, format, details)
    require_choice("format", format, FORMATS)
    picked = several(columns)
    if (picked or details) and format not in _DRAWN:
        flag = "--column" if picked else "--details"
        raise InputError(f"{flag} goes with the formats {', '.join(_DRAWN)}, not with {format}")
    if texts:
        if format != "html":
            raise InputError("only the page holds utterances; pass --format html")
        given = [] if texts is True else several(texts)
        return to_html(board, texts_for(board.groups, given, ReadOptions.of(reading), board.folder))
    if format in _WHOLE:
        return _WHOLE[format](board)
    check_columns(board, picked)
    if format == "table" or details or not board.results:
        return _DRAWN[format](leaderboard_tables(board, picked), leaderboard_notes(board, picked))
    return _DRAWN[format]([paper_table(board, picked)], [])


def compare(
    folder: Location,
    model_a: str | Sequence[str],
    model_b: str | Sequence[str],
    *,
    metric: str = DEFAULT_METRIC,
    datasets: str | Sequence[str] = (),
) -> Comparison:
    """Test the difference between two models, on each dataset and on their mean.

    Parameters
    ----------
    folder : str or path
        A results folder, or a leaderboard folder of submissions.
    model_a, model_b : str or sequence of str
        The models' names in the leaderboard. Two sequences give several pairs.
    metric : str, default="weighted_f1"
        "accuracy", "span_f1", or "macro_" or "weighted_" with "f1", "precision" or "recall".
    datasets : str or sequence of str, default=()
        Only these, with one mean over them. By default, all that both models have finished, with
        the means that the leaderboard takes.

    Returns
    -------
    Comparison
        A list with a `Difference` per dataset: the `difference` (A minus B), its paired 95%
        `interval` and `p_value`, and the `cascade`. Its `means` are over the datasets.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("words.yaml").write_text("{family: tfidf-svm, params: {char_ngrams: null}}")
    >>> _ = niyet.run(data="bnkd-mini", models="words.yaml", out="results")
    >>> [found] = niyet.compare("results", "tfidf-svm", "words")
    >>> found.difference > 0
    True
    """
    require_choice("metric", metric, METRICS)
    sides = [[side] if isinstance(side, str) else list(side) for side in (model_a, model_b)]
    if not sides[0] or len(sides[0]) != len(sides[1]):
        raise InputError("models are compared in pairs, so give as many for A as for B")
    pairs = list(dict.fromkeys(zip(sides[0], sides[1], strict=True)))
    models = several([*sides[0], *sides[1]])
    groups, _ = gather(_sources(folder), models=models)
    if datasets:
        groups = _picked_groups(groups, several(datasets), models)
    return compare_models(groups, pairs, metric, picked=bool(datasets))


def mistakes(
    folder: Location, model: str, data: Location | None = None, **reading: Unpack[ReadKeywords]
) -> ErrorReport:
    """Analyse a model's errors on one dataset.

    Parameters
    ----------
    folder : str or path
        A results folder, or a leaderboard folder of submissions.
    model : str
        The model's name in the leaderboard.
    data : str or path, optional
        The dataset, if there are several or it has moved. Results hold no texts, so they are read
        from it.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    ErrorReport
        Its `intents`, `confusions` and `mistakes` each start with the worst.

    Examples
    --------
    >>> report = niyet.mistakes("results", "tfidf-svm")
    >>> report.dataset, report.n
    ('bnkd-mini', 300)
    """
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


def _picked_groups(
    groups: list[ResultGroup], datasets: list[str], models: list[str]
) -> list[ResultGroup]:
    named = {group.name: group for group in groups}
    for name in datasets:
        require_choice("dataset", name, named)
        if not _listed(named[name]):
            raise InputError(f"{name} has no results of {', '.join(models)}")
    for model in models:
        if not any(model in _listed(named[name]) for name in datasets):
            raise InputError(f"{model} has no results on {', '.join(datasets)}")
    return [named[name] for name in datasets]


def _listed(group: ResultGroup) -> set[str]:
    return {name for name, _ in group.everyone} | {one.model for one in group.incomplete}


def _sources(folder: Location) -> Sources:
    """A leaderboard's submissions, or else a results folder."""
    path = Path(folder).expanduser()
    return sources(path) or Store(path)
