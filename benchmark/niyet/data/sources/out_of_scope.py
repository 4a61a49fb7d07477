"""The file of texts that a card names as `out_of_scope`."""

from collections.abc import Iterator
from typing import Any

from niyet.data import limits
from niyet.data.formats import known_endings
from niyet.data.formats.documents import keyed_lines
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.objects import text_in
from niyet.data.formats.rows import clean_texts
from niyet.data.formats.table import text_column
from niyet.errors import InputError


def read_out_of_scope(file: InputFile) -> tuple[str, ...]:
    values = limits.within_row_limit(_values(file), file.path)
    return tuple(text for place, value in values for text in clean_texts([value], "text", place))


def _values(file: InputFile) -> Iterator[tuple[str, Any]]:
    path, suffix = file.path, file.path.suffix.lower()
    opening = file.content().removeprefix(b"\xef\xbb\xbf").lstrip()[:1]
    if opening == b"{" or suffix in (".jsonl", ".ndjson"):
        yield from ((place, fields.get("text")) for place, fields in keyed_lines(path, "text"))
    elif opening == b"[" and suffix == ".json":
        yield from ((str(path), text_in(item)) for item in InputFile(path).document)
    elif suffix in (".csv", ".tsv"):
        yield from text_column(file)
    elif suffix == ".txt" or suffix not in known_endings():
        for number, line in enumerate(lines_of(file.text, path), 1):
            yield f"{path}: line {number}", line
    else:
        raise InputError(f"{path}: save out-of-scope texts as .txt, .csv, .jsonl or a .json list")
