"""Fits a model on all the rows, and saves it with a calibrator and a fallback threshold."""

import json
import logging
import math
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import numpy as np

from niyet.data.dataset import Row
from niyet.data.duplicates import near_hashes
from niyet.data.limits import shortened
from niyet.errors import InputError, NiyetError, summarize
from niyet.inference.folder import atomic_directory
from niyet.inference.manifest import Manifest
from niyet.inference.negation import NegationDetector
from niyet.inference.refusals import GibberishDetector
from niyet.interface import Saveable
from niyet.models.custom import save_code
from niyet.models.identity import fetch
from niyet.models.loading import load_model
from niyet.models.registry import BUILTINS
from niyet.models.spec import ModelSpec, with_paths
from niyet.results.predictions import read_predictions
from niyet.results.schema import OUT_OF_SCOPE, JobResult
from niyet.results.store import Store
from niyet.runs import costs
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import Backend, Observer, execute
from niyet.runs.backends.process import local_backend
from niyet.runs.fitting import Progress, fresh_model, training_inputs
from niyet.runs.jobs import Job, benchmark_for
from niyet.runs.search import plan_trials, refit_of
from niyet.runs.suite import SuiteFile
from niyet.scoring.fallback import OperatingPoint, OutOfFold
from niyet.scoring.thresholds import out_of_reach, point_for

logger = logging.getLogger(__name__)
_SAMPLE_TEXTS = 16  # to try the saved folder on: a batch's worth
_ROWS_TO_CALIBRATE = 1000  # plenty for three parameters
Display = Callable[[list[Job]], AbstractContextManager[Observer]]


def require_saveable(spec: ModelSpec) -> None:
    if spec.access:
        raise InputError(
            f"{spec.name} runs at its endpoint, so there is no model to save; compare it with "
            "`niyet run`, and train a model of another family"
        )
    if spec.family not in BUILTINS and not isinstance(spec.load_class(), Saveable):
        missing = "load" if hasattr(spec.load_class(), "save") else "save"
        raise InputError(f"{spec.target} has no method {missing}, so it can't be shipped")


def train_and_save(
    final: Job,
    folder: Path,
    store: Store,
    threshold: float | None,
    target_precision: float | None,
    display: Display,
) -> OperatingPoint | None:
    """It first runs the folds that `store` lacks. `store` is only read."""
    folds = _folds(final, threshold)
    with (
        atomic_directory(folder) as draft,
        tempfile.TemporaryDirectory() as temporary,
        closing(local_backend()) as backend,
    ):
        backend.takes_costs = False  # they would be thrown away with the folds
        backend.expect([*folds, final][0])
        save_code(final.model.code, draft)
        fetch(final.model)
        scratch = Store(Path(temporary))
        if final.model.search:
            final = _after_search(final, backend, scratch, display)
            folds = [replace(job, model=final.model) for job in folds]
        done = stored_results(folds, store)
        if pending := [job for job in folds if job not in done]:
            logger.info("cross-validating first, to calibrate the confidences")
        elif not folds:
            logger.warning("too few rows to cross-validate, so the confidences aren't calibrated")
        with scratch.writing(), display([*pending, final]) as observer:
            execute(pending, backend, scratch, observer, fail_fast=True)
            done |= stored_results(pending, scratch)
            predictions, point = out_of_fold(done) if folds else None, None
            if predictions and threshold is None:
                point = _operating_point(predictions, target_precision)
            chosen = point.threshold if point else threshold or 0
            if final.model.family not in BUILTINS:
                backend.close()  # a user's class may keep something of the folds in its process
            log = scratch.log_path(final.key)
            if failure := fit_into(draft, final, predictions, chosen, backend, observer, log):
                raise failure.error(final)
            observer.ended(final, None)
    return point


def fit_into(
    draft: Path,
    final: Job,
    predictions: OutOfFold | None,
    threshold: float,
    backend: Backend,
    observer: Observer,
    log: Path,
) -> Failure | None:
    """Fits and saves the model, and checks that the folder can predict."""
    manifest = _manifest(final, threshold, predictions)
    progress = partial(observer.advanced, final)
    observer.started(final)
    failure = backend.call(final, partial(_fit_and_save, draft, manifest), progress, log)
    if manifest.target and not failure:
        backend.close()  # a user's class may lean on what its `fit` left in the process
        return backend.call(final, partial(_try_saved, draft), progress, log)
    return failure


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
    refused: list[bool] = []
    refused_out_of_scope = []
    for job in jobs:
        refuses = _refuser([rows[i] for i in job.rows.train])
        test = (rows[i].text for i in job.rows.test)
        refused += map(refuses, test, _first_choices(results[job], "test"))
        outside = _first_choices(results[job], OUT_OF_SCOPE)
        refused_out_of_scope.append(list(map(refuses, benchmark.out_of_scope, outside)))
    return OutOfFold(
        read_predictions(jobs[0].seed, [results[job].predictions for job in jobs]),
        np.array([benchmark.partition.groups[i] for job in jobs for i in job.rows.test]),
        benchmark.dataset.intents,
        len(benchmark.partition.folds),
        np.array(refused),
        np.array(refused_out_of_scope, dtype=bool),
    )


def _refuser(rows: Sequence[Row]) -> Callable[[str, str], bool]:
    """Whether a model of these rows refuses a text that it gives an intent, at any confidence."""
    gibberish, negation = GibberishDetector.of(row.text for row in rows), NegationDetector.of(rows)
    return lambda text, intent: bool(gibberish.refusal(text)) or negation.refuses(text, intent)


def _first_choices(result: JobResult, name: str) -> list[str]:
    sets, labels = (result.predictions[column].to_pylist() for column in ("set", "labels"))
    return [top[0] for own, top in zip(sets, labels, strict=True) if own == name]


def _folds(final: Job, threshold: float | None) -> list[Job]:
    """With a threshold given, as many as the calibrator needs, or none if the rows are too few."""
    try:  # a default run's folds, so that such a run's results can be reused
        benchmark = benchmark_for(final.benchmark.dataset, dict(SuiteFile()))
    except InputError as error:
        if threshold is not None:
            return []
        raise InputError(f"{error}; to train without cross-validation, pass --threshold") from None
    folds = [
        Job(final.model, benchmark, n, final.seed) for n in range(len(benchmark.partition.folds))
    ]
    if threshold is None:
        return folds
    return folds[: math.ceil(_ROWS_TO_CALIBRATE / len(folds[0].rows.test))]


def _operating_point(predictions: OutOfFold, target: float | None) -> OperatingPoint:
    if target is None:
        return predictions.operating_point()
    if point := point_for(predictions.curve, target):
        return predictions.operating_point(point.threshold, target)
    raise NiyetError(
        f"{out_of_reach(predictions.curve, target)}, so nothing was saved; "
        "try a lower --target-precision, more rows or another model"
    )


def _after_search(job: Job, backend: Backend, scratch: Store, display: Display) -> Job:
    """With the best trial's model, under its own identity, so that its stored folds are reused."""
    trials = plan_trials([job])[job]
    with scratch.writing(), display(trials) as observer:
        failures = execute(trials, backend, scratch, observer)
    refit = refit_of(job, trials, scratch, failures)
    if isinstance(refit, Failure):
        raise refit.error(job)
    assert refit.search
    logger.info("the search chose %s", json.dumps(refit.search.chosen, ensure_ascii=False))
    best = next(trial.model for trial in trials if trial.model.params is refit.model.params)
    return replace(refit, model=best)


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
    texts = [shortened(row.text) for row in costs.spread(rows, _SAMPLE_TEXTS)]
    try:
        with load_model(folder, trust_code=True) as classifier:
            classifier.predict(texts)
    except NiyetError as error:
        cause = summarize(error).replace(str(folder), "it")
        raise NiyetError(f"the new model can't predict, so nothing was saved: {cause}") from None


def _manifest(job: Job, threshold: float, predictions: OutOfFold | None) -> Manifest:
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
        calibration=predictions.calibration if predictions else None,
        coverage_curve=list(map(asdict, predictions.curve)) if predictions else [],
        median_confidences=predictions.median_confidences if predictions else {},
        versions=costs.versions(),
        letter_runs=detector.letter_runs,
        row_hashes=sorted(detector.row_hashes),
        near_hashes=near_hashes(dataset.rows),
        affirmed_stems=NegationDetector.of(dataset.rows).affirmed,
    )
