"""A pool of worker processes on this machine, and the driver's end of each.

The standard library's pools won't do: one killed worker breaks them whole, they import the
caller's script again, and a worker can't start with variables of its own.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from niyet.runs.attempt import Failure, Work, as_outcome
from niyet.runs.backends.allocation import Allocation, longest_first, visible_gpus
from niyet.runs.backends.base import Backend, LogPath, Observer, Outcomes, jobs_to_measure
from niyet.runs.backends.worker import FORKS, Assignment, kill_tree
from niyet.runs.evaluation import evaluate_job
from niyet.runs.fitting import Progress
from niyet.runs.jobs import Benchmark, Job

logger = logging.getLogger(__name__)
# The path isn't in PYTHONPATH, where it would reach any other Python that a model starts.
_START = (
    "import sys; sys.path[:], sys.argv[1:] = sys.argv[1:], []; "
    "from niyet.runs.backends.worker import main; main()"
)


class Worker:
    """Does one job at a time. A process serves one model, and no job after one that failed."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._variables = variables
        self._process: subprocess.Popen[bytes] | None = None
        self._model: str | None = None
        self._benchmark: Benchmark | None = None

    def assign(self, job: Job, log: Path, measure: bool) -> None:
        """A job that is the first in its process is measured, and `measure` sees that it is."""
        fresh = measure or job.model.identity != self._model
        self.assign_work(job, partial(evaluate_job, first=fresh, alone=fresh), log, fresh)

    def assign_work(self, job: Job, work: Work[Any], log: Path, fresh: bool) -> None:
        if fresh:
            self._renew()
        benchmark = None if job.benchmark is self._benchmark else job.benchmark
        self._model, self._benchmark = job.model.identity, job.benchmark
        self._send(Assignment(work, job.model, benchmark, job.details, log.absolute()))

    def outcome(self, progress: Progress) -> Any:
        """Waits for what the work returns, or for a Failure."""
        process = self._process
        assert process
        for kind, content in _reports(process):
            if kind == "progress":
                progress(*content)
            elif kind == "log":
                logger.log(content[0], "%s", content[1])
            else:
                outcome = _exit_failure(content) if kind == "died" else content
                break
        else:
            _kill(process)
            outcome = _exit_failure(process.wait())
        if isinstance(outcome, Failure):
            self._model = None  # after a CUDA error, every later call in that process fails too
        return outcome

    def kill(self) -> None:
        """From any thread. `outcome` then gives a Failure."""
        if process := self._process:
            _kill(process)

    def stop(self) -> None:
        if process := self._process:
            _kill(process)
            with suppress(OSError), process:  # closes the pipes, and waits
                pass

    def _renew(self) -> None:
        self._benchmark = None
        if FORKS and self._process:
            self._send(None)
            if any(kind == "renewed" for kind, _ in _reports(self._process)):
                return
        self.stop()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if sys.__stderr__ else subprocess.DEVNULL,
            env=os.environ | self._variables,
            start_new_session=True,  # Ctrl-C is for the driver, which stops its workers
        )

    def _send(self, assignment: Assignment | None) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # `outcome` reports that it died
            self._process.stdin.write(pickle.dumps(assignment))
            self._process.stdin.flush()


def _reports(process: "subprocess.Popen[bytes]") -> Iterator[tuple[str, Any]]:
    """Until the process ends, perhaps in the middle of one."""
    assert process.stdout
    with suppress(Exception):
        while True:
            yield pickle.load(process.stdout)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        kill_tree(process.pid)


def _exit_failure(status: int) -> Failure:
    if status >= 0:
        return Failure(f"its process ended with status {status} before the job was done")
    name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
    hint = "; the system does that when memory runs out" if name == "SIGKILL" else ""
    return Failure(f"its process was killed by {name}{hint}")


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
