"""Checks a GPU without a network, and writes its row of the table in docs/gpus.md.

It runs the GPU tests, BERT's step beside `Trainer`'s, and the thesis suite with random weights.
A stage that is still running when its time is up is stopped, and its cell says so.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import torch

import niyet
from niyet.models.spec import read_model
from niyet.report.text import duration
from niyet.runs.costs import hardware, usable_cores
from niyet.runs.suite import read_suite
from support.checkpoints import SHAPES, with_random_weights

ROOT = Path(__file__).resolve().parents[2]
HEADER = "| Machine | Commit | GPU tests passed | BERT's step | `Trainer`'s | The `thesis` suite |"
# When the tests and the step have to end, as parts of the whole time. The suite has the rest.
TESTS_END, STEP_END = 0.35, 0.6
_SECONDS_TO_STOP = 5


def run(title, arguments, deadline):
    """Python's status, or None if it had to be stopped."""
    print(f"\n== {title}", flush=True)
    # -P keeps datasets/ from passing for the package of that name.
    process = subprocess.Popen(
        [sys.executable, "-P", *map(str, arguments)],
        cwd=ROOT,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        start_new_session=True,
    )
    try:
        return process.wait(deadline - time.monotonic())
    except subprocess.TimeoutExpired:
        print(f"\n== Out of time: {title}", flush=True)
        return None
    finally:
        for stop in (signal.SIGINT, signal.SIGKILL):  # the first lets pytest write its report
            with suppress(ProcessLookupError, subprocess.TimeoutExpired):
                os.killpg(process.pid, stop)
                process.wait(_SECONDS_TO_STOP)


def tests(scratch, deadline):
    report = scratch / "tests.xml"
    flags = ["-m", "gpu", "-q", "tests/gpu", f"--junitxml={report}"]
    status = run("The GPU tests", ["-m", "pytest", *flags], deadline)
    found = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    cases = [case for case in found if case.get("name")]  # one that was stopped has none
    passed = sum(not len(case) for case in cases)  # a failure or a skip is an element in it
    return status == 0, [f"{passed} of {len(cases)}" + ", and then stopped" * (status is None)]


def step(scratch, deadline, options):
    steps = scratch / "steps.json"
    flags = "--random-weights --models bert --data invd-synth --precisions auto --contestants 2"
    limits = f"--rounds 1 --steps {50 if options.tiny else 1500} --seconds 10"
    script = ["tests/speed/finetune.py", *flags.split(), *limits.split(), "--json", steps]
    given = ["--device", options.device, *["--tiny"] * options.tiny]
    status = run("BERT's step, beside Trainer's", script + given, deadline)
    times = list(json.loads(steps.read_text()).values()) if steps.exists() else []
    cells = [f"{milliseconds:.2f} ms" for milliseconds in times]
    if len(times) == 2:
        cells[1] += f", {times[1] / times[0]:.1f}x"
    return status == 0, [*cells, *[_unfinished(status)] * 2][:2]


def suite(scratch, deadline, options):
    texts = [row.text for row in niyet.load_dataset("scld-synth").rows]
    choices = [choice for choice, _ in read_suite("thesis").models]
    checkpoints = {one.model: read_model(one.model).params["checkpoint"] for one in choices}
    folders = {
        checkpoint: str(with_random_weights(scratch / name, name, texts, options.tiny))
        for name, checkpoint in checkpoints.items()
        if name in SHAPES
    }
    models = []
    for choice in choices:
        params = choice.params | ({"epochs": 1} if options.tiny else {})
        if checkpoint := checkpoints[choice.model]:
            params["checkpoint"] = folders[checkpoint]
        models.append({"model": choice.model, "params": params})
    file, start = scratch / "thesis.yaml", time.monotonic()
    data = "bnkd-mini" if options.tiny else "scld-synth"
    file.write_text(json.dumps({"models": models, "datasets": data}))
    command = ["-m", "niyet", "run", file, "--device", options.device, "--out", scratch / "results"]
    status = run("The thesis suite, whose random weights give low scores", command, deadline)
    return status == 0, [duration(time.monotonic() - start) if status == 0 else _unfinished(status)]


def _unfinished(status):
    return "out of time" if status is None else "failed"


def commit():
    """Without a repository, as in a copy for a cluster, the release."""
    with suppress(OSError, subprocess.CalledProcessError):
        ask = ["git", "rev-parse", "--short", "HEAD"]
        return subprocess.check_output(ask, cwd=ROOT, text=True, stderr=subprocess.DEVNULL).strip()
    return niyet.__version__


def with_row(page, cells):
    """At the table's end, in place of any row of the same machine and commit."""
    before, header, after = page.partition(HEADER)
    table, gap, rest = after.partition("\n\n")
    same = f"| {cells[0]} | {cells[1]} |"
    rows = [row for row in table.rstrip("\n").split("\n") if not row.startswith(same)]
    return before + header + "\n".join([*rows, f"| {' | '.join(cells)} |"]) + (gap or "\n") + rest


def main():
    start = time.monotonic()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tiny", action="store_true", help="tiny models and data, to try this")
    # With this script's own start and a stage's stop, that is under eight minutes.
    parser.add_argument("--seconds", type=float, default=455, help="for the three stages")
    parser.add_argument("--page", type=Path, default=ROOT / "docs" / "gpus.md")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit("no CUDA device")
    with tempfile.TemporaryDirectory() as folder:
        stages = [
            tests(Path(folder), start + TESTS_END * options.seconds),
            step(Path(folder), start + STEP_END * options.seconds, options),
            suite(Path(folder), start + options.seconds, options),
        ]
    cores = f", {usable_cores()} cores" if options.device == "cuda" else ""
    cells = [hardware(options.device) + cores, commit(), *(c for _, own in stages for c in own)]
    print(f"\n{HEADER}\n| {' | '.join(cells)} |")
    if not options.tiny or options.page != parser.get_default("page"):
        options.page.write_text(with_row(options.page.read_text("utf-8"), cells), "utf-8")
        print(f"Written to {options.page}.")
    sys.exit(not all(passed for passed, _ in stages))


if __name__ == "__main__":
    main()
