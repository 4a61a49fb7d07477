"""What the page knows, as data. Ranks and verdicts are settled here, not in scripts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from niyet.report import thesis
from niyet.report.recipe import recipe_of
from niyet.results.arrays import SeedPredictions
from niyet.results.groups import ResultGroup
from niyet.scoring.metrics import METRICS
from niyet.scoring.mistakes import confident_mistakes, confused_pairs
from niyet.scoring.rows import Leaderboard, Result
from niyet.scoring.thresholds import CALIBRATION_BINS, binned, coverage_curve
from niyet.scoring.verdicts import COSTS, SAME_EVERYWHERE, LeaderboardRow, judge

HISTOGRAM_BINS = 20
CURVE_POINTS = 50
MISTAKES_SHOWN = 25
_NOT_DRAWN = (
    *("folds", "typed", "unscored_intents", "interval", "rank", "dataset", "protocol"),
    *("version_1_costs", "searches"),
)
Content = dict[str, Any]


def page_content(board: Leaderboard, texts: Mapping[str, Sequence[str]]) -> Content:
    results = board.by_dataset()
    scored = {name for rows in (board.results, board.curves) for row in rows for name in row.scores}
    return {
        "metric": board.metric,
        "metrics": [m for m in METRICS if m == board.metric or m in scored],
        "on_request": [name for name, metric in METRICS.items() if not metric.always_shown],
        "cost": board.cost,
        "costs": COSTS,
        "same_everywhere": SAME_EVERYWHERE,
        "target_precision": board.target_precision,
        "superseded": board.superseded,
        "incomplete": [asdict(missing) for missing in board.incomplete],
        "unaveraged": [asdict(one) for one in board.unaveraged],
        "datasets": [
            _dataset(board, group, results.get(group.name, []), texts.get(group.name))
            for group in board.groups
            if group.everyone
        ],
        "means": [
            {
                "datasets": means[0].datasets,
                "model_written": means[0].model_written,
                "language": means[0].language,
                "rows": [_row(mean) for mean in means],
                "verdicts": _verdicts(means),
            }
            for means in board.mean_tables()
        ],
        "thesis": {
            "source": thesis.SOURCE,
            "columns": thesis.COLUMNS,
            "rows": list(thesis.REPORTED_F1.items()),
            "relevant": thesis.concerns(results),
        },
    }


def _dataset(
    board: Leaderboard, group: ResultGroup, results: list[Result], texts: Sequence[str] | None
) -> Content:
    run = group.everyone[0][1].typical
    return {
        "name": group.name,
        "protocol": group.newest.protocol,
        "model_written": group.newest.model_written,
        "language": group.newest.language,
        "n": len(run.gold),
        "unscored_intents": group.benchmark.unscored_intents,
        "leaked_rows": group.benchmark.leaked_rows,
        "intents": run.intents,
        "support": np.bincount(run.gold).tolist(),
        "rows": [_row(result) | _details(group, result.model, texts) for result in results],
        "verdicts": _verdicts(results),
        "curves": [_rounded(vars(point)) for point in board.curves if point.dataset == group.name],
    }


def _row(row: LeaderboardRow) -> Content:
    return {name: _rounded(value) for name, value in asdict(row).items() if name not in _NOT_DRAWN}


def _verdicts(table: Sequence[LeaderboardRow]) -> Content:
    return {m: {cost: vars(judge(table, m, cost)) for cost in COSTS} for m in METRICS}


def _details(group: ResultGroup, model: str, texts: Sequence[str] | None) -> Content:
    loaded = group.models[model]
    run = loaded.typical
    mistakes = confident_mistakes(group, run, texts, limit=MISTAKES_SHOWN) if texts else None
    return {
        "family": loaded.entry.family,
        "seed": run.seed,
        "other_labels": run.labels[len(run.intents) :],
        "confusions": confused_pairs(run).ravel().tolist(),
        "confidence": _confidence(run),
        "mistakes": mistakes and [_rounded(vars(mistake)) for mistake in mistakes],
        "recipe": vars(recipe_of(loaded)),
        "versions": loaded.jobs[0].versions,
        "warnings": list(dict.fromkeys(text for job in loaded.jobs for text in job.warnings)),
    }


def _confidence(run: SeedPredictions) -> Content | None:
    if run.confidence is None:
        return None
    rows, hits, _ = binned(run.confidence, run.correct, HISTOGRAM_BINS).astype(int)
    return {
        "hits": hits.tolist(),
        "misses": (rows - hits).tolist(),
        "reliability": binned(run.confidence, run.correct, CALIBRATION_BINS).round(3).T.tolist(),
        "coverage": coverage_curve(run.confidence, run.correct, CURVE_POINTS).round(4).tolist(),
    }


def _rounded(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, 6) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _rounded(item) for name, item in value.items()}
    return [_rounded(item) for item in value] if isinstance(value, list | tuple) else value
