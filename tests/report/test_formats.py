import csv
import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import niyet
from niyet.report import progress
from support.command import PRIOR, write

HOSTILE = '=şifre|<b>[red]*x*\x1b[2J"a",\n'


@pytest.fixture
def board(bank):
    suite = {"models": ["tfidf-svm", {"model": PRIOR, "name": HOSTILE}], "datasets": [str(bank)]}
    return niyet.run(write("suite.yaml", json.dumps(suite))).leaderboard


def test_json_has_the_promised_fields(board):
    best, worst = json.loads(niyet.render(board, "json"))["results"]
    assert (best["model"], best["dataset"], best["n"], best["rank"]) == ("tfidf-svm", "bank", 60, 1)
    assert min(best["accuracy"], best["macro_f1"], best["weighted_f1"]) > 0.9
    assert best["fit_seconds"] > 0
    assert worst["model"] == HOSTILE


def test_csv_opens_in_excel_with_its_letters_and_runs_no_formula(board):
    text = niyet.render(board, "csv")
    assert text.startswith("\ufeff")
    best, worst = csv.DictReader(text[1:].splitlines())
    assert float(best["accuracy"]) == board.results[0].scores["accuracy"]
    assert worst["model"].startswith("'=şifre|<b>")


def test_markdown_keeps_names_as_text(board):
    html = MarkdownIt("commonmark").enable("table").render(niyet.render(board, "markdown"))
    assert html.count("<tr>") == 3
    assert "<b>" not in html
    assert "=şifre|&lt;b&gt;[red]*x*" in html


def test_the_terminal_gets_no_escape_codes(bank, capsys, request):
    table = niyet.render(request.getfixturevalue("board"))
    for text in (table, capsys.readouterr().err):
        assert "[red]*x*\\x1b[2J" in text
        assert "\x1b" not in text


def test_progress_shows_job_epoch_and_time_left(bank, checkpoint, capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", 0)
    model = write("m.yaml", f"family: finetune\nparams: {{checkpoint: {checkpoint()}, epochs: 3}}")
    niyet.run(data=bank, models=model)
    shown = capsys.readouterr()
    assert not shown.out
    line = next(line for line in shown.err.splitlines() if "epoch 2/3" in line)
    assert line.startswith("[1/3] m on bank fold 1/3 seed 0: epoch 2/3, ")
    assert " s left" in line
    *_, last, done = (line for line in shown.err.splitlines() if "fold 1/3" in line)
    assert "done in" in done
    assert "running for" in last and "left" not in last


def test_results_stored_in_format_1_open_whole():
    board = niyet.leaderboard(Path(__file__).parents[1] / "stored" / "results-v1")
    expected = json.loads((Path(__file__).parents[1] / "stored" / "results-v1.json").read_text())
    found = json.loads(niyet.render(board, "json"))["results"]
    for old, new in zip(expected["results"], found, strict=True):
        del old["interval"]  # drawn at random, so free to move with numpy's generator
        new |= new["version_1_costs"]
        assert {name: new[name] for name in old} == old
