"""What a command writes harms nothing else, and is whole or absent."""

import os
import shutil
from pathlib import Path

import pytest

import niyet
from support.command import PRIOR, niyet_here, write
from support.disk import full_disk, snapshot

TABLE = "text,intent\n" + "".join(
    f"kredi kartı {intent} {number},{intent}\n" for intent in ("aç", "kapat") for number in range(6)
)
ERRORS = ("errors", "--model", "Prior", "--output")


def run(data="mine.csv", **options):
    niyet.run(data=data, models=PRIOR, progress=False, **options)


def refused(*arguments, folder="."):
    before = snapshot(folder)
    done = niyet_here(*arguments)
    assert (done.returncode, snapshot(folder)) == (2, before)
    return done.stderr.splitlines()[-1]


@pytest.fixture
def mine():
    path = write("mine.csv", TABLE)
    run()
    return path


def test_the_dataset_is_not_written_over_by_any_spelling_or_link(mine):
    Path("link.csv").symlink_to(mine)
    os.link(mine, "hard.csv")
    for name in (mine, mine.resolve(), "results/../mine.csv", "link.csv", "hard.csv"):
        assert "is the dataset mine" in refused(*ERRORS, name)
        assert "is the dataset mine" in refused("leaderboard", "--output", name)
    assert "is the dataset mine" in refused(*ERRORS, "new/../mine.csv")
    assert "is the dataset mine" in refused(*ERRORS, mine.rename("renamed.csv"))


@pytest.mark.parametrize("content", [TABLE, TABLE + "yeni,aç\n", 'broken"\n"'])
@pytest.mark.parametrize("data", ["data/mine.csv", "data", "data/card.yaml", "."])
def test_nor_from_another_folder_after_an_edit(tmp_path, monkeypatch, data, content):
    path = write("project/data/mine.csv", TABLE).resolve()
    if "card" in data:
        write("project/data/card.yaml", "files: [mine.csv]")
    monkeypatch.chdir(path.parent if data == "." else "project")
    run(data, out=tmp_path / "kept/results")
    path.write_text(content, encoding="utf-8")
    monkeypatch.chdir(tmp_path / "kept")
    assert "is the dataset" in refused(*ERRORS, "../project/data/mine.csv", folder=tmp_path)


def test_nor_are_the_other_files_of_a_card_or_of_a_named_dataset(monkeypatch):
    write("sets/own/rows.csv", TABLE)
    write("sets/own/strays.jsonl", '{"text": "hava nasıl"}\n')
    write("sets/own/card.yaml", "files: [rows.csv]\nout_of_scope: strays.jsonl")
    monkeypatch.setenv("NIYET_DATA_DIR", "sets")
    run("own")
    for name in ("rows.csv", "strays.jsonl", "card.yaml"):
        assert "is the dataset own" in refused(*ERRORS, f"sets/own/{name}")


def test_nor_are_the_results_own_files(mine):
    [submission] = niyet.submit("results", "Prior", author="A")
    Path("link.json").symlink_to(next(Path("results/entries").iterdir()))
    for name in ("link.json", *Path("results/folds").iterdir(), "results/entries/new.json"):
        assert "part of the results" in refused(*ERRORS, name)
    for name in ("leaderboard/README.md", submission / "submission.json"):
        assert "part of the results" in refused("leaderboard", "leaderboard", "--output", name)


def test_nor_are_a_gold_list_and_a_corpus():
    write("corpus/a.txt", "kredi kartı\n" * 9)
    write("gold.txt", "kredi kartı\n")
    write("mine.csv", TABLE)
    for number, name in enumerate(["gold.txt", "corpus/a.txt", "mine.csv"]):
        Path(f"{number}.svg").symlink_to(name)
        flags = ("--gold", "gold.txt", "--plot", f"{number}.svg")
        assert "name another file" in refused("collocations", "corpus", "mine.csv", *flags)


@pytest.mark.parametrize(
    "command",
    [
        "init mine.csv --output new/../taken/card.yaml",
        "collocations mine.csv --pool new/../taken/README.txt",
        "export-folds mine.csv --out new/../taken",
        "submit results --model Prior --author A --to new/../taken",
    ],
)
def test_a_place_that_is_in_use_is_known_through_a_folder_that_is_not_there(mine, command):
    for name in ("card.yaml", "README.txt"):
        write(f"taken/{name}", "mine")
    assert "taken" in refused(*command.split())


def test_an_earlier_report_is_replaced_even_if_it_has_the_datasets_name(mine):
    for name in ("reports/mine.csv", "results/errors.csv"):
        write(name, "earlier")
        assert niyet_here(*ERRORS, name).returncode == 0
        assert "Answered as" in Path(name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "fitting"),
    [
        ("leaderboard --output earlier.md", 0),
        ("errors --model Prior --output new/errors.xlsx", 0),
        ("collocations mine.csv --min-count 1 --pool pool.csv", 0),
        ("collocations mine.csv --min-count 1 --gold gold.txt --plot earlier.svg", 0),
        ("init mine.csv", 0),
        ("new-model bayes --family class", 1),
        ("export-folds mine.csv --out folds", 3),
    ],
)
def test_a_full_disk_is_one_line_and_changes_nothing(mine, command, fitting):
    for name in ("earlier.md", "earlier.svg", "gold.txt"):
        write(name, "kredi kartı\n")
    before = snapshot()
    with full_disk(fitting):
        done = niyet_here(*command.split())
    [line] = done.stderr.splitlines()
    assert (done.returncode, line.endswith("No space left on device")) == (1, True)
    assert snapshot() == before


def test_a_submission_that_fails_at_any_point_leaves_the_leaderboard_as_it_was(mine):
    command = ("submit", "results", "--model", "Prior", "--author", "A", "--pretraining")
    for pretraining in ("first", "second"):
        before, fitting = snapshot(), 0
        while True:
            with full_disk(fitting):
                done = niyet_here(*command, pretraining)
            if not done.returncode:
                break
            assert (done.returncode, done.stderr.endswith("No space left on device\n")) == (1, True)
            assert snapshot() == before
            fitting += 1
        assert fitting > 5


@pytest.mark.parametrize("board", ["leaderboard", "leaderboard/results"])
def test_a_leaderboard_merges_like_a_results_folder(mine, board):
    niyet.submit("results", "Prior", author="A", name="theirs")
    shutil.rmtree("results")
    run(write("other.csv", TABLE + "yeni,aç\n"))
    assert "6 jobs added" in niyet_here("merge", "results", board, "--out", "both").stderr
    merged = {(one.model, one.dataset) for one in niyet.leaderboard("both").results}
    assert merged == {("theirs", "mine"), ("Prior", "other")}
