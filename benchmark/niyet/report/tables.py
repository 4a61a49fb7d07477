"""What the leaderboard's tables for people say, apart from how they are drawn."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from niyet.errors import first_few
from niyet.report import thesis
from niyet.report.labels import COSTS, CREDITS, PERTURBATION_LABELS, dataset_marks, search_columns
from niyet.report.text import in_words, percent
from niyet.runs.train_sizes import describe_size
from niyet.scoring.curves import CurvePoint
from niyet.scoring.metrics import HEADLINE_METRICS, METRICS
from niyet.scoring.rows import Leaderboard, Mean, Result
from niyet.scoring.thresholds import Fallback
from niyet.scoring.verdicts import SAME_EVERYWHERE, LeaderboardRow

_PARETO_MARK = "*"
TableColumns = list[tuple[str, list[str]]]


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    text_columns: Collection[int] = (1,)
    """The others hold numbers, and are set to the right."""


_THESIS = Table(
    "Reported by the thesis, on private data (F1)",
    ["Model", *thesis.COLUMNS],
    [[model, *map(str, scores)] for model, scores in thesis.REPORTED_F1.items()],
    [f"From {thesis.SOURCE}. They can't be reproduced, or compared with the scores above."],
    text_columns=(0,),
)


def leaderboard_tables(board: Leaderboard) -> list[Table]:
    by_dataset = board.by_dataset()
    tables = []
    for dataset in sorted({*by_dataset, *(point.dataset for point in board.curves)}):
        results = by_dataset.get(dataset, [])
        points = [p for p in board.curves if p.dataset == dataset and board.metric in p.scores]
        if results:
            tables.append(_dataset_table(board, results))
        if perturbed := [r for r in results if any(board.metric in d for d in r.drops.values())]:
            tables.append(_perturbation_table(board, perturbed))
        if confident := {result.model: result.fallback for result in results if result.fallback}:
            tables.append(_fallback_table(board, dataset, confident))
        if points:
            tables.append(_curve_table(board, points))
    tables += [_mean_table(board, means) for means in board.mean_tables()]
    return [*tables, _THESIS] if thesis.concerns(by_dataset) else tables


def leaderboard_notes(board: Leaderboard) -> list[str]:
    notes = [
        f"Not ranked: {missing.model} on {missing.dataset}"
        + (f" ({describe_size(missing.train_size)})" if missing.train_size else "")
        + f", with {missing.finished_jobs} of {missing.jobs} jobs finished."
        for missing in board.incomplete
    ]
    notes += [
        f"No mean for {one.model} over {', '.join(one.datasets)}: its runs differ in "
        f"{', '.join(one.settings) or 'their code or files'}."
        for one in board.unaveraged
    ]
    tables = board.by_dataset().values()
    if tables:
        notes.append(
            "Scores are in percent, pooled over folds, ± a 95% interval. "
            "Models that a paired test can't tell apart share a rank."
        )
    if any(board.verdict(results).unbeaten for results in tables):
        notes.append(
            f"A {_PARETO_MARK} by the rank is Pareto-optimal: no model beats it on both "
            f"{_label(board.metric)} and {COSTS[board.cost].noun}. "
            "Times within 20% and sizes within 10% count as equal, and the score decides."
        )
    if any(result.searches for result in board.results):
        notes.append("Search is the training time of one fold's trials, and Fit that of the refit.")
    if any(result.version_1_costs for result in board.results):
        notes.append("Costs that an earlier release measured wrongly are left blank.")
    if any(result.fallback for result in board.results):
        notes.append(
            "Coverage and precision were measured on rows that didn't choose the threshold."
        )
    if len(hardware := _hardware_of(board.results)) == 1:
        notes.append(f"Costs were measured on {hardware[0]}.")
    if any("@" in result.dataset for result in board.results):
        notes.append("A dataset's name with @ marks an earlier run on other rows or folds.")
    if board.superseded:
        notes.append(
            f"Hidden: {board.superseded} earlier with the same names but other settings or rows. "
            "`niyet leaderboard --all` shows them."
        )
    return notes


def verdict_sentence(board: Leaderboard, table: Sequence[LeaderboardRow]) -> str:
    verdict, cost = board.verdict(table), COSTS[board.cost]
    label, ranked = _label(board.metric), [row for row in table if row.rank]
    if not ranked:
        return f"No model has {label} here, so none is ranked."
    if len(ranked) == 1:
        return f"{ranked[0].model} is the only model{f' with {label}' if table[1:] else ''}."
    if len(verdict.best) == 1:
        return f"{verdict.best[0]} is best, and clearly ahead of the rest."
    tied = f"{in_words(verdict.best)} are tied for best"
    lacking = verdict.unmeasured
    unknown = f" No {cost.noun} is known for {in_words(lacking)}." if lacking else ""
    if len(verdict.best) - len(lacking) < 2:
        return f"{tied}.{unknown}"
    if not verdict.cheapest:
        return f"{tied}; their {cost.noun} wasn't measured on the same hardware.{unknown}"
    best = {row.model: row for row in table if row.model in verdict.best}
    mixed = board.cost != SAME_EVERYWHERE and len({tuple(r.hardware) for r in best.values()}) > 1

    def priced(row: LeaderboardRow) -> str:
        place = f" on {row.hardware[0]}" if mixed else ""
        return f"{row.model} ({cost.written(row.costs[board.cost] or 0)}){place}"

    cheapest = in_words([priced(best[model]) for model in verdict.cheapest])
    return f"{tied}; the cheapest of them by {cost.noun} is {cheapest}.{unknown}"


def _dataset_table(board: Leaderboard, results: list[Result]) -> Table:
    first = results[0]
    names = dict.fromkeys(name for result in results for name in result.scores)
    shown = [name for name in names if name not in METRICS or METRICS[name].always_shown]
    extras = [name for name in shown if name not in (board.metric, *HEADLINE_METRICS)]
    scores = [(_label(name), [_score(r, name) for r in results]) for name in extras]
    credits = [(head, [getattr(r, name) or "" for r in results]) for name, head in CREDITS.items()]
    marks = dataset_marks(first.model_written, first.language)
    facts = [f"{first.n:,} rows", first.protocol, *marks]
    notes = []
    if any(len(result.seeds) > 1 for result in results):
        scores.append(("Seeds: range", [_seeds(result, board.metric) for result in results]))
        notes.append("With several seeds, each score is their median.")
    if first.unscored_intents:
        notes.append(f"Too small to score: {first_few(first.unscored_intents)}.")
    if first.leaked_rows:
        notes.append(f"{first.leaked_rows:,} test rows also occur in training.")
    title = f"{first.dataset} ({', '.join(facts)})"
    return _ranking(board, title, results, scores, credits, notes)


def _mean_table(board: Leaderboard, means: list[Mean]) -> Table:
    marks = dataset_marks(means[0].model_written, means[0].language)
    kind = f" ({', '.join(marks)})" if marks else ""
    return _ranking(board, f"Mean over {', '.join(means[0].datasets)}{kind}", means, [], [], [])


def _ranking(
    board: Leaderboard,
    title: str,
    rows: Sequence[LeaderboardRow],
    more_scores: TableColumns,
    credits: TableColumns,
    notes: list[str],
) -> Table:
    optimal = board.verdict(rows).unbeaten
    shown = dict.fromkeys([board.metric, *HEADLINE_METRICS])
    columns = [
        ("Rank", [f"{_PARETO_MARK * (r.model in optimal)} {r.rank or ''}".strip() for r in rows]),
        ("Model", [row.model for row in rows]),
        *((_label(name), [_score(row, name) for row in rows]) for name in shown),
        *more_scores,
        *search_columns(rows),
        *((cost.header, [_cost(row, name) for row in rows]) for name, cost in COSTS.items()),
    ]
    hardware = _hardware_of(board.results)
    if len(hardware) > 1 and (here := _hardware_of(rows)):
        codes = {name: f"H{number}" for number, name in enumerate(hardware, 1)}
        credits = [("On", [" ".join(map(codes.__getitem__, r.hardware)) for r in rows]), *credits]
        legend = "; ".join(f"{codes[name]} is {name}" for name in here)
        notes = [*notes, f"{legend}. Times are compared only on the same hardware."]
    if 0 < len(unranked := [row.model for row in rows if not row.rank]) < len(rows):
        notes = [f"Not ranked, for lack of {_label(board.metric)}: {first_few(unranked)}.", *notes]
    notes = [verdict_sentence(board, rows), *notes]
    return _table(title, columns + credits, {"Model", *(name for name, _ in credits)}, notes)


def _perturbation_table(board: Leaderboard, results: list[Result]) -> Table:
    def change(result: Result, name: str) -> str:
        return f"{-100 * result.drops[name][board.metric]:+z.1f}" if name in result.drops else ""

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
    title = f"{results[0].dataset}: change in {_label(board.metric)} under perturbation"
    return _table(title, columns)


def _fallback_table(board: Leaderboard, dataset: str, models: Mapping[str, Fallback]) -> Table:
    found = models.values()
    columns = [
        ("Model", list(models)),
        ("Threshold", ["none" if f.threshold is None else _threshold(f.threshold) for f in found]),
        ("Coverage", [percent(f.answered) for f in found]),
        ("Precision", [percent(f.precision) for f in found]),
        ("Out-of-scope AUROC", [_auroc(r) for r in board.by_dataset()[dataset] if r.fallback]),
        ("Out-of-scope recall", [percent(f.out_of_scope_caught) for f in found]),
        ("Calibration error", [percent(f.calibration_error) for f in found]),
    ]
    title = f"{dataset}: fallback threshold for {100 * board.target_precision:g}% precision"
    return _table(title, columns)


def _auroc(result: Result) -> str:
    if not (found := result.out_of_scope):
        return ""
    margin = max(abs(end - found.auroc) for end in found.auroc_interval)
    return f"{percent(found.auroc)} ±{percent(margin)}"


def _curve_table(board: Leaderboard, points: list[CurvePoint]) -> Table:
    def size(point: CurvePoint) -> str:
        return describe_size(point.train_size) if point.train_size else "all rows"

    cells = {(point.model, size(point)): _score(point, board.metric) for point in points}
    models = list(dict.fromkeys(point.model for point in points))
    ordered = sorted(points, key=lambda point: (point.train_size is None, point.training_rows))
    sizes = dict.fromkeys(map(size, ordered))
    columns = [(name, [cells.get((model, name), "") for model in models]) for name in sizes]
    title = f"{points[0].dataset}: {_label(board.metric)} by the rows trained on"
    return _table(title, [("Model", models), *columns])


def _table(
    title: str,
    columns: TableColumns,
    texts: Collection[str] = ("Model",),
    notes: Sequence[str] = (),
) -> Table:
    """Without the columns that are empty."""
    headers, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    rows = [list(row) for row in zip(*cells, strict=True)]
    text_columns = [place for place, header in enumerate(headers) if header in texts]
    return Table(title, list(headers), rows, list(notes), text_columns)


def _label(score: str) -> str:
    return METRICS[score].label if score in METRICS else score


def _hardware_of(rows: Sequence[LeaderboardRow]) -> list[str]:
    return sorted({name for row in rows for name in row.hardware})


def _score(row: LeaderboardRow | CurvePoint, name: str) -> str:
    if name not in row.intervals:
        return f"{row.scores[name]:.4g}" if name in row.scores else ""
    value, (low, high) = row.scores[name], row.intervals[name]
    return f"{percent(value)} ±{percent(max(value - low, high - value))}"


def _cost(row: LeaderboardRow, name: str) -> str:
    value = row.costs[name]
    return "" if value is None else COSTS[name].written(value)


def _threshold(value: float) -> str:
    """An overconfident model's thresholds all start with 0.99."""
    return f"{value:.3f}" if value < 0.99 else f"{value:.6f}"


def _seeds(result: Result, metric: str) -> str:
    ends = "-".join(map(percent, result.spread.get(metric, ())))
    return f"{len(result.seeds)}: {ends}" if result.seeds[1:] and ends else str(len(result.seeds))
