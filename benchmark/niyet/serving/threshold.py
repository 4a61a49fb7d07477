"""Chooses a saved model's fallback threshold from out-of-fold predictions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from niyet.data.dataset import Dataset
from niyet.errors import InputError, NiyetError
from niyet.inference.fallback import is_fallback_intent, refusal
from niyet.inference.gibberish import GibberishDetector, row_hash
from niyet.models.interface import Model, checked_probabilities
from niyet.results.schema import OUT_OF_SCOPE, JobResult
from niyet.results.store import Store
from niyet.runs.jobs import Job, benchmark_for
from niyet.runs.suite import SuiteFile
from niyet.scoring.operating_points import choose_operating_point, out_of_reach
from niyet.scoring.thresholds import OperatingPoint

_FEW_ROWS_AN_INTENT = 10
_MARGIN = 0.98
"""Leaves room for the last digits, which vary with the batch and the machine."""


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
    point = choose_operating_point(confidence, correct, groups, required, out_of_scope)
    if required and not point.reaches_target:
        raise NiyetError(
            f"{out_of_reach(point.curve, required)}, so nothing was saved; "
            "try a lower --target-precision, more rows or another model"
        )
    return point


def own_rows_ceiling(model: Model, dataset: Dataset) -> float:
    """The highest default threshold for a model of few rows: one that answers those rows.

    Its folds' models had so much less to learn from that their confidences may be on another scale.
    """
    if len(dataset) >= _FEW_ROWS_AN_INTENT * len(dataset.intents):
        return 1.0
    labelled = Counter(key for key, _ in {(row_hash(r.text), r.intent) for r in dataset.rows})
    # No model can be sure of a text that has two intents.
    rows = [row for row in dataset.rows if labelled[row_hash(row.text)] == 1]
    chances = checked_probabilities(model, [row.text for row in rows], len(dataset.intents))
    right = chances.argmax(axis=1) == [dataset.intents.index(row.intent) for row in rows]
    has_learned = right.sum() > len(rows) / 2
    return _MARGIN * float(chances[right].max(axis=1).min()) if has_learned else 1.0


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
    correct = np.array([row.intent == intent for row, intent in zip(test, intents, strict=True)])
    outside = np.array([is_fallback_intent(row.intent) for row in test])
    # One fold tests such a row and every fold tests a card's text, and both count the same.
    learned = np.repeat(confidence[outside], len(job.benchmark.partition.folds))
    return (
        confidence[~outside],
        correct[~outside],
        np.array(job.benchmark.partition.groups)[list(job.rows.test)][~outside],
        np.concatenate([learned, predicted(OUT_OF_SCOPE, dataset.out_of_scope)[1]]),
    )
