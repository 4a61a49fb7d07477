"""A job's stored warning stands beside its scores."""

import csv
import json

import pytest

import niyet
from support.command import PRIOR, niyet_here, write
from support.utterances import labelled_texts, write_jsonl

WORRIED = "support.toy_models:Worried"


@pytest.fixture
def board(tmp_path):
    sizes = {"one": {"alpha": 12, "beta": 14}, "two": {"alpha": 11, "gamma": 13}}
    data = [write_jsonl(tmp_path / f"{n}.jsonl", labelled_texts(s)) for n, s in sizes.items()]
    return niyet.run(data=data, models=[WORRIED, PRIOR], train_sizes=[3]).leaderboard


def test_every_table_has_it_once_for_all_the_folds(board):
    note = "Warning for Worried on one: looks undertrained"
    # The dataset's ranking, its learning curve and the mean; a paper has one table.
    for format, tables in {"table": 3, "summary": 2, "markdown": 1, "latex": 1}.items():
        text = niyet.render(board, format)
        assert (text.count(note), "Warning for Prior" in text) == (tables, False)
    assert note in niyet.render(board, "latex", columns="accuracy", details=True)
    assert "Warning for Worried on two (3 per intent): looks" in niyet.render(board)
    assert note in niyet_here("compare", "results", "Prior", "Worried").stdout
    assert note in niyet_here("run", "--data", "one.jsonl", "--model", WORRIED).stdout


def test_json_and_csv_have_it(board):
    content = json.loads(niyet.render(board, "json"))
    table = csv.DictReader(niyet.render(board, "csv").splitlines())
    for row in (*content["results"], *content["learning_curves"], *table):
        assert ("looks undertrained" in str(row["warnings"])) == (row["model"] == "Worried")
    compared = niyet_here("compare", "results", "Prior", "Worried", "--format", "json").stdout
    for difference in json.loads(compared)["differences"]:
        assert difference["warnings_a"] == []
        assert difference["warnings_b"][0].startswith("looks undertrained")


def test_a_page_holds_no_path_of_the_run(tmp_path):
    home = tmp_path / "Ada Kaya" / "private"
    table = write(home / "table.txt", "")
    write(home / "weights/config.json", "{}")
    data = write_jsonl(home / "rows.jsonl")
    fields = {"family": WORRIED, "params": {"table": str(table), "checkpoint": "weights"}}
    searching = fields | {"search": {"table": [str(table), str(data)]}, "trials": 2}
    models = [write(home / f"{n}.yaml", json.dumps(f)) for n, f in enumerate([fields, searching])]
    board = niyet.run(data=data, models=models, out=home / "results").leaderboard
    page = niyet.render(board, "html", texts=True)
    assert not [part for part in (tmp_path.name, "Ada Kaya", "private/") if part in page]
    assert all(name in page for name in ("of './table.txt'", "./weights", "./rows.jsonl"))
