"""Objects with named fields, from JSON, JSON Lines or Parquet, as a table."""

import datetime
import json
from collections.abc import Iterable
from typing import Any

from niyet.data import limits
from niyet.data.formats import parquet
from niyet.data.formats.columns import Kinds, find_columns
from niyet.data.formats.documents import json_lines
from niyet.data.formats.grid import Cell, EmptyFile, Table
from niyet.data.formats.input_file import InputFile
from niyet.errors import InputError

_EXCEL_DIGITS = 15


def read_table(file: InputFile, kinds: Kinds) -> Table:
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
