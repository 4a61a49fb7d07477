"""A pool of worker processes on this machine.

The standard library's pools won't do: one killed worker breaks them whole, they import the
caller's script again, and a worker can't start with variables of its own.
"""

import logging
import os
import threading
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple, cast

import pyarrow as pa

from niyet.runs.attempt import Failure, T, Work, as_outcome
from niyet.runs.backends.base import Backend, LogPath, Observer, Outcomes, as_shared
from niyet.runs.backends.handle import Worker, thread_variables
from niyet.runs.backends.worker import Preload
from niyet.runs.demands import Capacity, threads_for
from niyet.runs.fitting import Progress
from niyet.runs.jobs import Job
from niyet.runs.scheduler import Scheduler

logger = logging.getLogger(__name__)
_SPARES = 2  # of one kind: as many jobs as fill a card may each need a fresh process at once


class Kind(NamedTuple):
    """What is settled when a worker starts, and so which jobs it can do."""

    threads: int
    card: int | None
    preload: Preload


class Pool(Backend):
    """Its last worker outlives the jobs, with its imports and caches, until `close`."""

    def __init__(self, workers: int | None, variables: dict[str, str]) -> None:
        super().__init__()
        self._limit, self._variables = workers, variables
        self._kinds: dict[Worker, Kind] = {}
        self._idle: list[Worker] = []
        self._inbox: SimpleQueue[tuple[Worker, bool, Any]] = SimpleQueue()

    def expect(self, job: Job) -> None:
        capacity = self._capacity([job])
        kind = _kind(job, threads_for(job, capacity, self._limit), 0)
        if kind not in self._kinds.values() and len(self._kinds) < capacity.cores:
            self._idle.append(self._start(kind))

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        capacity = self._capacity(jobs)
        scheduler = Scheduler(jobs, capacity, self._limit)
        measured = set(filter(self.measures, jobs))
        running: dict[Worker, Job] = {}
        try:
            for worker in self._idle:
                worker.await_start()  # or its imports would slow a job that is timed
            while True:
                for job, slot in scheduler.starts():
                    worker = self._take(_kind(job, slot.demand.threads, slot.card), job)
                    running[worker] = job
                    observer.started(job)
                    worker.assign(job, log_path(job.key), job in measured, slot.own)
                    self._listen(worker)
                if not running:
                    return
                self._prepare_spares(scheduler, len(capacity.cards))
                if all(slot.demand.remote for slot in scheduler.running.values()):
                    # Arrow's first array imports pandas. Between jobs, that idles an endpoint.
                    pa.array([])
                worker, ended, report = self._inbox.get()
                while not ended:
                    observer.advanced(running[worker], *report)
                    worker, ended, report = self._inbox.get()
                job, outcome = running.pop(worker), as_outcome(report)
                self._idle.append(worker)
                shared = scheduler.running[job].shared
                if not scheduler.end(job, outcome):
                    observer.postponed(job)
                    if shared:
                        logger.info("%s: lacked memory beside other jobs, and will run alone", job)
                    continue
                yield job, as_shared(outcome) if shared else outcome
                if isinstance(outcome, Failure) and outcome.fatal:
                    for other in scheduler.withdraw(job.model.identity):
                        yield other, outcome
        except BaseException:
            self.close()
            raise

    def call(self, job: Job, work: Work[T], progress: Progress, log: Path) -> T | Failure:
        """With the whole machine."""
        worker = self._take(_kind(job, threads_for(job, self._capacity([job]), 1), 0), job)
        self._stop(self._idle)
        self._idle.append(worker)
        worker.assign_work(job, work, log)
        return cast("T | Failure", worker.outcome(progress, self.deadline))

    def close(self) -> None:
        self._stop(self._kinds)
        self._inbox = SimpleQueue()  # the old one will hear of the jobs that were stopped

    def _capacity(self, jobs: Sequence[Job]) -> Capacity:
        return Capacity.here(with_cards=any(job.model.device == "cuda" for job in jobs))

    def _take(self, kind: Kind, job: Job) -> Worker:
        suited = [worker for worker in self._idle if self._kinds[worker] == kind]
        if not suited:
            return self._start(kind)
        # The one with this model's caches, or else the one that has had longest to import.
        worker = max(suited, key=lambda one: one.model == job.model.identity)
        self._idle.remove(worker)
        return worker

    def _prepare_spares(self, scheduler: Scheduler, cards: int) -> None:
        """Idle workers give up their models' memory, and the next ones import on free cores."""
        wanted: dict[Kind, bool] = {}
        for job, demand, is_first in () if scheduler.short_of_memory else scheduler.upcoming():
            for card in range(cards or 1):
                kind = _kind(job, demand.threads, card)
                wanted[kind] = wanted.get(kind, False) or is_first
        kept: Counter[Kind] = Counter()
        for worker in list(self._idle):
            if (kind := self._kinds[worker]) in wanted and kept[kind] < _SPARES:
                kept[kind] += 1
                worker.refresh()
            else:
                self._stop([worker])
        for kind, is_first in wanted.items():
            if is_first and not kept[kind] and len(self._idle) < scheduler.free_cores:
                self._idle.append(self._start(kind))

    def _start(self, kind: Kind) -> Worker:
        worker = self._new_worker(kind)
        self._kinds[worker] = kind
        worker.refresh()
        return worker

    def _new_worker(self, kind: Kind) -> Worker:
        variables = thread_variables(kind.threads) | self._variables
        if kind.card is not None:
            # As CUDA_VISIBLE_DEVICES names it, so that a cluster's choice of cards is kept.
            named = os.environ.get("CUDA_VISIBLE_DEVICES")
            name = named.split(",")[kind.card] if named else str(kind.card)
            variables["CUDA_VISIBLE_DEVICES"] = name
        return Worker(variables, kind.preload)

    def _listen(self, worker: Worker) -> None:
        inbox = self._inbox

        def listen() -> None:
            outcome = worker.outcome(lambda *done: inbox.put((worker, False, done)), self.deadline)
            inbox.put((worker, True, outcome))

        threading.Thread(target=listen, daemon=True).start()

    def _stop(self, workers: Iterable[Worker]) -> None:
        for worker in list(workers):
            worker.stop()
            del self._kinds[worker]
        self._idle = [worker for worker in self._idle if worker in self._kinds]


def _kind(job: Job, threads: int, card: int | None) -> Kind:
    return Kind(threads, card if job.model.device == "cuda" else None, Preload.of(job.model))


def local_backend(workers: int | None = None) -> Backend:
    """Unless told how many, it runs as many jobs at once as the machine has room for."""
    return Backend() if _in_process() and not workers else Pool(workers, {})


def lasting_backend(**variables: str) -> Backend:
    """One worker with the whole machine, which keeps its imports from one use to the next."""
    return Backend() if _in_process() else Pool(1, variables)


def _in_process() -> bool:
    """For a debugger, which doesn't follow a job into a worker."""
    return os.environ.get("NIYET_IN_PROCESS") == "1"
