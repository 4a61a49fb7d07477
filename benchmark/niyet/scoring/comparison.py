"""Two models, side by side on every dataset that both have finished."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from scipy.special import ndtri

from niyet.errors import InputError, first_few, require_choice
from niyet.results.arrays import Array
from niyet.results.groups import EntryResults, ResultGroup
from niyet.scoring.bootstrap import ALPHA, Bootstrap, Estimate, average
from niyet.scoring.cascade import Cascade, cascade_of
from niyet.scoring.metrics import METRICS, estimate_runs
from niyet.scoring.metrics.intents import count, per_intent
from niyet.scoring.ranking import averaged_together, without_overlap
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
    """Two models on one dataset, or on the mean of several, compared by a paired bootstrap.

    Attributes
    ----------
    dataset, metric, model_a, model_b : str
        What was compared. A mean's dataset is "Mean".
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
    datasets : list of str
        Those that a mean is over, or else the one dataset.
    trained_on_it : list of str
        Those of the two models that declare that they were trained on the dataset's text.
    cascade : Cascade or None
        What the two give together. None for a mean.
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
    datasets: list[str]
    trained_on_it: list[str]
    cascade: Cascade | None


class Comparison(list[Difference]):
    """A list with a `Difference` for each pair of models and each dataset.

    Attributes
    ----------
    means : list of Difference
        Each pair's means over its datasets, where it has several.
    """

    def __init__(self) -> None:
        super().__init__()
        self.means: list[Difference] = []


Scores = tuple[Estimate, Estimate]


def compare_models(
    groups: Sequence[ResultGroup],
    pairs: Sequence[tuple[str, str]],
    metric: str,
    picked: bool = False,
) -> Comparison:
    """Groups that were `picked` make one mean. Others are averaged as the leaderboard's are."""
    require_choice("metric", metric, METRICS)
    found = Comparison()
    for a, b in pairs:
        shared = [group for group in groups if a in group.models and b in group.models]
        if not shared:
            raise InputError(f"{a} and {b} have no finished run on the same rows and folds")
        scores: dict[str, Scores] = {}
        for group in shared:
            bootstrap = Bootstrap.of(group)
            x, y = (estimate_runs(group.models[m].runs, bootstrap).get(metric) for m in (a, b))
            if x and y:
                scores[group.name] = x, y
                found.append(_difference(group, a, b, metric, (x, y), bootstrap))
        if not scores:
            raise InputError(f"there is no dataset on which both {a} and {b} have {metric}")
        scored = [group for group in shared if group.name in scores]
        if picked and (lacking := [group.name for group in groups if group.name not in scores]):
            raise InputError(f"{a} and {b} don't both have {metric} on {first_few(lacking)}")
        averaged = [scored] * (len(scored) > 1) if picked else averaged_together(scored)
        found.means += [_mean(datasets, a, b, metric, scores) for datasets in averaged]
    return found


def _difference(
    group: ResultGroup,
    model_a: str,
    model_b: str,
    metric: str,
    scores: Scores,
    bootstrap: Bootstrap,
) -> Difference:
    models = {name: group.models[name] for name in (model_a, model_b)}
    a, b, gap = models[model_a], models[model_b], scores[0] - scores[1]
    by_intent = zip(a.typical.intents, np.bincount(a.typical.gold), _f1(a), _f1(b), strict=True)
    gaps = [IntentGap(name, int(rows), float(x), float(y)) for name, rows, x, y in by_intent]
    gaps.sort(key=lambda one: -abs(one.f1_a - one.f1_b) * one.rows)
    alone = {model_a: scores[0], model_b: scores[1]}
    return Difference(
        dataset=group.name,
        model_written=group.newest.model_written,
        metric=metric,
        model_a=model_a,
        model_b=model_b,
        score_a=scores[0].value,
        score_b=scores[1].value,
        difference=gap.value,
        interval=gap.interval,
        p_value=gap.p_value,
        wins_a=[one for one in gaps if one.f1_a > one.f1_b],
        wins_b=[one for one in gaps if one.f1_b > one.f1_a],
        warnings_a=a.warnings,
        warnings_b=b.warnings,
        datasets=[group.name],
        trained_on_it=[name for name, one in models.items() if one.credit.trained_on_dataset],
        cascade=cascade_of(models, alone, bootstrap, metric) if model_a != model_b else None,
    )


def _mean(
    groups: Sequence[ResultGroup], a: str, b: str, metric: str, scores: Mapping[str, Scores]
) -> Difference:
    each = [scores[group.name] for group in groups]
    first, second = (average([pair[side] for pair in each]) for side in (0, 1))
    gap = first - second
    if len(without_overlap(groups)) < len(groups):
        # Datasets that share rows may err together, and at worst that averages nothing out.
        error = fmean((x - y).margin for x, y in each) / float(ndtri(1 - ALPHA / 2))
        gap = replace(first, min_error=error) - second
    return Difference(
        dataset="Mean",
        model_written=all(group.newest.model_written for group in groups),
        metric=metric,
        model_a=a,
        model_b=b,
        score_a=first.value,
        score_b=second.value,
        difference=gap.value,
        interval=gap.interval,
        p_value=gap.p_value,
        wins_a=[],
        wins_b=[],
        warnings_a=_unlike(groups, a),
        warnings_b=_unlike(groups, b),
        datasets=[group.name for group in groups],
        trained_on_it=[
            m for m in (a, b) if any(group.models[m].credit.trained_on_dataset for group in groups)
        ],
        cascade=None,
    )


def _unlike(groups: Sequence[ResultGroup], model: str) -> list[str]:
    entries = [group.models[model].entry for group in groups]
    identities = {entry.identity for entry in entries if not entry.self_reported}
    return ["its settings or code differ between the datasets"] * (len(identities) > 1)


def _f1(loaded: EntryResults) -> Array:
    """Of each intent: the median over the seeds."""
    each = [
        per_intent(*count(run.gold, run.predicted, len(run.labels)))["f1"][: len(run.intents)]
        for run in loaded.runs
    ]
    return np.asarray(np.median(each, axis=0))
