"""Retyped and out-of-scope rows are submitted, and checked, beside the test rows."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import niyet
from support.command import PRIOR, niyet_here, write
from support.submissions import edit_rows, job_files, rejection
from support.utterances import write_jsonl


@pytest.fixture
def card():
    write_jsonl(Path("bank/rows.jsonl"))
    write_jsonl(Path("bank/strays.jsonl"), [{"text": "hava nasıl"}, {"text": "maç kaç kaç"}])
    return write("bank/card.yaml", "files: [rows.jsonl]\nout_of_scope: strays.jsonl")


def submit(card, model=PRIOR, **settings):
    niyet.run(data=card, models=model, progress=False, **settings)
    [folder] = niyet.submit("results", model, author="A")
    return folder


def test_every_answer_is_kept_and_retyped_ones_are_reproduced(card):
    folder = submit(card, "tfidf-svm", retype="all", folds=2)
    for path in job_files(folder):
        kept, whole = (pq.read_table(p).to_pylist() for p in (path, f"results/jobs/{path.name}"))
        assert len({row["set"] for row in kept}) == 7
        for small, full in zip(kept, whole, strict=True):
            if full["set"].startswith("typed:"):
                assert small["probabilities"] == pytest.approx(full["probabilities"][:1], abs=6e-4)
                full.update(labels=full["labels"][:1], probabilities=small["probabilities"])
                full.update(gold_probability=None)
            assert small == full
    assert niyet_here("verify", "--rerun", "--data", card).returncode == 0
    marks = json.loads(Path("leaderboard/reproduced.json").read_text())["reproduced"]
    assert "typed:slips:accuracy" in marks["tfidf-svm/bank"]["scores"]


def test_a_set_that_only_some_seeds_have_is_left_out(card):
    submit(card, retype=["plain", "upper"])
    folder = submit(card, retype="plain", seeds=1)
    sets = [pq.read_table(path)["set"].unique().to_pylist() for path in job_files(folder)]
    assert sets == [["test", "typed:plain", "oos"]] * 6


def of(rows, name):
    return [row for row in rows if row["set"] == name]


def answer_right(rows):
    for row in of(rows, "typed:plain"):
        row["labels"] = [row["gold"]]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda rows: rows.remove(of(rows, "typed:plain")[3]), "typed:plain: dropped rows"),
        (lambda rows: [rows.remove(row) for row in of(rows, "oos")], "oos: dropped rows"),
        (lambda rows: rows.pop(), "oos: dropped rows: no prediction in row 2"),
        (lambda rows: rows.append(rows[-1]), "oos: repeated rows"),
        (lambda rows: rows[-1].update(gold="bakiye"), "oos: changed gold labels"),
        (lambda rows: of(rows, "typed:plain")[0].update(gold="x"), "plain: changed gold labels"),
        (answer_right, "edited score: submission.json gives typed:plain:accuracy"),
    ],
)
def test_edits_to_them_are_named(card, change, complaint):
    edit_rows(job_files(submit(card, retype="plain"))[0], change)
    assert complaint in rejection("--data", card)
