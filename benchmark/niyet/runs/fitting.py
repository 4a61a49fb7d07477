"""What a job does: fits a fresh model, and takes its predictions and costs."""

import importlib
import logging
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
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
    Reply,
    ReportsReplies,
    checked_probabilities,
    checked_replies,
)
from niyet.models.hardware import seed_everything
from niyet.models.registry import builtin_family
from niyet.results.predictions import PREDICTIONS, stored_spans
from niyet.results.schema import (
    CONTRAST,
    NO_PREDICTION,
    NONE,
    OUT_OF_SCOPE,
    TOP_LABELS,
    TYPED,
    Costs,
    JobRecord,
    JobResult,
)
from niyet.runs import costs
from niyet.runs.jobs import Job

Progress = Callable[[float, int], None]
PredictionColumns = dict[str, list[Any]]
_WARM_UP_ROWS = 8  # enough for two intents, and too few to take any time
_NOT_INTENTS = {"none": NONE, "invalid": NO_PREDICTION}


def training_inputs(
    job: Job, progress: Progress, warn: Callable[[str], None], log: Path, micro_batches: int
) -> tuple[list[Example], Context]:
    dataset = job.benchmark.dataset
    if micro_batches > 1:
        warn(f"ran out of memory, and then trained in {micro_batches} parts a batch")
    if job.copies:
        warn(f"left out {len(job.copies)} training rows that are near copies of test rows")
    context = Context(
        labels=list(dataset.intents),
        seed=job.seed,
        device=job.model.device,
        dev=[dataset.rows[i].example() for i in job.rows.dev],
        synonyms=dataset.synonyms,
        regexes=dataset.regexes,
        lookups=dataset.lookups,
        entity_values=dataset.entity_values,
        intent_descriptions=dataset.intent_descriptions,
        progress=progress,
        warn=warn,
        log=log,
        micro_batches=micro_batches,
    )
    return [dataset.rows[i].example() for i in job.rows.train if i not in job.copies], context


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
    history: dict[str, list[float | None]] = {}
    context = replace(context, log_metric=partial(_log_metric, history))
    test = [dataset.rows[i] for i in job.rows.test]
    texts = [row.text for row in test]
    folds = job.benchmark.partition.folds
    annotated = any(dataset.rows[i].entities for fold in folds for i in fold.test)
    with fresh_model(job) as model:
        memory = costs.PeakMemory(context.device)
        with memory if measure and alone else nullcontext():
            fit_seconds = costs.seconds_taken(lambda: model.fit(examples, context))
            probabilities = checked_probabilities(model, texts, len(dataset.intents))
            replies = checked_replies(model, texts)
            extracts = isinstance(model, ExtractsEntities) and annotated and not job.trial
            entities = model.predict_entities(texts) if extracts else None
        spent: dict[str, Any] = dict.fromkeys(Costs.model_fields)
        # An attempt that ran out of memory has filled the model's cache.
        cached = micro_batches > 1 and hasattr(model, "predict_proba_uncached")
        if job.trial or (measure and not cached):
            spent["fit_seconds"] = fit_seconds
        # The size and the memory of an endpoint's client say nothing of the model behind it.
        if measure and not isinstance(model, ReportsReplies):
            spent |= costs.time_predictions(model, texts, extracts)
            spent["size_bytes"] = costs.size_on_disk(model, context.warn)
            spent |= {"peak_memory_bytes": memory.host, "peak_gpu_memory_bytes": memory.gpu}
        predictions = _predictions("test", probabilities, replies, dataset.intents, test)
        sets = [
            predictions | _spans(test, entities) | _usage(test, replies),
            *_extra_sets(job, model, test, probabilities, replies),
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
        history=history,
    )
    return JobOutput(record, sets)


def _log_metric(history: dict[str, list[float | None]], name: str, value: float) -> None:
    number = float(value)  # a tensor would keep its graph alive
    history.setdefault(str(name), []).append(number if math.isfinite(number) else None)


def _extra_sets(
    job: Job, model: Any, test: Sequence[Row], unperturbed: Probabilities, replied: Sequence[Reply]
) -> Iterator[PredictionColumns]:
    labels, out_of_scope = job.benchmark.dataset.intents, job.benchmark.out_of_scope
    for name in job.styles:
        texts = [perturb(row.text, name) for row in test]
        # A text that is left unchanged keeps its prediction, which spares an encoder much work.
        changed = [i for i, row in enumerate(test) if texts[i] != row.text]
        asked = [texts[i] for i in changed]
        probabilities = unperturbed.copy()
        probabilities[changed] = checked_probabilities(model, asked, len(labels))
        new = dict(zip(changed, checked_replies(model, asked), strict=True))
        replies = [new.get(i, reply) for i, reply in enumerate(replied)]
        yield _predictions(TYPED + name, probabilities, replies, labels, test)
    if out_of_scope:
        yield _numbered_set(OUT_OF_SCOPE, model, out_of_scope, labels)
    if texts := job.contrast_texts:
        gold = [intent for _, intent in job.benchmark.contrast]
        yield _numbered_set(CONTRAST, model, texts, labels) | {"gold": gold}


def _numbered_set(
    name: str, model: Any, texts: Sequence[str], labels: Sequence[str]
) -> PredictionColumns:
    """For texts that aren't rows, and so have no ids."""
    probabilities = checked_probabilities(model, texts, len(labels))
    columns = _predictions(name, probabilities, checked_replies(model, texts), labels)
    return columns | {"row_id": [str(number) for number in range(1, len(texts) + 1)]}


def _predictions(
    name: str,
    probabilities: Probabilities,
    replies: Sequence[Reply],
    labels: Sequence[str],
    rows: Sequence[Row] = (),
) -> PredictionColumns:
    """An answer that is no intent gets a label of its own, with a probability of 0."""
    others = {i: _NOT_INTENTS[r.answer] for i, r in enumerate(replies) if r.answer != "intent"}
    top = np.argsort(-probabilities, axis=1, kind="stable")[:, :TOP_LABELS]
    columns = {
        "set": [name] * len(probabilities),
        "labels": np.array(labels, dtype=object)[top].tolist(),
        "probabilities": np.take_along_axis(probabilities, top, axis=1).tolist(),
    }
    for i, label in others.items():
        columns["labels"][i], columns["probabilities"][i] = [label], [0.0]
    if rows:
        place = {label: position for position, label in enumerate(labels)}
        own = probabilities[range(len(rows)), [place[row.intent] for row in rows]]
        own[list(others)] = 0
        columns["row_id"], columns["gold"] = [r.id for r in rows], [r.intent for r in rows]
        columns["gold_probability"] = own.tolist()
    return columns


def _usage(rows: Sequence[Row], replies: Sequence[Reply]) -> PredictionColumns:
    names = ("latency_ms", "input_tokens", "output_tokens", "price")
    shortlisted = [
        None if reply.shortlist is None else row.intent in reply.shortlist
        for row, reply in zip(rows, replies, strict=True)
    ]
    return {n: [getattr(r, n) for r in replies] for n in names} | {"shortlisted": shortlisted}


def _spans(rows: Sequence[Row], found: Sequence[Sequence[Entity]] | None) -> PredictionColumns:
    spans = {"gold_entities": [stored_spans(row.entities) for row in rows]}
    if found is not None:
        spans["entities"] = list(map(stored_spans, scorable(rows, found)))
    return spans


def _table(columns: PredictionColumns) -> pa.Table:
    nothing = [None] * len(columns["set"])
    return pa.table([columns.get(name, nothing) for name in PREDICTIONS.names], schema=PREDICTIONS)
