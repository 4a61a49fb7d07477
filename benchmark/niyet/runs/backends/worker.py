"""A worker process: assignments come in on standard input, and reports go out on its output."""

import gc
import importlib
import logging
import mmap
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, BinaryIO, NamedTuple, Self

import psutil

from niyet.models.registry import builtin_family
from niyet.models.spec import ModelSpec
from niyet.runs import costs
from niyet.runs.attempt import Memory, Work, attempt
from niyet.runs.backends.spinning import load_openmp, spin_while_cores_are_free
from niyet.runs.fitting import Progress
from niyet.runs.jobs import Benchmark, Job

# A fork is a fresh process without the seconds that imports take. Only Linux's is safe.
FORKS = sys.platform == "linux"
_SECONDS_BETWEEN_REPORTS = 0.5  # a GPU takes hundreds of steps a second
# An optimizer imports torch._dynamo at its first use, and transformers its models' base.
_TORCH = ("torch", "torch._dynamo")
_ENCODERS = (*_TORCH, "niyet.models.nn.encoder", "transformers.modeling_utils")
Send = Callable[[str, Any], None]


class Preload(NamedTuple):
    """What a worker imports before it has a job: only what its models would import anyway."""

    modules: tuple[str, ...] = ()
    before_forking: bool = True
    """Then they are imported once. But an import may start CUDA, which no fork survives."""

    @classmethod
    def of(cls, model: ModelSpec) -> Self:
        family, on_cpu = builtin_family(model.family), model.device == "cpu"
        if family is None or family.remote or family.engine_version:
            return cls() if on_cpu else cls(("torch",), before_forking=False)
        if model.params.get("checkpoint"):
            return cls(_ENCODERS, on_cpu)
        return cls(_TORCH if family.uses_device else (family.target.partition(":")[0],), on_cpu)


class Assignment(NamedTuple):
    """In its place, None asks a worker that forks to go on in a fresh process."""

    work: Work[Any]
    model: ModelSpec
    benchmark: Benchmark | None
    """None for the same as last time."""
    details: dict[str, Any]
    log: Path
    own: frozenset[Memory]


def main(modules: Sequence[str], before_forking: bool) -> None:
    # The pipes get descriptors of their own, which nothing that a model prints or reads can reach.
    requests, reports = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    def send(kind: str, content: Any) -> None:
        with suppress(BrokenPipeError):  # the driver is gone, which the listener sees
            reports.write(pickle.dumps((kind, content)))
            reports.flush()

    logger = logging.getLogger("niyet")
    logger.handlers, logger.propagate = [_Forwarder(send)], False
    logger.setLevel(logging.INFO)
    costs.versions()  # once, for all the forks
    openmp = load_openmp() if "torch" in modules else None
    if before_forking:
        _import(modules)
    send("ready", None)
    renewing = mmap.mmap(-1, 1)  # shared with them; a model could end with any status
    while FORKS and (child := os.fork()):
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if not renewing[0]:
            send("died", status)
            os.killpg(os.getpid(), signal.SIGKILL)  # with whatever the model left running
        renewing[0] = False
        send("ready", None)
    try:
        if openmp:
            spin_while_cores_are_free(openmp)
        _import(modules)
        _serve(requests, send)
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # a normal exit would wait for the listener's lock, and the model's threads
    renewing[0] = True
    kill_tree(os.getpid())


def kill_tree(pid: int) -> None:
    """A process and all that it started."""
    kill_children(pid)
    with suppress(psutil.NoSuchProcess):
        psutil.Process(pid).kill()


def kill_children(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()


def _import(modules: Sequence[str]) -> None:
    with suppress(Exception):  # the job will report it
        for name in modules:
            importlib.import_module(name)
    gc.freeze()  # or each collection would go through the libraries, and copy a fork's pages


def _serve(requests: BinaryIO, send: Send) -> None:
    assignments: SimpleQueue[Assignment | None] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, assignments), daemon=True).start()
    progress = _throttled(lambda done, epochs: send("progress", (float(done), int(epochs))))
    benchmark = None
    for work, model, new_benchmark, details, log, own in iter(assignments.get, None):
        benchmark = new_benchmark or benchmark
        assert benchmark
        send("outcome", attempt(Job(model, benchmark, **details), work, progress, log, own))


def _throttled(report: Progress) -> Progress:
    last = 0.0

    def throttle(epochs_done: float, epochs: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_REPORTS:
            last = time.monotonic()
            report(epochs_done, epochs)

    return throttle


def _listen(requests: BinaryIO, assignments: SimpleQueue[Assignment | None]) -> None:
    """The pipe closes however the driver ends, and the worker ends with it."""
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                assignments.put(pickle.load(requests))
    finally:
        kill_tree(os.getpid())


class _Forwarder(logging.Handler):
    def __init__(self, send: Send) -> None:
        super().__init__()
        self._send = send

    def emit(self, record: logging.LogRecord) -> None:
        self._send("log", (record.levelno, record.getMessage()))
