"""A leaderboard for a program or a spreadsheet."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from niyet.report import thesis
from niyet.report.labels import CREDITS
from niyet.report.tables import csv_text, json_text
from niyet.report.warnings import warnings_of
from niyet.scoring.contrast import Contrast
from niyet.scoring.fallback import Fallback
from niyet.scoring.out_of_scope import OutOfScope
from niyet.scoring.rows import CurvePoint, Leaderboard, Result
from niyet.scoring.verdicts import LeaderboardRow

_ENDS = ((0, "low"), (1, "high"))


def to_json(board: Leaderboard) -> str:
    tables: list[tuple[list[str], Sequence[LeaderboardRow]]] = [
        *(([dataset], results) for dataset, results in board.by_dataset().items()),
        *((means[0].datasets, means) for means in board.mean_tables()),
    ]
    content: dict[str, Any] = {
        "metric": board.metric,
        "cost": board.cost,
        "target_precision": board.target_precision,
        "baseline": board.baseline,
        "results": [_with_warnings(board, result) for result in board.results],
        "means": [_flat(mean) for mean in board.means],
        "verdicts": [{"datasets": names, **asdict(board.verdict(rows))} for names, rows in tables],
        "learning_curves": [_with_warnings(board, point) for point in board.curves],
        "incomplete": [asdict(missing) for missing in board.incomplete],
        "superseded": board.superseded,
    }
    if thesis.concerns(board.by_dataset()):
        reported = thesis.REPORTED_F1.items()
        f1 = {model: dict(zip(thesis.COLUMNS, scores, strict=True)) for model, scores in reported}
        content["reported_on_private_data"] = {"source": thesis.SOURCE, "f1_percent": f1}
    return json_text(content)


def to_csv(board: Leaderboard) -> str:
    rows = []
    for results in board.by_dataset().values():
        optimal = board.verdict(results).unbeaten
        rows += [_csv_row(result, board.metric, result.model in optimal) for result in results]
    names = dict.fromkeys(["model", "dataset", *(name for row in rows for name in row)])
    # These follow all that a script may read by position.
    for row, result in zip(rows, board.results, strict=True):
        row |= _gain_cells(board, result) | _seed_cells(result)
        row |= _contrast_cells(result.contrast) if result.contrast else {}
        row |= asdict(result.usage) if result.usage else {}
        row |= {"trained_on_dataset": True} if result.trained_on_dataset else {}
        row |= {"shared_costs": "; ".join(result.shared_costs)} if result.shared_costs else {}
    names |= dict.fromkeys(name for row in rows for name in row)
    warnings = [" | ".join(warnings_of(board, result)) for result in board.results]
    if any(warnings):
        rows = [row | {"warnings": text} for row, text in zip(rows, warnings, strict=True)]
        names["warnings"] = None
    return csv_text([names, *(map(row.get, names) for row in rows)])


def _flat(row: LeaderboardRow | CurvePoint) -> dict[str, Any]:
    fields = asdict(row)
    numbers = {**fields.pop("scores"), **fields.pop("costs", {})}
    return {"model": row.model, **numbers, **fields}


def _with_warnings(board: Leaderboard, row: Result | CurvePoint) -> dict[str, Any]:
    return _flat(row) | {"warnings": warnings_of(board, row)}


def _fallback_cells(fallback: Fallback) -> dict[str, Any]:
    cells = dict(vars(fallback))
    for name in ("answered", "precision"):
        ends = cells.pop(f"{name}_interval") or (None, None)
        cells |= {f"{name}_{end}": ends[i] for i, end in _ENDS}
    return {f"fallback_{name}": value for name, value in cells.items()}


def _out_of_scope_cells(found: OutOfScope) -> dict[str, Any]:
    ends = {f"auroc_{end}": found.auroc_interval[i] for i, end in _ENDS}
    cells = {"n": found.n, "auroc": found.auroc, **ends, "recall": found.recall}
    return {f"out_of_scope_{name}": value for name, value in cells.items()}


def _contrast_cells(found: Contrast) -> dict[str, Any]:
    cells = dict(vars(found))
    ends = cells.pop("consistency_interval")
    cells |= {f"consistency_{end}": ends[i] for i, end in _ENDS}
    return {f"contrast_{name}": value for name, value in cells.items()}


def _gain_cells(board: Leaderboard, result: Result) -> dict[str, Any]:
    if board.baseline is None:
        return {}
    gain = result.gains.get(board.metric)
    values = (gain.value, *gain.interval, gain.p_value) if gain else (None,) * 4
    names = ("gain", "gain_low", "gain_high", "gain_p_value")
    return {"baseline": board.baseline, **dict(zip(names, values, strict=True))}


def _seed_cells(result: Result) -> dict[str, float]:
    each = zip(result.seeds, result.seed_scores, strict=True)
    return {f"{name}_seed_{seed}": scores[name] for seed, scores in each for name in scores}


def _csv_row(result: Result, metric: str, pareto_optimal: bool) -> dict[str, Any]:
    return {
        "model": result.model,
        "dataset": result.dataset,
        "protocol": result.protocol,
        "model_written": result.model_written,
        "language": result.language,
        "n": result.n,
        "rank": result.rank,
        "unbeaten": pareto_optimal,
        **result.scores,
        **{f"{name}_{end}": ends[i] for name, ends in result.intervals.items() for i, end in _ENDS},
        **{f"{metric}_drop_{name}": d[metric] for name, d in result.drops.items() if metric in d},
        **(_fallback_cells(result.fallback) if result.fallback else {}),
        **(_out_of_scope_cells(result.out_of_scope) if result.out_of_scope else {}),
        "seeds": "; ".join(map(str, result.seeds)),
        "trials": result.trials,
        "search_seconds": result.search_seconds,
        **result.costs,
        "hardware": "; ".join(result.hardware),
        **{name: value for name in CREDITS if (value := getattr(result, name))},
    }
