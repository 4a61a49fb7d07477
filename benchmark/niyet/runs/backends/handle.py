"""The driver's end of a worker process."""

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
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from niyet.runs.attempt import ALL_MEMORY, Failure, Memory, T, Work
from niyet.runs.backends.base import OUT_OF_TIME, is_remote, watched
from niyet.runs.backends.worker import FORKS, Assignment, Preload, kill_tree
from niyet.runs.fitting import Progress, fit_and_predict, warm_up
from niyet.runs.jobs import Benchmark, Job

logger = logging.getLogger(__name__)
# The path isn't in PYTHONPATH, where it would reach any other Python that a model starts.
_START = (
    "import sys; sys.path[:], sys.argv[1:] = sys.argv[1:], []; "
    "from niyet.runs.backends.worker import main; main({!r}, {})"
)
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def thread_variables(threads: int) -> dict[str, str]:
    """The libraries read these as they load, so a process has to start with them."""
    return dict.fromkeys(_THREAD_VARIABLES, str(threads))


class Worker:
    """Does one job at a time. A process serves one model, and no job after one that failed."""

    def __init__(self, variables: Mapping[str, str], preload: Preload) -> None:
        self._variables, self._preload = dict(variables), preload
        self._process: subprocess.Popen[bytes] | None = None
        self._starting = self._used = False
        self._assignment = b""
        self._benchmark: Benchmark | None = None
        self.model: str | None = None
        """The identity of the one whose further jobs its process can do."""

    def refresh(self) -> None:
        """Leaves it with a process that has done no job, and may still be importing."""
        alive = self._process and self._process.poll() is None
        if alive and not self._used:
            return
        self._used, self._benchmark, self.model = False, None, None
        if FORKS and alive:
            self._send(pickle.dumps(None))
            if self._is_ready():
                return
        self.stop()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START.format(*self._preload), *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if sys.__stderr__ else subprocess.DEVNULL,
            env=os.environ | self._variables,
            start_new_session=True,  # Ctrl-C is for the driver, which stops its workers
        )
        self._starting = True

    def await_start(self) -> None:
        if self._starting:
            self._starting = False
            self._is_ready()

    def assign(
        self, job: Job, log: Path, measure: bool, own: frozenset[Memory] = ALL_MEMORY
    ) -> None:
        """A job that is measured gets a fresh process, and one that is timed a warm-up in it."""
        if measure:
            self.model = None
        work = partial(fit_and_predict, measure=measure, alone=True)
        is_timed = measure or (job.trial and not is_remote(job.model.family))
        needs_warm_up = is_timed and job.model.identity != self.model
        self.assign_work(job, partial(_after_warm_up, work) if needs_warm_up else work, log, own)

    def assign_work(
        self, job: Job, work: Work[Any], log: Path, own: frozenset[Memory] = ALL_MEMORY
    ) -> None:
        """`outcome` sends it, since a process that is importing reads nothing."""
        if job.model.identity != self.model:
            self.refresh()
        benchmark = None if job.benchmark is self._benchmark else job.benchmark
        self._used, self._starting = True, False
        self.model, self._benchmark = job.model.identity, job.benchmark
        assignment = Assignment(work, job.model, benchmark, job.details, log.absolute(), own)
        self._assignment = pickle.dumps(assignment)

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
            self._send(self._assignment)
            outcome = _last_report(process, watched(progress, deadline, stop))
        finally:
            timer.cancel()
            timer.join()
        if late.is_set() or isinstance(outcome, Failure):
            self.model = None  # after a CUDA error, every later call in that process fails too
        return OUT_OF_TIME if late.is_set() and isinstance(outcome, Failure) else outcome

    def stop(self) -> None:
        if process := self._process:
            _kill(process)
            with suppress(OSError), process:  # closes the pipes, and waits
                pass
        self.model = None

    def _is_ready(self) -> bool:
        assert self._process
        return any(kind == "ready" for kind, _ in _reports(self._process))

    def _send(self, message: bytes) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError, ValueError):  # it has died or been stopped, which `outcome` reports
            self._process.stdin.write(message)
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
        elif kind != "ready":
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
    reason = f"its process was killed by {name}"
    if name == "SIGKILL":
        return Failure(f"{reason}; the system does that when memory runs out", suspected="host")
    return Failure(reason)
