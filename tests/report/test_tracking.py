"""The real libraries run only in a network namespace. The quick tests use stand-ins for them."""

import json
import logging
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import niyet
from niyet.report.tracking.content import HIDDEN, job_run
from support.command import PRIOR, environment, niyet_here, write
from support.isolation import without_network
from support.results import Simulated
from support.tracked import LOSSES, PRIVATE
from support.utterances import write_jsonl

TALKER = "support.tracked:Talker"
RECORDING = """
import json, os
Settings = dict
assert os.environ["WANDB_ERROR_REPORTING"] == "false" and os.environ["WANDB_MODE"] == "offline"
assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == "true"

class init(dict):
    def __enter__(self):
        return self
    def log(self, values, step):
        self.setdefault("logged", []).append([step, values])
    def __exit__(self, *error):
        with open("runs.jsonl", "a") as file:
            print(json.dumps(self, default=str), file=file)
"""


@pytest.fixture
def stand_in(monkeypatch, tmp_path, caplog):
    """Puts a module with this source in the place of wandb."""
    caplog.set_level(logging.INFO, "niyet")
    monkeypatch.delenv("WANDB_MODE", raising=False)
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "true")

    def install(source):
        write("fake/wandb.py", source)
        monkeypatch.syspath_prepend(tmp_path / "fake")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "fake"))

    return install


def recorded():
    return [json.loads(line) for line in Path("results/wandb/runs.jsonl").read_text().splitlines()]


def test_each_job_is_logged_once_and_then_the_tables_scores(bank, stand_in, caplog):
    stand_in(RECORDING)
    niyet.run(data=bank, models=TALKER)
    # The stored jobs run again, for the perturbation.
    report = niyet.run(data=bank, models=[TALKER, PRIOR], retype="upper", track="wandb")
    runs = {(run["config"]["model"], run["config"]["fold"]): run for run in recorded()}
    assert len(recorded()) == len(runs) == 8
    losses = [[step, one["loss"]] for step, one in runs["Talker", 2]["logged"] if "loss" in one]
    assert losses == [[epoch, loss] for epoch, loss in enumerate(LOSSES, 1)]
    for result in report.leaderboard.results:
        for fold, scores in [*enumerate(result.folds, 1), ("all", result.scores)]:
            logged = [values for _, values in runs[result.model, fold]["logged"]]
            assert {"test/weighted_f1": pytest.approx(scores["weighted_f1"])} in logged
    niyet.run(data=bank, models=[TALKER, PRIOR], track="wandb")
    assert len(recorded()) == 8 and "0 logged and 8 already there" in caplog.text


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("raise OSError('https://ada:parola@host is down')", "OSError: https://host is down"),
        ("import os; os._exit(9)", "exit status 9"),
        ("import time; time.sleep(600)", "it stopped answering"),
    ],
)
def test_a_trackers_failure_fails_no_job(bank, stand_in, monkeypatch, source, reason):
    stand_in(source)
    if "sleep" in source:
        monkeypatch.setattr("niyet.report.tracking.trackers.PATIENCE_SECONDS", 0.2)
    done = niyet_here("run", "--data", bank, "--model", PRIOR, "--track", "wandb")
    assert done.returncode == 0 and "3 trained, 0 failed" in done.stderr
    assert f"warning: wandb failed ({reason})" in done.stderr


def test_a_missing_or_unknown_tracker_is_refused_before_any_training(bank, monkeypatch):
    monkeypatch.setitem(sys.modules, "mlflow", None)
    for name, message in {"mlflow": "'.[mlflow]'", "wand": "did you mean 'wandb'?"}.items():
        done = niyet_here("run", "--data", bank, "--model", PRIOR, "--track", name)
        assert done.returncode == 2 and message in done.stderr and not Path("results").exists()


@pytest.mark.parametrize(
    ("family", "params", "logged"),
    [
        (
            TALKER,
            {**PRIVATE, "password": 1234, "words": ["merhaba"], "model": "x", "sizes": [1, 2.5]},
            dict.fromkeys([*PRIVATE, "password", "words", "params.model"], HIDDEN)
            | {"sizes": "[1, 2.5]"},
        ),
        (
            "finetune",
            {"checkpoint": "/home/ada/bert", "prefix": "gizli: ", "casing": "auto", "epochs": None}
            | {"collocations": {"top": 5, "corpus": "gizli.txt"}},
            {"checkpoint": "./bert", "prefix": HIDDEN, "casing": "auto", "epochs": "null"}
            | {"collocations.top": 5, "collocations.corpus": HIDDEN},
        ),
    ],
)
def test_parameters_hold_no_text_but_a_familys_own_words(family, params, logged):
    data = Simulated(rows=30)
    data.add("m", 0.8, family=family, params=params)
    [entry] = data.store.entries()
    facts = {"model": "m", "family": family, "dataset": "d", "protocol": "3-fold cv"}
    facts |= {"train_size": "all", "fold": 1, "seed": 0}
    assert job_run(entry, 1, data.store.job(entry.jobs[0][0]))["params"] == facts | logged


@pytest.mark.slow
def test_the_real_libraries_keep_the_losses_and_nothing_private():
    if not all(map(find_spec, ("tensorboard", "mlflow", "wandb"))):
        pytest.skip("needs the extras tensorboard, mlflow and wandb")
    rows = [niyet.Example(f"{intent} gizli {n}", intent) for intent in "ab" for n in range(9)]
    write_jsonl(Path("bank.jsonl"), rows)
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "WANDB_ERROR_REPORTING": "false"}
    variables = environment(**quiet, WANDB_MODE="offline", HOME=str(Path("home").absolute()))
    done = without_network([sys.executable, "-m", "support.tracked"], env=variables)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert [found[name][0] for name in ("first", "again", "refused")] == [0, 0, 0]
    assert found["first"][1].count("4 logged and 0 already there") == 3, found["first"][1]
    assert found["tries"] == 0
    assert found["again"][1].count("0 logged and 4 already there") == 2
    assert "mlflow failed" in found["refused"][1] and "parola" not in found["refused"][1]
    [result] = niyet.leaderboard("results").results
    for tracker in ("tensorboard", "mlflow"):
        (name, pooled), *jobs = sorted(found[tracker], key=lambda pair: pair[0])
        assert name.startswith("bank/talker/all-") and len(jobs) == 3
        assert pooled["points"]["test/accuracy"] == [[0, pytest.approx(result.scores["accuracy"])]]
        for _, job in jobs:
            assert job["rate"] == 0.25
            assert job["points"]["loss"] == [[n, loss] for n, loss in enumerate(LOSSES, 1)]
    offline = [path.read_bytes() for path in Path("results/wandb").glob("offline-run-*/*.wandb")]
    assert len(offline) == 4 and sum(b"0.625" in run and b"loss" in run for run in offline) == 3
    for tracker in ("tensorboard", "mlflow", "wandb"):
        for path in filter(Path.is_file, Path("results", tracker).rglob("*")):
            assert b"gizli" not in path.read_bytes(), path
    assert not Path("mlruns").exists()
