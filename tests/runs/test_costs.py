"""A cost is what that model alone takes."""

import os
import subprocess
import sys
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import niyet
from niyet.results.store import Store
from niyet.runs import costs
from support.command import environment, write
from support.utterances import write_jsonl

pytestmark = pytest.mark.usefixtures("bank", "real_workers")
BALLAST = 200 * 2**20
MODELS = f"""
import subprocess, sys, time
import numpy as np

kept = []

class Light:
    def fit(self, examples, context): self.count = len(context.labels)
    def predict_proba(self, texts): return np.full((len(texts), self.count), 1 / self.count)

class Hoarder(Light):
    def fit(self, examples, context):
        kept[:] = kept or [np.ones({BALLAST}, np.uint8)]
        super().fit(examples, context)

class Spike(Light):
    def fit(self, examples, context):
        np.ones({BALLAST}, np.uint8)
        super().fit(examples, context)

class Parent(Light):
    def fit(self, examples, context):
        hold = "held = b'x' * {BALLAST}; print(flush=True); input()"
        self.child = subprocess.Popen([sys.executable, "-c", hold], stdin=-1, stdout=-1)
        self.child.stdout.readline()
        super().fit(examples, context)
    def close(self): self.child.kill()

class Caching(Light):
    def fit(self, examples, context):
        if not any(example.text in kept for example in examples):
            time.sleep(0.1)
        kept.extend(example.text for example in examples)
        super().fit(examples, context)

class Importing(Light):
    def fit(self, examples, context):
        import slow_library
        context.progress(1, 2)
        with open("finished_fits", "a") as file: print(len(examples), file=file)
        super().fit(examples, context)

class Picky(Light):
    def fit(self, examples, context):
        assert len(examples) > 20
        super().fit(examples, context)

class Tagger(Light):
    def predict_entities(self, texts):
        time.sleep(0.005)
        return [[] for _ in texts]
"""


@pytest.fixture(autouse=True)
def models():
    write("own.py", MODELS)


def measured(*names, **options):
    options = {"data": "bank.jsonl", "device": "cpu", "folds": 2, **options}
    report = niyet.run(models=[f"own:{name}" for name in names], **options)
    assert report.ok, report.failed
    return {result.model: result.costs for result in report.leaderboard.results}


@pytest.mark.parametrize("workers", [None, 2])
def test_memory_is_free_of_earlier_jobs_and_of_the_caller(workers):
    callers = np.ones(BALLAST, np.uint8)
    found = measured("Hoarder", "Light", "Spike", "Parent", workers=workers)
    light = found.pop("Light")["peak_memory_bytes"]
    assert 0 < light < callers.nbytes
    for heavy in found.values():
        assert heavy["peak_memory_bytes"] - light == pytest.approx(BALLAST, rel=0.2)


def test_each_dataset_is_measured_once_and_a_cache_flatters_no_fit(bank):
    other = write("other.jsonl", "".join(bank.read_text().splitlines(True)[::2]))
    report = niyet.run(data=[bank, other], models="own:Caching", seeds=[0, 1], device="cpu")
    jobs = [Store(report.out).job(job.key).record.costs for job in report.jobs]
    assert [job.fit_seconds is not None for job in jobs] == 2 * [True, *5 * [False]]
    assert [job.peak_memory_bytes is not None for job in jobs] == 2 * [True, *5 * [False]]
    assert [job.latency_ms is not None for job in jobs] == 2 * [True, *5 * [False]]
    board = report.leaderboard
    assert all(row.costs["fit_seconds"] >= 0.1 for row in [*board.results, *board.means])


def test_shards_and_resumed_runs_are_measured_too():
    for number in (1, 2):
        measured("Caching", folds=4, shard=f"{number}/2", out=f"shard{number}")
    niyet.merge(["shard1", "shard2"], "merged")
    resumed = measured("Caching", folds=4, out="shard2")["Caching"]
    for found in (resumed, niyet.leaderboard("merged").results[0].costs):
        assert found["fit_seconds"] >= 0.1
        assert 0 < found["peak_memory_bytes"] < BALLAST


def test_where_a_worker_cannot_fork_it_starts_anew(monkeypatch):
    monkeypatch.setattr("niyet.runs.backends.handle.FORKS", False)
    assert measured("Hoarder", "Light")["Light"]["peak_memory_bytes"] < BALLAST


def test_a_class_in_a_script_is_measured_without_the_script():
    script = f"""{MODELS}
import niyet
held = np.ones({BALLAST}, np.uint8)
report = niyet.run(data="bank.jsonl", models="__main__:Light", device="cpu")
print(report.leaderboard.results[0].costs["peak_memory_bytes"])
"""
    command = [sys.executable, write("script.py", script)]
    done = subprocess.run(command, capture_output=True, text=True, env=environment())
    assert done.returncode == 0, done.stderr
    assert 0 < float(done.stdout) < BALLAST


def test_a_module_loaded_by_hand_is_measured(monkeypatch):
    spec = spec_from_file_location("by_hand", write("far/away.py", MODELS).resolve())
    monkeypatch.setitem(sys.modules, "by_hand", module_from_spec(spec))
    spec.loader.exec_module(sys.modules["by_hand"])
    report = niyet.run(data="bank.jsonl", models="by_hand:Light", device="cpu")
    assert 0 < report.leaderboard.results[0].costs["peak_memory_bytes"] < BALLAST


def test_jobs_in_the_callers_process_have_no_memory(monkeypatch):
    monkeypatch.setenv("NIYET_IN_PROCESS", "1")
    found = measured("Caching")["Caching"]
    assert (found["peak_memory_bytes"], found["fit_seconds"] >= 0.1) == (None, True)


def test_a_fit_leaves_out_imports():
    # The import puts the clock an hour forward.
    hour = "real = time.perf_counter\ntime.perf_counter = lambda: real() + 3600"
    write("slow_library.py", f"import time\n{hour}")
    assert measured("Importing")["Importing"]["fit_seconds"] < 3600
    assert len(Path("finished_fits").read_text().split()) == 2, "a warm-up ends as it reports"


def test_a_model_that_fails_on_the_few_rows_of_the_warm_up_still_runs():
    assert measured("Picky")["Picky"]["latency_ms"]


def test_latency_includes_entities():
    span = {"start": 0, "end": 1, "type": "letter"}
    rows = [{"text": f"{i} {n}", "intent": i, "entities": [span]} for i in "ab" for n in range(4)]
    found = measured("Tagger", data=write_jsonl(Path("spans.jsonl"), rows))["Tagger"]
    assert found["latency_ms"] >= 5
    assert found["texts_per_second"] <= 4 / 0.005


def test_what_is_timed_uses_no_cache():
    calls = set()
    names = [f"predict_{what}{how}" for what in ("proba", "entities") for how in ("", "_uncached")]
    model = SimpleNamespace(**{name: lambda _, name=name: calls.add(name) for name in names})
    costs.time_predictions(model, ["a"], entities=True)
    assert calls == {"predict_proba_uncached", "predict_entities_uncached"}


@pytest.mark.skipif(
    not hasattr(os, "sched_setaffinity") or psutil.cpu_count() < 2, reason="needs taskset's cores"
)
def test_the_hardware_has_the_cores_that_the_job_had(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        measured("Light")
    finally:
        os.sched_setaffinity(0, cores)
    [hardware] = niyet.leaderboard().results[0].hardware
    assert hardware.endswith(f", 1 of {psutil.cpu_count()} cores")


@pytest.mark.parametrize(
    ("quota", "threads", "share"),
    [("max 100000", "", "8"), ("250000 100000", "", "3 of 8"), ("200000 100000", "6", "2 of 8")],
)
def test_a_containers_quota_counts(monkeypatch, quota, threads, share):
    monkeypatch.setattr("niyet.threads._OWN_CGROUPS", write("cgroup", "0::/"))
    monkeypatch.setattr("niyet.threads._CGROUPS", write("cgroups/cpu.max", quota).parent)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical=True: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert costs.hardware.__wrapped__("cpu").endswith(f", {share} cores")


@pytest.mark.parametrize(
    ("name", "shown"),
    [("AMD EPYC", "AMD EPYC (CPUID 25:1)"), ("AMD EPYC 7763", "AMD EPYC 7763")],
)
def test_a_processor_without_a_model_number_is_told_from_other_generations(
    monkeypatch, name, shown
):
    facts = f"cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: {name}\n"
    monkeypatch.setattr(costs, "_CPU_INFO", write("cpuinfo", facts))
    assert costs.hardware.__wrapped__("cpu").startswith(f"{shown}, ")


@pytest.mark.parametrize(
    ("own", "policy"),
    [({}, "Passive"), ({"OMP_WAIT_POLICY": "active"}, "active"), ({"GOMP_SPINCOUNT": "9"}, "None")],
)
def test_threads_wait_without_spinning_unless_the_user_says_so(own, policy):
    variables = {name: value for name, value in environment().items() if name != "OMP_WAIT_POLICY"}
    ask = "import niyet, os, sys; print(os.getenv('OMP_WAIT_POLICY'), 'numpy' in sys.modules)"
    said = subprocess.check_output([sys.executable, "-c", ask], env=variables | own, text=True)
    assert said.split() == [policy, "False"]


@pytest.mark.slow
def test_diet_fast_takes_the_same_memory_before_and_after_an_encoder(tmp_path):
    from support.checkpoints import build

    folder = build(tmp_path / "wide", hidden_size=512, intermediate_size=16384)
    encoder = write("encoder.yaml", f"family: frozen\nparams: {{checkpoint: {folder}}}")
    peaks = []
    for out, order in {"a": ["diet-fast", encoder], "b": [encoder, "diet-fast"]}.items():
        board = niyet.run(data="bank.jsonl", models=order, out=out, device="cpu").leaderboard
        peaks.append({row.model: row.costs["peak_memory_bytes"] for row in board.results})
    assert peaks[0] == pytest.approx(peaks[1], rel=0.2)
    assert peaks[1]["encoder"] > 1.2 * peaks[1]["diet-fast"]
