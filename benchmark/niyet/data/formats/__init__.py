"""Reading and writing files. A new format is a module here and one line in FORMATS or WRITERS.

A reader's module has `read(file)`, which takes an InputFile and yields RawRows. It may also have:

- `matches(file)`, which tells its files from those of later formats with the same endings;
- `matches_folder(path)` and `FILES`, for a format that spreads over a folder. `FILES` has the
  endings of those files, and other data files in the folder are named as left out.

A module with several formats has `read_NAME` and `matches_NAME` for each, and is listed as
`module:NAME`. A writer is a function from a Dataset to text.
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
    spread: bool = False
    """A bot's rows lie in several files, so a file without entities truly has none."""

    def get(self, name: str, default: Any = None) -> Any:
        module, _, which = self.module.partition(":")
        own = f"{name}_{which}" if which else name
        return getattr(resolve_name(f"{__name__}.{module}:"), own, default)


_USUAL = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".yml", ".parquet")
_JSON, _YAML, _TEXT = (".json",), (".yml", ".yaml"), (".csv", ".tsv", ".txt")
FORMATS = {
    "wit": Format("wit", (".zip", *_JSON), spread=True),
    "lex": Format("lex", (".zip", *_JSON), spread=True),
    "dialogflow": Format("dialogflow", (".zip",)),
    "dialogflow-intent": Format("dialogflow:intent", _JSON, spread=True),
    "watson": Format("watson", _JSON),
    "luis": Format("azure:luis", _JSON),
    "clu": Format("azure:clu", _JSON),
    "snips": Format("snips:json", _JSON, spread=True),
    "snips-yaml": Format("snips:yaml", _YAML, spread=True),
    "clinc": Format("research:clinc", _JSON),
    "label-studio": Format("label_studio", _JSON),
    "nlpjs": Format("nlpjs", _JSON),
    "autointent": Format("research:autointent", _JSON),
    "nlu-corpora": Format("research:nlu_corpora", _JSON),
    "seqin": Format("seqin", ("seq.in",)),
    "fasttext": Format("fasttext", (*_TEXT, ".ft", ".train", ".valid", ".dev", ".test")),
    "csv": Format("table", _TEXT),
    "xlsx": Format("workbook", (".xlsx", ".xlsm")),
    "jsonl": Format("documents:jsonl", (".jsonl", ".ndjson")),
    "massive": Format("documents:jsonl"),
    "yaml": Format("documents:yaml", _YAML, spread=True),
    "json": Format("documents:json", _JSON),
    "markdown": Format("rasa:markdown", (".md",), spread=True),
    "parquet": Format("parquet", (".parquet",)),
    "conll": Format("conll", (".conll",)),
}
WRITERS = {"jsonl": "writers:to_jsonl", "csv": "writers:to_csv", "rasa": "writers:to_rasa"}


def known_endings() -> tuple[str, ...]:
    return tuple(ending for kind in FORMATS.values() for ending in kind.endings)


def folder_format(path: Path) -> Format | None:
    """The format that takes this folder whole."""
    formats = FORMATS.values() if path.is_dir() else ()
    return next((f for f in formats if f.get("matches_folder", lambda _: False)(path)), None)


def read_rows(file: InputFile, file_format: str | None = None) -> Iterator[RawRow]:
    kind = FORMATS[file_format] if file_format else folder_format(file.path) or format_of(file)
    raw_rows = kind.get("read")(file)
    if len(file.together) > 1 and not kind.spread:
        raw_rows = (raw._replace(source=file.path) for raw in raw_rows)
    yield from raw_rows


def write_dataset(dataset: Dataset, file_format: str) -> str:
    return str(resolve_name(f"{__name__}.{WRITERS[file_format]}")(dataset))


def format_of(file: InputFile) -> Format:
    name = file.path.stem.lower() + file.ending
    for kind in FORMATS.values():
        if name.endswith(kind.endings) and kind.get("matches", lambda _: True)(file):
            return kind
    raise NoExamples(
        f"{file.path}: not a kind of file that Niyet reads; save it as one of {', '.join(_USUAL)}"
    )
