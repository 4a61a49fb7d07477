"""One reader per file format. Each yields records, which `records.py` turns into rows.

A new format is a file here and a line in FORMATS. Cards, folders and messages follow from that.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from niyet.data.formats import (
    autointent,
    clinc,
    clu,
    conll,
    dialogflow,
    documents,
    fasttext,
    label_studio,
    luis,
    nlpjs,
    nlu_corpora,
    parquet,
    rasa_markdown,
    seqin,
    snips,
    snips_yaml,
    table,
    workbook,
)
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow


def _any(_: InputFile) -> bool:
    return True


class Format(NamedTuple):
    read: Callable[[InputFile], Iterator[RawRow]]
    endings: tuple[str, ...] = ()
    """Of its files' names."""
    matches: Callable[[InputFile], bool] = _any
    """Tells it from the formats further down that have the same endings."""
    matches_folder: Callable[[Path], bool] = lambda _: False
    """For a format that spreads over several files."""
    in_folder: tuple[str, ...] = ()
    """The endings of those files. Other data files in its folder are named as left out."""


_USUAL = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yml", ".parquet")
_JSON = (".json",)
FORMATS = {
    "dialogflow": Format(dialogflow.read_export, (".zip",), _any, dialogflow.is_export, _JSON),
    "dialogflow-intent": Format(dialogflow.read_intent, _JSON, dialogflow.is_intent),
    "luis": Format(luis.read, _JSON, luis.matches),
    "clu": Format(clu.read, _JSON, clu.matches),
    "snips": Format(snips.read, _JSON, snips.matches),
    "snips-yaml": Format(snips_yaml.read, (".yml", ".yaml"), snips_yaml.matches),
    "clinc": Format(clinc.read, _JSON, clinc.matches),
    "label-studio": Format(label_studio.read, _JSON, label_studio.matches),
    "nlpjs": Format(nlpjs.read, _JSON, nlpjs.matches),
    "autointent": Format(autointent.read, _JSON, autointent.matches),
    "nlu-corpora": Format(nlu_corpora.read, _JSON, nlu_corpora.matches),
    "seqin": Format(seqin.read, (seqin.TEXTS,), _any, seqin.matches_folder, seqin.FILES),
    "fasttext": Format(fasttext.read, fasttext.ENDINGS, fasttext.matches),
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


def read_records(source: InputFile, file_format: str | None = None) -> Iterator[RawRow]:
    if name := file_format or folder_format(source.path):
        return FORMATS[name].read(source)
    for kind in FORMATS.values():
        if source.path.name.lower().endswith(kind.endings) and kind.matches(source):
            return kind.read(source)
    raise NoExamples(
        f"{source.path}: not a kind of file that Niyet reads; save it as one of {', '.join(_USUAL)}"
    )
