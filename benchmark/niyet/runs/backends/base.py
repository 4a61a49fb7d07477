"""What a backend does, the one that runs jobs in this process, and storing their results."""

import logging
import math
import threading
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from niyet.models.registry import builtin_family
from niyet.results.store import Store
from niyet.runs.attempt import Failure, Outcome, T, Work, as_outcome, attempt
from niyet.runs.fitting import Progress, fit_and_predict
from niyet.runs.jobs import Job

logger = logging.getLogger(__name__)
Outcomes = Generator[tuple[Job, Outcome], None, None]
LogPath = Callable[[str], Path]
OUT_OF_TIME = Failure("there was not enough time left")
# The first steps are the slowest, so a pace counts only after this long, and with this margin.
_SECONDS_FOR_A_PACE = 4
_PACE_MARGIN = 1.3


class Observer:
    """Told how a run goes. This one ignores it."""

    def started(self, job: Job) -> None: ...

    def advanced(self, job: Job, epochs_done: float, epochs: int) -> None: ...

    def postponed(self, job: Job) -> None:
        """It has stopped, and will be started again."""

    def ended(self, job: Job, failure: Failure | None) -> None: ...


class Pace:
    """Taken from a job's first report on, since loading is no guide to training."""

    def __init__(self) -> None:
        self._since, self._done_then, self._done = 0.0, 0.0, math.inf

    def seconds_left(self, epochs_done: float, epochs: int, after: float = 0) -> float | None:
        """None until the job has advanced, and been watched for `after` seconds."""
        now, done = time.monotonic(), epochs_done / max(epochs, 1)
        if done < self._done:  # the first report, or that of another stage
            self._since, self._done_then = now, done
        self._done = done
        if now - self._since < after or done <= self._done_then:
            return None
        return (now - self._since) * (1 - done) / (done - self._done_then)


def watched(progress: Progress, deadline: float, stop: Callable[[], None]) -> Progress:
    """Calls `stop` once a job's pace shows that it will miss the deadline."""
    pace = Pace()

    def watch(epochs_done: float, epochs: int) -> None:
        progress(epochs_done, epochs)
        left = pace.seconds_left(epochs_done, epochs, _SECONDS_FOR_A_PACE) or 0
        if time.monotonic() + left / _PACE_MARGIN > deadline:
            stop()

    return watch


class Backend:
    """One job after another in this process, where a job can be stopped only as it reports."""

    def __init__(self) -> None:
        self.deadline = math.inf
        """By `time.monotonic`. On this machine, a job that would end later is `OUT_OF_TIME`."""
        self.takes_costs = True
        self._measured: set[tuple[str, str]] = set()

    def expect(self, job: Job) -> None:
        """A hint that this job is coming, so that a worker can start while the run is planned."""

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        """Each job once, as it ends. Closing the generator stops whatever is still running."""
        fatal: dict[str, Failure] = {}
        for job in jobs:
            if job.model.identity in fatal:
                yield job, fatal[job.model.identity]
                continue
            observer.started(job)
            work = partial(fit_and_predict, measure=self.measures(job), alone=False)
            progress = partial(observer.advanced, job)
            outcome = as_outcome(self.call(job, work, progress, log_path(job.key)))
            if isinstance(outcome, Failure) and outcome.fatal:
                fatal[job.model.identity] = outcome
            yield job, outcome

    def call(self, job: Job, work: Work[T], progress: Progress, log: Path) -> T | Failure:
        """Does other work than a job's usual one. `work` has to be picklable."""
        late = threading.Event()

        def stop() -> None:
            late.set()
            raise TimeoutError

        outcome = attempt(job, work, watched(progress, self.deadline, stop), log)
        return OUT_OF_TIME if late.is_set() else outcome

    def measures(self, job: Job) -> bool:
        """True for the first job of each model on each dataset. A learning curve has no costs."""
        pair = job.model.identity, job.benchmark.id
        if job.train_size or job.trial or is_remote(job.model.family):
            return False
        if pair in self._measured or not self.takes_costs:
            return False
        self._measured.add(pair)
        return True

    def close(self) -> None:
        """Ends any process that it has kept. It starts another if it is used again."""


def is_remote(family: str) -> bool:
    """Such a model runs elsewhere, so there is nothing here to time or to warm up."""
    return bool((spec := builtin_family(family)) and spec.remote)


def as_shared(outcome: Outcome) -> Outcome:
    """With its times marked as taken beside other jobs."""
    if isinstance(outcome, Failure):
        return outcome
    return replace(outcome, record=outcome.record.shared())


def execute(
    jobs: Sequence[Job], backend: Backend, store: Store, observer: Observer, fail_fast: bool = False
) -> dict[str, Failure]:
    """The failures, by key. With `fail_fast`, the first is raised instead."""
    failures: dict[str, Failure] = {}
    if not jobs:
        return failures
    with closing(backend.outcomes(jobs, observer, store.log_path)) as outcomes:
        for job, outcome in outcomes:
            if isinstance(outcome, Failure):
                if fail_fast:
                    raise outcome.error(job)
                failures[job.key] = outcome
                store.save_traceback(job.key, f"{job}\n{outcome.details}")
            else:
                store.save_job(outcome)
                for warning in outcome.record.warnings:
                    logger.warning("%s: %s", job, warning)
            observer.ended(job, failures.get(job.key))
    return failures
