import json
import subprocess
import sys
from pathlib import Path

import pytest

import niyet
from support.command import PRIOR, niyet_here


def imported_by(code):
    script = f"import sys, atexit; atexit.register(lambda: print(*sys.modules)); {code}"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_help_imports_nothing_heavy():
    modules = imported_by("sys.argv[1:] = ['--help']; from niyet.cli.main import main; main()")
    assert "typer" in modules
    assert not modules & {"torch", "numpy", "sklearn", "pyarrow", "pydantic"}


def test_a_linear_run_and_its_report_never_import_torch(bank):
    code = "import niyet; niyet.run(data='bank.jsonl', models='tfidf-svm'); "
    modules = imported_by(code + "niyet.render(niyet.leaderboard())")
    assert "sklearn" in modules
    assert "torch" not in modules


def test_every_public_name_resolves():
    assert [getattr(niyet, name).__name__ for name in niyet.__all__] == niyet.__all__


def test_run_then_dry_run_leaderboard_and_compare(bank):
    command = ["run", "--data", bank, "--model", "tfidf-svm", "--model", PRIOR, "--out", "out"]
    ran = niyet_here(*command, "--folds", 2)
    assert ran.returncode == 0
    assert ran.stdout == niyet_here("leaderboard", "out", "--format", "summary").stdout
    planned = niyet_here(*command, "--folds", 2, "--seed", 0, "--seed", 1, "--dry-run")
    assert (planned.stdout.count("done"), planned.stdout.count("pending")) == (4, 4)
    assert not niyet_here("leaderboard", "out", "--format", "json", "--output", "a/b.json").stdout
    assert [r["seeds"] for r in json.loads(Path("a/b.json").read_text())["results"]] == [[0], [0]]
    assert "< 0.001" in niyet_here("compare", "out", "tfidf-svm", "Prior").stdout


def test_list_and_convert():
    models = niyet_here("list", "models").stdout
    assert all(f"\n{name} " in models for name in ("bert", "albert-en", "xlm-r", "minilm-frozen"))
    assert all(name in niyet_here("list").stdout for name in ("quick", "massive-tr", "mbert"))
    lines = niyet_here("convert", "bnkd-mini", "--to", "jsonl").stdout.splitlines()
    assert len({json.loads(line)["text"] for line in lines}) == 300


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run", "no models to run"),
        ("run quik", "did you mean 'quick'"),
        ("run --model tfidf-svm --data gone.csv", "no such file: gone.csv"),
        ("run --model tfidf-svm --data bank.jsonl --device gpu", "unknown device 'gpu'"),
        ("run --model tfidf-svm --data bank.jsonl --out bank.jsonl", "can't write to bank.jsonl"),
        ("run --model tfidf-svm --data bank.jsonl --folds 50", "50 folds need"),
        ("leaderboard nowhere", "no results in nowhere"),
        ("leaderboard --metric f1", "unknown metric 'f1'"),
        ("list model", "did you mean 'models'"),
        ("convert bank.jsonl --to json", "did you mean 'jsonl'"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(bank, arguments, message):
    done = niyet_here(*arguments.split())
    [line] = done.stderr.splitlines()
    assert done.returncode == 2
    assert message in line


def test_cuda_without_a_gpu_is_an_error(bank, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    done = niyet_here("run", "--model", "tfidf-svm", "--data", bank, "--device", "cuda")
    assert (done.returncode, "no CUDA device" in done.stderr) == (2, True)
