"""Objects with named fields, from JSON, JSON Lines or Parquet."""

import datetime
import json
from collections.abc import Iterable
from typing import Any

from niyet.data import limits
from niyet.data.formats.documents import json_lines
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.parquet import BATCH_ROWS, opened
from niyet.data.formats.unlabelled.cells import Cell, TextTable, text_position
from niyet.errors import InputError
from niyet.files import MEGABYTE

_EXCEL_DIGITS = 15


def read_json(file: InputFile) -> TextTable:
    if file.text[:100].lstrip().startswith("["):
        items = ((f"{file.path}: item {n}", item) for n, item in enumerate(file.document, 1))
        return _table(items, file)
    if file.path.suffix.lower() == ".json" and file.json is not None:
        raise InputError(f"{file.path}: expected a list of texts, or of objects with a text")
    return _table(json_lines(file.text, file), file)


def read_parquet(file: InputFile) -> TextTable:
    objects: list[dict[str, Any]] = []
    size = 0.0
    with opened(file) as table:
        for batch in table.iter_batches(BATCH_ROWS, use_threads=False):
            size += batch.nbytes / MEGABYTE
            limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, size, "MB unpacked", file.path)
            objects += batch.to_pylist()
    return _table(((f"{file.path}: row {n}", row) for n, row in enumerate(objects, 1)), file)


def _table(items: Iterable[tuple[str, Any]], file: InputFile) -> TextTable:
    objects = [
        (place, {"text": item} if isinstance(item, str) else item)
        for place, item in limits.within_row_limit(items, file.path)
    ]
    if not objects:
        raise InputError(f"{file.path}: the file is empty")
    for place, item in objects:
        if not isinstance(item, dict):
            raise InputError(f"{place}: expected a text, or an object with one")
    header = list(dict.fromkeys(name for _, item in objects for name in item))
    limits.refuse_above(limits.MAX_CELLS, len(header) * len(objects), "cells", file.path)
    text_at = text_position(header, file.options, objects[0][0])
    for place, item in objects:
        if isinstance(item.get(header[text_at]), list | dict):
            raise InputError(f"{place}: '{header[text_at]}' should be one piece of text")
    rows = [(place, [_cell(item.get(name)) for name in header]) for place, item in objects]
    return TextTable.of(header, rows, text_at)


def _cell(value: Any) -> Cell:
    """As text, unless a spreadsheet can hold it exactly."""
    if isinstance(value, list | dict):
        return Cell(json.dumps(value, ensure_ascii=False, default=str))
    if isinstance(value, bytes):
        return Cell(value.decode(errors="backslashreplace"))
    is_number = isinstance(value, int | float) and abs(value) < 10**_EXCEL_DIGITS
    is_date = isinstance(value, datetime.date) and not getattr(value, "tzinfo", None)
    return Cell(value if is_number or is_date else "" if value is None else str(value))
