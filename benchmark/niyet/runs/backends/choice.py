"""Picks the backend for a run."""

from collections.abc import Sequence
from contextlib import closing
from itertools import groupby
from pathlib import Path

from niyet.models.hardware import Machine
from niyet.runs.attempt import Failure, T, Work, attempt
from niyet.runs.backends.base import Backend, LogPath, Observer, Outcomes
from niyet.runs.backends.cluster import Cluster, RayBackend
from niyet.runs.backends.pool import Pool
from niyet.runs.backends.process import Worker
from niyet.runs.backends.sharing import Share, exists_only_here, require_importable
from niyet.runs.costs import usable_cores
from niyet.runs.fitting import Progress
from niyet.runs.jobs import Job


def choose_backend(jobs: Sequence[Job], machine: Machine, workers: int | None) -> Backend:
    """Unless told otherwise: a worker for each GPU, or one for the CPU."""
    if not jobs:
        return Backend()
    on_gpu = any(job.model.device == "cuda" for job in jobs)
    if isinstance(machine, Cluster):
        require_importable(jobs)
        return RayBackend(machine, on_gpu, workers)
    gpus = machine.gpus() if on_gpu else 0
    # The thread count decides the last digits, so it doesn't follow how many jobs are left.
    share = Share.of(usable_cores(), gpus, workers)
    if workers:
        require_importable(jobs)
        return Pool(share, gpus)
    return _PoolOrHere(Pool(share, gpus, in_order=gpus < 2))


def run_apart(job: Job, work: Work[T], progress: Progress, log: Path) -> T | Failure:
    """In a fresh process, so that a model's crash is a Failure. `work` has to be picklable."""
    if exists_only_here(job.model):
        return attempt(job, work, progress, log)
    worker = Worker(Share.of(usable_cores(), 0, 1).variables())
    try:
        worker.assign_work(job, work, log, fresh=True)
        outcome: T | Failure = worker.outcome(progress)
    finally:
        worker.stop()
    return outcome


class _PoolOrHere(Backend):
    """A class that no other process can import runs in this one."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self.at_once = pool, pool.at_once

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        models = {job.model.name: job.model for job in jobs}
        here = {name for name, model in models.items() if exists_only_here(model)}
        for stays, part in groupby(jobs, lambda job: job.model.name in here):
            backend = Backend() if stays else self._pool
            with closing(backend.outcomes(list(part), observer, log_path)) as outcomes:
                yield from outcomes
