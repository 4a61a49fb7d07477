"""Every model's scores and rank on each dataset, and the plain mean over datasets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import groupby
from statistics import median
from typing import Any, TypeVar

import numpy as np

from niyet.errors import require_choice
from niyet.results.arrays import SeedPredictions
from niyet.results.groups import EntryResults, Incomplete, ResultGroup, Status
from niyet.results.schema import Entry
from niyet.scoring.bootstrap import Bootstrap, Estimate, average, shared_ranks
from niyet.scoring.costs import mean_over_datasets, mean_over_jobs
from niyet.scoring.curves import CurvePoint, learning_curves
from niyet.scoring.metrics import DEFAULT_METRIC, METRICS, SPAN_F1, score
from niyet.scoring.spans import span_f1
from niyet.scoring.thresholds import DEFAULT_PRECISION, Fallback, assess_fallback, check_precision
from niyet.scoring.verdicts import COSTS, DEFAULT_COST, Interval, LeaderboardRow, Verdict, judge

Scores = dict[str, float]
Estimates = dict[str, Estimate]
RowT = TypeVar("RowT", bound=LeaderboardRow)


@dataclass(frozen=True, kw_only=True)
class Result(LeaderboardRow):
    """One model on one dataset. Scores are pooled over folds, and the median over seeds."""

    dataset: str
    protocol: str
    n: int
    spread: dict[str, Interval]
    """Each score's lowest and highest value over the seeds."""
    seeds: list[int]
    folds: list[Scores]
    typed: dict[str, Scores]
    """The scores on the test rows retyped, for each style that was run."""
    drops: dict[str, Scores]
    """How far each style lowers them."""
    fallback: Fallback | None
    """None for predictions that came without a confidence."""
    unscored_intents: list[str]
    leaked_rows: int
    status: Status | None
    author: str | None
    pretraining: str | None
    version_1_costs: dict[str, float | None] | None
    """All that jobs of format 1 recorded. What `costs` lacks of it isn't the model's own."""


@dataclass(frozen=True, kw_only=True)
class Mean(LeaderboardRow):
    """One model's plain mean over datasets, each counting the same."""

    datasets: list[str]


@dataclass(frozen=True)
class Unaveraged:
    """A model that is complete on each dataset of a mean, but not with the same settings."""

    model: str
    datasets: list[str]
    settings: list[str]
    """The parameters that differ. Empty when it is the code, or the content of a file."""


@dataclass(frozen=True)
class Leaderboard:
    metric: str
    results: list[Result]
    means: list[Mean]
    incomplete: list[Incomplete]
    superseded: int
    cost: str = DEFAULT_COST
    target_precision: float = DEFAULT_PRECISION
    curves: list[CurvePoint] = field(default_factory=list)
    groups: list[ResultGroup] = field(default_factory=list, repr=False, compare=False)
    """Internal: the predictions, for the page."""
    unaveraged: list[Unaveraged] = field(default_factory=list)

    def by_dataset(self) -> dict[str, list[Result]]:
        return {name: list(rows) for name, rows in groupby(self.results, lambda r: r.dataset)}

    def mean_tables(self) -> list[list[Mean]]:
        return [list(rows) for _, rows in groupby(self.means, lambda mean: mean.model_written)]

    def verdict(self, table: Sequence[LeaderboardRow]) -> Verdict:
        """On one of the tables that `by_dataset` and `mean_tables` give."""
        return judge(table, self.metric, self.cost)


def build_leaderboard(
    groups: list[ResultGroup],
    superseded: int = 0,
    *,
    metric: str = DEFAULT_METRIC,
    cost: str = DEFAULT_COST,
    precision: float = DEFAULT_PRECISION,
) -> Leaderboard:
    require_choice("metric", metric, METRICS)
    require_choice("cost", cost, COSTS)
    check_precision(precision)
    ranked = [_Ranked(group, metric, precision) for group in groups if group.everyone]
    averaged = _averaged_together([one for one in ranked if one.results])
    return Leaderboard(
        metric,
        [result for one in ranked for result in _best_first(one.results.values(), metric)],
        [mean for group in averaged for mean in _means(group, metric)],
        [missing for column in groups for missing in column.incomplete],
        superseded,
        cost,
        precision,
        [point for one in ranked for point in one.curves],
        groups,
        [one for group in averaged for one in _unaveraged(group)],
    )


class _Ranked:
    def __init__(self, column: ResultGroup, metric: str, precision: float) -> None:
        self.column = column
        bootstrap = Bootstrap.of(column)
        self.curves = learning_curves(column, bootstrap)
        self.estimates = {model: bootstrap.estimates(a) for model, a in column.models.items()}
        self.results = {
            standing["model"]: _result(column, standing, precision)
            for standing in _standings(self.estimates, metric)
        }


def _standings(estimates: Mapping[str, Estimates], metric: str) -> Iterator[dict[str, Any]]:
    """The fields of a Standing that come from the bootstrap."""
    ranks = {name: shared_ranks([one[name] for one in estimates.values()]) for name in METRICS}
    for place, (model, found) in enumerate(estimates.items()):
        yield {
            "model": model,
            "rank": ranks[metric][place],
            "interval": found[metric].interval,
            "scores": {name: estimate.value for name, estimate in found.items()},
            "intervals": {name: estimate.interval for name, estimate in found.items()},
            "ranks": {name: ranks[name][place] for name in METRICS},
        }


def _result(column: ResultGroup, standing: dict[str, Any], precision: float) -> Result:
    loaded = column.models[standing["model"]]
    runs, typical = loaded.runs, loaded.typical
    by_seed = _by_seed(loaded)
    standing["scores"] = {name: median(values) for name, values in by_seed.items()}
    folds = np.split(np.arange(len(typical.gold)), column.fold_ends[:-1])
    typed, drops = _retyped(runs)
    earlier = [job.version_1_costs for job in loaded.jobs]
    fallback = None
    if typical.confidence is not None:
        fallback = assess_fallback(
            typical.confidence, typical.correct, column.duplicates, precision, typical.out_of_scope
        )
    return Result(
        **standing,
        dataset=column.name,
        protocol=loaded.entry.protocol,
        model_written=loaded.entry.model_written,
        n=len(typical.gold),
        spread={name: (min(values), max(values)) for name, values in by_seed.items()},
        seeds=list(loaded.entry.jobs),
        folds=[_medians(score(r.gold[rows], r.predicted[rows]) for r in runs) for rows in folds],
        typed=typed,
        drops=drops,
        fallback=fallback,
        costs=mean_over_jobs([job.costs for job in loaded.jobs]),
        version_1_costs=mean_over_jobs(earlier) if any(earlier) else None,
        hardware=sorted({job.hardware for job in loaded.jobs if job.hardware}),
        unscored_intents=column.benchmark.unscored_intents,
        leaked_rows=column.benchmark.leaked_rows,
        **asdict(loaded.credit),
    )


def _by_seed(loaded: EntryResults) -> dict[str, list[float]]:
    """Every score that all the seeds have."""
    pooled = [score(run.gold, run.predicted) for run in loaded.runs]
    found = {metric: [scores[metric] for scores in pooled] for metric in METRICS}
    found[SPAN_F1] = [span_f1(run.spans) for run in loaded.runs if run.spans is not None]
    for name, values in loaded.entry.extra_metrics.items():
        found.setdefault(name, [values[seed] for seed in loaded.entry.jobs if seed in values])
    return {name: values for name, values in found.items() if len(values) == len(pooled)}


def _retyped(runs: Sequence[SeedPredictions]) -> tuple[dict[str, Scores], dict[str, Scores]]:
    """A style is scored, before and after, on the seeds that have it."""
    as_written = {run: score(run.gold, run.predicted) for run in runs if run.perturbed}
    typed, drops = {}, {}
    for style in dict.fromkeys(style for run in runs for style in run.perturbed):
        having = [run for run in runs if style in run.perturbed]
        before = _medians(as_written[run] for run in having)
        typed[style] = _medians(score(run.gold, run.perturbed[style]) for run in having)
        drops[style] = {metric: before[metric] - typed[style][metric] for metric in METRICS}
    return typed, drops


def _medians(by_seed: Iterable[Scores]) -> Scores:
    listed = list(by_seed)
    return {metric: median(scores[metric] for scores in listed) for metric in METRICS}


def _averaged_together(ranked: list[_Ranked]) -> list[list[_Ranked]]:
    """Model-written sets stay apart from the others, and a dataset counts once, as last run."""
    groups: dict[bool, list[_Ranked]] = defaultdict(list)
    for one in ranked:
        if one.column.name == one.column.newest.dataset:
            groups[one.column.newest.model_written].append(one)
    return [groups[kind] for kind in sorted(groups) if len(groups[kind]) > 1]


def _complete_on_all(group: list[_Ranked]) -> dict[str, list[Entry]]:
    return {
        model: [one.column.models[model].entry for one in group]
        for model in group[0].results
        if all(model in one.results for one in group)
    }


def _alike(entries: list[Entry]) -> bool:
    return len({entry.identity for entry in entries}) == 1


def _unaveraged(group: list[_Ranked]) -> Iterator[Unaveraged]:
    for model, entries in _complete_on_all(group).items():
        if not _alike(entries) and not any(entry.self_reported for entry in entries):
            first, *others = each = [entry.params for entry in entries]
            names = sorted(set().union(*each))
            differing = [n for n in names if any(one.get(n) != first.get(n) for one in others)]
            yield Unaveraged(model, [one.column.name for one in group], differing)


def _means(group: list[_Ranked], metric: str) -> list[Mean]:
    """Only of models that are complete, with the same settings, on every dataset of the group."""
    averaged = {
        model: {name: average([one.estimates[model][name] for one in group]) for name in METRICS}
        for model, entries in _complete_on_all(group).items()
        if _alike(entries)
    }
    means = []
    for standing in _standings(averaged, metric):
        results = [one.results[standing["model"]] for one in group]
        means.append(
            Mean(
                **standing,
                datasets=[result.dataset for result in results],
                model_written=results[0].model_written,
                costs=mean_over_datasets([result.costs for result in results]),
                hardware=sorted({name for result in results for name in result.hardware}),
            )
        )
    return _best_first(means, metric)


def _best_first(rows: Iterable[RowT], metric: str) -> list[RowT]:
    return sorted(rows, key=lambda row: (row.rank, -row.scores[metric], row.model))
