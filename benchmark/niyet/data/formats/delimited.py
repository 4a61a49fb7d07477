"""CSV and its relatives, as spreadsheets save them."""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from niyet.data import limits
from niyet.data.formats.columns import Kinds, is_certain
from niyet.data.formats.grid import MAX_TITLE_ROWS, EmptyFile, Rows, Table, find_header, table_of
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.errors import InputError

_SEPARATORS = "\t;|,"
"""Those that texts hold least come first."""
_NO_SEPARATOR = "\uffff"
"""In a single column, a comma or a tab is just a character."""
_MIN_ROWS_ALIKE = 0.75
"""Of a table's first rows, the share that are equally wide. The others may be titles."""


class _BrokenQuotes(InputError):
    pass


def read_table(file: InputFile, kinds: Kinds) -> Table:
    source = f"{file.path}: line"
    with _long_cells():
        separator, opening, header_at = _layout(file, kinds)
        try:
            rows = opening[: header_at or 0] + _body(file, separator, opening[header_at or 0][0])
        except _BrokenQuotes:
            # Raises for a file that is no such table, which is then the thing to say.
            table_of(opening, header_at, source, kinds, file.options)
            raise
    table = table_of(rows or opening, header_at, source, kinds, file.options)
    width = len(table.header)
    for place, cells in table.rows:
        if len(cells) > width and "".join(cells[width:]).strip():
            raise InputError(
                f"{place}: {len(cells)} cells under {width} columns; "
                f"put quotes around a text that holds {separator!r}"
            )
    return table if separator == _NO_SEPARATOR else replace(table, separator=separator)


def _layout(file: InputFile, kinds: Kinds) -> tuple[str, Rows, int | None]:
    """The separator, the first rows, and the header's position among them."""
    openings = {s: _opening(file, s) for s in (_NO_SEPARATOR, *_SEPARATORS)}
    if not all(openings.values()):
        raise EmptyFile(f"{file.path}: the file is empty")
    widest = max(len(cells) for rows in openings.values() for _, cells in rows)
    limits.refuse_above(limits.MAX_COLUMNS, widest, "columns", file.path)
    alike = {s: min(_rows_alike(openings[s]), _MIN_ROWS_ALIKE) for s in _SEPARATORS}
    usual = max(alike, key=alike.__getitem__)
    has_columns = len(kinds) > 1 or (alike[usual] == _MIN_ROWS_ALIKE and len(openings[usual]) > 1)
    headers = {}
    for separator, rows in openings.items():
        if (at := find_header(rows, kinds, file.options)) is not None:
            header, *below = (cells for _, cells in rows[at:])
            certain = is_certain(header, file.options, kinds)
            if separator == _NO_SEPARATOR:  # above columns, a lone name is a title
                fits = certain or not has_columns
            else:  # above whole lines, it is a text with a comma in it
                fits = len(header) > 1 and 2 * sum(len(cells) > 1 for cells in below) >= len(below)
            if fits:
                headers[separator, at] = len(header) > 1, certain, len(header)
    no_header = usual if has_columns else _NO_SEPARATOR, None
    separator, header_at = max(headers, key=headers.__getitem__) if headers else no_header
    return separator, openings[separator], header_at


def _rows_alike(rows: Rows) -> float:
    """The share that have the most usual number of cells, if that is two or more."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    return max(widths.values(), default=0) / len(rows)


def _opening(file: InputFile, separator: str) -> Rows:
    """Leniently, since this separator is only a guess."""
    rows: Rows = []
    with suppress(_BrokenQuotes):
        for row in islice(_rows(file, 1, separator, skipinitialspace=True), MAX_TITLE_ROWS):
            rows.append(row)
    return rows


def _body(file: InputFile, separator: str, start: int) -> Rows:
    """Spaces after a separator belong to the cells, unless the header or a quote has them."""
    top = next(islice(lines_of(file.text, file.path), start - 1, None))
    padded = f"{separator} " in top or f'{separator} "' in file.text

    def rows(quoting: int) -> Rows:
        found = _rows(file, start, separator, skipinitialspace=padded, strict=True, quoting=quoting)
        return limits.within_row_limit(found, file.path)

    try:
        return rows(csv.QUOTE_MINIMAL)
    except _BrokenQuotes:
        # Most programs write tabs with no quoting, and there a quote mark is just a character.
        if separator not in ("\t", _NO_SEPARATOR):
            raise
        return rows(csv.QUOTE_NONE)


def _rows(
    file: InputFile, start: int, separator: str, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    lines = islice(lines_of(file.text, file.path), start - 1, None)
    reader = csv.reader(lines, delimiter=separator, **dialect)
    number, cell_count = start, 0
    try:
        for cells in reader:
            cell_count += len(cells)
            limits.refuse_above(limits.MAX_CELLS, cell_count, "cells", file.path)
            if "".join(cells).strip():
                yield number, cells
            number = start + reader.line_num
    except csv.Error as error:
        place = f"{file.path}: line {number}"
        if "field limit" in str(error):
            raise _BrokenQuotes(
                f"{place}: a quoted cell runs past the limit of "
                f"{limits.MAX_LINE_CHARACTERS:,} characters; is its quote closed?"
            ) from None
        raise _BrokenQuotes(
            f"{place}: broken quotes ({error}); a cell that holds a quote mark "
            "must be in quotes itself, with the mark doubled"
        ) from None


@contextmanager
def _long_cells() -> Iterator[None]:
    """A column that is never used may hold whole documents. The limit is the process's."""
    before = csv.field_size_limit(limits.MAX_LINE_CHARACTERS)
    try:
        yield
    finally:
        csv.field_size_limit(before)
