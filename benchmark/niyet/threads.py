"""How many threads to work on, and how much a container allows."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")
_MOST_THREADS = 4
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])  # versions 2 and 1
_MEMORY_FILES = (["memory.max"], ["memory.limit_in_bytes"])
_OUR_WAIT_POLICY = "Passive"  # OpenMP ignores the case, which tells ours from a user's PASSIVE


def allowed_cores() -> int:
    """Logical ones, under a scheduler's or `taskset`'s choice and a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = (math.ceil(time / period) for time, period in _limits(_QUOTA_FILES) if time > 0)
    return min([cores or 1, *quotas])


def memory_limits() -> list[int]:
    """In bytes: those of a container, or of a cluster's allocation."""
    return [limit for (limit,) in _limits(_MEMORY_FILES)]


def chosen_threads() -> int | None:
    value = os.environ.get("OMP_NUM_THREADS", "")
    return int(value) or None if value.isdecimal() else None


def usual_threads() -> int:
    """The user's choice, or else a few of the cores that this process may run on."""
    return chosen_threads() or min(allowed_cores(), _MOST_THREADS)


def limit_torch_threads() -> None:
    """torch, if it is in use, starts a thread for each core, whatever a container's quota."""
    torch = sys.modules.get("torch")
    if torch and not chosen_threads() and torch.get_num_threads() > allowed_cores():
        torch.set_num_threads(allowed_cores())


def wait_without_spinning() -> None:
    """Idle threads of OpenMP and OpenBLAS spin, and keep a busy machine's cores from real work.

    Each reads its setting once, as it loads. A user's own is kept.
    """
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")  # 2**4 cycles, the least it takes
    if not _spin_is_chosen():
        os.environ.setdefault("OMP_WAIT_POLICY", _OUR_WAIT_POLICY)


def waiting_is_left_to_us() -> bool:
    return os.environ.get("OMP_WAIT_POLICY") == _OUR_WAIT_POLICY and not _spin_is_chosen()


def _spin_is_chosen() -> bool:
    return any(name in os.environ for name in ("GOMP_SPINCOUNT", "KMP_BLOCKTIME"))


def in_threads(work: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
    """For reading many Parquet files, which releases the interpreter's lock."""
    with ThreadPoolExecutor(min(allowed_cores(), _MOST_THREADS)) as pool:
        return list(pool.map(work, items))


def _limits(versions: Sequence[list[str]]) -> Iterator[list[int]]:
    """The numbers in some files of this process's cgroup, and of each one above it."""
    lines = _OWN_CGROUPS.read_bytes().splitlines() if os.access(_OWN_CGROUPS, os.R_OK) else []
    for line in lines:
        _, controllers, name = os.fsdecode(line).split(":", 2)
        own = Path(name.lstrip("/"))
        for group, files in product([own, *own.parents], versions):
            with suppress(OSError, ValueError):  # no such file, or "max"
                texts = [(_CGROUPS / controllers / group / file).read_bytes() for file in files]
                yield [int(number) for number in b" ".join(texts).split()]
