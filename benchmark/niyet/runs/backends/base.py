"""What a backend does, and the one that runs jobs in this process."""

import functools
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from pathlib import Path

from niyet.runs.attempt import Failure, Outcome, as_outcome, attempt
from niyet.runs.evaluation import evaluate_job
from niyet.runs.fitting import Progress
from niyet.runs.jobs import Job

Outcomes = Generator[tuple[Job, Outcome], None, None]
LogPath = Callable[[str], Path]
_SECONDS_BETWEEN_REPORTS = 0.5


class Observer:
    """Told how a run goes. This one ignores it."""

    def started(self, job: Job) -> None: ...

    def advanced(self, job: Job, epochs_done: float, epochs: int) -> None: ...

    def ended(self, job: Job, failure: Failure | None) -> None: ...


class Backend:
    """One job after another, here."""

    at_once = 1

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        """Each job once, as it ends. Closing the generator stops whatever is still running."""
        measured = jobs_to_measure(jobs)
        for job in jobs:
            observer.started(job)
            work = functools.partial(evaluate_job, first=job in measured, alone=False)
            progress = functools.partial(observer.advanced, job)
            yield job, as_outcome(attempt(job, work, progress, log_path(job.key)))


def jobs_to_measure(jobs: Iterable[Job]) -> set[Job]:
    """The first of each model on each dataset. No table has the costs of a learning curve."""
    first: dict[tuple[str, str], Job] = {}
    for job in jobs:
        if job.train_size is None and not job.trial:
            first.setdefault((job.model.identity, job.benchmark.id), job)
    return set(first.values())


def throttled(report: Progress) -> Progress:
    """For progress that crosses to another process: a GPU takes hundreds of steps a second."""
    last = 0.0

    def throttle(epochs_done: float, epochs: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            report(epochs_done, epochs)

    return throttle
