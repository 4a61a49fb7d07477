import os
import signal
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import InputError
from niyet.models.hardware import HERE
from niyet.results.store import Store
from niyet.runs.backends.cluster import Allocation
from support.command import (
    DIARIST,
    PRIOR,
    diary,
    niyet_here,
    predictions,
    start_niyet,
    wait_until,
    write,
)

pytestmark = pytest.mark.usefixtures("bank", "real_workers")


def diarist(**params):
    return write("m.yaml", f"family: {DIARIST}\nparams: {params}")


def test_workers_are_other_processes_that_share_the_cores_and_agree_with_this_one(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("niyet.runs.demands.usable_cores", lambda: 7)
    options = {"data": "bank.jsonl", "models": diarist(), "seeds": [0, 1], "device": "cpu"}
    assert niyet.run(**options, workers=2, out="two").ok
    assert len({process for process, *_ in diary()} - {str(os.getpid())}) == 2
    assert {threads for _, _, threads, _ in diary()} == {"3"}
    niyet.run(**options, out="here")
    assert len(predictions("two")) == 6
    assert predictions("two") == predictions("here")
    assert not [child for child in psutil.Process().children() if "worker" in str(child.cmdline())]


def test_each_visible_gpu_gets_a_worker_by_default(monkeypatch):
    """With pretended cards, and jobs that fail for lack of real ones."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,2")
    monkeypatch.setattr(HERE, "gpus", lambda: 2)
    monkeypatch.setattr(HERE, "gpu_memory", lambda: (2**34, 2**34))
    write("cards.py", _TELLS_ITS_CARD)
    report = niyet.run(data="bank.jsonl", models="cards:Teller", folds=2)
    assert sorted(job.error for job in report.jobs) == ["SystemExit: 2", "SystemExit: 5"]


_TELLS_ITS_CARD = """
import os
class Teller:
    def __init__(self): raise SystemExit(os.environ["CUDA_VISIBLE_DEVICES"])
    def fit(self): ...
    def predict_proba(self): ...
"""


@given(st.integers(1, 256), st.integers(0, 8), st.none() | st.integers(1, 64))
def test_shares_never_oversubscribe_what_can_be_shared(cores, gpus, workers):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("OMP_NUM_THREADS", raising=False)
        share = Allocation.of(cores, gpus, workers)
    assert share.workers == (workers or gpus or 1)
    assert share.workers * share.threads <= max(cores, share.workers)
    assert not gpus or share.workers <= share.jobs_per_gpu * gpus < share.workers + gpus


def test_the_longest_jobs_start_first():
    write("s.yaml", "models: [m.yaml]\ndatasets: [small.jsonl, bank.jsonl]\nfolds: 2")
    write("small.jsonl", "".join(Path("bank.jsonl").read_text().splitlines(True)[::2]))
    diarist()
    done = niyet_here("run", "s.yaml", "--workers", 1, "--device", "cpu")
    order = [line.split()[3] for line in done.stderr.splitlines() if "done in" in line][:4]
    assert order == ["bank", "bank", "small", "small"]


def test_a_killed_worker_is_one_failed_job():
    model = diarist(manner="die")
    report = niyet.run(
        data="bank.jsonl", models=model, seeds=[0, 1], folds=2, workers=2, device="cpu"
    )
    assert [job.status for job in report.jobs] == ["failed", "failed", "trained", "trained"]
    assert "killed by SIGKILL" in report.failed[0].error


@pytest.mark.parametrize(
    ("manner", "flags", "stop"),
    [
        ("parent", ["--workers", 2], signal.SIGINT),
        ("parent", ["--workers", 2], signal.SIGKILL),
        ("deaf", [], signal.SIGINT),
    ],
)
def test_a_stopped_run_leaves_no_process(manner, flags, stop):
    model = diarist(seconds=600, manner=manner)
    run = start_niyet("run", "--data", "bank.jsonl", "--model", model, "--device", "cpu", *flags)
    wait_until(lambda: len(diary()) == (2 if flags else 1))
    family = psutil.Process(run.pid).children(recursive=True)
    assert {int(process) for process, *_ in diary()} <= {member.pid for member in family}
    os.killpg(run.pid, stop)
    _, errors = run.communicate(timeout=30)
    wait_until(lambda: not any(map(_is_alive, family)), 10)
    assert "Traceback" not in errors
    if stop == signal.SIGINT:
        assert (run.returncode, errors.count("to resume")) == (130, 1)


def _is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("workers", [0, -1, 10_000])
def test_a_senseless_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="--workers"):
        niyet.run(data="bank.jsonl", models=PRIOR, workers=workers)


def test_out_of_memory_is_tried_again_in_parts_and_recorded(caplog):
    hungry = "family: support.toy_models:Hungry\nparams: {parts: %d}"
    models = [write("fits.yaml", hungry % 3), write("never.yaml", hungry % 64)]
    report = niyet.run(data="bank.jsonl", models=models, device="cpu")
    assert Store(Path("results")).job(report.jobs[0].key).record.micro_batches == 4
    assert "in 4 parts" in caplog.text
    assert [job.model for job in report.failed] == ["never"] * 3
    assert "out of memory, even with" in report.failed[0].error


@pytest.mark.parametrize("killed", [False, True])
def test_a_job_that_runs_out_of_memory_beside_another_runs_again_alone_and_whole(killed):
    model = write("m.yaml", f"family: support.toy_models:Crowded\nparams: {{killed: {killed}}}")
    report = niyet.run(data="bank.jsonl", models=model, folds=2, workers=2, device="cpu")
    assert report.ok, report.failed
    assert Path("diary").read_text().split() == ["crowded"] * 2 + ["1"] * 2
    [result] = report.leaderboard.results
    assert result.costs["fit_seconds"]
    assert not result.shared_costs


@pytest.mark.parametrize(("workers", "marked"), [(None, False), (2, True)])
def test_times_taken_beside_another_job_are_marked(workers, marked, monkeypatch):
    monkeypatch.setattr("niyet.runs.demands.usable_cores", lambda: 8)
    report = niyet.run(data="bank.jsonl", models=PRIOR, folds=2, workers=workers, device="cpu")
    [result] = report.leaderboard.results
    assert ("latency_ms" in result.shared_costs) == marked
    assert "peak_memory_bytes" not in result.shared_costs


@pytest.mark.parametrize("workers", [None, 1])
def test_a_fatal_error_stops_that_model_alone(workers, monkeypatch):
    monkeypatch.setenv("NIYET_IN_PROCESS", "1")
    write("refused.py", _REFUSED)
    flags = ["--model", "refused:Model", "--model", PRIOR, *["--workers", 1] * bool(workers)]
    done = niyet_here("run", "--data", "bank.jsonl", "--device", "cpu", *flags)
    assert Path("fits").read_text() == "fit\n"
    assert "3 trained, 3 failed" in done.stderr
    [line] = [line for line in done.stderr.splitlines() if line.startswith("failed")]
    assert line.startswith("failed: Model, 3 jobs: ")


_REFUSED = """
from niyet.errors import FatalError
class Model:
    def fit(self, examples, context):
        context.progress(1, 2)
        print("fit", file=open("fits", "a"), flush=True)
        raise FatalError("the key was refused")
    def predict_proba(self, texts): ...
"""


@pytest.mark.slow
def test_predictions_are_the_same_alone_and_beside_other_jobs(checkpoint, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr("niyet.runs.demands.usable_cores", lambda: 4)
    monkeypatch.setattr("niyet.runs.scheduler._SECONDS_WORTH_A_PROCESS", 0)
    model = write("m.yaml", f"family: finetune\nparams: {{checkpoint: {checkpoint()}, epochs: 2}}")
    options = {"data": "bank.jsonl", "device": "cpu", "folds": 2}
    board = niyet.run(**options, models=[model, "tfidf-svm"], out="beside").leaderboard
    assert all(result.shared_costs for result in board.results if result.model == "m")
    niyet.run(**options, models=model, out="alone", shard="2/2")
    [(name, alone)] = predictions("alone").items()
    assert predictions("beside")[name] == alone


def test_doctor_says_what_will_be_used(no_hub):
    done = niyet_here("doctor")
    facts = {line[:16].strip(): line[16:] for line in done.stdout.splitlines()}
    assert done.returncode == 0
    assert facts["A run uses"].startswith("cuda" if HERE.gpus() else "cpu")
    assert "niyet setup rasa" in facts["Rasa"]
    assert "minilm" in facts["To download"].split(", ")
