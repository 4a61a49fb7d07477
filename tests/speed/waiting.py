"""How Niyet's idle threads wait, against always spinning and always sleeping.

Each way has a worker of its own, as in a run. They take turns at one job, on a machine that is
idle and then has one busy core, so the default has to change its way while it lives.
"""

import argparse
import itertools
import math
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import niyet
from niyet.models.identity import pin
from niyet.models.spec import Overrides, read_model
from niyet.runs.attempt import Failure
from niyet.runs.backends.base import OUT_OF_TIME
from niyet.runs.backends.process import lasting_backend
from niyet.runs.costs import hardware
from niyet.runs.fitting import fit_and_predict, warm_up
from niyet.runs.jobs import Job, benchmark_for
from niyet.runs.suite import SuiteFile

WAYS = {
    "sleeping": {"OMP_WAIT_POLICY": "PASSIVE"},
    "default": {},
    "spinning": {"GOMP_SPINCOUNT": "300000"},
}
STATES = ["idle", "busy"]
HOPELESS = 2  # times the first way's time. On a busy machine, spinning can take ten times as long.
# A few seconds each.
JOBS = {"minilm": ("bnkd-mini", 1), "diet-fast": ("scld-synth", 5)}


def load(job, progress, log, parts):
    warm_up(job, log)


def race(name, options, stack):
    data, epochs = JOBS[name]
    model = pin(read_model(name, overrides=Overrides({"epochs": epochs}, "", "")), "cpu")
    job = Job(model, benchmark_for(niyet.load_dataset(data), dict(SuiteFile())), 0, 0)
    log = Path(stack.enter_context(tempfile.TemporaryDirectory()), "log")
    backends = {way: stack.enter_context(closing(lasting_backend(**WAYS[way]))) for way in WAYS}

    def seconds(way, limit=math.inf):
        start, work = time.monotonic(), partial(fit_and_predict, measure=False, alone=False)
        backends[way].deadline = start + limit
        outcome = backends[way].call(job, work, lambda *_: None, log)
        assert outcome is OUT_OF_TIME or not isinstance(outcome, Failure), outcome.details
        return math.inf if outcome is OUT_OF_TIME else time.monotonic() - start

    for backend in backends.values():
        backend.expect(job)
    for backend in backends.values():
        backend.call(job, load, lambda *_: None, log)
    for state in options.states:
        if state != "idle":
            busy = stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"]))
            stack.callback(busy.kill)
        taken = {way: [] for way in WAYS}
        for _, (way, own) in itertools.product(range(options.rounds), taken.items()):
            if math.inf not in own:
                own.append(seconds(way, HOPELESS * max(taken["sleeping"], default=math.inf)))
                print(f"  {way}: {own[-1]:.2f} s", flush=True)
        medians = {way: statistics.median(own) for way, own in taken.items()}
        ratio = medians["default"] / min(medians["sleeping"], medians["spinning"])
        times = ", ".join(f"{way} {one:.2f} s" for way, one in medians.items())
        times = times.replace("inf s", "was stopped")
        print(f"{name:10} {state:5} {times}: the default takes {ratio:.2f}x", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--states", nargs="+", choices=STATES, default=STATES)
    options = parser.parse_args()
    print(hardware("cpu"), flush=True)
    for name in options.models:
        with ExitStack() as stack:
            race(name, options, stack)


if __name__ == "__main__":
    import waiting  # under the name by which a worker finds `load`

    waiting.main()
