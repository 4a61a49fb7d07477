"""What the page knows, as data. Ranks and verdicts are settled here, not in scripts."""

import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any

import numpy as np

from niyet.report import thesis
from niyet.report.page import builtin
from niyet.report.privacy import without_folders, without_paths
from niyet.report.recipe import recipe_of
from niyet.report.text import printable
from niyet.results.arrays import SeedPredictions
from niyet.results.groups import ResultGroup
from niyet.results.schema import TURKISH
from niyet.results.texts import Texts
from niyet.scoring.calibration import CALIBRATION_BINS, binned
from niyet.scoring.fallback import OutOfFold
from niyet.scoring.metrics import METRICS
from niyet.scoring.mistakes import confused_pairs
from niyet.scoring.rows import Leaderboard, Result
from niyet.scoring.verdicts import COSTS, SAME_EVERYWHERE, LeaderboardRow, judge

HISTOGRAM_BINS = 20
CURVE_POINTS = 50
_NOT_DRAWN = (
    *("folds", "typed", "unscored_intents", "interval", "rank", "dataset", "protocol"),
    *("version_1_costs", "searches", "seed_scores"),
)
Content = dict[str, Any]


class MistakenTexts:
    """A text is kept once, however many models get it wrong, and not at all if none does."""

    def __init__(self, group: ResultGroup, texts: Sequence[str]) -> None:
        wrong = np.zeros(len(group.tested), dtype=bool)
        for loaded in group.models.values():
            wrong |= ~loaded.typical.correct
        self._places = np.cumsum(wrong) - 1
        self.texts = [texts[row] for row in group.tested[wrong]]

    def of(self, run: SeedPredictions) -> list[int | None]:
        """Flat, the most confident first: text, gold, prediction, and confidence in thousandths."""
        wrong = np.flatnonzero(~run.correct)
        thousandths = np.full(len(wrong), None)
        if run.confidence is not None:
            wrong = wrong[np.argsort(-run.confidence[wrong], kind="stable")]
            thousandths = np.rint(1000 * run.confidence[wrong]).astype(int)
        columns = [self._places[wrong], run.gold[wrong], run.predicted[wrong], thousandths]
        return list(np.column_stack(columns).ravel().tolist())


def page_content(board: Leaderboard, texts: Mapping[str, Texts]) -> Content:
    results = board.by_dataset()
    scored = {name for rows in (board.results, board.curves) for row in rows for name in row.scores}
    published = is_published(board)
    return {
        "published": published,
        "baseline": board.baseline,
        "texts_command": texts_command(published),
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
            for group in sorted(board.groups, key=_kind)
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
        "thesis": thesis.table_of(results) if published and thesis.concerns(results) else None,
        "project": builtin.project() if published else None,
        "never_run": sorted(builtin.models().keys() - {row.model for row in board.results})
        if published and not board.picked
        else [],
    }


def is_published(board: Leaderboard) -> bool:
    """Whether it holds submissions, and not a user's own runs."""
    return any(result.status for result in board.results)


def _kind(group: ResultGroup) -> tuple[bool, str, bool]:
    """Turkish comes first, and in each language what people wrote."""
    entry = group.newest
    return entry.language != TURKISH, entry.language, entry.model_written


def _dataset(
    board: Leaderboard, group: ResultGroup, results: list[Result], texts: Texts | None
) -> Content:
    run = group.everyone[0][1].typical
    mistaken = MistakenTexts(group, texts) if isinstance(texts, list) else None
    held_out = [len(fold.test) + len(fold.dev) + len(fold.unused) for fold in group.benchmark.folds]
    return {
        "name": group.name,
        "stem": group.newest.dataset,
        "drawn_from": group.newest.drawn_from,
        "card": builtin.dataset_facts(group),
        "training_rows": round(len(group.benchmark.row_ids) - fmean(held_out)),
        "protocol": group.newest.protocol,
        "model_written": group.newest.model_written,
        "language": group.newest.language,
        "n": len(run.gold),
        "unscored_intents": group.benchmark.unscored_intents,
        "leaked_rows": group.benchmark.leaked_rows,
        "intents": run.intents,
        "support": np.bincount(run.gold).tolist(),
        "texts": mistaken and mistaken.texts,
        "texts_lack": texts if isinstance(texts, str) else None,
        "rows": [_row(result) | _details(board, group, result, mistaken) for result in results],
        "verdicts": _verdicts(results),
        "curves": [_finite(vars(point)) for point in board.curves if point.dataset == group.name],
    }


def _row(row: LeaderboardRow) -> Content:
    return {name: _finite(value) for name, value in asdict(row).items() if name not in _NOT_DRAWN}


def _verdicts(table: Sequence[LeaderboardRow]) -> Content:
    return {m: {cost: _finite(vars(judge(table, m, cost))) for cost in COSTS} for m in METRICS}


def _details(
    board: Leaderboard, group: ResultGroup, result: Result, mistaken: MistakenTexts | None
) -> Content:
    loaded = group.models[result.model]
    run, member = loaded.typical, thesis.membership(loaded.entry)
    return {
        "family": loaded.entry.family,
        "checkpoint": without_paths(loaded.entry.params.get("checkpoint"), "checkpoint"),
        "described": builtin.is_described(loaded.entry),
        "thesis": member and member._asdict(),
        "seed": run.seed,
        "other_labels": run.labels[len(run.intents) :],
        "confusions": confused_pairs(run).ravel().tolist(),
        "confidence": _confidence(board.out_of_fold[group.name, result.model]),
        "mistakes": mistaken and mistaken.of(run),
        "errors_command": errors_command(bool(result.status), result.model, group.name),
        "recipe": vars(recipe_of(loaded)),
        "versions": loaded.jobs[0].versions,
        "warnings": list(map(without_folders, loaded.warnings)),
    }


def _confidence(predictions: OutOfFold | None) -> Content | None:
    if not predictions:
        return None
    confidence, correct = predictions.cross_calibrated, predictions.run.correct
    rows, hits, _ = binned(confidence, correct, HISTOGRAM_BINS).astype(int)
    curve = np.array([(p.threshold, p.coverage, p.precision) for p in predictions.curve])
    drawn = np.linspace(0, len(curve) - 1, min(len(curve), CURVE_POINTS), dtype=int)
    return {
        "hits": hits.tolist(),
        "misses": (rows - hits).tolist(),
        "reliability": binned(confidence, correct, CALIBRATION_BINS).round(3).T.tolist(),
        "coverage": curve.reshape(-1, 3)[drawn].T.round(4).tolist(),
    }


def _finite(value: Any) -> Any:
    """JSON has no NaN. Nothing is rounded: rounded twice, a score may not be the terminal's."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    return [_finite(item) for item in value] if isinstance(value, list | tuple) else value


def texts_command(published: bool) -> str:
    return f"niyet leaderboard {_folder(published)} --with-texts --open"


def errors_command(published: bool, model: str, dataset: str) -> str:
    flags = ["--model", printable(model), "--data", printable(dataset), "--output", "errors.xlsx"]
    return shlex.join(["niyet", "errors", _folder(published), *flags])


def _folder(published: bool) -> str:
    """The usual one. A page that is passed on shouldn't hold the paths of its author's machine."""
    return "leaderboard" if published else "results"
