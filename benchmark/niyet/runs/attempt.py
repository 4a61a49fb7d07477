"""Turns a job into a result or a failure, trying again in smaller parts when memory runs out."""

import gc
import re
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import chdir, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeVar

from niyet.errors import FatalError, NiyetError, summarize
from niyet.results.schema import JobResult
from niyet.runs.fitting import JobOutput, Progress
from niyet.runs.jobs import Job

MICRO_BATCHES = (1, 2, 4, 8, 16, 32)
_COLLECT_AFTER_SECONDS = 1  # a quicker job leaves little, and collecting would double its time
# torch's words on a GPU and in its libraries, and then on a CPU, also under Windows.
_CARD_IS_FULL = ("out of memory", "_STATUS_ALLOC_FAILED")
_HOST_IS_FULL = ("can't allocate memory", "not enough memory")
_CUDA_ERROR = re.compile("CUDA|CUBLAS|cuDNN|CUDNN")
Memory = Literal["card", "host"]
ALL_MEMORY: frozenset[Memory] = frozenset({"card", "host"})


@dataclass(frozen=True)
class Failure:
    reason: str
    details: str = ""
    lacked: Memory | None = None
    """What it ran out of."""
    suspected: Memory | None = None
    """What it may have run out of, if it ran beside other jobs."""
    fatal: bool = False
    """Whether the model's other jobs would fail in the same way."""

    def error(self, job: Job) -> NiyetError:
        return NiyetError(f"{job} failed: {self.reason}")


Outcome = JobResult | Failure
T = TypeVar("T")
Work = Callable[[Job, Progress, Path, int], T]
"""Is given a job, where to report, its log, and into how many parts to cut each batch."""


def attempt(
    job: Job, work: Work[T], progress: Progress, log: Path, own: frozenset[Memory] = ALL_MEMORY
) -> T | Failure:
    start, log = time.monotonic(), log.absolute()
    outcome = within_memory(lambda micro_batches: work(job, progress, log, micro_batches), own)
    if time.monotonic() - start > _COLLECT_AFTER_SECONDS:
        _free_memory()
    return outcome


def as_outcome(output: JobOutput | Failure) -> Outcome:
    try:
        return output if isinstance(output, Failure) else output.result()
    except Exception as error:
        return Failure(
            f"its predictions can't be stored: {summarize(error)}", traceback.format_exc()
        )


def within_memory(work: Callable[[int], T], own: frozenset[Memory] = ALL_MEMORY) -> T | Failure:
    """`work` is told into how many parts to cut each batch.

    Parts change its last digits, so they are tried only for a memory that is the job's `own`.
    """
    for micro_batches in MICRO_BATCHES:
        try:
            # Standard output is for results, whatever a model prints, and paths start where
            # they did, wherever it goes.
            with redirect_stdout(sys.stderr), chdir(Path.cwd()):
                return work(micro_batches)
        except (Exception, SystemExit) as error:
            # A crowded card fails in other words too, and some cards admit only one process.
            on_card = isinstance(error, RuntimeError) and _CUDA_ERROR.search(str(error))
            failure = Failure(
                summarize(error),
                traceback.format_exc(),
                lacked=_full_memory(error),
                suspected="card" if on_card else None,
                fatal=isinstance(error, FatalError),
            )
        _free_memory()
        if failure.lacked not in own:
            return failure
    return Failure(
        f"out of memory, even with each batch in {MICRO_BATCHES[-1]} parts; use a smaller model",
        failure.details,
    )


def _full_memory(error: BaseException) -> Memory | None:
    said = str(error) if isinstance(error, RuntimeError) else ""
    if isinstance(error, MemoryError) or any(words in said for words in _HOST_IS_FULL):
        return "host"
    return "card" if any(words in said for words in _CARD_IS_FULL) else None


def _free_memory() -> None:
    gc.collect()  # a network's reference cycles would otherwise overlap the next one's
    if torch := sys.modules.get("torch"):
        with suppress(RuntimeError):  # a CUDA error is raised again by every later call
            torch.cuda.empty_cache()  # for the other jobs on the card
