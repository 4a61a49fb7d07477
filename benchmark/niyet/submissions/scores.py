"""The scores that a submission states, worked out from its predictions."""

from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np
import pyarrow as pa

from niyet.results.arrays import span_counts
from niyet.results.schema import TYPED, JobResult
from niyet.scoring.metrics import SPAN_F1, score
from niyet.scoring.spans import span_f1
from niyet.submissions.sets import first_choices, rows_of, shared_names

DIGITS = 6
_HEADLINE = ("weighted_f1", "macro_f1", "accuracy")


def scores_of(seeds: Iterable[Sequence[JobResult]]) -> dict[str, float]:
    """As on the leaderboard: pooled over each seed's folds, and the median over the seeds."""
    by_seed = [_scores(folds) for folds in seeds]
    names = [name for name in by_seed[0] if all(name in scores for scores in by_seed)]
    return {name: round(median(scores[name] for scores in by_seed), DIGITS) for name in names}


def headline(scores: dict[str, float]) -> dict[str, float]:
    """Those that a submission must state, and a rerun must give again."""
    return {n: value for n, value in scores.items() if n in _HEADLINE or n.startswith(TYPED)}


def _scores(folds: Sequence[JobResult]) -> dict[str, float]:
    test = rows_of(folds)
    scores = _intent_scores(test)
    if not test["entities"].null_count:
        scores[SPAN_F1] = span_f1(span_counts(test))
    for name in shared_names(folds):
        if name.startswith(TYPED):
            scores[f"{name}:accuracy"] = _intent_scores(rows_of(folds, name))["accuracy"]
    return scores


def _intent_scores(rows: pa.Table) -> dict[str, float]:
    numbers: dict[str, int] = {}
    gold, predicted = (
        np.array([numbers.setdefault(name, len(numbers)) for name in names])
        for names in (rows["gold"].to_pylist(), first_choices(rows))
    )
    return score(gold, predicted)
