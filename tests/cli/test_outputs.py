"""What a command writes harms nothing else, and is whole or absent."""

import os
import shutil
from pathlib import Path

import pytest

import niyet
from niyet.report.outputs import OutputFile
from support.command import PRIOR, niyet_here, write
from support.disk import full_disk, snapshot

ASKS = [" ".join(f"söz{row}x{word}" for word in range(3)) for row in range(6)]
TABLE = "text,intent\n" + "".join(
    f"kredi kartı {intent} {ask},{intent}\n" for intent in ("aç", "kapat") for ask in ASKS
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


WRITERS = [
    "leaderboard --output out.html",
    "leaderboard --output out.tex",
    "errors --model Prior --output out.xlsx",
    "errors --model Prior --output out.csv",
    "collocations mine.csv --min-count 1 --pool out.csv",
    "collocations mine.csv --min-count 1 --gold gold.txt --plot out.svg",
    "predict model --file mine.csv --output out.xlsx",
    "predict model --file mine.csv --output out.csv",
]


@pytest.mark.parametrize("command", WRITERS)
def test_a_command_replaces_its_own_output_until_that_is_edited(mine, command):
    write("gold.txt", "kredi kartı\n")
    if "predict" in command:
        niyet.train("tfidf-svm", mine, "model", threshold=0, progress=False)
    *_, name = words = command.split()
    before = set(Path().iterdir())
    assert [niyet_here(*words).returncode for _ in range(2)] == [0, 0]
    assert set(Path().iterdir()) - before <= {Path(name), Path("cache")}
    with Path(name).open("ab") as file:
        file.write(b"\n")
    assert f"{name} has been edited" in refused(*words)
    Path(name).unlink()
    assert niyet_here(*words).returncode == 0


@pytest.mark.parametrize("command", WRITERS)
def test_a_file_of_someone_elses_is_refused_before_any_work(command):
    *_, name = words = command.split()
    write("mine.csv", TABLE)
    write(name, "mine")
    assert "move or delete it, or name another file" in refused(*words)


def test_neither_a_copy_nor_another_commands_output_is_replaced(mine):
    niyet_here(*ERRORS, "out.csv")
    shutil.copy("out.csv", "kept.csv")
    assert "niyet errors didn't write it" in refused(*ERRORS, "kept.csv")
    assert "niyet leaderboard didn't write it" in refused("leaderboard", "--output", "out.csv")


def test_an_empty_file_is_replaced_and_so_is_an_output_whose_folder_has_moved(mine):
    assert niyet_here(*ERRORS, write("first/out.csv", "")).returncode == 0
    Path("first").rename("second")
    assert niyet_here(*ERRORS, "second/out.csv", "--part", "intents").returncode == 0


def test_an_edit_that_is_saved_while_the_command_works_is_kept():
    file = OutputFile(Path("out.csv"), "errors")
    write("out.csv", "labels")
    with pytest.raises(niyet.InputError, match=r"out\.csv has been edited"):
        file.write("predictions")
    assert Path("out.csv").read_text() == "labels"


def test_without_a_cache_the_output_is_still_written(mine, monkeypatch):
    monkeypatch.setenv("NIYET_CACHE_DIR", str(mine / "cache"))
    done = niyet_here(*ERRORS, "out.csv")
    assert (done.returncode, Path("out.csv").exists()) == (0, True)
    assert "a second run won't replace out.csv" in done.stderr


def test_the_dataset_is_not_written_over_by_any_spelling_or_link(mine):
    Path("link.csv").symlink_to(mine)
    os.link(mine, "hard.csv")
    for name in (mine, mine.resolve(), "new/../mine.csv", "link.csv", "hard.csv"):
        assert "didn't write it" in refused(*ERRORS, name)
        assert "didn't write it" in refused("leaderboard", "--output", name)


def test_nor_are_the_results_own_files(mine):
    [submission] = niyet.submit("results", "Prior", author="A")
    Path("link.json").symlink_to(next(Path("results/entries").iterdir()))
    for name in ("link.json", *Path("results/folds").iterdir(), "results/entries/new.json"):
        assert "part of the results" in refused(*ERRORS, name)
    for name in ("leaderboard/README.md", submission / "submission.json"):
        assert "part of the results" in refused("leaderboard", "leaderboard", "--output", name)


def test_nor_is_a_leaderboards_readme_that_someone_wrote(mine):
    niyet.submit("results", "Prior", author="A")
    write("leaderboard/README.md", "# Our models\n")
    for command in ("submit results --model Prior --author A", "verify --update"):
        assert "didn't write leaderboard/README.md" in refused(*command.split())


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
    write("gold.txt", "kredi kartı\n")
    if "earlier" in command:
        assert niyet_here(*command.split()).returncode == 0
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
