"""Reading and writing files. A new format is a module here and one line in FORMATS or WRITERS.

A reader's module has `read(file)`, which takes an InputFile and yields RawRows. It may also have:

- `matches(file)`, which tells its files from those of later formats with the same endings;
- `matches_folder(path)` and `FILES`, for a format that spreads over a folder. `FILES` has the
  endings of those files, and other data files in the folder are named as left out.

A writer is a function from a Dataset to text.
"""

from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from niyet.data.dataset import Dataset
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow


class Format(NamedTuple):
    module: str
    endings: tuple[str, ...] = ()
    """Of its files' names."""
    reader: str = "read"
    """The function's name, in a module that has several."""
    spread: bool = False
    """A bot's rows lie in several files, so a file without entities truly has none."""

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(resolve_name(f"{__name__}.{self.module}:"), name, default)


_USUAL = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yml", ".parquet")
_JSON, _YAML, _TEXT = (".json",), (".yml", ".yaml"), (".csv", ".tsv", ".txt")
FORMATS = {
    "wit": Format("wit", (".zip", *_JSON), spread=True),
    "lex": Format("lex", (".zip", *_JSON), spread=True),
    "dialogflow": Format("dialogflow", (".zip",)),
    "dialogflow-intent": Format("dialogflow_intent", _JSON, spread=True),
    "watson": Format("watson", _JSON),
    "luis": Format("luis", _JSON),
    "clu": Format("clu", _JSON),
    "snips": Format("snips", _JSON, spread=True),
    "snips-yaml": Format("snips_yaml", _YAML, spread=True),
    "clinc": Format("clinc", _JSON),
    "label-studio": Format("label_studio", _JSON),
    "nlpjs": Format("nlpjs", _JSON),
    "autointent": Format("autointent", _JSON),
    "nlu-corpora": Format("nlu_corpora", _JSON),
    "seqin": Format("seqin", ("seq.in",)),
    "fasttext": Format("fasttext", (*_TEXT, ".ft", ".train", ".valid", ".dev", ".test")),
    "csv": Format("table", _TEXT),
    "xlsx": Format("workbook", (".xlsx", ".xlsm")),
    "jsonl": Format("documents", (".jsonl", ".ndjson"), "read_jsonl"),
    "massive": Format("documents", (), "read_jsonl"),
    "yaml": Format("documents", _YAML, "read_yaml", spread=True),
    "json": Format("documents", _JSON, "read_json"),
    "markdown": Format("rasa_markdown", (".md",), spread=True),
    "parquet": Format("parquet", (".parquet",)),
    "conll": Format("conll", (".conll",)),
}
WRITERS = {"jsonl": "writers:to_jsonl", "csv": "writers:to_csv", "rasa": "rasa_writer:to_rasa"}


def known_endings() -> tuple[str, ...]:
    return tuple(ending for kind in FORMATS.values() for ending in kind.endings)


def folder_format(path: Path) -> Format | None:
    """The format that takes this folder whole."""
    formats = FORMATS.values() if path.is_dir() else ()
    return next((f for f in formats if f.get("matches_folder", lambda _: False)(path)), None)


def read_rows(file: InputFile, file_format: str | None = None) -> Iterator[RawRow]:
    kind = FORMATS[file_format] if file_format else folder_format(file.path) or _format_of(file)
    raw_rows = kind.get(kind.reader)(file)
    if len(file.together) > 1 and not kind.spread:
        raw_rows = (raw._replace(source=file.path) for raw in raw_rows)
    yield from raw_rows


def write_dataset(dataset: Dataset, file_format: str) -> str:
    return str(resolve_name(f"{__name__}.{WRITERS[file_format]}")(dataset))


def _format_of(file: InputFile) -> Format:
    name = file.path.stem.lower() + file.ending
    for kind in FORMATS.values():
        if name.endswith(kind.endings) and kind.get("matches", lambda _: True)(file):
            return kind
    raise NoExamples(
        f"{file.path}: not a kind of file that Niyet reads; save it as one of {', '.join(_USUAL)}"
    )
