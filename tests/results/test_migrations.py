"""Stored results of each format open whole, and show no cost that is known to be wrong."""

import json
import shutil
from pathlib import Path

import pytest

import niyet
from niyet import InputError
from niyet.api.results import FORMATS
from niyet.results.store import Store
from support.command import niyet_here

STORED = Path(__file__).parents[1] / "stored"
MEMORY = {"peak_memory_bytes", "peak_gpu_memory_bytes"}
ANSWERING = {"latency_ms", "latency_p95_ms", "texts_per_second"}


def blank_costs(folder):
    results = niyet.leaderboard(folder).results
    return {r.model: {name for name, cost in r.costs.items() if cost is None} for r in results}


def edited(model, **fields):
    folder = Path(shutil.copytree(STORED / "results-v1", "old"))
    for path in folder.glob("entries/*"):
        if (entry := json.loads(path.read_text()))["model"] == model:
            path.write_text(json.dumps(entry | fields))
    return folder


def test_format_1_has_no_memory_and_no_latency_for_a_model_with_entities():
    assert blank_costs(STORED / "results-v1") == {
        "tfidf-svm": MEMORY,
        "diet-fast": MEMORY | ANSWERING,
    }


@pytest.mark.parametrize(
    ("family", "checkpoint", "cached"),
    [
        ("frozen", "a/b", True),
        ("diet", "a/b", True),
        ("diet", None, False),
        ("blend", "a/b", False),
    ],
)
def test_format_1_has_no_fit_time_for_a_cached_encoder(family, checkpoint, cached):
    folder = edited("tfidf-svm", family=family, params={"checkpoint": checkpoint})
    assert ("fit_seconds" in blank_costs(folder)["tfidf-svm"]) == cached


def test_only_the_json_has_what_format_1_recorded():
    board = niyet.leaderboard(STORED / "results-v1", cost="peak_memory_bytes")
    recorded = board.results[0].version_1_costs["peak_memory_bytes"]
    shown = {format for format in FORMATS if str(int(recorded)) in niyet.render(board, format)}
    assert shown == {"json"}
    assert "Memory" not in niyet.render(board)
    verdict = board.verdict(board.results)
    assert (verdict.cheapest, verdict.unbeaten) == ([], [])


def test_merging_format_1_loses_nothing_and_shows_no_more():
    folder = edited("tfidf-svm", family="frozen", params={"checkpoint": "a/b"})
    niyet.merge(folder, "merged")
    assert niyet.leaderboard("merged").results == niyet.leaderboard(folder).results
    assert json.loads(next(Path("merged/entries").iterdir()).read_text())["format_version"] == 3


@pytest.mark.parametrize(
    ("family", "normalize"),
    [
        *((family, False) for family in ("tfidf-svm", "frozen", "finetune", "diet")),
        *((family, None) for family in ("blend", "rasa", "own:Model")),
    ],
)
def test_format_1_ran_without_the_normaliser(family, normalize):
    entries = Store(edited("tfidf-svm", family=family)).entries()
    assert next(e for e in entries if e.family == family).params.get("normalize") is normalize
    pooling = next(e for e in entries if e.family == family).params.get("pooling")
    assert family != "finetune" or pooling == "cls"


@pytest.mark.parametrize(
    ("protocol", "settings"),
    [
        ("official split", {"split": "official"}),
        ("5-fold cv", {"split": "cv", "folds": 5, "fold_seed": 0}),
        ("3-fold cv, fold seed 7", {"split": "cv", "folds": 3, "fold_seed": 7}),
        ("4 given folds", {"split": "cv", "folds": 4, "fold_seed": 0}),
        ("leave one out", None),
    ],
)
def test_format_1_gets_its_fold_settings_from_its_protocol(protocol, settings):
    entries = Store(edited("tfidf-svm", protocol=protocol)).entries()
    assert next(e for e in entries if e.model == "tfidf-svm").settings == settings


def test_format_2_opens_whole():
    expected = json.loads((STORED / "results-v2.json").read_text())
    found = json.loads(niyet.render(niyet.leaderboard(STORED / "results-v2"), "json"))["results"]
    for old, new in zip(expected, found, strict=True):
        assert {name: new[name] for name in old} == old
        assert new["peak_memory_bytes"] and new["fit_seconds"] and new["latency_ms"]
    for entry in Store(STORED / "results-v2").entries():
        assert entry.settings == {"split": "cv", "folds": 2, "fold_seed": 3}
        assert entry.params["normalize"]


@pytest.mark.parametrize("problem", ["missing", "damaged"])
def test_a_lost_folds_file_is_named(problem, caplog):
    [path] = Path(shutil.copytree(STORED / "results-v2", "results")).glob("folds/*")
    path.unlink() if problem == "missing" else path.write_text("{")
    done = niyet_here("errors", "results", "--model", "tfidf-svm")
    [line] = done.stderr.splitlines()
    assert (done.returncode, f"{path} is {problem}" in line) == (2, True)
    with pytest.raises(InputError, match=f"{path} is {problem}"):
        niyet.compare("results", "tfidf-svm", "diet-fast")
    assert not niyet.leaderboard("results").results
    assert f"{path} is {problem}" in caplog.text
