"""A new format is its own file and one line of a registry."""

import sys

import pytest

import niyet
from niyet.data import formats
from support.command import write
from support.reading import pairs

TOY = """
from niyet.data.formats.rows import RawRow

def read(file):
    for number, line in enumerate(file.text.splitlines(), 1):
        intent, _, text = line.partition(" <- ")
        yield RawRow(f"{file.path}: line {number}", {"text": text, "intent": intent})

def write(dataset):
    return "".join(f"{row.intent} <- {row.text}\\n" for row in dataset.rows)
"""
CONTENT = "selam <- merhaba\nveda <- görüşürüz\n"
PAIRS = [("merhaba", "selam"), ("görüşürüz", "veda")]


@pytest.fixture
def toy(monkeypatch):
    folder = write("modules/toy.py", TOY).parent.resolve()
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(folder)])
    monkeypatch.setitem(formats.FORMATS, "toy", formats.Format("toy", (".toy",)))
    monkeypatch.setitem(formats.WRITERS, "toy", "toy:write")
    yield
    sys.modules.pop("niyet.data.formats.toy", None)
    vars(formats).pop("toy", None)


def test_a_new_format_is_read_from_a_file_a_folder_and_a_card(toy):
    assert pairs(write("a.toy", CONTENT)) == PAIRS
    for split in ("train", "test"):
        write(f"folder/{split}.toy", CONTENT)
    assert {row.split for row in niyet.load_dataset("folder").rows} == {"train", "test"}
    write("carded/rows.dat", CONTENT)
    assert pairs(write("carded/card.yaml", "format: toy\nfiles: [rows.dat]")) == PAIRS


def test_a_new_format_is_written(toy):
    table = write("a.csv", "text,intent\nmerhaba,selam\ngörüşürüz,veda\n")
    assert niyet.convert(table, to="toy") == CONTENT


@pytest.mark.parametrize("name", formats.FORMATS)
def test_every_line_of_the_registry_names_a_reader(name):
    kind = formats.FORMATS[name]
    assert callable(kind.get("read"))
    assert bool(kind.get("matches_folder")) == bool(kind.get("FILES"))
