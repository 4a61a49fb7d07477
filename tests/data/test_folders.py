"""Every file of a folder that may hold rows is read, or named as left out."""

import shutil
from pathlib import Path

import pytest

import niyet
from niyet import InputError
from niyet.data import limits
from niyet.data.formats.input_file import InputFile
from support.command import write
from support.reading import pairs

NLU = "nlu:\n- intent: x\n  examples: |\n    - a\n"


def table(name, text):
    return write(name, f"text,intent\n{text},x\n")


@pytest.mark.parametrize(
    ("main", "other"),
    [
        ("a.csv", "more/b.csv"),
        ("a.csv", "more/deeper/b.json"),
        ("a.csv", "b.zip"),
        ("a.csv", "train/seq.in"),
        ("nlu.yml", "more/b.csv"),
    ],
)
def test_a_file_that_is_not_read_is_named(main, other, caplog):
    write(f"d/{main}", NLU if main == "nlu.yml" else "text,intent\na,x\n")
    table(f"d/{other}", "b")
    assert pairs("d") == [("a", "x")]
    assert caplog.messages == [f"d: left out {other}; a card.yaml can list the files to read"]


def test_a_table_in_a_rasa_project_is_named_and_its_other_parts_are_not(caplog):
    write("d/domain.yml", "intents: [x]")
    write("d/data/nlu.yml", NLU)
    write("d/data/rules.yml", "rules: []")
    table("d/data/b.csv", "b")
    assert pairs("d") == [("a", "x")]
    assert caplog.messages == ["d: left out data/b.csv; a card.yaml can list the files to read"]


def nlu(name, text):
    return write(name, NLU.replace("- a", f"- {text}"))


def test_a_rasa_file_without_entities_truly_has_none():
    nlu("d/a.yml", "[Van](il)"), nlu("d/chitchat.yml", "selam")
    assert [row.annotated for row in niyet.load_dataset("d").rows] == [True, True]


IMPORTER = "importers: [{name: MultiProjectImporter}]\n"


def test_a_rasa_projects_imports_are_read_once_each(caplog):
    write("d/config.yml", IMPORTER + "imports: [projects/kargo, projects/kargo/config.yml]")
    write("d/projects/kargo/config.yml", "imports: [../sohbet, ../..]")
    write("d/projects/kargo/domain.yml", "intents: [kargo]")
    write("d/projects/kargo/results/errors.json", '[{"text": "hata", "intent": "x"}]')
    write("d/projects/sohbet/config.yml", "language: tr\nimports: [../kargo]")
    for name in ("data/nlu", "projects/kargo/data/a", "projects/sohbet/b", "projects/eski/data/c"):
        nlu(f"d/{name}.yml", Path(name).name)
    dataset = niyet.load_dataset("d")
    assert [row.text for row in dataset.rows] == ["nlu", "a", "b"]
    assert (list(dataset.declared_intents), caplog.text) == (["kargo"], "")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (IMPORTER + "imports: [../other]", "left out the import ../other, which is no folder in d"),
        (IMPORTER + "imports: [gone]", "left out the import gone"),
        ("imports: [more]", "left out its imports, as Rasa does without MultiProjectImporter"),
        ("imports: [", "left out d/config.yml: line"),
    ],
)
def test_an_import_that_is_not_read_is_named(config, message, caplog):
    write("d/config.yml", config)
    nlu("d/data/nlu.yml", "a"), nlu("d/more/nlu.yml", "b"), nlu("other/nlu.yml", "c")
    assert pairs("d") == [("a", "x")]
    assert message in caplog.text.replace("\\", "/")


def test_yaml_of_an_unknown_shape_is_named(caplog):
    write("d/nlu.yml", NLU)
    write("d/more.yml", "selam: [merhaba]")
    assert pairs("d") == [("a", "x")]
    assert "more.yml: no 'nlu' key" in caplog.text


def test_subfolders_are_read_where_the_top_has_no_rows():
    write("d/README.md", "# Veri")
    for split in ("train", "test"):
        table(f"d/{split}/rows.csv", split)
    assert all(row.text == row.split for row in niyet.load_dataset("d").rows)
    assert len(pairs("d")) == 2


def test_a_refusal_blames_the_data_and_not_the_readme():
    write("d/README.md", "# Veri")
    write("d/x/a.json", '{"a": 1}')
    with pytest.raises(InputError, match=r"a\.json"):
        niyet.load_dataset("d")


@pytest.mark.parametrize("folder", ["d", "d/more"])
def test_too_many_files_are_refused_before_any_is_read(folder, monkeypatch):
    for number in range(4):
        table(f"{folder}/{number}.csv", "a")
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    monkeypatch.setattr(InputFile, "content", lambda _: pytest.fail("read a file"))
    with pytest.raises(InputError, match="limit of 3 files"):
        niyet.load_dataset("d")


def test_a_large_subfolder_does_not_stop_the_tables_above_it(monkeypatch):
    for name in ("a", "lib/1", "lib/2", "lib/3", "lib/4"):
        table(f"d/{name}.csv", name)
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    assert pairs("d") == [("a", "x")]


def test_files_are_not_compared_with_each_other(monkeypatch):
    for number in range(100):
        table(f"d/{number}.csv", number)
    compared, equal = [], Path.__eq__
    monkeypatch.setattr(Path, "__eq__", lambda a, b: compared.append(a) or equal(a, b))
    assert len(pairs("d")) == 100
    assert len(compared) < 1_000


@pytest.mark.slow
def test_a_folder_of_real_files_has_the_rows_of_each(real_data):
    folder = real_data / "user-files"
    if not folder.is_dir():
        pytest.skip("needs user-files in NIYET_DATA_DIR")
    files = [path for path in sorted(folder.iterdir()) if path.suffix != ".LICENSE"]
    assert pairs(folder) == [pair for path in files for pair in pairs(path)]


@pytest.mark.parametrize("written", ["results-v2", "models-v1", "exports-v1", "own-class-v1"])
def test_what_niyet_wrote_in_the_folder_is_no_data(written, caplog):
    write("bot/nlu.yml", NLU + "- intent: y\n  examples: |\n    - b\n")
    shutil.copytree(Path(__file__).parents[1] / "stored" / written, "bot/out")
    assert [row.text for row in niyet.load_dataset("bot").rows] == ["a", "b"]
    assert not caplog.records
