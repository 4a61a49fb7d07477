"""A fold's predictions as a model saved from that fold would give them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from niyet.inference.fallback import refusal
from niyet.inference.gibberish import GibberishDetector
from niyet.results.schema import OUT_OF_SCOPE, JobResult
from niyet.runs.jobs import Job


class OutOfFold(NamedTuple):
    """A confidence is NaN where the text falls back at any threshold."""

    confidence: NDArray[np.float64]
    correct: NDArray[np.bool_]
    groups: NDArray[np.int64]
    out_of_scope: NDArray[np.float64]


def out_of_fold(job: Job, result: JobResult) -> OutOfFold:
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
    return OutOfFold(
        confidence,
        np.array([row.intent == intent for row, intent in zip(test, intents, strict=True)]),
        np.array(job.benchmark.partition.groups)[list(job.rows.test)],
        predicted(OUT_OF_SCOPE, dataset.out_of_scope)[1],
    )
