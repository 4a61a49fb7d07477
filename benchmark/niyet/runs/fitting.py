"""Gives a job a fresh model, and what that model may know."""

import importlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from niyet.data.dataset import Example
from niyet.interface import Closeable, Context
from niyet.models.hardware import seed_everything
from niyet.runs.jobs import Job

Progress = Callable[[float, int], None]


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
