import inspect
import json
import shutil
from pathlib import Path

import pytest
import typer

import niyet
from niyet.cli.app import app
from niyet.data.read_options import ReadOptions
from support.command import PRIOR, niyet_here, write

TABLE = "x;y\n" + "".join(f"şifre değiş {name} {n};{name}\n" for name in "ab" for n in range(9))
READING = {"text_column": "x", "intent_column": "y", "encoding": "cp1254"}
FLAGS = ("--text-column", "x", "--intent-column", "y", "--encoding", "cp1254")
STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def legacy():
    Path("legacy.csv").write_bytes(TABLE.encode("cp1254"))
    return "legacy.csv"


def answer(folds):
    lines = (line for path in Path(folds).glob("*/test.jsonl") for line in path.open("rb"))
    answers = (json.dumps({"id": json.loads(line)["id"], "intent": ""}) for line in list(lines))
    return write("answers.jsonl", "\n".join(answers))


def test_every_command_that_reads_data_takes_the_reading_options():
    for name, command in typer.main.get_command(app).commands.items():
        names = set(inspect.signature(command.callback).parameters)
        # The --data of submit chooses among stored results, and reproduce's entry has its options.
        if names & {"data", "sources", "answers"} and name not in ("submit", "reproduce"):
            assert names >= set(ReadOptions.model_fields), name


def test_exported_folds_remember_how_their_data_was_read(legacy):
    assert "--encoding" in niyet_here("export-folds", legacy, "--out", "folds").stderr
    assert niyet_here("export-folds", legacy, "--out", "folds", *FLAGS).returncode == 0
    niyet.import_answers("folds", answer("folds"), "llm")
    assert "şifre" in niyet.mistakes("results", "llm").mistakes[0].text
    write(legacy, TABLE)
    command = ("import-answers", "folds", "answers.jsonl", "--model", "again")
    assert niyet_here(*command, "--encoding", "utf-8").returncode == 0


@pytest.mark.parametrize("version", [1, 2])
def test_folds_that_were_exported_earlier_take_answers(version):
    niyet.export_folds("bnkd-mini", "folds")
    shutil.copyfile(STORED / f"folds-v{version}.json", "folds/folds.json")
    niyet.import_answers("folds", answer("folds"), "llm")
    assert niyet.leaderboard().results[0].n == 300


def test_reports_and_verify_read_a_copy_that_needs_options(legacy):
    model = write("m.yaml", f"family: {PRIOR}")
    data = write("run.csv", TABLE.replace("x;y", "text;intent"))
    niyet.run(data=data, models=model, progress=False)
    niyet.submit("results", "m", author="A")
    data.unlink()
    assert "şifre" in niyet_here("errors", "--model", "m", "--data", legacy, *FLAGS).stdout
    page = niyet_here("leaderboard", "--format", "html", "--with-texts", "--data", legacy, *FLAGS)
    assert "ifre de" in page.stdout
    assert niyet_here("verify", "--data", legacy, *FLAGS).returncode == 0


def test_collocations_read_a_dataset_and_a_corpus_with_options(legacy):
    Path("corpus.txt").write_bytes(("şifre değiş\n" * 9).encode("cp1254"))
    for source in (legacy, "corpus.txt"):
        assert "değiş" in niyet_here("collocations", source, "--method=frequency", *FLAGS).stdout
        assert ("şifre", "değiş") in niyet.pool_collocations(source, **READING)


def test_convert_says_that_it_leaves_out_a_cards_out_of_scope_file():
    write("own.csv", "text,intent\nbir,a\niki,b\nhava nasıl,other\n"), write("more.txt", "maç")
    card = write("card.yaml", "files: [own.csv]\nout_of_scope: more.txt")
    done = niyet_here("convert", card, "--out-of-scope-label", "other")
    assert "left out the 1 texts of the card's out_of_scope file" in done.stderr
    assert "hava nasıl" in done.stdout
