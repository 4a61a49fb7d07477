import os
import subprocess
import sys
from itertools import islice
from types import SimpleNamespace

import pytest

from niyet.runs.backends import spinning
from support.command import environment

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs GNU OpenMP")


@pytest.mark.parametrize(
    ("own", "idle", "free"),
    [(2, [0, 0], True), (1.2, [0.4, 0.4], True), (1, [0, 0], False), (1, [0, 0, 1], False)],
)
def test_cores_are_free_if_others_leave_one_for_each_thread(monkeypatch, own, idle, free):
    """The process may run on the first two."""
    clock = SimpleNamespace(now=0, sleep=lambda _: setattr(clock, "now", clock.now + 1))
    clock.monotonic, clock.process_time = lambda: clock.now, lambda: own * clock.now
    monkeypatch.setattr(spinning, "time", clock)
    monkeypatch.setattr(
        "psutil.cpu_times",
        lambda percpu: [SimpleNamespace(idle=part * clock.now, iowait=0) for part in idle],
    )
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert list(islice(spinning._cores_are_free(), 2)) == [free, free]


# Prints the threads that sleep for each turn of the load, and whether the spin count was left set.
_SWITCHES = """
import os, queue, time
from niyet.runs.backends import spinning

openmp = spinning.load_openmp()
if not openmp:
    raise SystemExit(print("left alone"))
looks, threads = queue.Queue(), lambda: len(os.listdir("/proc/self/task"))
spinning._cores_are_free = lambda: iter(looks.get, None)
without = threads() + 1
spinning.spin_while_cores_are_free(openmp)
for free in (False, True, False, True):
    looks.put(free)
    while threads() != without + (not free) * (len(os.sched_getaffinity(0)) + 1):
        time.sleep(0.01)
print("switched", os.getenv("GOMP_SPINCOUNT"))
"""


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({}, "switched None"),
        ({"OMP_WAIT_POLICY": "PASSIVE"}, "left alone"),
        ({"GOMP_SPINCOUNT": "9"}, "left alone"),
    ],
)
def test_the_sleeping_team_follows_the_load_unless_the_user_chose(own, said):
    variables = environment(OMP_NUM_THREADS="2", OMP_DISPLAY_ENV="verbose") | own
    command = [sys.executable, "-c", _SWITCHES]
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=60)
    assert done.stdout.strip() == said, done.stderr
    assert ("GOMP_SPINCOUNT = '300000'" in done.stderr) == (not own)
