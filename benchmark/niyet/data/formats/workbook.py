"""An Excel workbook."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from typing import Any

from niyet.data import limits
from niyet.data.formats import grid
from niyet.data.formats.archive import members
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import SPLITS, NoExamples, RawRow, plain_name
from niyet.errors import InputError, first_few, suggest, summarize

logger = logging.getLogger(__name__)

Rows = list[tuple[int, list[Any]]]
_FILLED_CELL = re.compile(rb"""c\s(?:[^<>]*?\s)?r=["']([A-Za-z]+)(\d{1,12})["'][^<>]*+(?<!/)>""")
_STRING_COUNT = re.compile(rb"""uniqueCount=["'](\d{1,30})""")


def read(file: InputFile) -> Iterator[RawRow]:
    sheets = read_sheets(file)
    headers = {
        name: grid.best_header([cells for _, cells in rows[: grid.MAX_TITLE_ROWS]], file.options)
        for name, rows in sheets.items()
    }
    filled = [name for name, rows in sheets.items() if rows]
    if not filled:
        raise InputError(f"{file.path}: {first_few(list(sheets))}: empty")
    chosen = [name for name in filled if headers[name] is not None]
    splits = [SPLITS.get(plain_name(name)) for name in chosen]
    if len(chosen) > 1 and not all(splits):
        raise InputError(
            f"{file.path}: the sheets {first_few(chosen, 20)} all hold examples; "
            "choose one with --sheet"
        )
    if chosen and len(chosen) < len(filled):
        logger.info("%s: of its sheets, reading %s", file.path, first_few(chosen))
    try:
        for name in chosen or [max(filled, key=lambda name: len(sheets[name]))]:
            for raw in _raw_rows(sheets[name], headers[name], f"{file.path}: {name}", file):
                yield raw.with_fields(split=name) if len(chosen) > 1 else raw
    except NoExamples as error:
        advice = f"; --sheet chooses among {first_few(filled, 20)}" if len(filled) > 1 else ""
        raise InputError(f"{error}{advice}") from None


def _raw_rows(rows: Rows, header_at: int | None, sheet: str, file: InputFile) -> Iterator[RawRow]:
    placed = [(f"{sheet}: row {number}", cells) for number, cells in rows]
    if header_at is None:
        return grid.unnamed_rows(placed, file.options)
    place, header = placed[header_at]
    return grid.grid_rows(header, placed[header_at + 1 :], file.options, place)


def read_sheets(file: InputFile, convert: Callable[[Any], Any] = grid.cell_text) -> dict[str, Rows]:
    """The one that was asked for, or all that are visible. `convert` gets each cell's value."""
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
        return {name: _rows(book.get_sheet_by_name(name), file, convert) for name in names}
    except (InputError, MemoryError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a panic in the Rust parser is no Exception
        raise InputError(f"{file.path}: not a sound workbook ({summarize(error)})") from None


def _rows(sheet: Any, file: InputFile, convert: Callable[[Any], Any]) -> Rows:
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
    return [
        (number, list(map(convert, cells)))
        for number, cells in enumerate(values, 1)
        if any(grid.cell_text(cell).strip() for cell in cells)
    ]


def _refuse_huge_sheets(content: bytes, file: InputFile) -> None:
    """The parser sets aside room for the whole rectangle, so one far-off cell can take it all."""
    cells = 0
    for _, part in members(content, file, "an .xlsx workbook", lambda name: True):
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
