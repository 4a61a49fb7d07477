"""Two models, side by side on every dataset that both have finished."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from niyet.errors import InputError, require_choice
from niyet.results.arrays import Array
from niyet.results.groups import EntryResults, ResultGroup
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.metrics import METRICS, estimate_runs
from niyet.scoring.metrics.intents import count, per_intent
from niyet.scoring.verdicts import Interval


@dataclass(frozen=True)
class IntentGap:
    """Two models' F1 on one intent.

    Attributes
    ----------
    intent : str
        Its name.
    rows : int
        Its test rows.
    f1_a, f1_b : float
        The F1 of models A and B: the median over their seeds.
    """

    intent: str
    rows: int
    f1_a: float
    f1_b: float


@dataclass(frozen=True, kw_only=True)
class Difference:
    """Two models on one dataset, compared by a paired bootstrap.

    Attributes
    ----------
    dataset, metric, model_a, model_b : str
        What was compared.
    model_written : bool
        Whether a language model wrote the dataset.
    score_a, score_b : float
        The scores, as fractions.
    difference : float
        A minus B.
    interval : (float, float)
        The 95% interval of the difference.
    p_value : float
        Two-sided, against no difference, and not corrected for other comparisons.
    wins_a, wins_b : list of IntentGap
        The intents on which that model has the higher F1, those that move weighted F1 most first.
        These gaps are not tested.
    warnings_a, warnings_b : list of str
        What that model warned of in training, such as that it looks undertrained.
    """

    dataset: str
    model_written: bool
    metric: str
    model_a: str
    model_b: str
    score_a: float
    score_b: float
    difference: float
    interval: Interval
    p_value: float
    wins_a: list[IntentGap]
    wins_b: list[IntentGap]
    warnings_a: list[str]
    warnings_b: list[str]


def compare_models(
    groups: Sequence[ResultGroup], model_a: str, model_b: str, metric: str
) -> list[Difference]:
    require_choice("metric", metric, METRICS)
    both = (model_a, model_b)
    shared = [group for group in groups if all(model in group.models for model in both)]
    if not shared:
        raise InputError(f"{model_a} and {model_b} have no finished run on the same rows and folds")
    found = [one for group in shared if (one := _difference(group, model_a, model_b, metric))]
    if not found:
        raise InputError(f"there is no dataset on which both {model_a} and {model_b} have {metric}")
    return found


def _difference(group: ResultGroup, model_a: str, model_b: str, metric: str) -> Difference | None:
    a, b, bootstrap = group.models[model_a], group.models[model_b], Bootstrap.of(group)
    first, second = (estimate_runs(one.runs, bootstrap).get(metric) for one in (a, b))
    if not (first and second):
        return None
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
        warnings_a=a.warnings,
        warnings_b=b.warnings,
    )


def _f1(loaded: EntryResults) -> Array:
    """Of each intent: the median over the seeds."""
    each = [
        per_intent(*count(run.gold, run.predicted, len(run.labels)))["f1"][: len(run.intents)]
        for run in loaded.runs
    ]
    return np.asarray(np.median(each, axis=0))
