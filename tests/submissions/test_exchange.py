"""Folds out, answers in."""

import json
import shlex
from pathlib import Path

import pytest

import niyet
from niyet.data.folds import exact_duplicates
from niyet.report.recipe import recipe_of
from support.command import PRIOR, niyet_here, write
from support.submissions import refusal
from support.utterances import EXAMPLES, labelled_texts, write_jsonl

IMPORT = ("import-answers", "folds", "--model", "llm")


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


@pytest.fixture
def answers():
    """Right ones, to six rows."""
    data = write_jsonl(Path("own.jsonl"), labelled_texts({"kart_iptal": 3, "şifre": 3}))
    asked = [row for path in niyet.export_folds(data, "folds") for row in lines(path)]
    return [{"id": row["id"], "intent": row["text"].split()[0]} for row in asked]


def accuracy(path):
    done = niyet_here(*IMPORT, path)
    assert done.returncode == 0, done.stderr
    [result] = niyet.leaderboard().results
    return result.scores["accuracy"]


def test_answers_from_elsewhere_are_ranked_beside_runs_as_self_reported(submitted):
    gold = {row.id: row.intent for row in niyet.load_dataset("bnkd-mini").rows}
    tests = niyet_here("export-folds", "bnkd-mini", "--out", "folds").stdout.split()
    files = []
    for number, path in enumerate(tests):
        asked, train = lines(path), lines(Path(path).with_name("train.jsonl"))
        assert all(row.keys() == {"id", "text"} for row in asked)
        assert not {row["text"] for row in asked} & {row["text"] for row in train}
        given = [{"id": r["id"], "intent": gold[r["id"]] if number else ""} for r in asked]
        files.append(write_jsonl(Path(f"{number}.jsonl"), given))
    assert niyet_here(*IMPORT, *files).returncode == 0
    niyet.submit("results", "llm", author="A", pretraining="the web")
    found = {result.model: result for result in niyet.leaderboard("leaderboard").results}
    assert found["llm"].dataset == found["tfidf-svm"].dataset == "bnkd-mini"
    assert found["llm"].scores["accuracy"] == pytest.approx(2 / 3)
    assert (found["llm"].status, found["llm"].costs["fit_seconds"]) == ("self-reported", None)
    verification = niyet.verify(rerun=True, models="llm")
    assert verification.ok
    assert verification.verdicts[0].notes == ["not rerun: its predictions were made elsewhere"]


def test_folds_and_results_from_before_near_copies_shared_a_fold_still_work():
    data = write_jsonl(Path("own.jsonl"))
    gold = {example.text: example.intent for example in EXAMPLES}
    with exact_duplicates():
        tests = [lines(path) for path in niyet.export_folds(data, "folds")]
        report = niyet.run(data=data, models="tfidf-svm", out="earlier", progress=False)
    assert tests != [lines(path) for path in niyet.export_folds(data, "today")]
    given = [{"id": row["id"], "intent": gold[row["text"]]} for test in tests for row in test]
    assert accuracy(write_jsonl(Path("a.jsonl"), given)) == 1
    niyet.submit("earlier", "tfidf-svm", author="A", pretraining="none", data=data)
    assert niyet.verify(data=data).ok
    [loaded] = report.leaderboard.groups[0].models.values()
    rerun = niyet.reproduce(shlex.split(recipe_of(loaded).command)[2], data=data, progress=False)
    assert rerun.scores == rerun.published


def test_the_folds_are_those_of_a_run(answers):
    niyet.run(data="own.jsonl", models=PRIOR, progress=False)
    niyet.import_answers("folds", write_jsonl(Path("a.jsonl"), answers), "llm")
    [difference] = niyet.compare("results", "llm", "Prior")
    assert difference.difference > 0.5


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda rows: rows.pop(), "no prediction for 1 of 6 test rows"),
        (lambda rows: rows.append(rows[0]), "line 7: a second prediction"),
        (lambda rows: rows[1].update(id="77"), "line 2: no test row has the id '77'"),
        (lambda rows: rows[0].update(intent="kart iptal"), "did you mean 'kart_iptal'?"),
        (lambda rows: rows[0].update(confidence=87), "from 0 to 1, not '87'"),
        (lambda rows: rows[0].update(latency_ms="2 s"), "line 1: latency_ms is a number from 0"),
        (lambda rows: rows[0].update(price=-1), "line 1: price is a number from 0"),
        (lambda rows: rows[0].update(input_tokens=1.5), "input_tokens is a whole number"),
        (lambda rows: rows[0].update(confidence=0.5), "every row a confidence, or none"),
    ],
)
def test_bad_answers_store_nothing(answers, change, complaint):
    change(answers)
    assert complaint in refusal(*IMPORT, write_jsonl(Path("a.jsonl"), answers))
    assert not Path("results").exists()


def test_answers_may_carry_costs_and_say_none(answers):
    for number, row in enumerate(answers):
        row |= {"confidence": 0.9, "latency_ms": 100 * number, "price": 2e-4, "input_tokens": 800}
    answers[0] |= {"intent": "None", "confidence": None, "cost_usd": 1}
    done = niyet_here(*IMPORT, write_jsonl(Path("a.jsonl"), answers))
    assert "left out cost_usd" in done.stderr
    niyet.submit("results", "llm", author="A", pretraining="the web")
    assert niyet.verify(data="own.jsonl").ok
    board = niyet.leaderboard("leaderboard")
    [result], [predictions] = board.results, board.out_of_fold.values()
    assert (result.costs["latency_ms"], result.usage.answered_none) == (250, 1 / 6)
    assert predictions.operating_point(0).precision == 1 > result.scores["accuracy"]
    for format in ("table", "summary"):
        text = niyet.render(board, format)
        assert "$0.200" in text and " 800" in text and "16.7% of answers were none" in text
    assert r"\$0.200" in niyet.render(board, "latex", columns="price_per_1000")
    assert "price_per_1000" in niyet.render(board, "csv")


def test_data_that_changed_since_the_export_is_refused(answers):
    write_jsonl(Path("own.jsonl"), labelled_texts({"kart_iptal": 3, "şifre": 4}))
    assert "has changed since" in refusal(*IMPORT, write_jsonl(Path("a.jsonl"), answers))


def test_an_export_replaces_nothing():
    write("folds/notes.txt", "mine")
    assert "is in use" in refusal("export-folds", "bnkd-mini", "--out", "folds")
