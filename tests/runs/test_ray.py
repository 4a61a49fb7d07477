"""Ray contacts outside addresses whatever its settings, so it only ever runs without a network."""

import importlib.util
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest

import niyet
from niyet.models.families import tfidf_svm
from niyet.models.identity import pin
from niyet.models.spec import read_model
from niyet.runs.backends import cluster
from niyet.runs.backends.bundles import pack
from support.command import DIARIST, diary, environment, niyet_process, predictions, write
from support.isolation import without_network
from support.utterances import write_jsonl

OWN_MODEL = """
from pathlib import Path
import numpy as np
from own_helper import favourite

class Own:
    def __init__(self, table): self.table = table
    def fit(self, examples, context):
        self.answer = np.eye(len(context.labels))[favourite(Path(self.table).read_text())]
        context.log.parent.mkdir(parents=True, exist_ok=True)
        context.log.write_text("its own log")
    def predict_proba(self, texts): return np.tile(self.answer, (len(texts), 1))
"""
ODD_MODELS = """
import os
import numpy as np

kept = []

class Light:
    def fit(self, examples, context): pass
    def predict_proba(self, texts): return np.full((len(texts), 3), 1 / 3)

class Hoarder(Light):
    def fit(self, examples, context): kept[:] = kept or [np.ones(200_000_000, np.uint8)]

class Exits(Light):
    def fit(self, examples, context): os._exit(0)
"""
needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the ray extra")


@pytest.fixture
def own():
    write("project/own_model.py", OWN_MODEL)
    write("project/own_helper.py", "favourite = int")
    write("project/table.txt", "1")
    return write("project/own.yaml", "family: own_model:Own\nparams: {table: table.txt}")


def test_a_bundle_holds_the_files_and_the_code_that_a_model_names(own):
    model = pack(pin(read_model(str(own)), "cpu")).unpack(Path("node").resolve())
    assert Path(model.params["table"]).is_relative_to(Path("node").resolve())
    assert Path(model.params["table"]).read_text() == "1"
    assert {p.name for p in Path(model.code.folders[0]).iterdir()} == {
        "own_model.py",
        "own_helper.py",
    }


def test_a_node_with_other_code_refuses_the_job(monkeypatch):
    bundle = pack(pin(read_model("tfidf-svm"), "cpu"))
    monkeypatch.setattr(tfidf_svm, "FAMILY", replace(tfidf_svm.FAMILY, version=0))
    with pytest.raises(niyet.NiyetError, match="another version of tfidf-svm"):
        bundle.unpack(Path("node"))


def test_a_head_that_never_starts_a_session_is_given_up_with_its_reason(monkeypatch):
    refusal = "Initialization failure from server:\nTraceback\n  File x\nRuntimeError: no room\n"
    ray = mock.Mock(**{"init.side_effect": ConnectionAbortedError(refusal)})
    monkeypatch.setitem(sys.modules, "ray", ray)
    with (
        pytest.raises(niyet.NiyetError, match=r"start a session: RuntimeError: no room$"),
        cluster.connect("auto"),
    ):
        pass
    assert ray.init.call_count == 1 + cluster.RETRIES


@needs_ray
@pytest.mark.slow
@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [("127.0.0.1:6399", 1, "can't reach Ray"), ("auto", 1, "can't reach"), ("x", 2, "HOST:PORT")],
)
def test_no_cluster_is_a_clear_error(address, status, cause):
    command = [sys.executable, "-m", "niyet", "run", "quick", "--ray", address]
    done = without_network(command, env=environment(), timeout=60)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, 1), done.stderr
    assert cause in done.stderr


@needs_ray
@pytest.mark.slow
def test_a_job_that_the_memory_monitor_kills_is_not_tried_for_ever():
    write_jsonl(Path("project/bank.jsonl"))
    write("project/m.yaml", f"family: {DIARIST}\nparams: {{seconds: 60}}")
    write("project/slow.yaml", "models: m.yaml\ndatasets: bank.jsonl\nfolds: 2")
    scenario = [sys.executable, "-m", "support.ray_scenario", "short-of-memory"]
    done = without_network(scenario, env=environment(), timeout=240)
    assert done.returncode == 0, done.stderr
    status, said = json.loads(done.stdout)
    assert (status, "gave up after 3 retries: OutOfMemoryError" in said) == (1, True), said


@needs_ray
@pytest.mark.slow
def test_a_job_that_runs_out_of_memory_on_a_shared_node_runs_again_alone_and_whole():
    write_jsonl(Path("project/bank.jsonl"))
    suite = "models: support.toy_models:Crowded\ndatasets: bank.jsonl\nfolds: 2"
    write("project/crowded.yaml", suite)
    scenario = [sys.executable, "-m", "support.ray_scenario", "crowded"]
    done = without_network(scenario, env=environment(DIARY=f"{Path.cwd()}/diary"), timeout=240)
    assert done.returncode == 0, done.stderr
    status, said = json.loads(done.stdout)
    assert (status, diary()) == (0, [["crowded"]] * 2 + [["1"]] * 2), said
    assert not niyet.leaderboard().results[0].shared_costs


@needs_ray
@pytest.mark.slow
def test_every_way_to_run_agrees_and_a_lost_node_loses_nothing(own, checkpoint):
    write_jsonl(Path("project/bank.jsonl"))
    rows = [{"text": f"{intent} {n}", "intent": intent} for intent in "abc" for n in range(9)]
    write_jsonl(Path("project/rows.jsonl"), rows)
    shutil.copytree(checkpoint(), "project/tiny")
    write("project/tuned.yaml", "family: finetune\nparams: {checkpoint: tiny, epochs: 2}")
    write("project/other.txt", "2")
    searched = "{model: own.yaml, name: searched, search: {table: [table.txt, other.txt]}}"
    models = f"[tfidf-svm, diet-fast, tuned.yaml, own.yaml, {searched}]"
    real = write("project/real.yaml", f"models: {models}\ndatasets: bank.jsonl\nfolds: 2")
    write("project/m.yaml", f"family: {DIARIST}\nparams: {{seconds: 3}}")
    write("project/slow.yaml", "models: m.yaml\ndatasets: rows.jsonl\nfolds: 4")
    write("project/odd.py", ODD_MODELS)
    odd = "[odd:Hoarder, odd:Exits, odd:Light]"
    write("project/costs.yaml", f"models: {odd}\ndatasets: rows.jsonl\nfolds: 3")
    variables = {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "DIARY": f"{Path.cwd()}/diary"}

    scenario = [sys.executable, "-m", "support.ray_scenario"]
    done = without_network(scenario, env=environment(**variables), timeout=600)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["real"][0] == 0, seen["real"][1]
    assert {log.read_text() for log in Path("ray/logs").iterdir()} == {"its own log"}
    assert seen["cuda"][0] == 2
    assert seen["cuda"][1].endswith("no CUDA device is visible on the Ray cluster\n")
    assert seen["off a node"][0] == 2
    assert seen["off a node"][1].endswith("pass ray://127.0.0.1:10001\n")
    assert "6 trained, 3 failed" in seen["client"][1], seen["client"][1]
    assert "ended with status 0" in seen["client"][1]
    peaks = {r.model: r.costs["peak_memory_bytes"] for r in niyet.leaderboard("client").results}
    assert peaks["Hoarder"] - peaks["Light"] == pytest.approx(2e8, rel=0.2)
    assert seen["disturbed"][0] == 0, seen["disturbed"][1]
    assert [job for _, job, *_ in diary()].count(seen["interrupted"]) == 2
    assert niyet.leaderboard("disturbed").results[0].n == len(rows)

    ways = {"one": ["--workers", 1], "two": ["--workers", 2]}
    ways |= {f"shard{i}": ["--shard", f"{i}/2"] for i in (1, 2)}
    for out, flags in ways.items():
        assert niyet_process("run", real, "--out", out, *flags, **variables).returncode == 0
    niyet.merge(["shard1", "shard2"], "shards")
    assert len(predictions("one")) == 8 + 2 * 3  # the search has two trials and a refit a fold
    assert predictions("one") == predictions("two") == predictions("ray")
    merged = predictions("shards")  # without the trials, whose scores the refits hold
    assert len(merged) == 10 and all(predictions("one")[key] == merged[key] for key in merged)
