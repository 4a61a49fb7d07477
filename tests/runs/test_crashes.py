"""Whatever a model does to its process, it fails one job and ends no run."""

import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

import niyet
from niyet.runs.attempt import Failure, within_memory
from support.command import niyet_here, wait_until, write

pytestmark = pytest.mark.usefixtures("bank")
MODELS = """
import logging, os, resource, signal, time
from pathlib import Path
import numpy as np

class Sound:
    def fit(self, examples, context):
        self.count = len(context.labels)
        self.disturb(context)
    def disturb(self, context): pass
    def predict_proba(self, texts): return np.full((len(texts), self.count), 1 / self.count)

class Exits(Sound):
    def disturb(self, context): os._exit(0)

class Aborts(Sound):
    def disturb(self, context):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()

class Interrupts(Sound):
    def disturb(self, context): os.kill(os.getpid(), signal.SIGINT)

class Orphans(Sound):
    def disturb(self, context):
        if child := os.fork():
            Path("orphan").write_text(str(child))
            os._exit(3)
        time.sleep(600)

class Sticky(Sound):
    spoilt = False
    def disturb(self, context):
        context.progress(1, 2)  # which ends a warm-up
        if Sticky.spoilt or not Path("failed").exists():
            Sticky.spoilt = True
            Path("failed").touch()
            raise RuntimeError("CUDA error: device-side assert triggered")

class Wanders(Sound):
    def disturb(self, context):
        Path("elsewhere").mkdir(exist_ok=True)
        os.chdir("elsewhere")
        context.log.parent.mkdir(exist_ok=True)
        context.log.write_text("log")

class Logs(Sound):
    def disturb(self, context): logging.getLogger("niyet.models").warning("%s heard", "100%")
"""


@pytest.fixture(autouse=True)
def models():
    write("own.py", MODELS)


def run(*names, **options):
    models = [f"own:{name}" for name in names]
    return niyet.run(data="bank.jsonl", models=models, device="cpu", **options)


def test_a_model_that_ends_its_process_is_a_line_and_status_1(real_workers):
    causes = {"Exits": "ended with status 0", "Aborts": "SIGABRT", "Interrupts": "SIGINT"}
    flags = [f"--model=own:{name}" for name in [*causes, "Sound"]]
    done = niyet_here("run", "--data", "bank.jsonl", *flags, "--folds", 2, "--device", "cpu")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    for name, cause in causes.items():
        start = f"failed: {name}, 2 jobs"
        [line] = [line for line in done.stderr.splitlines() if line.startswith(start)]
        assert cause in line
    assert [result.model for result in niyet.leaderboard().results] == ["Sound"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a worker that forks")
def test_what_a_crashed_model_started_ends_with_it(real_workers):
    assert "status 3" in run("Orphans", folds=2).failed[1].error

    def has_ended():
        try:
            return psutil.Process(int(Path("orphan").read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended, 10)


def test_the_jobs_after_a_failure_get_a_fresh_process(real_workers):
    assert [job.status for job in run("Sticky").jobs] == ["failed", "trained", "trained"]


def test_a_cuda_error_that_is_raised_again_fails_the_job_alone(monkeypatch):
    def fail(*_):
        raise RuntimeError("CUDA error: an illegal memory access was encountered")

    monkeypatch.setitem(
        sys.modules, "torch", SimpleNamespace(cuda=SimpleNamespace(empty_cache=fail))
    )
    failure = within_memory(fail)
    assert isinstance(failure, Failure)
    assert "illegal memory access" in failure.reason


@pytest.mark.parametrize(
    "words",
    [
        "CUDA out of memory. Tried to allocate 2.00 GiB",
        "DefaultCPUAllocator: can't allocate memory: you tried to allocate 9 bytes",
        "DefaultCPUAllocator: not enough memory: you tried to allocate 9 bytes",
    ],
)
def test_each_wording_of_out_of_memory_is_tried_again_in_parts(words):
    def work(parts):
        if parts < 2:
            raise RuntimeError(words)
        return parts

    assert within_memory(work) == 2


@pytest.mark.parametrize("workers", [None, 1])
def test_a_model_that_changes_folder_moves_nothing(workers, tmp_path):
    report = run("Wanders", out="kept", workers=workers)
    assert Path.cwd() == tmp_path
    assert [len(list(Path("kept", part).iterdir())) for part in ("jobs", "logs")] == [3, 3]
    assert not list(Path("elsewhere").iterdir())
    assert report.leaderboard.results[0].model == "Wanders"


def test_a_report_finds_its_results_from_any_folder(monkeypatch, tmp_path):
    report = run("Sound")
    monkeypatch.chdir(tmp_path.parent)
    assert report.leaderboard.results[0].model == "Sound"


def test_a_workers_warnings_reach_the_caller(real_workers, caplog):
    run("Logs", folds=2)
    assert caplog.messages.count("100% heard") == 2
