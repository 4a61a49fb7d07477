"""How jobs that run side by side share a machine, and which of them go first."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass

from niyet.runs.costs import JOBS_PER_GPU
from niyet.runs.estimates import rough_seconds
from niyet.runs.jobs import Job
from niyet.threads import chosen_threads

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


def visible_gpus(count: int) -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them, so that a scheduler's choice of cards is kept."""
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else [str(number) for number in range(count)]


def longest_first(jobs: Sequence[Job]) -> list[Job]:
    """So that no long job starts last, with the other workers idle beside it."""
    return sorted(jobs, key=rough_seconds, reverse=True)
