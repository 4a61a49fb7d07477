"""Chooses a saved model's fallback threshold from out-of-fold predictions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from niyet.errors import InputError, NiyetError
from niyet.inference.fallback import refusal
from niyet.inference.gibberish import GibberishDetector
from niyet.results.schema import OUT_OF_SCOPE, JobResult
from niyet.results.store import Store
from niyet.runs.jobs import Job, benchmark_for
from niyet.runs.suite import SuiteFile
from niyet.scoring.thresholds import DEFAULT_PRECISION, OperatingPoint, choose_operating_point


def fold_jobs(final: Job) -> list[Job]:
    """Those of a run with the default settings, so that such a run's results can be reused."""
    try:
        benchmark = benchmark_for(final.benchmark.dataset, dict(SuiteFile()))
    except InputError as error:
        raise InputError(f"{error}; to train without choosing one, pass --threshold") from None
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


def choose_threshold(
    folds: Sequence[Job], results: Mapping[Job, JobResult], required: float | None
) -> OperatingPoint:
    columns = zip(*(_out_of_fold(job, results[job]) for job in folds), strict=True)
    confidence, correct, groups, out_of_scope = map(np.concatenate, columns)
    target = required or DEFAULT_PRECISION
    point = choose_operating_point(confidence, correct, groups, target, out_of_scope)
    if required and not point.reaches_target:
        raise NiyetError(
            f"no threshold reaches {required * 100:g}% precision, so nothing was saved; "
            "try a lower --target-precision, more rows or another model"
        )
    return point


def _out_of_fold(job: Job, result: JobResult) -> tuple[NDArray[Any], ...]:
    """The test rows' confidences, correctness and groups, and the out-of-scope confidences.

    As a model saved from the fold would give them: NaN where it falls back at any threshold.
    """
    dataset = job.benchmark.dataset
    detector = GibberishDetector.of(dataset.rows[i].text for i in job.rows.train)

    def predicted(name: str, texts: Sequence[str]) -> tuple[list[str], NDArray[np.float64]]:
        rows = result.predictions.filter(pc.field("set") == name).slice(0, len(texts))
        intents = pc.list_element(rows["labels"], 0).to_pylist()
        confidence = np.array(pc.list_element(rows["probabilities"], 0), dtype=np.float64)
        refused = [bool(refusal(detector, *pair)) for pair in zip(texts, intents, strict=True)]
        return intents, np.where(refused, np.nan, confidence)

    test = [dataset.rows[i] for i in job.rows.test]
    intents, confidence = predicted("test", [row.text for row in test])
    return (
        confidence,
        np.array([row.intent == intent for row, intent in zip(test, intents, strict=True)]),
        np.array(job.benchmark.partition.groups)[list(job.rows.test)],
        predicted(OUT_OF_SCOPE, dataset.out_of_scope)[1],
    )
