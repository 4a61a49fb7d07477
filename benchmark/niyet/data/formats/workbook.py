"""An Excel workbook."""

import inspect
import io
import logging
import re
import warnings
from collections.abc import Iterator
from typing import Any

from niyet.data import limits
from niyet.data.formats.archive import members
from niyet.data.formats.columns import LABELLED, Kinds
from niyet.data.formats.grid import Cell, Rows, Table, find_header, table_of
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import SPLITS, NoExamples, RawRow, plain_name
from niyet.errors import InputError, first_few, suggest, summarize

logger = logging.getLogger(__name__)

_FILLED_CELL = re.compile(rb"""c\s(?:[^<>]*?\s)?r=["']([A-Za-z]+)(\d{1,12})["'][^<>]*+(?<!/)>""")
_STRING_COUNT = re.compile(rb"""uniqueCount=["'](\d{1,30})""")


def read(file: InputFile) -> Iterator[RawRow]:
    tables = read_tables(file, LABELLED)
    for name, table in tables.items():
        for raw in table.raw_rows(file.options):
            yield raw.with_fields(split=name) if len(tables) > 1 else raw


def read_table(file: InputFile, kinds: Kinds) -> Table:
    [table] = read_tables(file, kinds, whole=True).values()
    return table


def read_tables(file: InputFile, kinds: Kinds, whole: bool = False) -> dict[str, Table]:
    """The sheet with those columns, or one for each split. If `whole`, one with its formats."""
    sheets = {name: rows for name, rows in _sheets(file).items() if rows}
    if not sheets:
        raise InputError(f"{file.path}: {file.options.sheet or 'the workbook'} is empty")
    headers = {name: find_header(rows, kinds, file.options) for name, rows in sheets.items()}
    splits = {name for name in sheets if plain_name(name) in SPLITS and not whole}
    # With no header to go by, a cover or a page of notes is the shorter sheet.
    longest = max(map(len, sheets.values()))
    chosen = [name for name in sheets if headers[name] is not None] or [
        name for name, rows in sheets.items() if 2 * len(rows) > longest or name in splits
    ]
    if len(chosen) > 1 and not splits.issuperset(chosen):
        raise InputError(
            f"{file.path}: the sheets {first_few(chosen, 20)} all hold examples; "
            "choose one with --sheet"
        )
    if len(chosen) < len(sheets):
        logger.info("%s: of its sheets, reading %s", file.path, first_few(chosen))
    tables = {}
    for name in chosen:
        rows = _with_formats(sheets[name], name, file) if whole else sheets[name]
        source = f"{file.path}: {name}: row"
        try:
            tables[name] = table_of(rows, headers[name], source, kinds, file.options)
        except NoExamples as error:
            advice = f"; --sheet chooses among {first_few(list(sheets), 20)}" * (len(sheets) > 1)
            raise NoExamples(f"{error}{advice}") from None
    return tables


def _sheets(file: InputFile) -> dict[str, Rows]:
    """The one that was asked for, or all that are visible."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    content, wanted = file.content(), file.options.sheet
    _refuse_huge_sheets(content, file)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
        names = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        if wanted is not None:
            every = [sheet.name for sheet in sheets]
            names = [name for name in every if plain_name(name) == plain_name(wanted)][:1]
            if not names:
                raise InputError(f"{file.path}: no sheet '{wanted}'; {suggest(wanted, every)}")
        # Up to 0.11 merged cells always load. Later versions have to be asked.
        load: Any = book.get_sheet_by_name
        merged = dict.fromkeys(
            inspect.signature(load).parameters.keys() & {"load_merged_cells"}, True
        )
        return {name: _rows(load(name, **merged), file) for name in names}
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in the Rust parser is no Exception
        raise InputError(f"{file.path}: not a sound workbook ({summarize(error)})") from None


def _rows(sheet: Any, file: InputFile) -> Rows:
    if not sheet.end:
        return []
    limits.refuse_above(limits.MAX_ROWS, sheet.height - 1, "rows", file.path)
    values = sheet.to_python(skip_empty_area=False)
    # People merge an intent's cell down over its examples.
    merged = [area for area in sheet.merged_cell_ranges or [] if area[0][1] <= sheet.end[1]]
    spanned = sum(abs(bottom - top) for (top, _), (bottom, _) in merged)
    limits.refuse_above(limits.MAX_CELLS, spanned, "cells", file.path)
    for (top, column), (bottom, _) in merged:
        for cells in values[top + 1 : bottom + 1]:
            cells[column] = values[top][column]
    rows = ([value if isinstance(value, str) else Cell(value) for value in row] for row in values)
    return [(number, cells) for number, cells in enumerate(rows, 1) if "".join(cells).strip()]


def _with_formats(rows: Rows, name: str, file: InputFile) -> Rows:
    """The fast parser gives no number formats, nor errors, nor formulas that have no value."""
    from openpyxl import load_workbook

    numbered = dict(rows)
    try:
        with warnings.catch_warnings(action="ignore"):  # of features that it would lose on saving
            book = load_workbook(io.BytesIO(file.content()), read_only=True, keep_links=False)
            stored = book[name].iter_rows(1, max(numbered), 1, len(rows[0][1]))
            for number, cells in enumerate(stored, 1):
                if number in numbered:
                    numbered[number] = list(map(_completed, numbered[number], cells))
    except MemoryError:
        raise
    except Exception as error:
        logger.warning("%s: its number formats can't be read (%s)", file.path, summarize(error))
    return list(numbered.items())


def _completed(cell: str, stored: Any) -> str:
    if not cell and stored.data_type in ("e", "f") and isinstance(stored.value, str):
        return stored.value
    if isinstance(cell, Cell) and stored.number_format not in (None, "General"):
        return Cell(cell.value, stored.number_format)
    return cell


def _refuse_huge_sheets(content: bytes, file: InputFile) -> None:
    """The parser sets aside room for the whole rectangle, so one far-off cell can take it all."""
    cells = 0
    for _, part in members(content, file, None, "an .xlsx workbook"):
        columns, height = set(), 0
        for found in _FILLED_CELL.finditer(part):
            columns.add(found[1].upper())
            height = max(height, int(found[2]))
        last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
        width = sum((letter - 64) * 26**power for power, letter in enumerate(last[:8][::-1]))
        cells += width * height
        place = f"{file.path}: with cells as far out as {last[:8].decode()}{height}"
        limits.refuse_above(limits.MAX_CELLS, cells, "cells", place)
        if strings := _STRING_COUNT.search(part[:2000]):
            limits.refuse_above(limits.MAX_CELLS, int(strings[1]), "cells", file.path)
