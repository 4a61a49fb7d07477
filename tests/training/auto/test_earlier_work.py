"""What `auto` does with the model and the results that are already there."""

import shutil
from pathlib import Path

import pytest

import niyet
from support.command import write
from support.utterances import labelled_texts, write_jsonl

pytestmark = pytest.mark.usefixtures("clock")
CHEAP = {"skill": 0.5, "seconds_a_row": 0.01}
FEW, SOME, MANY = {"a": 1, "b": 1}, {"a": 50, "b": 50, "c": 50}, {"a": 1500, "b": 1500}


@pytest.fixture(autouse=True)
def cheap(line_up):
    line_up(cheap=CHEAP)


def auto(sizes, budget):
    rows = write_jsonl(Path("rows.jsonl"), labelled_texts(sizes))
    return niyet.auto(rows, budget=budget, device="cpu", progress=False)


def saved():
    return {path: path.read_bytes() for path in Path("model").rglob("*.*")}


@pytest.mark.parametrize(
    ("earlier", "sizes", "budget", "why"),
    [
        (SOME, {"a": 60, "b": 60, "c": 60}, 0.5, "cheap has no score .* a larger --budget"),
        (MANY, MANY, 50, r"allows for only 1,\d+ of 3,000 rows"),
        (SOME, FEW, 100, "too few rows"),
    ],
)
def test_a_model_without_a_score_or_some_rows_replaces_no_good_one(earlier, sizes, budget, why):
    page = auto(earlier, "1h").page
    shutil.rmtree("model-results/jobs")
    before = saved()
    with pytest.raises(niyet.NiyetError, match=f"the model in model stays: .*{why}"):
        auto(sizes, budget)
    assert saved() == before
    assert page.exists()


def test_nor_one_that_was_trained_without_a_threshold(bank):
    niyet.train("tfidf-svm", bank, "model", threshold=0, progress=False)
    with pytest.raises(niyet.NiyetError, match="stays"):
        auto(SOME, 0.5)


def test_it_replaces_a_damaged_one_and_its_own_like():
    auto({"x": 9, "y": 9}, "1h")
    next(Path("model/code").rglob("*.py")).unlink()
    assert [auto(SOME, 0.5).score for _ in range(2)] == [None, None]
    assert auto(SOME, "1h").score


@pytest.mark.parametrize("lost", [["entries", "folds"], ["entries", "folds", "jobs"]])
def test_an_interrupted_run_resumes_without_its_lock(fits, lost):
    auto(SOME, "1h")
    for name in (".lock", "auto.html"):
        Path("model-results", name).unlink(missing_ok=True)
    for name in lost:
        shutil.rmtree(f"model-results/{name}")
    write("model-results/Thumbs.db", "")
    before = len(fits())
    assert auto(SOME, "1h").score
    assert len(fits()) - before == (before if "jobs" in lost else 1)
