"""Every table of a leaderboard: rankings, perturbations, thresholds and learning curves."""

from collections.abc import Mapping, Sequence

from niyet.report import thesis
from niyet.report.labels import PERTURBATION_LABELS
from niyet.report.leaderboard.columns import header, points, score_cell
from niyet.report.leaderboard.rankings import dataset_table, mean_table
from niyet.report.tables import Table, table_of
from niyet.report.text import in_words, percent
from niyet.report.warnings import warning_notes
from niyet.report.thresholds import with_interval
from niyet.runs.train_sizes import describe_size
from niyet.scoring.curves import CurvePoint
from niyet.scoring.rows import Leaderboard, Result
from niyet.scoring.fallback import Fallback

_THESIS = Table(
    "Reported by the thesis, on private data (F1)",
    ["Model", *thesis.COLUMNS],
    [[model, *map(str, scores)] for model, scores in thesis.REPORTED_F1.items()],
    [f"From {thesis.SOURCE}. They can't be reproduced, or compared with the scores above."],
    text_columns=(0,),
)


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
        if perturbed := [r for r in results if any(board.metric in d for d in r.drops.values())]:
            tables.append(_perturbation_table(board, perturbed))
        if confident := {result.model: result.fallback for result in results if result.fallback}:
            tables.append(_fallback_table(board, dataset, confident))
        if curve:
            tables.append(_curve_table(board, curve))
    tables += means
    return [*tables, _THESIS] if thesis.concerns(by_dataset) else tables


def _perturbation_table(board: Leaderboard, results: list[Result]) -> Table:
    def change(result: Result, name: str) -> str:
        return points(-result.drops[name][board.metric]) if name in result.drops else ""

    names = dict.fromkeys(
        [*PERTURBATION_LABELS, *(name for result in results for name in result.drops)]
    )
    columns = [
        ("Model", [result.model for result in results]),
        ("Original", [percent(result.scores[board.metric]) for result in results]),
        *(
            (PERTURBATION_LABELS.get(name, name), [change(r, name) for r in results])
            for name in names
        ),
    ]
    title = f"{results[0].dataset}: change in {header(board.metric)} under perturbation"
    return table_of(title, columns)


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
