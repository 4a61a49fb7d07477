"""Every model's scores and rank on each dataset, and the plain mean over datasets."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from niyet.errors import require_choice
from niyet.results.arrays import SeedPredictions
from niyet.results.groups import EntryResults, ResultGroup
from niyet.results.schema import TURKISH, Costs, Entry
from niyet.scoring.bootstrap import Bootstrap, Estimate, average, shared_ranks
from niyet.scoring.curves import learning_curves
from niyet.scoring.metrics import DEFAULT_METRIC, METRICS, estimate_runs, median_scores, score_run
from niyet.scoring.metrics.scorer import Scores
from niyet.scoring.rows import Leaderboard, Mean, Result, Unaveraged
from niyet.scoring.thresholds import DEFAULT_PRECISION, assess_fallback, check_precision
from niyet.scoring.verdicts import COSTS, DEFAULT_COST, LeaderboardRow

Estimates = Mapping[str, Mapping[str, Estimate]]
"""By model, and then by metric."""
RowT = TypeVar("RowT", bound=LeaderboardRow)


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
    averaged = list(_averaged_together(ranked))
    return Leaderboard(
        metric=metric,
        results=[row for one in ranked for row in _best_first(one.results.values(), metric)],
        means=[mean for datasets in averaged for mean in _means(datasets, metric)],
        incomplete=[missing for group in groups for missing in group.incomplete],
        superseded=superseded,
        cost=cost,
        target_precision=precision,
        curves=[point for one in ranked for point in one.curves],
        groups=groups,
        unaveraged=[one for datasets in averaged for one in _unaveraged(datasets)],
    )


class _Ranked:
    """One result group, scored on resamples that its models share, so that they are paired."""

    def __init__(self, group: ResultGroup, metric: str, precision: float) -> None:
        self.group, bootstrap = group, Bootstrap.of(group)
        self.curves = learning_curves(group, bootstrap)
        self.estimates = {m: estimate_runs(one.runs, bootstrap) for m, one in group.models.items()}
        rows = _row_fields(self.estimates, metric)
        self.results = {fields["model"]: _result(group, fields, precision) for fields in rows}


def _row_fields(estimates: Estimates, metric: str) -> Iterator[dict[str, Any]]:
    """Those of a LeaderboardRow that come from the bootstrap. Only who has a metric is ranked."""
    ranks = {}
    for name in METRICS:
        having = {model: found[name] for model, found in estimates.items() if name in found}
        ranks[name] = dict(zip(having, shared_ranks(list(having.values())), strict=True))
    for model, found in estimates.items():
        yield {
            "model": model,
            "rank": ranks[metric].get(model),
            "interval": found[metric].interval if metric in found else None,
            "scores": {name: estimate.value for name, estimate in found.items()},
            "intervals": {name: estimate.interval for name, estimate in found.items()},
            "ranks": {name: ranks[name][model] for name in found},
        }


def _result(group: ResultGroup, fields: dict[str, Any], precision: float) -> Result:
    loaded = group.models[fields["model"]]
    entry, runs, typical = loaded.entry, loaded.runs, loaded.typical
    by_seed = [_with_extra_metrics(score_run(run), entry, run.seed) for run in runs]
    scores = fields["scores"] = median_scores(by_seed)
    ends = np.cumsum([len(fold.test) for fold in group.benchmark.folds])
    folds = np.split(np.arange(ends[-1]), ends[:-1])
    perturbed, drops = _perturbed(runs, dict(zip(entry.jobs, by_seed, strict=True)))
    earlier = [job.version_1_costs for job in loaded.jobs]
    fallback = None
    if typical.confidence is not None:
        fallback = assess_fallback(
            typical.confidence, typical.correct, group.duplicates, precision, typical.out_of_scope
        )
    return Result(
        **fields,
        dataset=group.name,
        protocol=entry.protocol,
        model_written=entry.model_written,
        language=entry.language,
        n=len(typical.gold),
        spread={n: (min(s[n] for s in by_seed), max(s[n] for s in by_seed)) for n in scores},
        seeds=list(entry.jobs),
        **_search_fields(loaded),
        folds=[
            median_scores(score_run(r.with_labels(r.predicted, f)) for r in runs) for f in folds
        ],
        typed=perturbed,
        drops=drops,
        fallback=fallback,
        costs=_mean_job_costs([job.costs for job in loaded.jobs]),
        version_1_costs=_mean_job_costs(earlier) if any(earlier) else None,
        hardware=sorted({job.hardware for job in loaded.jobs if job.hardware}),
        unscored_intents=group.benchmark.unscored_intents,
        leaked_rows=group.benchmark.leaked_rows,
        **asdict(loaded.credit),
    )


def _search_fields(loaded: EntryResults) -> dict[str, Any]:
    entry = loaded.entry
    places = ((seed, n + 1) for seed, keys in entry.jobs.items() for n in range(len(keys)))
    found = {p: job.search for p, job in zip(places, loaded.jobs, strict=True) if job.search}
    totals = [sum(trial.seconds or 0 for trial in search.trials) for search in found.values()]
    return {
        "trials": None if entry.self_reported else entry.trials or 1,
        "search_seconds": fmean(totals) if totals else None,
        "searches": [{"seed": s, "fold": f, **one.model_dump()} for (s, f), one in found.items()],
    }


def _with_extra_metrics(scores: Scores, entry: Entry, seed: int) -> Scores:
    stored = entry.extra_metrics.items()
    return scores | {n: values[seed] for n, values in stored if seed in values and n not in METRICS}


def _perturbed(
    runs: Sequence[SeedPredictions], original: Mapping[int, Scores]
) -> tuple[dict[str, Scores], dict[str, Scores]]:
    """Each perturbation's scores and drops, on the seeds that have it."""
    after, drops = {}, {}
    for name in dict.fromkeys(name for run in runs for name in run.perturbed):
        having = [run for run in runs if name in run.perturbed]
        before = median_scores(original[run.seed] for run in having)
        after[name] = median_scores(score_run(r.with_labels(r.perturbed[name])) for r in having)
        drops[name] = {metric: before[metric] - value for metric, value in after[name].items()}
    return after, drops


def _averaged_together(ranked: list[_Ranked]) -> Iterator[list[_Ranked]]:
    """Languages stay apart, and so do model-written sets. A dataset counts once, as last run."""
    kinds: dict[tuple[bool, str, bool], list[_Ranked]] = defaultdict(list)
    for one in ranked:
        entry = one.group.newest
        if one.results and one.group.name == entry.dataset:
            kinds[entry.language != TURKISH, entry.language, entry.model_written].append(one)
    for kind in sorted(kinds):
        if len(datasets := _without_overlap(kinds[kind])) > 1:
            yield datasets


def _without_overlap(datasets: list[_Ranked]) -> list[_Ranked]:
    """Of a dataset and those drawn from it, only the one with the most rows."""
    wholes = {one.group.newest.drawn_from for one in datasets} - {None}
    largest: dict[str, _Ranked] = {}
    for one in sorted(datasets, key=lambda one: -len(one.group.benchmark.row_ids)):
        entry = one.group.newest
        source = str((entry.data or {}).get("dataset"))  # a suite may have renamed it
        largest.setdefault(entry.drawn_from or (source if source in wholes else entry.dataset), one)
    return [one for one in datasets if one in largest.values()]


def _complete_on_all(datasets: list[_Ranked]) -> dict[str, list[Entry]]:
    return {
        model: [one.group.models[model].entry for one in datasets]
        for model in datasets[0].results
        if all(model in one.results for one in datasets)
    }


def _alike(entries: list[Entry]) -> bool:
    return len({entry.identity for entry in entries}) == 1


def _unaveraged(datasets: list[_Ranked]) -> Iterator[Unaveraged]:
    for model, entries in _complete_on_all(datasets).items():
        if not _alike(entries) and not any(entry.self_reported for entry in entries):
            first, *others = each = [entry.params | entry.search_keys for entry in entries]
            names = sorted(set().union(*each))
            differing = [n for n in names if any(one.get(n) != first.get(n) for one in others)]
            yield Unaveraged(model, [one.group.name for one in datasets], differing)


def _means(datasets: list[_Ranked], metric: str) -> list[Mean]:
    """Only of models that are complete, with the same settings, on every one of the datasets."""
    averaged = {}
    for model, entries in _complete_on_all(datasets).items():
        if _alike(entries):
            each = [one.estimates[model] for one in datasets]
            shared = [name for name in METRICS if all(name in found for found in each)]
            averaged[model] = {name: average([found[name] for found in each]) for name in shared}
    means = []
    for fields in _row_fields(averaged, metric):
        results = [one.results[fields["model"]] for one in datasets]
        fields["costs"] = _mean_dataset_costs(results)
        fields["hardware"] = sorted({name for result in results for name in result.hardware})
        fields |= {"model_written": results[0].model_written, "language": results[0].language}
        searched = [one.search_seconds for one in results if one.search_seconds is not None]
        fields["trials"] = results[0].trials
        fields["search_seconds"] = fmean(searched) if searched else None
        means.append(Mean(**fields, datasets=[result.dataset for result in results]))
    return _best_first(means, metric)


def _best_first(rows: Iterable[RowT], metric: str) -> list[RowT]:
    """Those without the metric come last, in the order of the default one."""

    def order(row: RowT) -> tuple[float, float, str]:
        return row.rank or np.inf, -row.scores[metric if row.rank else DEFAULT_METRIC], row.model

    return sorted(rows, key=order)


def _mean_job_costs(jobs: Sequence[Costs | None]) -> dict[str, float | None]:
    """Each cost over the jobs that measured it."""
    each = {name: [getattr(job, name) for job in jobs if job] for name in Costs.model_fields}
    known = {name: [value for value in each[name] if value is not None] for name in each}
    return {name: fmean(values) if values else None for name, values in known.items()}


def _mean_dataset_costs(datasets: Sequence[Result]) -> dict[str, float | None]:
    """Unknown unless all have it: means over different datasets can't be compared."""
    each: dict[str, Any] = {n: [one.costs[n] for one in datasets] for n in Costs.model_fields}
    return {name: None if None in values else fmean(values) for name, values in each.items()}
