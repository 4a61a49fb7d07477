"""CSV and its relatives, as spreadsheets save them."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from niyet.data import limits
from niyet.data.formats.columns import candidates
from niyet.data.formats.grid import MAX_TITLE_ROWS, best_header, grid_rows, unnamed_rows
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.read_options import DEFAULT_READ_OPTIONS
from niyet.errors import InputError

SEPARATORS = ",;\t|"
MAX_COLUMNS = 100_000


class _BrokenQuotes(InputError):
    pass


def read(file: InputFile) -> Iterator[RawRow]:
    text, options = file.text, file.options
    with long_cells():
        line, separator, first, named = _find_header(text, file)
        place = f"{file.path}: line {line}"
        try:
            rows = placed_rows(text, line if named else 0, separator, len(first), file)
        except InputError:
            if not named:
                # Raises for a file that is no table of examples, which is then the thing to say.
                unnamed_rows([(place, first)], options)
            raise
    if named:
        return grid_rows(first, rows, options, place)
    return unnamed_rows(rows or [(place, first)], options)


def text_column(file: InputFile) -> list[tuple[str, str]]:
    """Of a table that has no intents, with places. A single column needs no header."""
    text = file.text
    top = next(lines_of(text, file.path), "").rstrip("\r\n")
    # With no separator to be seen, a comma in a text is just a character.
    for separator in sorted("\t;|,", key=lambda s: -len(split_line(top, s))):
        header = split_line(top, separator)
        found = candidates("text", header, file.options) or candidates(
            "text", header, DEFAULT_READ_OPTIONS
        )
        if len(found) == 1:
            rows = placed_rows(text, 1, separator, len(header), file)
            return [(place, cells[found[0]]) for place, cells in rows if found[0] < len(cells)]
    lines = list(islice(filter(str.strip, lines_of(text, file.path)), MAX_TITLE_ROWS))
    if len(lines) > 1 and any(all(len(split_line(n, s)) > 1 for n in lines) for s in SEPARATORS):
        raise InputError(f"{file.path}: can't tell the column of texts; name it 'text'")
    return [(place, cells[0]) for place, cells in placed_rows(text, 0, "\t", 1, file)]


@contextmanager
def long_cells() -> Iterator[None]:
    """A column that is never used may hold whole documents. The limit is the process's."""
    before = csv.field_size_limit(limits.MAX_LINE_CHARACTERS)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def placed_rows(
    text: str, above: int, separator: str, width: int, file: InputFile, padded: bool = True
) -> list[tuple[str, list[str]]]:
    """Those under the first `above` lines. If `padded`, spaces after a separator are dropped."""

    def rows(quoted: bool) -> list[tuple[int, list[str]]]:
        lines = islice(lines_of(text, file.path), above, None)
        found = _rows(lines, above, separator, width, quoted, padded, file)
        return limits.within_row_limit(found, file.path)

    try:
        found = rows(quoted=True)
    except _BrokenQuotes:
        # Most programs write tabs with no quoting, and there a quote mark is just a character.
        if separator != "\t":
            raise
        found = rows(quoted=False)
    return [(f"{file.path}: line {number}", cells) for number, cells in found]


def _rows(
    lines: Iterator[str],
    above: int,
    separator: str,
    width: int,
    quoted: bool,
    padded: bool,
    file: InputFile,
) -> Iterator[tuple[int, list[str]]]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=padded, strict=True, quoting=quoting
    )
    number, cell_count = above + 1, 0
    try:
        for cells in reader:
            if len(cells) > width and "".join(cells[width:]).strip():
                raise InputError(
                    f"{file.path}: line {number}: {len(cells)} cells under {width} columns; "
                    f"put quotes around a text that holds {separator!r}"
                )
            cell_count += len(cells)
            limits.refuse_above(limits.MAX_CELLS, cell_count, "cells", file.path)
            if "".join(cells).strip():
                yield number, cells
            number = above + reader.line_num + 1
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


def _find_header(text: str, file: InputFile) -> tuple[int, str, list[str], bool]:
    """The first row's line, separator and cells, and whether they name both columns."""
    parses, widest = [], 0
    for number, line in enumerate(islice(lines_of(text, file.path), MAX_TITLE_ROWS), 1):
        for separator in SEPARATORS:
            cells = split_line(line.rstrip("\r\n"), separator)
            widest = max(widest, len(cells))
            if len(cells) <= MAX_COLUMNS and any(cells):
                parses.append((number, separator, cells))
    best = best_header([cells for _, _, cells in parses], file.options)
    if best is not None:
        return *parses[best], True
    limits.refuse_above(MAX_COLUMNS, widest, "columns", file.path)
    if not parses:
        raise NoExamples(f"{file.path}: the file is empty")
    # With no names to go by, the separator is the one that splits the most lines.
    separator = max("\t;|,", key=lambda s: sum(s == used and len(c) > 1 for _, used, c in parses))
    rows = [(number, cells) for number, used, cells in parses if used == separator]
    number, cells = next((row for row in rows if sum(map(bool, row[1])) > 1), parses[0][::2])
    return number, separator, cells, False


def split_line(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return []
