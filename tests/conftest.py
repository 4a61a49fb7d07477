import functools
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import niyet
from niyet import UnavailableError
from niyet.models.families.rasa.environment import rasa_python, rasa_version
from support.utterances import write_jsonl

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")
REAL_DATA = os.environ.get("NIYET_DATA_DIR") and Path(os.environ["NIYET_DATA_DIR"]).resolve()
RASA_PYTHON = rasa_python()
# A shell's background job ignores Ctrl-C, and so would the runs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption(
        "--rewrite-docs", action="store_true", help="write the commands' output into the docs"
    )


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """Each test has its own working folder and cache, and none of the user's data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NIYET_DATA_DIR", raising=False)
    monkeypatch.delenv("NIYET_RASA_PYTHON", raising=False)
    monkeypatch.setenv("NIYET_CACHE_DIR", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def in_this_process(request, monkeypatch):
    """Jobs run in the tests' own process, which has imported torch already."""
    if "real_workers" not in request.fixturenames:
        monkeypatch.setattr("niyet.runs.backends.process._in_process", lambda: True)


@pytest.fixture
def real_workers():
    """Jobs run in worker processes, as they do for a user: for tests of costs and crashes."""


@pytest.fixture
def real_data(monkeypatch):
    if not REAL_DATA or not (REAL_DATA / "massive-tr").is_dir():
        pytest.skip("needs MASSIVE and xSID in NIYET_DATA_DIR")
    monkeypatch.setenv("NIYET_DATA_DIR", str(REAL_DATA))
    return REAL_DATA


@pytest.fixture
def no_hub(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return tmp_path / "hub"


@pytest.fixture
def bank(tmp_path):
    return write_jsonl(tmp_path / "bank.jsonl")


@pytest.fixture(scope="session")
def checkpoint(tmp_path_factory):
    from support.checkpoints import build

    @functools.cache
    def built(architecture="bert", dropout=0.1):
        return build(tmp_path_factory.mktemp(architecture), architecture, dropout)

    return built


@pytest.fixture
def rasa(monkeypatch):
    try:
        rasa_version(RASA_PYTHON)
    except UnavailableError:
        pytest.skip("needs Rasa: run `niyet setup rasa`")
    monkeypatch.setenv("NIYET_RASA_PYTHON", str(RASA_PYTHON))
    return RASA_PYTHON


@pytest.fixture(scope="session")
def train_once(tmp_path_factory):
    """Trains tfidf-svm on some rows, for tests that only read the model."""

    def trained(rows, **options):
        folder = tmp_path_factory.mktemp("trained")
        data = write_jsonl(folder / "rows.jsonl", rows)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("NIYET_IN_PROCESS", "1")
            niyet.train("tfidf-svm", data, folder / "bot", progress=False, **options)
        return folder / "bot"

    return trained
