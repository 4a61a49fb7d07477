"""Every model's scores, rank and costs on each dataset."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

import numpy as np

from niyet.errors import require_choice
from niyet.results.arrays import SeedPredictions
from niyet.results.groups import EntryResults, ResultGroup
from niyet.results.schema import Entry
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.contrast import score_contrast
from niyet.scoring.costs import costs_of, mean_costs, usage_of
from niyet.scoring.fallback import OutOfFold
from niyet.scoring.metrics import DEFAULT_METRIC, METRICS, estimate_runs, median_scores, score_run
from niyet.scoring.metrics.scorer import Scores
from niyet.scoring.out_of_scope import score_seeds
from niyet.scoring.ranking import (
    ScoredGroup,
    averaged_together,
    best_first,
    means_over,
    row_fields,
    unaveraged,
)
from niyet.scoring.rows import CurvePoint, Leaderboard, Result
from niyet.scoring.thresholds import DEFAULT_PRECISION, check_precision
from niyet.scoring.verdicts import COSTS, DEFAULT_COST


def build_leaderboard(
    groups: list[ResultGroup],
    superseded: int = 0,
    *,
    metric: str = DEFAULT_METRIC,
    cost: str = DEFAULT_COST,
    precision: float = DEFAULT_PRECISION,
    baseline: str | None = None,
) -> Leaderboard:
    require_choice("metric", metric, METRICS)
    require_choice("cost", cost, COSTS)
    check_precision(precision)
    scored, curves = [], []
    out_of_fold: dict[tuple[str, str], OutOfFold | None] = {}
    for group in (group for group in groups if group.everyone):
        bootstrap = Bootstrap.of(group)  # its models share the resamples, so they are paired
        curves += _learning_curves(group, bootstrap)
        estimates = {m: estimate_runs(one.runs, bootstrap) for m, one in group.models.items()}
        unranked = [model for model, one in group.models.items() if one.credit.trained_on_dataset]
        rows = row_fields(estimates, metric, baseline, unranked)
        own = {model: OutOfFold.of(group, one.typical) for model, one in group.models.items()}
        out_of_fold |= {(group.name, model): one for model, one in own.items()}
        results = {f["model"]: _result(group, f, own[f["model"]], precision) for f in rows}
        scored.append(ScoredGroup(group, estimates, results))
    named = {one.group.name: one for one in scored}
    averaged = [[named[group.name] for group in alike] for alike in averaged_together(groups)]
    return Leaderboard(
        metric=metric,
        results=[row for one in scored for row in best_first(one.results.values(), metric)],
        means=[mean for datasets in averaged for mean in means_over(datasets, metric, baseline)],
        incomplete=[missing for group in groups for missing in group.incomplete],
        superseded=superseded,
        cost=cost,
        target_precision=precision,
        curves=curves,
        groups=groups,
        unaveraged=[one for datasets in averaged for one in unaveraged(datasets)],
        baseline=baseline,
        out_of_fold=out_of_fold,
    )


def _learning_curves(group: ResultGroup, bootstrap: Bootstrap) -> list[CurvePoint]:
    """Each ends in the model's result on all the rows, where it has one."""
    curved = {name for name, _ in group.subsets}
    held_out = fmean(len(f.test) + len(f.dev) + len(f.unused) for f in group.benchmark.folds)
    all_rows, points = len(group.benchmark.row_ids) - held_out, []
    for model, loaded in (pair for pair in group.everyone if pair[0] in curved):
        estimates = estimate_runs(loaded.runs, bootstrap)
        point = CurvePoint(
            model=model,
            dataset=group.name,
            train_size=loaded.entry.train_size,
            # Jobs from before sizes were recorded had all the rows.
            training_rows=fmean(job.training_rows or all_rows for job in loaded.jobs),
            scores={metric: estimate.value for metric, estimate in estimates.items()},
            intervals={metric: estimate.interval for metric, estimate in estimates.items()},
        )
        points.append(point)
    return sorted(points, key=lambda p: (p.model, p.training_rows, p.train_size is None))


def _result(
    group: ResultGroup, fields: dict[str, Any], predictions: OutOfFold | None, precision: float
) -> Result:
    loaded = group.models[fields["model"]]
    entry, runs, typical = loaded.entry, loaded.runs, loaded.typical
    by_seed = [_with_extra_metrics(score_run(run), entry, run.seed) for run in runs]
    scores = fields["scores"] = median_scores(by_seed)
    ends = np.cumsum([len(fold.test) for fold in group.benchmark.folds])
    folds = np.split(np.arange(ends[-1]), ends[:-1])
    perturbed, drops = _perturbed(runs, dict(zip(entry.jobs, by_seed, strict=True)))
    earlier = [job.version_1_costs for job in loaded.jobs]
    fallback = predictions.fallback(precision) if predictions else None
    costs, shared = costs_of(loaded.jobs, runs)
    return Result(
        **fields,
        dataset=group.name,
        protocol=entry.protocol,
        model_written=entry.model_written,
        language=entry.language,
        n=len(typical.gold),
        spread={n: (min(s[n] for s in by_seed), max(s[n] for s in by_seed)) for n in scores},
        seeds=list(entry.jobs),
        seed_scores=by_seed,
        extracts_entities="span_f1" in scores,
        **_search_fields(loaded),
        folds=[
            median_scores(score_run(r.with_labels(r.predicted, f)) for r in runs) for f in folds
        ],
        typed=perturbed,
        drops=drops,
        contrast=score_contrast(runs),
        fallback=fallback,
        out_of_scope=score_seeds(runs, group.duplicates, fallback),
        costs=costs,
        shared_costs=shared,
        usage=usage_of(runs),
        version_1_costs=mean_costs(earlier) if any(earlier) else None,
        hardware=sorted({job.hardware for job in loaded.jobs if job.hardware}),
        unscored_intents=group.benchmark.unscored_intents,
        leaked_rows=group.benchmark.leaked_rows,
        status=loaded.credit.status,
        author=loaded.credit.author,
        pretraining=loaded.credit.pretraining,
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
