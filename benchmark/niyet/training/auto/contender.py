"""A candidate in the race: its worker, the folds that it has finished, and the time they took."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from niyet.errors import UnavailableError
from niyet.models.hardware import resolve_device
from niyet.models.identity import fetch, pin
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.registry import builtin_family
from niyet.models.spec import read_model
from niyet.results.arrays import SeedPredictions
from niyet.results.predictions import read_predictions
from niyet.results.schema import JobResult
from niyet.results.store import Store
from niyet.runs.attempt import Failure, T, Work
from niyet.runs.backends.choice import timed_backend
from niyet.runs.backends.timed import OUT_OF_TIME
from niyet.runs.executor import execute
from niyet.runs.jobs import Benchmark, Job
from niyet.scoring.bootstrap import Bootstrap, Estimate
from niyet.scoring.metrics.spans import SpanScorer
from niyet.training.auto.candidates import Candidate
from niyet.training.final_fit import Display
from niyet.training.folds import stored_results

SEED = 0


class Contender:
    def __init__(self, candidate: Candidate, device: str, store: Store, display: Display) -> None:
        self.candidate, self.spec = candidate, read_model(candidate.model)
        self.name = self.spec.name
        self.results: dict[Job, JobResult] = {}
        """Of the first folds, in order."""
        self.predictions: SeedPredictions | None = None
        self.span_f1: Estimate | None = None
        self.fold_seconds = 0.0
        self.fit_fraction = 1.0
        """Of a fold's time, what went to the fit, and so grows with the rows."""
        self.startup_seconds: float | None = None
        self.stopped: str | None = None
        """Why it runs no more folds."""
        self._device, self._store, self._display = device, store, display
        # All is downloaded by then, and asking the Hub again could hang on the budget's time.
        self._backend = timed_backend({"HF_HUB_OFFLINE": "1"})
        self._timed: list[float] = []

    @property
    def warm(self) -> bool:
        return self._backend.warm

    def download(self, unavailable: dict[str, str]) -> None:
        """`unavailable` has the checkpoints that failed, so that none is waited for twice."""
        checkpoint = self.spec.params.get("checkpoint", "")
        if checkpoint not in unavailable:
            try:
                # The device is no part of the identity. A worker finds it, as that imports torch.
                self.spec = pin(self.spec, "cpu")
                if checkpoint:
                    checkpoint_folder(checkpoint, self.spec.params["revision"])
            except UnavailableError as error:
                unavailable[checkpoint] = str(error)
        self.stopped = unavailable.get(checkpoint)

    def job(self, benchmark: Benchmark, fold: int = 0) -> Job:
        return Job(self.spec, benchmark, fold, SEED)

    def reuse_fold(self, benchmark: Benchmark) -> bool:
        """Takes the next fold from the store, if it is there."""
        job = self.job(benchmark, len(self.results))
        if not (found := stored_results([job], self._store)):
            return False
        self.results |= found
        self.predictions = read_predictions(SEED, [r.predictions for r in self.results.values()])
        if (spans := self.predictions.spans) is not None:
            tested = [i for one in self.results for i in one.rows.test]
            duplicates = np.array(benchmark.partition.groups)[tested]
            bootstrap = Bootstrap(self.predictions.gold, duplicates)
            self.span_f1 = SpanScorer().estimate(spans[None], bootstrap)["span_f1"]
        if not self._timed and (costs := found[job].record.costs):
            predicting = len(job.rows.test) / (costs.texts_per_second or float("inf"))
            self.fold_seconds = max(self.fold_seconds, (costs.fit_seconds or 0) + predicting)
        return True

    def start(self, benchmark: Benchmark, deadline: float) -> bool:
        """Imports and loads, which happens once and so says nothing of a fold's time."""
        if self.warm:
            return True
        began, job = time.monotonic(), self.job(benchmark)
        device = self.run(job, partial(_warm_up, self._device), deadline)
        if isinstance(device, Failure):
            return self.stop(device)
        self.spec = replace(self.spec, device=device)
        self.startup_seconds = time.monotonic() - began
        return True

    def run_fold(self, benchmark: Benchmark, deadline: float) -> bool:
        began, job = time.monotonic(), self.job(benchmark, len(self.results))
        if began >= deadline:
            return self.stop()
        self._backend.deadline = deadline
        with self._display([job]) as observer:
            failures = execute([job], self._backend, self._store, observer)
        if failures:
            return self.stop(failures[job.key])
        self._timed.append(time.monotonic() - began)
        self.fold_seconds = max(self._timed[-2:])  # follows the machine's load, up sooner than down
        stored = self._store.job(job.key)
        if stored and stored.record.costs and (fit := stored.record.costs.fit_seconds):
            self.fit_fraction = min(fit / self._timed[-1], 1)
        return self.reuse_fold(benchmark)

    def run(
        self,
        job: Job,
        work: Work[T],
        deadline: float,
        progress: Callable[[float, int], None] = lambda *_: None,
    ) -> T | Failure:
        self._backend.deadline = deadline
        outcome = self._backend.run(job, work, progress, self._store.log_path(job.key))
        if isinstance(outcome, Failure) and outcome.details:
            self._store.save_traceback(job.key, f"{job}\n{outcome.details}")
        return outcome

    def stop(self, failure: Failure = OUT_OF_TIME) -> bool:
        self.stopped = failure.reason if failure is OUT_OF_TIME else f"it failed: {failure.reason}"
        return False

    def close(self) -> None:
        self._backend.close()


def _warm_up(device: str, job: Job, _progress: object, _log: Path, _parts: int) -> str:
    fetch(job.model)
    family = builtin_family(job.model.family)
    return resolve_device(device) if family is None or family.uses_device else "cpu"
