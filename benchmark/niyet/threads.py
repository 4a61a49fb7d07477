"""How many threads to work on."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")
_MOST_THREADS = 4


def chosen_threads() -> int | None:
    value = os.environ.get("OMP_NUM_THREADS", "")
    return int(value) or None if value.isdecimal() else None


def usual_threads() -> int:
    """The user's choice, or else a few of the cores that this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return chosen_threads() or min(cores or 1, _MOST_THREADS)


def wait_without_spinning() -> None:
    """Idle threads of OpenMP and OpenBLAS spin, and keep a busy machine's cores from real work.

    Each reads its setting once, as it loads. A user's own is kept.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # 2**4 cycles, the least it takes
    if not any(name in os.environ for name in ("GOMP_SPINCOUNT", "KMP_BLOCKTIME")):
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def in_threads(work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """For reading many Parquet files, which releases the interpreter's lock."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
