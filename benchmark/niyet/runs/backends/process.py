"""A pool of worker processes on this machine, and the driver's end of each.

The standard library's pools won't do: one killed worker breaks them whole, they import the
caller's script again, and a worker can't start with variables of its own.
"""

import gc
import logging
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from pathlib import Path
from queue import SimpleQueue
from typing import Any, cast

from niyet.models.hardware import HERE
from niyet.runs.attempt import Failure, T, Work, as_outcome
from niyet.runs.backends.base import (
    OUT_OF_TIME,
    Backend,
    LogPath,
    Observer,
    Outcomes,
    watched,
)
from niyet.runs.backends.worker import FORKS, Assignment, kill_tree
from niyet.runs.costs import JOBS_PER_GPU, usable_cores
from niyet.runs.estimates import rough_seconds
from niyet.runs.fitting import Progress, fit_and_predict, warm_up
from niyet.runs.jobs import Benchmark, Job
from niyet.threads import chosen_threads

logger = logging.getLogger(__name__)
# The path isn't in PYTHONPATH, where it would reach any other Python that a model starts.
_START = (
    "import sys; sys.path[:], sys.argv[1:] = sys.argv[1:], []; "
    "from niyet.runs.backends.worker import main; main()"
)
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


@dataclass(frozen=True)
class Allocation:
    """One job's part of a machine."""

    workers: int
    threads: int
    jobs_per_gpu: int
    """0 on a CPU."""

    @classmethod
    def of(cls, cores: int, gpus: int, workers: int | None) -> "Allocation":
        workers = workers or max(gpus, 1)
        threads = chosen_threads() or max(cores // workers, 1)
        return cls(workers, threads, math.ceil(workers / gpus) if gpus else 0)

    def variables(self) -> dict[str, str]:
        """The libraries read these as they load, so a process has to start with them."""
        threads = dict.fromkeys(_THREAD_VARIABLES, str(self.threads))
        return threads | {JOBS_PER_GPU: str(self.jobs_per_gpu)}


def _visible_gpus(count: int) -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them, so that a scheduler's choice of cards is kept."""
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else [str(number) for number in range(count)]


def longest_first(jobs: Sequence[Job]) -> list[Job]:
    """So that no long job starts last, with the other workers idle beside it."""
    return sorted(jobs, key=rough_seconds, reverse=True)


class Worker:
    """Does one job at a time. A process serves one model, and no job after one that failed."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._variables = variables
        self._process: subprocess.Popen[bytes] | None = None
        self._model: str | None = None
        self._benchmark: Benchmark | None = None

    def assign(self, job: Job, log: Path, measure: bool) -> None:
        """A job that is measured gets a fresh process, and one that is timed a warm-up in it."""
        if measure:
            self._model = None
        work = partial(fit_and_predict, measure=measure, alone=True)
        is_timed = measure or job.trial
        needs_warm_up = is_timed and job.model.identity != self._model
        self.assign_work(job, partial(_after_warm_up, work) if needs_warm_up else work, log)

    def assign_work(self, job: Job, work: Work[Any], log: Path) -> None:
        if job.model.identity != self._model:
            self._renew()
        benchmark = None if job.benchmark is self._benchmark else job.benchmark
        self._model, self._benchmark = job.model.identity, job.benchmark
        self._send(Assignment(work, job.model, benchmark, job.details, log.absolute()))

    def outcome(self, progress: Progress, deadline: float = math.inf) -> Any:
        """Waits for what the work returns, or for a Failure."""
        process, late = self._process, threading.Event()
        assert process

        def stop() -> None:
            late.set()
            _kill(process)

        timer = threading.Timer(min(deadline - time.monotonic(), threading.TIMEOUT_MAX), stop)
        timer.daemon = True
        timer.start()
        try:
            outcome = _last_report(process, watched(progress, deadline, stop))
        finally:
            timer.cancel()
            timer.join()
        if late.is_set() or isinstance(outcome, Failure):
            self._model = None  # after a CUDA error, every later call in that process fails too
        return OUT_OF_TIME if late.is_set() and isinstance(outcome, Failure) else outcome

    def stop(self) -> None:
        if process := self._process:
            _kill(process)
            with suppress(OSError), process:  # closes the pipes, and waits
                pass
        self._model = None

    def _renew(self) -> None:
        self._benchmark = None
        if FORKS and self._process and self._process.poll() is None:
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


def _after_warm_up(work: Work[T], job: Job, progress: Progress, log: Path, parts: int) -> T:
    warm_up(job, log)
    gc.collect()  # or that model would count in the peak memory
    return work(job, progress, log, parts)


def _last_report(process: "subprocess.Popen[bytes]", progress: Progress) -> Any:
    for kind, content in _reports(process):
        if kind == "progress":
            progress(*content)
        elif kind == "log":
            logger.log(content[0], "%s", content[1])
        else:
            return _exit_failure(content) if kind == "died" else content
    _kill(process)
    return _exit_failure(process.wait())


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
    def __init__(self, variables: Sequence[dict[str, str]], in_order: bool, lasting: bool) -> None:
        """A worker for each of `variables`. `lasting` ones outlive their jobs, until `close`."""
        super().__init__()
        self._workers = [Worker(own) for own in variables]
        self.at_once, self._in_order, self._lasting = len(variables), in_order, lasting

    def outcomes(self, jobs: Sequence[Job], observer: Observer, log_path: LogPath) -> Outcomes:
        waiting = deque(jobs if self._in_order else longest_first(jobs))
        inbox: SimpleQueue[tuple[Worker, bool, Any]] = SimpleQueue()
        running: dict[Worker, Job] = {}

        def listen(worker: Worker) -> None:
            outcome = worker.outcome(lambda *done: inbox.put((worker, False, done)), self.deadline)
            inbox.put((worker, True, outcome))

        def assign_next(worker: Worker) -> None:
            if waiting:
                job = running[worker] = waiting.popleft()
                observer.started(job)
                worker.assign(job, log_path(job.key), self.measures(job))
                threading.Thread(target=listen, args=(worker,), daemon=True).start()
            elif not self._lasting:
                worker.stop()

        try:
            for worker in self._workers:
                assign_next(worker)
            while running:
                worker, ended, report = inbox.get()
                if ended:
                    yield running.pop(worker), as_outcome(report)
                    assign_next(worker)
                else:
                    observer.advanced(running[worker], *report)
        except BaseException:
            self.close()
            raise

    def call(self, job: Job, work: Work[T], progress: Progress, log: Path) -> T | Failure:
        self._workers[0].assign_work(job, work, log)
        return cast("T | Failure", self._workers[0].outcome(progress, self.deadline))

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


def local_backend(jobs: Sequence[Job], workers: int | None = None) -> Backend:
    """Unless told otherwise: a worker for each GPU, or one for the CPU."""
    if _in_process() and not workers:
        return Backend()
    gpus = HERE.gpus() if any(job.model.device == "cuda" for job in jobs) else 0
    # The thread count decides the last digits, so it doesn't follow how many jobs are left.
    allocation = Allocation.of(usable_cores(), gpus, workers)
    cards = cycle([{"CUDA_VISIBLE_DEVICES": name} for name in _visible_gpus(gpus)] or [{}])
    variables = [allocation.variables() | next(cards) for _ in range(allocation.workers)]
    return Pool(variables, in_order=not workers and gpus < 2, lasting=False)


def lasting_backend(**variables: str) -> Backend:
    """One worker with the whole machine, which keeps its imports from one use to the next."""
    whole = Allocation.of(usable_cores(), 0, 1).variables()
    return Backend() if _in_process() else Pool([whole | variables], in_order=True, lasting=True)


def _in_process() -> bool:
    """For a debugger, which doesn't follow a job into a worker."""
    return os.environ.get("NIYET_IN_PROCESS") == "1"
