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


def wait_without_spinning() -> None:
    """OpenMP's idle threads spin, and on a busy machine they keep the cores from those that work.

    It reads this once, as torch or scikit-learn loads. A user's own setting is kept.
    """
    if not any(name in os.environ for name in ("GOMP_SPINCOUNT", "KMP_BLOCKTIME")):
        os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")


def in_threads(work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """For reading many Parquet files, which releases the interpreter's lock."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        return list(pool.map(work, items))
