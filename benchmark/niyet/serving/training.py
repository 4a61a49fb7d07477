"""Fits a model on all the rows, and saves it with a fallback threshold."""

import json
import logging
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from niyet.errors import InputError, NiyetError, summarize
from niyet.inference.gibberish import GibberishDetector
from niyet.inference.inputs import shortened
from niyet.models.fetching import fetch
from niyet.models.hardware import HERE
from niyet.models.interface import Saveable
from niyet.models.own_code.saved import save_code
from niyet.models.path_parameters import with_paths
from niyet.models.registry import BUILTINS
from niyet.models.spec import ModelSpec
from niyet.results.store import Store
from niyet.runs import costs
from niyet.runs.attempt import Failure, Work
from niyet.runs.backends.base import Observer
from niyet.runs.backends.choice import choose_backend, run_apart
from niyet.runs.executor import execute
from niyet.runs.fitting import Progress, fresh_model, training_inputs
from niyet.runs.jobs import Job
from niyet.runs.search import plan_trials, refit_of
from niyet.scoring.operating_points import capped
from niyet.scoring.thresholds import OperatingPoint
from niyet.serving.classifier import load_model
from niyet.serving.folder import atomic_directory
from niyet.serving.manifest import Manifest, read_manifest
from niyet.serving.threshold import choose_threshold, fold_jobs, own_rows_ceiling, stored_results

logger = logging.getLogger(__name__)
_SAMPLE_TEXTS = 16
Display = Callable[[list[Job]], AbstractContextManager[Observer]]


def require_saveable(spec: ModelSpec) -> None:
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
    """Without a `threshold`, it first runs the folds that `store` lacks. `store` is only read."""
    if final.model.search and threshold is None:
        fold_jobs(final)  # too few rows for a threshold are refused before any trial
    with atomic_directory(folder) as draft, tempfile.TemporaryDirectory() as temporary:
        save_code(final.model.code, draft)
        fetch(final.model)
        scratch = Store(Path(temporary))
        if final.model.search:
            final = _after_search(final, scratch, display)
        folds = fold_jobs(final) if threshold is None else []
        done = stored_results(folds, store)
        if pending := [job for job in folds if job not in done]:
            logger.info("cross-validating first, to choose a threshold; --threshold spares that")
        with scratch.writing(), display([*pending, final]) as observer:
            execute(pending, choose_backend(pending, HERE, None), scratch, observer, fail_fast=True)
            done |= stored_results(pending, scratch)
            point = choose_threshold(folds, done, target_precision) if folds else None
            progress, log = partial(observer.advanced, final), scratch.log_path(final.key)
            run = partial(run_apart, final, progress=progress, log=log)
            observer.started(final)
            point = fit_into(draft, final, run, point, threshold, target_precision)
            observer.ended(final, None)
    return point


def fit_into(
    draft: Path,
    final: Job,
    run: Callable[[Work[None]], None],
    point: OperatingPoint | None,
    threshold: float | None = None,
    target_precision: float | None = None,
) -> OperatingPoint | None:
    """`run` does a work on `final`, and raises if it fails. Gives the point that was saved."""
    manifest = _manifest(final, point.threshold if point else threshold or 0.0, point)
    default = point if target_precision is None else None
    run(partial(_fit_and_save, draft, manifest, default))
    if manifest.target:  # a user's class may lean on what its `fit` left in the process
        run(partial(_try_saved, draft))
    return capped(default, read_manifest(draft).threshold) if default else point


def _after_search(job: Job, scratch: Store, display: Display) -> Job:
    """With the best trial's model, under its own identity, so that its stored folds are reused."""
    trials = plan_trials([job])[job]
    with scratch.writing(), display(trials) as observer:
        failures = execute(trials, choose_backend(trials, HERE, None), scratch, observer)
    refit = refit_of(job, trials, scratch, failures)
    if isinstance(refit, Failure):
        raise refit.error(job)
    assert refit.search
    logger.info("the search chose %s", json.dumps(refit.search.chosen, ensure_ascii=False))
    best = next(trial.model for trial in trials if trial.model.params is refit.model.params)
    return replace(refit, model=best)


def _fit_and_save(
    folder: Path,
    manifest: Manifest,
    default: OperatingPoint | None,
    job: Job,
    progress: Progress,
    log: Path,
    parts: int,
) -> None:
    """A `default` threshold is one that the user didn't ask for, so it may be lowered."""
    with fresh_model(job) as model:
        model.fit(*training_inputs(job, progress, logger.warning, log, parts))
        model.save(folder)
        if default:
            point = capped(default, own_rows_ceiling(model, job.benchmark.dataset))
            changed = {"threshold": point.threshold, "fallback": _figures(point)}
            manifest = manifest.model_copy(update=changed)
    del model
    manifest.write(folder)
    if not manifest.target:
        _try_saved(folder, job)


def _try_saved(folder: Path, job: Job, *_: object) -> None:
    rows = job.benchmark.dataset.rows
    texts = [shortened(row.text) for row in rows[:: len(rows) // _SAMPLE_TEXTS + 1]]
    try:
        with load_model(folder, trust_code=True) as classifier:
            classifier.predict(texts)
    except NiyetError as error:
        cause = summarize(error).replace(str(folder), "it")
        raise NiyetError(f"the new model can't predict, so nothing was saved: {cause}") from None


def _figures(point: OperatingPoint) -> dict[str, float | bool | None]:
    return {name: value for name, value in vars(point).items() if name != "curve"}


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
        fallback=_figures(point) if point else None,
        coverage_curve=list(map(asdict, point.curve)) if point else [],
        versions=costs.versions(),
        letter_runs=detector.letter_runs,
        row_hashes=sorted(detector.row_hashes),
    )
