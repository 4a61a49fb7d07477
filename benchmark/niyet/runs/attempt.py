"""Turns a job into a result or a failure, trying again in smaller parts when memory runs out."""

import gc
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import chdir, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from niyet.errors import NiyetError, summarize
from niyet.results.schema import JobResult
from niyet.runs.fitting import JobOutput, Progress
from niyet.runs.jobs import Job

MICRO_BATCHES = (1, 2, 4, 8, 16, 32)
_COLLECT_AFTER_SECONDS = 1  # a quicker job leaves little, and collecting would double its time
# torch's words on a GPU, in its libraries, on a CPU, and on a CPU under Windows.
_OUT_OF_MEMORY = (
    "out of memory",
    "CUBLAS_STATUS_ALLOC_FAILED",
    "can't allocate memory",
    "not enough memory",
)


@dataclass(frozen=True)
class Failure:
    reason: str
    details: str = ""

    def error(self, job: Job) -> NiyetError:
        return NiyetError(f"{job} failed: {self.reason}")


Outcome = JobResult | Failure
T = TypeVar("T")
Work = Callable[[Job, Progress, Path, int], T]
"""Is given a job, where to report, its log, and into how many parts to cut each batch."""


def attempt(job: Job, work: Work[T], progress: Progress, log: Path) -> T | Failure:
    start, log = time.monotonic(), log.absolute()
    outcome = within_memory(lambda micro_batches: work(job, progress, log, micro_batches))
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


def within_memory(work: Callable[[int], T]) -> T | Failure:
    """`work` is told into how many parts to cut each batch."""
    for micro_batches in MICRO_BATCHES:
        try:
            # Standard output is for results, whatever a model prints, and paths start where
            # they did, wherever it goes.
            with redirect_stdout(sys.stderr), chdir(Path.cwd()):
                return work(micro_batches)
        except (Exception, SystemExit) as error:
            failure = Failure(summarize(error), traceback.format_exc())
            out_of_memory = _is_out_of_memory(error)
        _free_memory()
        if not out_of_memory:
            return failure
    return Failure(
        f"out of memory, even with each batch in {MICRO_BATCHES[-1]} parts; use fewer --workers, "
        "or a smaller model",
        failure.details,
    )


def _is_out_of_memory(error: BaseException) -> bool:
    from_torch = isinstance(error, RuntimeError) and any(w in str(error) for w in _OUT_OF_MEMORY)
    return from_torch or isinstance(error, MemoryError)


def _free_memory() -> None:
    gc.collect()  # a network's reference cycles would otherwise overlap the next one's
    if torch := sys.modules.get("torch"):
        with suppress(RuntimeError):  # a CUDA error is raised again by every later call
            torch.cuda.empty_cache()  # for the other jobs on the card
