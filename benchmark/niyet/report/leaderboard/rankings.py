"""The ranking on one dataset, or on a mean over several, with its verdict."""

from collections.abc import Sequence

from niyet.errors import first_few
from niyet.report.labels import COSTS, CREDITS, dataset_marks, search_columns
from niyet.report.leaderboard.columns import (
    cell,
    hardware_codes,
    hardware_legend,
    header,
    with_gain,
)
from niyet.report.leaderboard.verdicts import Rows, verdict_lines
from niyet.report.tables import Table, TableColumns, table_of
from niyet.report.text import percent
from niyet.report.warnings import warning_notes
from niyet.scoring.metrics import HEADLINE_METRICS, METRICS
from niyet.scoring.rows import Leaderboard, Mean, Result
from niyet.scoring.verdicts import SAME_EVERYWHERE

_TEXTS = {"Model", "Hardware", "Pareto", *CREDITS.values()}


def dataset_table(board: Leaderboard, results: list[Result], picked: Sequence[str] = ()) -> Table:
    first = results[0]
    facts = [
        f"{first.n:,} rows",
        first.protocol,
        *dataset_marks(first.model_written, first.language),
    ]
    notes = warning_notes(board, results)
    seeds: TableColumns = []
    if any(len(result.seeds) > 1 for result in results):
        seeds.append(("Seeds: range", [_seeds(result, board.metric) for result in results]))
        notes.append("With several seeds, each score is their median.")
    if first.unscored_intents:
        notes.append(f"Too small to score: {first_few(first.unscored_intents)}.")
    if first.leaked_rows:
        notes.append(f"Test rows with a copy or a near copy in training: {first.leaked_rows:,}.")
    title = f"{first.dataset} ({', '.join(facts)})"
    if picked:
        if reported := [result.model for result in results if result.status == "self-reported"]:
            notes.append(f"Self-reported: {', '.join(reported)}.")
        return _ranking(board, title, results, _picked(board, results, picked), notes)
    credits = [(head, [getattr(r, name) or "" for r in results]) for name, head in CREDITS.items()]
    return _ranking(board, title, results, [*_all(board, results, seeds), *credits], notes)


def mean_table(board: Leaderboard, means: list[Mean], picked: Sequence[str] = ()) -> Table:
    marks = dataset_marks(means[0].model_written, means[0].language)
    title = f"Mean over {', '.join(means[0].datasets)}" + (f" ({', '.join(marks)})" * bool(marks))
    columns = _picked(board, means, picked) if picked else _all(board, means, [])
    models = {mean.model for mean in means}
    parts = (r for r in board.results if r.model in models and r.dataset in means[0].datasets)
    return _ranking(board, title, means, columns, warning_notes(board, parts))


def _ranking(
    board: Leaderboard, title: str, rows: Rows, columns: TableColumns, notes: list[str]
) -> Table:
    if 0 < len(unranked := [row.model for row in rows if not row.rank]) < len(rows):
        notes = [f"Not ranked, for lack of {header(board.metric)}: {first_few(unranked)}.", *notes]
    if any(name == "Hardware" and any(cells) for name, cells in columns):
        notes = [*notes, hardware_legend(board, rows)]
    ranks = [("Rank", [str(row.rank or "") for row in rows]), ("Model", [r.model for r in rows])]
    return table_of(title, ranks + columns, _TEXTS, [*verdict_lines(board, rows), *notes])


def _picked(board: Leaderboard, rows: Rows, names: Sequence[str]) -> TableColumns:
    timed = any(name in COSTS and name != SAME_EVERYWHERE for name in names)
    return _named(board, rows, with_gain(board, names)) + (_hardware(board, rows) if timed else [])


def _all(board: Leaderboard, rows: Rows, seeds: TableColumns) -> TableColumns:
    scored = (name for row in rows for name in row.scores)
    others = [name for name in scored if name not in METRICS or METRICS[name].always_shown]
    scores = list(dict.fromkeys([board.metric, *HEADLINE_METRICS, *others]))
    verdict = board.verdict(rows)
    mixed = len({tuple(row.hardware) for row in rows}) > 1 and verdict.hardware
    mark = f"on {hardware_codes(board)[mixed]}" if mixed and _hardware(board, rows) else "yes"
    return [
        *_named(board, rows, with_gain(board, scores)),
        *seeds,
        *search_columns(rows),
        *_named(board, rows, list(COSTS)),
        *_hardware(board, rows),
        ("Pareto", [mark * (row.model in verdict.unbeaten) for row in rows]),
    ]


def _named(board: Leaderboard, rows: Rows, names: Sequence[str]) -> TableColumns:
    return [(header(name), [cell(board, row, name) for row in rows]) for name in names]


def _hardware(board: Leaderboard, rows: Rows) -> TableColumns:
    """Only where the leaderboard has several kinds."""
    codes = hardware_codes(board)
    cells = [" ".join(codes[name] for name in row.hardware) for row in rows]
    return [("Hardware", cells)] if len(codes) > 1 else []


def _seeds(result: Result, metric: str) -> str:
    ends = "-".join(map(percent, result.spread.get(metric, ())))
    return f"{len(result.seeds)}: {ends}" if result.seeds[1:] and ends else str(len(result.seeds))
