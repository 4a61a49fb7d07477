"""Evaluates one job: fits a fresh model, and takes its predictions and costs."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from niyet.data.dataset import Entity, Row, scorable
from niyet.data.perturbations import perturb
from niyet.interface import ExtractsEntities, Probabilities, checked_probabilities
from niyet.results.predictions import PREDICTIONS, stored_spans
from niyet.results.schema import OUT_OF_SCOPE, TOP_LABELS, TYPED, Costs, JobRecord, JobResult
from niyet.runs import costs
from niyet.runs.fitting import Progress, fresh_model, training_inputs
from niyet.runs.jobs import Job

PredictionColumns = dict[str, list[Any]]


class JobOutput(NamedTuple):
    """In plain lists: Arrow imports pandas to make a table, which each worker would repeat."""

    record: JobRecord
    sets: list[PredictionColumns]

    def result(self) -> JobResult:
        return JobResult(self.record, pa.concat_tables(map(_table, self.sets)))


def evaluate_job(
    job: Job, progress: Progress, log: Path, micro_batches: int, *, first: bool, alone: bool
) -> JobOutput:
    """Only a `first` job has a fit time, since a later one may find its rows in a cache, and only
    one that is `alone` in a fresh process has a peak memory.
    """
    dataset = job.benchmark.dataset
    warnings: list[str] = []
    examples, context = training_inputs(job, progress, warnings.append, log, micro_batches)
    test = [dataset.rows[i] for i in job.rows.test]
    texts = [row.text for row in test]
    folds = job.benchmark.partition.folds
    annotated = any(dataset.rows[i].entities for fold in folds for i in fold.test)
    with fresh_model(job) as model:
        memory = costs.PeakMemory(context.device)
        with memory if alone else nullcontext():
            fit_seconds = costs.seconds_without_imports(lambda: model.fit(examples, context))
            probabilities = checked_probabilities(model, texts, len(dataset.intents))
            extracts = isinstance(model, ExtractsEntities) and annotated and not job.trial
            entities = model.predict_entities(texts) if extracts else None
        # An attempt that ran out of memory has filled the cache, too.
        cached = not first or (micro_batches > 1 and hasattr(model, "predict_proba_uncached"))
        if job.trial:  # only its share of the search's time is of use
            spent = Costs(**dict.fromkeys(Costs.model_fields) | {"fit_seconds": fit_seconds})
        else:
            spent = Costs(
                fit_seconds=None if cached else fit_seconds,
                peak_memory_bytes=memory.host,
                peak_gpu_memory_bytes=memory.gpu,
                **costs.time_predictions(model, texts, extracts),
                size_bytes=costs.size_on_disk(model, context.warn),
            )
        predictions = _top_labels("test", probabilities, dataset.intents)
        sets = [
            predictions | _golds(test, probabilities, dataset.intents) | _spans(test, entities),
            *_extra_sets(job, model, test, probabilities),
        ]
    record = JobRecord(
        key=job.key,
        seed=job.seed,
        precision=job.model.precision,
        device=context.device,
        hardware=costs.hardware(context.device),
        versions=costs.versions(),
        costs=spent,
        warnings=warnings,
        micro_batches=micro_batches,
        training_rows=len(examples),
        extra_sets=job.extra_sets,
        search=job.search,
    )
    return JobOutput(record, sets)


def _extra_sets(
    job: Job, model: Any, test: Sequence[Row], unperturbed: Probabilities
) -> Iterator[PredictionColumns]:
    labels, out_of_scope = job.benchmark.dataset.intents, job.benchmark.out_of_scope
    for name in job.perturbations:
        texts = [perturb(row.text, name) for row in test]
        # A text that is left unchanged keeps its prediction, which spares an encoder much work.
        changed = [i for i, row in enumerate(test) if texts[i] != row.text]
        probabilities = unperturbed.copy()
        probabilities[changed] = checked_probabilities(
            model, [texts[i] for i in changed], len(labels)
        )
        yield _top_labels(TYPED + name, probabilities, labels) | _golds(test, probabilities, labels)
    if out_of_scope:
        probabilities = checked_probabilities(model, out_of_scope, len(labels))
        numbers = [str(number) for number in range(1, len(out_of_scope) + 1)]
        yield _top_labels(OUT_OF_SCOPE, probabilities, labels) | {"row_id": numbers}


def _top_labels(
    name: str, probabilities: Probabilities, labels: Sequence[str]
) -> PredictionColumns:
    top = np.argsort(-probabilities, axis=1, kind="stable")[:, :TOP_LABELS]
    return {
        "set": [name] * len(probabilities),
        "labels": np.array(labels, dtype=object)[top].tolist(),
        "probabilities": np.take_along_axis(probabilities, top, axis=1).tolist(),
    }


def _golds(
    rows: Sequence[Row], probabilities: Probabilities, labels: Sequence[str]
) -> PredictionColumns:
    column = {label: position for position, label in enumerate(labels)}
    columns = [column[row.intent] for row in rows]
    return {
        "row_id": [row.id for row in rows],
        "gold": [row.intent for row in rows],
        "gold_probability": probabilities[range(len(rows)), columns].tolist(),
    }


def _spans(rows: Sequence[Row], found: Sequence[Sequence[Entity]] | None) -> PredictionColumns:
    spans = {"gold_entities": [stored_spans(row.entities) for row in rows]}
    if found is not None:
        spans["entities"] = list(map(stored_spans, scorable(rows, found)))
    return spans


def _table(columns: PredictionColumns) -> pa.Table:
    nothing = [None] * len(columns["set"])
    return pa.table([columns.get(name, nothing) for name in PREDICTIONS.names], schema=PREDICTIONS)
