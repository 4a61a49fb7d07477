"""What a job does: fits a fresh model, and takes its predictions and costs."""

import importlib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from niyet.data.dataset import Entity, Example, Row, scorable
from niyet.data.perturbations import perturb
from niyet.interface import (
    Closeable,
    Context,
    ExtractsEntities,
    Probabilities,
    checked_probabilities,
)
from niyet.models.hardware import seed_everything
from niyet.models.registry import builtin_family
from niyet.results.predictions import PREDICTIONS, stored_spans
from niyet.results.schema import OUT_OF_SCOPE, TOP_LABELS, TYPED, Costs, JobRecord, JobResult
from niyet.runs import costs
from niyet.runs.jobs import Job

Progress = Callable[[float, int], None]
PredictionColumns = dict[str, list[Any]]
_WARM_UP_ROWS = 8  # enough for two intents, and too few to take any time


def training_inputs(
    job: Job, progress: Progress, warn: Callable[[str], None], log: Path, micro_batches: int
) -> tuple[list[Example], Context]:
    dataset = job.benchmark.dataset
    if micro_batches > 1:
        warn(f"ran out of memory, and then trained in {micro_batches} parts a batch")
    context = Context(
        labels=list(dataset.intents),
        seed=job.seed,
        device=job.model.device,
        dev=[dataset.rows[i].example() for i in job.rows.dev],
        synonyms=dataset.synonyms,
        regexes=dataset.regexes,
        lookups=dataset.lookups,
        entity_values=dataset.entity_values,
        progress=progress,
        warn=warn,
        log=log,
        micro_batches=micro_batches,
    )
    return [dataset.rows[i].example() for i in job.rows.train], context


@contextmanager
def fresh_model(job: Job) -> Iterator[Any]:
    if job.model.device == "cuda":
        importlib.import_module("torch")
    model_class = job.model.load_class()
    seed_everything(job.seed)
    model = model_class(**job.model.params)
    try:
        yield model
    finally:
        if isinstance(model, Closeable):
            model.close()


class JobOutput(NamedTuple):
    """In plain lists: Arrow imports pandas to make a table, which each worker would repeat."""

    record: JobRecord
    sets: list[PredictionColumns]

    def result(self) -> JobResult:
        return JobResult(self.record, pa.concat_tables(map(_table, self.sets)))


def warm_up(job: Job, log: Path) -> None:
    """Starts a fit on a few rows, since libraries import much at first use, which is no fit's cost.

    The texts are altered, so that no cache learns a row of the job.
    """
    family = builtin_family(job.model.family)
    if family and family.engine_version:  # its program starts anew for each fit
        return

    def stop(epochs_done: float, epochs: int) -> None:
        if epochs_done:
            raise InterruptedError

    examples, context = training_inputs(job, stop, lambda _: None, log, 1)
    few = [replace(e, text=f"{e.text} deneme") for e in costs.spread(examples, _WARM_UP_ROWS)]
    logging.disable()
    # A failure is left to the real fit, since a model may only need more rows.
    with suppress(Exception, SystemExit), chdir(Path.cwd()), fresh_model(job) as model:
        model.fit(few, replace(context, dev=()))
    logging.disable(logging.NOTSET)


def fit_and_predict(
    job: Job, progress: Progress, log: Path, micro_batches: int, *, measure: bool, alone: bool
) -> JobOutput:
    """With `measure` it takes the costs, and if `alone` in a fresh process the peak memory too."""
    dataset = job.benchmark.dataset
    warnings: list[str] = []
    examples, context = training_inputs(job, progress, warnings.append, log, micro_batches)
    test = [dataset.rows[i] for i in job.rows.test]
    texts = [row.text for row in test]
    folds = job.benchmark.partition.folds
    annotated = any(dataset.rows[i].entities for fold in folds for i in fold.test)
    with fresh_model(job) as model:
        memory = costs.PeakMemory(context.device)
        with memory if measure and alone else nullcontext():
            fit_seconds = costs.seconds_taken(lambda: model.fit(examples, context))
            probabilities = checked_probabilities(model, texts, len(dataset.intents))
            extracts = isinstance(model, ExtractsEntities) and annotated and not job.trial
            entities = model.predict_entities(texts) if extracts else None
        spent: dict[str, Any] = dict.fromkeys(Costs.model_fields)
        # An attempt that ran out of memory has filled the model's cache.
        cached = micro_batches > 1 and hasattr(model, "predict_proba_uncached")
        if job.trial or (measure and not cached):
            spent["fit_seconds"] = fit_seconds
        if measure:
            spent |= costs.time_predictions(model, texts, extracts)
            spent["size_bytes"] = costs.size_on_disk(model, context.warn)
            spent |= {"peak_memory_bytes": memory.host, "peak_gpu_memory_bytes": memory.gpu}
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
        costs=Costs(**spent),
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
