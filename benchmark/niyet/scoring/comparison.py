"""Two models, side by side on every dataset that both have finished."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from niyet.errors import InputError, require_choice
from niyet.results.arrays import Array
from niyet.results.groups import EntryResults, ResultGroup
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.metrics import METRICS, count, per_intent
from niyet.scoring.verdicts import Interval


@dataclass(frozen=True)
class IntentGap:
    intent: str
    rows: int
    f1_a: float
    f1_b: float


@dataclass(frozen=True, kw_only=True)
class Difference:
    dataset: str
    model_written: bool
    metric: str
    model_a: str
    model_b: str
    score_a: float
    score_b: float
    difference: float
    """A minus B."""
    interval: Interval
    p_value: float
    wins_a: list[IntentGap]
    """The intents on which A has the higher F1, those that move weighted F1 most first."""
    wins_b: list[IntentGap]


def compare_models(
    groups: Sequence[ResultGroup], model_a: str, model_b: str, metric: str
) -> list[Difference]:
    require_choice("metric", metric, METRICS)
    both = (model_a, model_b)
    shared = [group for group in groups if all(model in group.models for model in both)]
    if not shared:
        raise InputError(f"{model_a} and {model_b} have no finished run on the same rows and folds")
    return [_difference(group, model_a, model_b, metric) for group in shared]


def _difference(group: ResultGroup, model_a: str, model_b: str, metric: str) -> Difference:
    a, b = group.models[model_a], group.models[model_b]
    bootstrap = Bootstrap.of(group)
    first, second = (bootstrap.estimates(loaded)[metric] for loaded in (a, b))
    gap = first - second
    by_intent = zip(a.typical.intents, np.bincount(a.typical.gold), _f1(a), _f1(b), strict=True)
    gaps = [IntentGap(name, int(rows), float(x), float(y)) for name, rows, x, y in by_intent]
    gaps.sort(key=lambda one: -abs(one.f1_a - one.f1_b) * one.rows)
    return Difference(
        dataset=group.name,
        model_written=group.newest.model_written,
        metric=metric,
        model_a=model_a,
        model_b=model_b,
        score_a=first.value,
        score_b=second.value,
        difference=gap.value,
        interval=gap.interval,
        p_value=gap.p_value,
        wins_a=[one for one in gaps if one.f1_a > one.f1_b],
        wins_b=[one for one in gaps if one.f1_b > one.f1_a],
    )


def _f1(loaded: EntryResults) -> Array:
    """Of each intent: the median over the seeds."""
    each = [
        per_intent(*count(run.gold, run.predicted, len(run.labels)))["f1"][: len(run.intents)]
        for run in loaded.runs
    ]
    return np.asarray(np.median(each, axis=0))
