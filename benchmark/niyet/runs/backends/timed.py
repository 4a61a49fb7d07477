"""One model's jobs, one after another in a process that stays warm, each stopped at a deadline."""

import math
import threading
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

from niyet.runs.attempt import Failure, T, Work, as_outcome, attempt
from niyet.runs.backends.base import Backend, LogPath, Observer, Outcomes
from niyet.runs.backends.process import Worker
from niyet.runs.evaluation import evaluate_job
from niyet.runs.fitting import Progress
from niyet.runs.jobs import Job

OUT_OF_TIME = Failure("it would not have ended within the budget")
# The first steps are the slowest, so a pace counts only after this long, and with this margin.
_SECONDS_FOR_A_PACE = 4
_PACE_MARGIN = 1.3


class TimedBackend(Backend):
    """Without `variables` for a worker, jobs run in this process, and stop only as they report."""

    def __init__(self, variables: dict[str, str] | None) -> None:
        self.deadline = math.inf
        """Of the next work, by `time.monotonic`."""
        self.warm = False
        """Whether its process has done some work, and so has imported the model's libraries."""
        self._variables = variables
        self._worker: Worker | None = None
        self._measured = False

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        for job in jobs:
            observer.started(job)
            first, self._measured = not self._measured, True
            work = partial(evaluate_job, first=first, alone=first and self._variables is not None)
            output = self.run(job, work, partial(observer.advanced, job), log_path(job.key))
            yield job, as_outcome(output)

    def run(self, job: Job, work: Work[T], progress: Progress, log: Path) -> T | Failure:
        """`OUT_OF_TIME` at the deadline, or sooner if the pace shows that it will be missed."""
        if time.monotonic() >= self.deadline:
            return OUT_OF_TIME
        pace, late = _Pace(), threading.Event()
        if self._variables is not None:
            self._worker = self._worker or Worker(self._variables)
        worker = self._worker

        def stop() -> None:
            late.set()
            if not worker:
                raise TimeoutError
            worker.kill()

        def watch(epochs_done: float, epochs: int) -> None:
            progress(epochs_done, epochs)
            if pace.earliest_end(epochs_done / max(epochs, 1)) > self.deadline:
                stop()

        if worker:
            worker.assign_work(job, work, log, fresh=not self.warm)
            timer = threading.Timer(
                min(self.deadline - time.monotonic(), threading.TIMEOUT_MAX), stop
            )
            timer.daemon = True
            timer.start()
            try:
                outcome = cast("T | Failure", worker.outcome(watch))
            finally:
                timer.cancel()
                timer.join()
        else:
            outcome = attempt(job, work, watch, log)
        self.warm = True
        if late.is_set() or isinstance(outcome, Failure):
            self.close()
        return OUT_OF_TIME if late.is_set() and isinstance(outcome, Failure) else outcome

    def close(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker, self.warm, self._measured = None, False, False


class _Pace:
    """Taken from the first report on, since loading is no guide to training."""

    def __init__(self) -> None:
        self._since, self._done_then, self._done = 0.0, 0.0, math.inf

    def earliest_end(self, done: float) -> float:
        now = time.monotonic()
        if done < self._done:  # the first report, or that of another stage
            self._since, self._done_then = now, done
        self._done = done
        if now - self._since < _SECONDS_FOR_A_PACE or done <= self._done_then:
            return now
        return now + (now - self._since) * (1 - done) / (done - self._done_then) / _PACE_MARGIN
