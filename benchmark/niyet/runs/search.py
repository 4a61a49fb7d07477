"""Nested hyperparameter search: a job's trials, and the refit of the best of them.

A trial is a job whose test rows are validation rows: the dev part, or some of the training rows.
"""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from itertools import compress

from niyet.data.dataset import Dataset
from niyet.data.folds import Fold, duplicates_in, held_out_folds
from niyet.errors import InputError
from niyet.results.predictions import read_predictions
from niyet.results.schema import JobResult, SearchRecord, TrialRecord
from niyet.results.store import Store
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Backend, Observer, execute
from niyet.runs.jobs import Benchmark, Job
from niyet.runs.train_sizes import TrainSize
from niyet.scoring.metrics import DEFAULT_METRIC, score_run

logger = logging.getLogger(__name__)

Searches = Mapping[Job, Sequence[Job]]
"""The trials of each job that searches."""


def plan_trials(jobs: Sequence[Job]) -> dict[Job, list[Job]]:
    inner: dict[tuple[Benchmark, TrainSize | None], Benchmark] = {}
    searches = {}
    for job in jobs:
        if search := job.model.search:
            if (outer := (job.benchmark, job.train_size)) not in inner:
                inner[outer] = _validation_benchmark(*outer)
            searches[job] = [
                Job(model, inner[outer], job.fold, job.seed, job.train_size, trial=number)
                for number, model in enumerate(search.models, 1)
            ]
    return searches


def execute_with_searches(
    jobs: Sequence[Job], searches: Searches, backend: Backend, store: Store, observer: Observer
) -> dict[str, Failure]:
    """The failures, by key. The refits go last, when every trial has ended."""
    failures = execute([job for job in jobs if job not in searches], backend, store, observer)
    refits = []
    for job in (job for job in jobs if job in searches):
        outcome = refit_of(job, searches[job], store, failures)
        if isinstance(outcome, Failure):
            failures[job.key] = outcome
            store.save_traceback(job.key, f"{job}\n{outcome.details}")
            observer.started(job)
            observer.ended(job, outcome)
        else:
            refits.append(outcome)
    return failures | execute(refits, backend, store, observer)


def refit_of(
    job: Job, trials: Sequence[Job], store: Store, failures: Mapping[str, Failure]
) -> Job | Failure:
    """The job, under the same key, with the parameters of its best trial. The first wins a tie."""
    assert job.model.search
    tried = [
        _record(values, store.job(trial.key))
        for values, trial in zip(job.model.search.values, trials, strict=True)
    ]
    scores = {number: one.score for number, one in enumerate(tried) if one.score is not None}
    if not scores:
        first = failures.get(trials[0].key, Failure("its result was lost"))
        return Failure(f"every trial failed; the first: {first.reason}", first.details)
    if failed := len(tried) - len(scores):
        logger.warning("%s: %d of %d trials failed, and are left out", job, failed, len(tried))
    best = max(scores, key=scores.__getitem__)
    record = SearchRecord(
        metric=DEFAULT_METRIC,
        scored_on="dev" if job.rows.dev else "train",
        trials=tried,
        chosen=tried[best].params,
    )
    model = dataclasses.replace(trials[best].model, identity=job.model.identity)
    return dataclasses.replace(job, model=model, search=record)


def _record(values: Mapping[str, object], result: JobResult | None) -> TrialRecord:
    if result is None:
        return TrialRecord(params=values, score=None, seconds=None)
    scores = score_run(read_predictions(result.record.seed, [result.predictions], None))
    seconds = result.record.costs.fit_seconds if result.record.costs else None
    return TrialRecord(params=values, score=scores[DEFAULT_METRIC], seconds=seconds)


def _validation_benchmark(outer: Benchmark, size: TrainSize | None) -> Benchmark:
    """A fold for each of `outer`'s, made without its test rows or the out-of-scope texts."""
    dataset = dataclasses.replace(outer.dataset, out_of_scope=())
    numbers = range(len(outer.partition.folds))
    folds = tuple(_validation_fold(dataset, outer.fold(number, size)) for number in numbers)
    return Benchmark(dataset, dataclasses.replace(outer.partition, folds=folds))


def _validation_fold(dataset: Dataset, outer: Fold) -> Fold:
    """It has no dev rows, so a model can't stop early on the rows that score it."""
    if outer.dev:
        return Fold(outer.train, outer.dev)
    rows = [dataset.rows[i] for i in outer.train]
    for held in held_out_folds(rows, seed=0, duplicates=duplicates_in(dataset, rows))[:1]:
        return Fold(tuple(compress(outer.train, ~held)), tuple(compress(outer.train, held)))
    raise InputError(
        f"{dataset.name}: a search needs a dev part, or two intents with at least two distinct "
        "training texts each"
    )
