"""Lets torch's idle threads spin while they have cores of their own, and sleep otherwise.

Spinning saves waking a thread for each operation, but where two threads share a core, the one
that spins keeps it from the one that works. No fixed spin count is near the best in both cases.

GNU OpenMP reads its settings once. But it spins only while it has no more threads than the
process has cores, so a team of sleeping threads is a switch that turns spinning off.
"""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import psutil

from niyet.threads import allowed_cores, chosen_threads, waiting_is_left_to_us

_SPIN_COUNT = "300000"  # GNU OpenMP's own default
_SECONDS_BETWEEN_LOOKS = 0.25  # Linux counts a core's idle time in hundredths of a second
_TOLERANCE = 0.3  # in cores: the driver, a terminal and rounding take less than this


def load_openmp() -> ctypes.CDLL | None:
    """Loads torch's copy ahead of torch, set to spin. No other library or program sees that."""
    if sys.platform != "linux" or "torch" in sys.modules or not waiting_is_left_to_us():
        return None
    torch = find_spec("torch")
    packages = Path(torch.origin).parents[1] if torch and torch.origin else None
    path = packages and next(packages.glob("torch/lib/libgomp*.so*"), None)
    if not path or _threads() == 1:
        return None
    os.environ["GOMP_SPINCOUNT"] = _SPIN_COUNT
    try:
        return ctypes.CDLL(str(path))
    finally:
        del os.environ["GOMP_SPINCOUNT"]


def spin_while_cores_are_free(openmp: ctypes.CDLL) -> None:
    """For as long as this process lives. Threads don't survive a fork, so call it after one."""
    looks = _cores_are_free()

    def sleep_until_free() -> None:
        # The team does nothing, and then sleeps until the thread that made it ends.
        openmp.GOMP_parallel(openmp.omp_get_thread_num, None, openmp.omp_get_num_procs() + 1, 0)
        any(looks)

    def alternate() -> None:
        while True:
            holder = threading.Thread(target=sleep_until_free, daemon=True)
            holder.start()
            holder.join()
            all(looks)

    threading.Thread(target=alternate, daemon=True).start()


def _threads() -> int:
    return chosen_threads() or allowed_cores()


def _cores_are_free() -> Iterator[bool]:
    """Four times a second: whether other processes have left a core for each of the threads."""
    cores, needed = os.sched_getaffinity(0), _threads() - _TOLERANCE

    def clocks() -> tuple[float, float]:
        times = psutil.cpu_times(percpu=True)
        idle = sum(one.idle + one.iowait for core, one in enumerate(times) if core in cores)
        return idle + time.process_time(), time.monotonic()

    free, now = clocks()
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        (free_before, before), (free, now) = (free, now), clocks()
        yield free - free_before >= needed * (now - before)
