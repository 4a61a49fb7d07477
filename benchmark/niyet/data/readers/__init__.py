"""One reader per file format. Each yields records, which `records.py` turns into rows.

A new format is a file here and a line in FORMATS. Cards, folders and messages follow from that.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from niyet.data.readers import (
    conll,
    dialogflow,
    documents,
    parquet,
    rasa_markdown,
    table,
    workbook,
)
from niyet.data.readers.source import Source
from niyet.data.records import Record
from niyet.errors import InputError


class Format(NamedTuple):
    read: Callable[[Source], Iterator[Record]]
    endings: tuple[str, ...] = ()
    """Of its files' names."""
    matches: Callable[[Source], bool] = lambda _: True
    """Tells it from the formats further down that have the same endings."""
    matches_folder: Callable[[Path], bool] = lambda _: False
    """For a format that spreads over several files."""


_JSON = (".json",)
FORMATS = {
    "dialogflow": Format(
        dialogflow.read_dialogflow, (".zip",), matches_folder=dialogflow.is_export
    ),
    "csv": Format(table.read_table, (".csv", ".tsv", ".txt")),
    "xlsx": Format(workbook.read_workbook, (".xlsx", ".xlsm")),
    "jsonl": Format(documents.read_jsonl, (".jsonl", ".ndjson")),
    "massive": Format(documents.read_jsonl),
    "yaml": Format(documents.read_yaml, (".yml", ".yaml")),
    "json": Format(documents.read_json, _JSON),
    "markdown": Format(rasa_markdown.read_markdown, (".md",)),
    "parquet": Format(parquet.read_parquet, (".parquet",)),
    "conll": Format(conll.read_conll, (".conll",)),
}
FORMAT_OF_SUFFIX = {ending: name for name, kind in FORMATS.items() for ending in kind.endings}


def folder_format(path: Path) -> str | None:
    """The format that takes this folder whole."""
    formats = FORMATS.items() if path.is_dir() else ()
    return next((name for name, kind in formats if kind.matches_folder(path)), None)


def read_records(source: Source, file_format: str | None = None) -> Iterator[Record]:
    if name := file_format or folder_format(source.path):
        return FORMATS[name].read(source)
    for kind in FORMATS.values():
        if source.path.name.lower().endswith(kind.endings) and kind.matches(source):
            return kind.read(source)
    raise InputError(
        f"{source.path}: not a kind of file that Niyet reads; "
        f"save it as one of {', '.join(sorted(FORMAT_OF_SUFFIX))}"
    )
