"""Picks the backend for a run."""

import os
from collections.abc import Sequence
from pathlib import Path

from niyet.models.hardware import Machine
from niyet.runs.attempt import Work, attempt
from niyet.runs.backends.allocation import Allocation
from niyet.runs.backends.base import Backend
from niyet.runs.backends.cluster import Cluster, RayBackend
from niyet.runs.backends.process import Pool, Worker
from niyet.runs.backends.timed import TimedBackend
from niyet.runs.costs import usable_cores
from niyet.runs.fitting import Progress
from niyet.runs.jobs import Job


def choose_backend(jobs: Sequence[Job], machine: Machine, workers: int | None) -> Backend:
    """Unless told otherwise: a worker for each GPU, or one for the CPU."""
    if not jobs or (_in_process() and not workers and not isinstance(machine, Cluster)):
        return Backend()
    on_gpu = any(job.model.device == "cuda" for job in jobs)
    if isinstance(machine, Cluster):
        return RayBackend(machine, on_gpu, workers)
    gpus = machine.gpus() if on_gpu else 0
    # The thread count decides the last digits, so it doesn't follow how many jobs are left.
    allocation = Allocation.of(usable_cores(), gpus, workers)
    return Pool(allocation, gpus, in_order=not workers and gpus < 2)


def run_apart(job: Job, work: Work[None], progress: Progress, log: Path) -> None:
    """In a fresh process, so that a model's crash is an error here. `work` has to be picklable."""
    if _in_process():
        failure = attempt(job, work, progress, log)
    else:
        worker = Worker(Allocation.of(usable_cores(), 0, 1).variables())
        try:
            worker.assign_work(job, work, log, fresh=True)
            failure = worker.outcome(progress)
        finally:
            worker.stop()
    if failure:
        raise failure.error(job)


def timed_backend(variables: dict[str, str]) -> TimedBackend:
    """With the whole machine, and `variables` in its worker's environment."""
    whole = Allocation.of(usable_cores(), 0, 1).variables()
    return TimedBackend(None if _in_process() else whole | variables)


def _in_process() -> bool:
    """For a debugger, which doesn't follow a job into a worker."""
    return os.environ.get("NIYET_IN_PROCESS") == "1"
