"""Fits a model on all the rows, and saves it with a threshold for falling back."""

import logging
import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from niyet.api.arguments import Location, several
from niyet.api.catalog import load_dataset
from niyet.config import validate
from niyet.data.dataset import Dataset, concatenate
from niyet.data.folds import cross_validation, everything
from niyet.data.read_options import ReadKeywords
from niyet.errors import InputError, NiyetError, summarize
from niyet.inference.gibberish import GibberishDetector
from niyet.inference.inputs import MAX_CHARACTERS
from niyet.models.fetching import fetch
from niyet.models.hardware import HERE
from niyet.models.identity import pin
from niyet.models.own_code.saved import save_code
from niyet.models.path_parameters import with_paths
from niyet.models.registry import BUILTINS
from niyet.models.spec import ModelSpec, read_model
from niyet.report.progress import ProgressDisplay
from niyet.results.schema import JobResult
from niyet.results.store import Store
from niyet.runs import costs
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Observer
from niyet.runs.backends.choice import choose_backend, run_apart
from niyet.runs.fitting import Progress, fresh_model, training_inputs
from niyet.runs.jobs import Benchmark, Job
from niyet.runs.suite import SuiteFile
from niyet.scoring.thresholds import (
    DEFAULT_PRECISION,
    OperatingPoint,
    check_precision,
    choose_operating_point,
)
from niyet.serving.classifier import checked_fraction, load_model
from niyet.serving.folder import atomic_directory
from niyet.serving.manifest import Manifest
from niyet.serving.out_of_fold import out_of_fold

logger = logging.getLogger(__name__)
_TRIAL_TEXTS = 16


def train(
    model: Location,
    data: Location | Sequence[Location],
    out: Location,
    *,
    seed: int = 0,
    device: str = "auto",
    target_precision: float | None = None,
    threshold: float | None = None,
    results: Location = "results",
    progress: bool = True,
    **reading: Unpack[ReadKeywords],
) -> OperatingPoint | None:
    """Saves the model in `out`, and says how its threshold did on rows that didn't choose it.

    The threshold comes from cross-validation: from the jobs in `results` where they are there, or
    else from training them. A given `threshold` spares that, and then nothing is returned.
    """
    # Before any of the model's code runs, since that may change the working folder.
    folder, store = Path(out).expanduser().absolute(), Store(Path(results).expanduser().absolute())
    settings = validate(SuiteFile, {"seeds": [seed]}, "")
    _check_fallback(target_precision, threshold)
    dataset, spec = _dataset(data, reading), read_model(os.fspath(model))
    _require_saving(spec)
    spec = pin(spec, device)
    final = Job(spec, Benchmark(dataset, everything(dataset)), 0, seed)
    folds = [] if threshold is not None else _folds(final, settings)
    done = _finished(folds, store)
    pending = [job for job in folds if job not in done]
    if pending:
        logger.info("cross-validating first, to choose a threshold; --threshold spares that")
    display = ProgressDisplay([*pending, final]) if progress else nullcontext(Observer())
    with atomic_directory(folder) as draft, tempfile.TemporaryDirectory() as logs:
        save_code(spec.code, draft)
        fetch(spec)
        with display as observer:
            backend = choose_backend(pending, HERE, None)
            with closing(backend.outcomes(pending, observer, Path(logs).joinpath)) as outcomes:
                for job, outcome in outcomes:
                    done[job] = _succeeded(job, outcome)
                    observer.ended(job, None)
            point = _operating_point(folds, done, target_precision) if folds else None
            manifest = _manifest(final, point.threshold if point else threshold or 0.0, point)
            observer.started(final)
            apart = partial(
                run_apart, final, progress=partial(observer.advanced, final), log=Path(logs, "log")
            )
            _succeeded(final, apart(partial(_fit_and_save, draft, manifest)))
            if manifest.target:  # a user's class may lean on what its `fit` left in the process
                _succeeded(final, apart(partial(_try_saved, draft)))
            observer.ended(final, None)
    return point


def _check_fallback(target_precision: float | None, threshold: float | None) -> None:
    if target_precision is not None:
        check_precision(target_precision)
    if threshold is not None:
        checked_fraction("threshold", threshold)
        if target_precision is not None:
            raise InputError("give --threshold or --target-precision, not both")


def _dataset(data: Location | Sequence[Location], reading: ReadKeywords) -> Dataset:
    if not (sources := several(data)):
        raise InputError("data: name at least one dataset")
    dataset = concatenate([load_dataset(source, **reading) for source in sources])
    parts = Counter(row.split for row in dataset.rows)
    if held_out := [f"{parts[part]:,} {part}" for part in ("dev", "test") if parts[part]]:
        logger.warning(
            "%s: training on all %s rows, its %s rows among them, so those can't score this model",
            *(dataset.name, f"{len(dataset):,}", " and ".join(held_out)),
        )
    return dataset


def _require_saving(spec: ModelSpec) -> None:
    if spec.family not in BUILTINS:
        for method in ("save", "load"):
            if not hasattr(spec.load_class(), method):
                raise InputError(f"{spec.target} has no method {method}, so it can't be shipped")


def _folds(final: Job, settings: SuiteFile) -> list[Job]:
    dataset = final.benchmark.dataset
    try:
        partition = cross_validation(dataset, settings.folds, settings.fold_seed)
    except InputError as error:
        raise InputError(f"{error}; to train without choosing one, pass --threshold") from None
    benchmark = Benchmark(dataset, partition)
    return [Job(final.model, benchmark, fold, final.seed) for fold in range(len(partition.folds))]


def _finished(folds: Sequence[Job], store: Store) -> dict[Job, JobResult]:
    """A key leaves the out-of-scope rows out, so their stamp must agree too."""
    return {
        job: result
        for job in folds
        if (result := store.job(job.key))
        and job.extra_sets.items() <= result.record.extra_sets.items()
    }


def _succeeded(job: Job, outcome: Any) -> Any:
    if isinstance(outcome, Failure):
        raise NiyetError(f"{job} failed: {outcome.reason}")
    return outcome


def _operating_point(
    folds: Sequence[Job], done: dict[Job, JobResult], asked: float | None
) -> OperatingPoint:
    columns = zip(*(out_of_fold(job, done[job]) for job in folds), strict=True)
    confidence, correct, groups, out_of_scope = map(np.concatenate, columns)
    target = asked or DEFAULT_PRECISION
    point = choose_operating_point(confidence, correct, groups, target, out_of_scope)
    if asked and not point.reaches_target:
        raise NiyetError(
            f"no threshold makes {asked * 100:g}% of the answers right, so nothing was saved; "
            "try a lower --target-precision, more rows or another model"
        )
    return point


def _fit_and_save(
    folder: Path, manifest: Manifest, job: Job, progress: Progress, log: Path, parts: int
) -> None:
    with fresh_model(job) as model:
        model.fit(*training_inputs(job, progress, logger.warning, log, parts))
        model.save(folder)
    del model
    manifest.write(folder)
    if not manifest.target:
        _try_saved(folder, job)


def _try_saved(folder: Path, job: Job, *_: object) -> None:
    rows = job.benchmark.dataset.rows
    texts = [row.text[:MAX_CHARACTERS] for row in rows[:: len(rows) // _TRIAL_TEXTS + 1]]
    try:
        with load_model(folder, trust_code=True) as classifier:
            classifier.predict(texts)
    except NiyetError as error:
        cause = summarize(error).replace(str(folder), "it")
        raise NiyetError(f"the new model can't answer, so nothing was saved: {cause}") from None


def _manifest(job: Job, threshold: float, point: OperatingPoint | None) -> Manifest:
    spec, dataset = job.model, job.benchmark.dataset
    detector = GibberishDetector.of(row.text for row in dataset.rows)
    return Manifest(
        name=spec.name,
        family=spec.family,
        target=None if spec.family in BUILTINS else spec.target,
        params=with_paths(spec.params, lambda path: path.name),
        seed=job.seed,
        dataset=dataset.name,
        fingerprint=dataset.fingerprint,
        rows=len(dataset),
        labels=list(dataset.intents),
        threshold=threshold,
        fallback=asdict(point) if point else None,
        versions=costs.versions(),
        letter_runs=detector.letter_runs,
        row_hashes=sorted(detector.row_hashes),
    )
