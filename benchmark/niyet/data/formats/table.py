"""A file as one table, whatever its kind, with the columns that the caller needs."""

import datetime
import json
from collections.abc import Iterable, Iterator
from typing import Any

from niyet.data import limits
from niyet.data.formats import delimited, known_endings, parquet, workbook
from niyet.data.formats.columns import LABELLED, UNLABELLED, Kinds, find_columns
from niyet.data.formats.documents import json_lines
from niyet.data.formats.grid import Cell, EmptyFile, Table
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rows import NoExamples, RawRow, clean_texts
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError

_OF_OBJECTS = (".json", ".jsonl", ".ndjson", ".parquet")
_WORKBOOKS = (".xlsx", ".xlsm")
_EXCEL_DIGITS = 15
"""Its precision: a longer number, such as a card's, would end in zeros."""


def read(file: InputFile) -> Iterator[RawRow]:
    return delimited.read_table(file, LABELLED).raw_rows(file.options)


def read_table(file: InputFile, kinds: Kinds) -> Table:
    """With every cell as the file holds it, so that the table can be written out again."""
    if file.ending in _OF_OBJECTS:
        return _read_objects(file, kinds)
    reader = workbook.read_table if file.ending in _WORKBOOKS else delimited.read_table
    return reader(file, kinds)


def _read_objects(file: InputFile, kinds: Kinds) -> Table:
    objects = [
        (place, {"text": item} if isinstance(item, str) else item)
        for place, item in limits.within_row_limit(_items(file), file.path)
    ]
    if not objects:
        raise EmptyFile(f"{file.path}: the file is empty")
    for place, item in objects:
        if not isinstance(item, dict):
            raise InputError(f"{place}: expected a text, or an object with one")
    header = list(dict.fromkeys(name for _, item in objects for name in item))
    limits.refuse_above(limits.MAX_CELLS, len(header) * len(objects), "cells", file.path)
    is_lone = len(header) == 1 and not file.options.text_column
    found = find_columns(["text"] if is_lone else header, file.options, objects[0][0], kinds)
    for place, item in objects:
        if isinstance(item.get(header[found["text"]]), list | dict):
            raise InputError(f"{place}: '{header[found['text']]}' should be one piece of text")
    rows = [(place, [_cell(item.get(name)) for name in header]) for place, item in objects]
    return Table(header, rows, found, str(file.path))


def _items(file: InputFile) -> Iterable[tuple[str, Any]]:
    if file.ending == ".parquet":
        return parquet.read_objects(file)
    if file.text[:100].lstrip().startswith("["):
        return ((f"{file.path}: item {n}", item) for n, item in enumerate(file.document, 1))
    if file.ending == ".json" and "\n" in file.text.strip() and file.json is not None:
        raise InputError(f"{file.path}: expected a list of texts, or of objects with a text")
    return json_lines(file.text, file)


def _cell(value: Any) -> str:
    """As text, unless a spreadsheet can hold it exactly."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    is_number = isinstance(value, int | float) and abs(value) < 10**_EXCEL_DIGITS
    is_date = isinstance(value, datetime.date) and not getattr(value, "tzinfo", None)
    return Cell(value) if is_number or is_date else str(value)


def read_out_of_scope(file: InputFile) -> tuple[str, ...]:
    """The texts of the file that a card names as `out_of_scope`."""
    values = limits.within_row_limit(_values(file), file.path)
    return tuple(text for place, value in values for text in clean_texts([value], "text", place))


def _values(file: InputFile) -> Iterable[tuple[str, str | None]]:
    path, column = file.path, file.options.text_column
    if file.ending not in (".csv", ".tsv", *_WORKBOOKS, *_OF_OBJECTS):
        if file.ending in known_endings() and file.ending != ".txt":
            raise InputError(f"{path}: save out-of-scope texts as .txt, or as a table such as .csv")
        return ((f"{path}: line {n}", line) for n, line in enumerate(lines_of(file.text, path), 1))
    # The card's options describe its rows' file, and hold here only as far as they fit.
    encoding = None if "json" in path.suffix.lower() else file.options.encoding
    for name in dict.fromkeys([None if (column or "").isdigit() else column, None]):
        options = ReadOptions(encoding=encoding, text_column=name)
        try:
            rows = read_table(InputFile(path, options), UNLABELLED).raw_rows(options)
        except EmptyFile:
            return ()
        except NoExamples:
            continue
        return ((raw.place, raw.fields.get("text")) for raw in rows)
    raise InputError(f"{path}: can't tell the column of texts; name it 'text'")
