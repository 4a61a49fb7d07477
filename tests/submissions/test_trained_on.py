"""An entry that declares that it has seen a dataset's text."""

import json
import shutil
from pathlib import Path

import pytest

import niyet
from support.command import niyet_here
from support.submissions import refusal

SUBMIT = ("submit", "results", "--model", "tfidf-svm", "--name", "seen", "--author", "B")
pytestmark = pytest.mark.usefixtures("results", "submitted")


def test_it_is_scored_marked_and_unranked_on_a_sample_of_that_dataset():
    assert niyet_here(*SUBMIT, "--trained-on", "bnkd-synth").returncode == 0
    board = niyet.leaderboard("leaderboard", baseline="tfidf-svm")
    other, seen = board.results
    assert (seen.trained_on_dataset, seen.rank, seen.ranks, seen.gains) == (True, None, {}, {})
    assert (other.trained_on_dataset, other.rank, other.scores) == (False, 1, seen.scores)
    assert board.verdict(board.results).best == ["tfidf-svm"]
    assert "Not ranked, as trained on this dataset's text: seen." in niyet.render(board)
    assert r"$^\ddagger$ marks a model that was trained on" in niyet.render(board, "latex")
    assert "trained_on_dataset" in niyet.render(board, "csv")


def test_another_dataset_leaves_it_ranked():
    assert niyet_here(*SUBMIT, "--trained-on", "massive-tr").returncode == 0
    assert [result.rank for result in niyet.leaderboard("leaderboard").results] == [1, 1]


def test_a_mistyped_dataset_is_refused():
    assert "did you mean 'bnkd-synth'" in refusal(*SUBMIT, "--trained-on", "bnkd-synt")


def test_a_stored_submission_of_version_2_opens_whole():
    stored = shutil.copytree(Path(__file__).parents[1] / "stored" / "leaderboard-v2", "stored")
    [verdict] = niyet.verify(stored, update=True).verdicts
    assert (verdict.status, verdict.problems) == ("submitted", [])
    [result] = niyet.leaderboard(stored).results
    claims = json.loads(next(Path(stored).glob("*/*/*/submission.json")).read_text())
    assert result.trained_on_dataset
    assert result.scores == pytest.approx(claims["scores"], abs=1e-6)
