"""From paired estimates to a table's ranks, on one dataset or on the mean over several."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

from niyet.results.groups import ResultGroup
from niyet.results.schema import TURKISH, Costs, Entry
from niyet.scoring.bootstrap import Estimate, average, rank_margins, shared_ranks
from niyet.scoring.costs import mean_of_all, mean_usage
from niyet.scoring.metrics import DEFAULT_METRIC, METRICS
from niyet.scoring.rows import Mean, Result, Unaveraged
from niyet.scoring.verdicts import Gain, LeaderboardRow

Estimates = Mapping[str, Mapping[str, Estimate]]
"""By model, and then by metric."""
RowT = TypeVar("RowT", bound=LeaderboardRow)


def row_fields(
    estimates: Estimates, metric: str, baseline: str | None, unranked: Collection[str] = ()
) -> Iterator[dict[str, Any]]:
    """Those of a LeaderboardRow that come from the bootstrap. Only who has a metric is ranked.

    `unranked` are the models that were trained on the dataset's text.
    """
    ranks, gains, leads = {}, {}, {}
    ranked = sorted(estimates.keys() - set(unranked))
    for name in METRICS:
        having = {model: estimates[model][name] for model in ranked if name in estimates[model]}
        ranks[name] = dict(zip(having, shared_ranks(list(having.values())), strict=True))
        leads[name] = _leads(having) if having else {}
        gains[name] = {
            model: _gain(having[model], having[baseline])
            for model in having
            if baseline is not None and baseline in having and model != baseline
        }
    for model, found in estimates.items():
        yield {
            "model": model,
            "rank": ranks[metric].get(model),
            "interval": found[metric].interval if metric in found else None,
            "scores": {name: estimate.value for name, estimate in found.items()},
            "intervals": {name: estimate.interval for name, estimate in found.items()},
            "ranks": {name: ranks[name][model] for name in found if model in ranks[name]},
            "gains": {name: gains[name][model] for name in found if model in gains[name]},
            "behind": {name: leads[name][model] for name in found if model in leads[name]},
            "trained_on_dataset": model in unranked,
        }


def _leads(estimates: Mapping[str, Estimate]) -> dict[str, Gain]:
    """Of the top score over each other one."""
    top = max(estimates, key=lambda model: estimates[model].value)
    margins = rank_margins(list(estimates.values()))[list(estimates).index(top)].tolist()
    leads = {}
    for (model, estimate), margin in zip(estimates.items(), margins, strict=True):
        if model != top:
            lead = _gain(estimates[top], estimate)
            leads[model] = replace(lead, corrected=(lead.value - margin, lead.value + margin))
    return leads


def best_first(rows: Iterable[RowT], metric: str) -> list[RowT]:
    """Those without the metric come last, in the order of the default one."""

    def order(row: RowT) -> tuple[float, float, str]:
        return row.rank or math.inf, -row.scores[metric if row.rank else DEFAULT_METRIC], row.model

    return sorted(rows, key=order)


def _gain(estimate: Estimate, over: Estimate) -> Gain:
    gap = estimate - over
    return Gain(gap.value, gap.interval, gap.p_value)


class ScoredGroup(NamedTuple):
    group: ResultGroup
    estimates: Estimates
    results: dict[str, Result]


def averaged_together(groups: Sequence[ResultGroup]) -> Iterator[list[ResultGroup]]:
    """Languages stay apart, and so do model-written sets. A dataset counts once, as last run."""
    kinds: dict[tuple[bool, str, bool], list[ResultGroup]] = defaultdict(list)
    for group in groups:
        entry = group.newest
        if group.models and group.name in (entry.dataset, entry.dataset + entry.split_mark):
            kinds[entry.language != TURKISH, entry.language, entry.model_written].append(group)
    for kind in sorted(kinds):
        if len(datasets := without_overlap(kinds[kind])) > 1:
            yield datasets


def unaveraged(datasets: list[ScoredGroup]) -> Iterator[Unaveraged]:
    for model, entries in _complete_on_all(datasets).items():
        if not _alike(entries) and not any(entry.self_reported for entry in entries):
            first, *others = each = [entry.params | entry.search_keys for entry in entries]
            names = sorted(set().union(*each))
            differing = [n for n in names if any(one.get(n) != first.get(n) for one in others)]
            yield Unaveraged(model, [one.group.name for one in datasets], differing)


def means_over(datasets: list[ScoredGroup], metric: str, baseline: str | None) -> list[Mean]:
    """Only of models that are complete, with the same settings, on every one of the datasets."""
    averaged = {}
    for model, entries in _complete_on_all(datasets).items():
        if _alike(entries):
            each = [one.estimates[model] for one in datasets]
            common = [name for name in METRICS if all(name in found for found in each)]
            averaged[model] = {name: average([found[name] for found in each]) for name in common}
    means = []
    unranked = {m for one in datasets for m, row in one.results.items() if row.trained_on_dataset}
    for fields in row_fields(averaged, metric, baseline, unranked):
        results = [one.results[fields["model"]] for one in datasets]
        searched = [one.search_seconds for one in results if one.search_seconds is not None]
        costs = {n: mean_of_all([one.costs[n] for one in results]) for n in Costs.model_fields}
        shared = {name for result in results for name in result.shared_costs}
        mean = Mean(
            **fields,
            datasets=[result.dataset for result in results],
            model_written=results[0].model_written,
            language=results[0].language,
            costs=costs,
            shared_costs=[name for name in costs if name in shared and costs[name] is not None],
            usage=mean_usage([result.usage for result in results]),
            hardware=sorted({name for result in results for name in result.hardware}),
            trials=results[0].trials,
            search_seconds=fmean(searched) if searched else None,
            drops=_mean_drops(results),
            extracts_entities=any(result.extracts_entities for result in results),
        )
        means.append(mean)
    return best_first(means, metric)


def without_overlap(groups: Sequence[ResultGroup]) -> list[ResultGroup]:
    """Of a dataset and those drawn from it, only the one with the most rows.

    Of its two splits, the one that lets more models have a mean.
    """
    wholes = {group.newest.drawn_from for group in groups} - {None}

    def whole(group: ResultGroup) -> str:
        entry = group.newest
        source = str((entry.data or {}).get("dataset"))  # a suite may have renamed it
        return entry.drawn_from or (source if source in wholes else entry.dataset)

    def size(group: ResultGroup) -> tuple[int, int]:
        elsewhere = {model for one in groups if whole(one) != whole(group) for model in one.models}
        return len(group.benchmark.row_ids), len(elsewhere & group.models.keys())

    largest: dict[str, str] = {}
    for group in sorted(groups, key=size, reverse=True):
        largest.setdefault(whole(group), group.name)
    return [group for group in groups if group.name in largest.values()]


def _complete_on_all(datasets: list[ScoredGroup]) -> dict[str, list[Entry]]:
    return {
        model: [one.group.models[model].entry for one in datasets]
        for model in datasets[0].results
        if all(model in one.results for one in datasets)
    }


def _alike(entries: list[Entry]) -> bool:
    return len({entry.identity for entry in entries}) == 1


def _mean_drops(datasets: Sequence[Result]) -> dict[str, dict[str, float]]:
    """Under the perturbations that were run on all of them."""
    return {
        name: {metric: fmean(one.drops[name][metric] for one in datasets) for metric in drops}
        for name, drops in datasets[0].drops.items()
        if all(one.drops.get(name, {}).keys() >= drops.keys() for one in datasets)
    }
