"""Runs jobs in worker processes on this machine."""

import threading
from collections import deque
from collections.abc import Sequence
from queue import SimpleQueue
from typing import Any

from niyet.runs.attempt import as_outcome
from niyet.runs.backends.allocation import Allocation, longest_first, visible_gpus
from niyet.runs.backends.base import Backend, LogPath, Observer, Outcomes, jobs_to_measure
from niyet.runs.backends.process import Worker
from niyet.runs.jobs import Job


class Pool(Backend):
    def __init__(self, allocation: Allocation, gpus: int, in_order: bool = False) -> None:
        self.at_once = allocation.workers
        self._allocation, self._gpus, self._in_order = allocation, visible_gpus(gpus), in_order

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        waiting = deque(jobs if self._in_order else longest_first(jobs))
        measured = jobs_to_measure(waiting)
        workers = [Worker(self._variables(slot)) for slot in range(self.at_once)]
        inbox: SimpleQueue[tuple[Worker, bool, Any]] = SimpleQueue()
        running: dict[Worker, Job] = {}

        def listen(worker: Worker) -> None:
            outcome = worker.outcome(lambda *progress: inbox.put((worker, False, progress)))
            inbox.put((worker, True, outcome))

        def assign_next(worker: Worker) -> None:
            if not waiting:
                worker.stop()
                return
            job = running[worker] = waiting.popleft()
            observer.started(job)
            worker.assign(job, log_path(job.key), job in measured)
            threading.Thread(target=listen, args=(worker,), daemon=True).start()

        try:
            for worker in workers:
                assign_next(worker)
            while running:
                worker, ended, report = inbox.get()
                if ended:
                    yield running.pop(worker), as_outcome(report)
                    assign_next(worker)
                else:
                    observer.advanced(running[worker], *report)
        finally:
            for worker in workers:
                worker.stop()

    def _variables(self, slot: int) -> dict[str, str]:
        card = {"CUDA_VISIBLE_DEVICES": self._gpus[slot % len(self._gpus)]} if self._gpus else {}
        return self._allocation.variables() | card
