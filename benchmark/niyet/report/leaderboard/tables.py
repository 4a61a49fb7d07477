"""Every table of a leaderboard: rankings, perturbations, thresholds and learning curves."""

from collections.abc import Mapping, Sequence

from niyet.errors import first_few
from niyet.report import thesis
from niyet.report.labels import (
    COSTS,
    CREDITS,
    PERTURBATION_LABELS,
    TRAINED_ON,
    USAGE,
    dataset_marks,
    search_columns,
)
from niyet.report.leaderboard.columns import (
    cell,
    hardware_codes,
    hardware_legend,
    header,
    score_cell,
    with_gain,
)
from niyet.report.leaderboard.notes import Rows, usage_notes, verdict_lines
from niyet.report.tables import Table, TableColumns, table_of
from niyet.report.text import in_words, percent, points
from niyet.report.thresholds import with_interval
from niyet.report.warnings import warning_notes
from niyet.runs.train_sizes import describe_size
from niyet.scoring.contrast import Contrast
from niyet.scoring.fallback import Fallback
from niyet.scoring.metrics import HEADLINE_METRICS, METRICS
from niyet.scoring.rows import CurvePoint, Leaderboard, Mean, Result
from niyet.scoring.verdicts import SAME_EVERYWHERE

_TEXTS = {"Model", "Hardware", "Pareto", *CREDITS.values()}
_THESIS = Table(
    "Reported by the thesis, on private data (F1)",
    ["Model", *thesis.COLUMNS],
    [[model, *map(str, scores)] for model, scores in thesis.REPORTED_F1.items()],
    [f"From {thesis.SOURCE}. They can't be reproduced, or compared with the scores above."],
    text_columns=(0,),
)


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
        leaked = f"at least {first.leaked_rows:,}"
        notes.append(f"Test rows with a copy or a near copy in training: {leaked}.")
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
    notes = [*usage_notes(rows), *notes]
    if trained := [row.model for row in rows if row.trained_on_dataset]:
        notes = [f"Not ranked, as {TRAINED_ON}: {', '.join(trained)}.", *notes]
    if 0 < len(lacking := [r.model for r in rows if board.metric not in r.scores]) < len(rows):
        notes = [f"Not ranked, for lack of {header(board.metric)}: {first_few(lacking)}.", *notes]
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
        *_named(board, rows, [*COSTS, *USAGE]),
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


def leaderboard_tables(board: Leaderboard, picked: Sequence[str] = ()) -> list[Table]:
    """With `picked` columns, the rankings alone."""
    by_dataset = board.by_dataset()
    means = [mean_table(board, rows, picked) for rows in board.mean_tables()]
    if picked:
        return [dataset_table(board, results, picked) for results in by_dataset.values()] + means
    tables = []
    for dataset in (group.name for group in board.groups):
        results = by_dataset.get(dataset, [])
        curve = [p for p in board.curves if p.dataset == dataset and board.metric in p.scores]
        if results:
            tables.append(dataset_table(board, results))
        perturbed = [
            r for r in results if r.contrast or any(board.metric in d for d in r.drops.values())
        ]
        if perturbed:
            tables.append(_perturbation_table(board, perturbed))
        if confident := {result.model: result.fallback for result in results if result.fallback}:
            tables.append(_fallback_table(board, dataset, confident))
        if curve:
            tables.append(_curve_table(board, curve))
    tables += means
    return [*tables, _THESIS] if thesis.concerns(by_dataset) else tables


def _perturbation_table(board: Leaderboard, results: list[Result]) -> Table:
    def change(result: Result, name: str) -> str:
        drop = result.drops.get(name, {}).get(board.metric)
        return "" if drop is None else points(-drop)

    def consistency(found: Contrast | None) -> str:
        return with_interval(found.consistency, found.consistency_interval) if found else ""

    names = dict.fromkeys(
        [*PERTURBATION_LABELS, *(name for result in results for name in result.drops)]
    )
    columns = [
        ("Model", [result.model for result in results]),
        ("Original", [percent(result.scores.get(board.metric)) for result in results]),
        *(
            (PERTURBATION_LABELS.get(name, name), [change(r, name) for r in results])
            for name in names
        ),
        ("Contrast consistency", [consistency(result.contrast) for result in results]),
    ]
    title = f"{results[0].dataset}: change in {header(board.metric)} under perturbation"
    note = "Contrast consistency is the share of contrast pairs with both texts right."
    return table_of(title, columns, notes=[note] if any(r.contrast for r in results) else [])


def _fallback_table(board: Leaderboard, dataset: str, models: Mapping[str, Fallback]) -> Table:
    found = models.values()
    columns = [
        ("Model", list(models)),
        ("Threshold", ["none" if f.threshold is None else f"{f.threshold:.3f}" for f in found]),
        ("Coverage", [with_interval(f.answered, f.answered_interval) for f in found]),
        ("Precision", [with_interval(f.precision, f.precision_interval) for f in found]),
        ("Out-of-scope AUROC", [_auroc(r) for r in board.by_dataset()[dataset] if r.fallback]),
        ("Out-of-scope recall", [percent(f.out_of_scope_caught) for f in found]),
        ("Calibration error", [percent(f.calibration_error) for f in found]),
    ]
    target = f"{100 * board.target_precision:g}%"
    short = [model for model, one in models.items() if one.threshold is None]
    notes = [f"{in_words(short)} didn't reach {target}."] if short else []
    return table_of(f"{dataset}: fallback, aiming at {target} precision", columns, notes=notes)


def _auroc(result: Result) -> str:
    if not (found := result.out_of_scope):
        return ""
    margin = max(abs(end - found.auroc) for end in found.auroc_interval)
    return f"{percent(found.auroc)} ±{percent(margin)}"


def _curve_table(board: Leaderboard, curve: list[CurvePoint]) -> Table:
    def size(point: CurvePoint) -> str:
        return describe_size(point.train_size) if point.train_size else "all rows"

    cells = {(point.model, size(point)): score_cell(point, board.metric) for point in curve}
    models = list(dict.fromkeys(point.model for point in curve))
    ordered = sorted(curve, key=lambda point: (point.train_size is None, point.training_rows))
    sizes = dict.fromkeys(map(size, ordered))
    columns = [(name, [cells.get((model, name), "") for model in models]) for name in sizes]
    title = f"{curve[0].dataset}: {header(board.metric)} by the rows trained on"
    return table_of(title, [("Model", models), *columns], notes=warning_notes(board, curve))
