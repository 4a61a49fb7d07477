"""The cross-validation that a saved model's calibrator and threshold come from."""

from collections.abc import Mapping, Sequence

import numpy as np

from niyet.inference.gibberish import GibberishDetector
from niyet.results.predictions import read_predictions
from niyet.results.schema import JobResult
from niyet.results.store import Store
from niyet.runs.jobs import Job, benchmark_for
from niyet.runs.suite import SuiteFile
from niyet.scoring.fallback import OutOfFold


def fold_jobs(final: Job) -> list[Job]:
    """Those of a run with the default settings, so that such a run's results can be reused."""
    benchmark = benchmark_for(final.benchmark.dataset, dict(SuiteFile()))
    folds = range(len(benchmark.partition.folds))
    return [Job(final.model, benchmark, fold, final.seed) for fold in folds]


def stored_results(jobs: Sequence[Job], store: Store) -> dict[Job, JobResult]:
    """A key leaves the out-of-scope rows out, so their stamp must agree too."""
    return {
        job: result
        for job in jobs
        if (result := store.job(job.key))
        and job.extra_sets.items() <= result.record.extra_sets.items()
    }


def out_of_fold(results: Mapping[Job, JobResult]) -> OutOfFold:
    """Of a benchmark's first folds, as models that were saved from them would answer."""
    jobs = sorted(results, key=lambda job: job.fold)
    benchmark, rows = jobs[0].benchmark, jobs[0].benchmark.dataset.rows
    refused, refused_out_of_scope = [], []
    for job in jobs:
        detector = GibberishDetector.of(rows[i].text for i in job.rows.train)
        refused += [bool(detector.refusal(rows[i].text)) for i in job.rows.test]
        refused_out_of_scope.append([bool(detector.refusal(t)) for t in benchmark.out_of_scope])
    return OutOfFold(
        read_predictions(jobs[0].seed, [results[job].predictions for job in jobs]),
        np.array([benchmark.partition.groups[i] for job in jobs for i in job.rows.test]),
        benchmark.dataset.intents,
        len(benchmark.partition.folds),
        np.array(refused),
        np.array(refused_out_of_scope, dtype=bool),
    )
