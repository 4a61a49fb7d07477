import json
import time
from pathlib import Path

import pytest

from niyet.training.selection import Candidate
from support.command import write


@pytest.fixture
def clock(monkeypatch):
    """Time passes only while a model sleeps, so that no test depends on the machine's pace."""

    class Clock:
        now, slowness = 0.0, staticmethod(lambda now: 1)

    def sleep(seconds):
        Clock.now += seconds * Clock.slowness(Clock.now)

    monkeypatch.setattr(time, "monotonic", lambda: Clock.now)
    monkeypatch.setattr(time, "sleep", sleep)
    monkeypatch.setattr(time, "perf_counter", lambda: Clock.now)
    monkeypatch.setattr("niyet.runs.attempt._free_memory", lambda: None)  # most of a test's time
    return Clock


@pytest.fixture
def line_up(monkeypatch):
    """Takes each model's name with its parameters, and any fields of its `Candidate`."""

    def candidate(name, params):
        if params is None:
            return Candidate(name, entities=False)
        own = ("early", "best_guess", "smaller")
        fields = {key: params.pop(key) for key in own if key in params}
        config = {"family": "support.paced:Paced", "params": params}
        path = write(f"models/{name}.yaml", json.dumps(config))
        return Candidate(str(path), entities="spans" in params, **fields)

    def enter(**models):
        candidates = [
            candidate(name.replace("_", "-"), p and dict(p)) for name, p in models.items()
        ]
        monkeypatch.setattr("niyet.training.selection.line_up", lambda _: candidates)

    return enter


@pytest.fixture
def fits():
    """Those that `Paced` models have begun."""
    return lambda: list(map(json.loads, Path("fits.jsonl").read_text().splitlines()))


@pytest.fixture(autouse=True)
def light_page(monkeypatch, request):
    if "real_page" not in request.fixturenames:
        monkeypatch.setattr("niyet.report.auto.to_html", lambda board: "page")


@pytest.fixture
def real_page():
    """With its 5 MB of scripts."""
