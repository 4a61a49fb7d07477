import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from niyet import threads
from support.command import write

V1 = {"cpu,cpuacct/cpu.cfs_period_us": "100000\n"}


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(threads, "_CGROUPS", Path("cgroups"))
    monkeypatch.setattr(threads, "_OWN_CGROUPS", Path("own"))
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.parametrize(
    ("own", "files", "cores"),
    [
        ("0::/", {"cpu.max": "100000 100000\n"}, 1),
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "max 100000\n"}, 8),
        ("0::/a/b", {"a/cpu.max": "200000 100000\n", "a/b/cpu.max": "max 100000\n"}, 2),
        ("4:cpu,cpuacct:/docker/1", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "50000\n"}, 1),
        ("4:cpu,cpuacct:/", V1 | {"cpu,cpuacct/cpu.cfs_quota_us": "-1\n"}, 8),
        (None, {}, 8),
    ],
)
def test_a_quota_limits_the_cores_and_the_threads(own, files, cores):
    if own:
        write("own", f"{own}\n")
    for name, content in files.items():
        write(f"cgroups/{name}", content)
    assert (threads.allowed_cores(), threads.usual_threads()) == (cores, min(cores, 4))


def test_a_memory_limit_is_found_above_the_process_too():
    write("own", "0::/job/step\n")
    write("cgroups/job/memory.max", "4096\n")
    write("cgroups/job/step/memory.max", "max\n")
    assert threads.memory_limits() == [4096]


@pytest.mark.parametrize(("chosen", "expected"), [("", [8]), ("16", [])])
def test_torch_keeps_to_the_cores_unless_the_user_chose(monkeypatch, chosen, expected):
    calls = []
    torch = SimpleNamespace(get_num_threads=lambda: 16, set_num_threads=calls.append)
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setenv("OMP_NUM_THREADS", chosen)
    threads.limit_torch_threads()
    assert calls == expected
