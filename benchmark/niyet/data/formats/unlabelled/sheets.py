"""A sheet of an Excel workbook, with its cells' types and number formats."""

import io
import logging
import warnings
from typing import Any

from niyet.data.formats.grid import MAX_TITLE_ROWS
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.unlabelled.cells import (
    Cell,
    TextTable,
    header_row,
    note_titles,
    text_position,
    without_names,
)
from niyet.data.formats.workbook import Rows, read_sheets
from niyet.errors import InputError, first_few, summarize

logger = logging.getLogger(__name__)


def read(file: InputFile) -> TextTable:
    sheets = {name: rows for name, rows in read_sheets(file, Cell).items() if rows}
    if not sheets:
        raise InputError(f"{file.path}: the workbook is empty")
    headers = {
        name: header_row(
            [[c.text for c in cells] for _, cells in rows[:MAX_TITLE_ROWS]], file.options
        )
        for name, rows in sheets.items()
    }
    name, *others = [name for name in sheets if headers[name] is not None] or sheets
    if others:
        listed = first_few([name, *others], 20)
        raise InputError(f"{file.path}: the texts could be in {listed}; choose with --sheet")
    if len(sheets) > 1:
        logger.info("%s: of its sheets, reading %s", file.path, name)
    rows = _with_formats(sheets[name], name, file)
    placed = [(f"{file.path}: {name}: row {number}", cells) for number, cells in rows]
    if (at := headers[name]) is None:
        return without_names(placed, file.options)
    place, header = placed[at][0], [cell.text for cell in placed[at][1]]
    note_titles(at, place)
    return TextTable.of(header, placed[at + 1 :], text_position(header, file.options, place))


def _with_formats(rows: Rows, name: str, file: InputFile) -> Rows:
    """The fast parser gives no number formats, nor errors, nor formulas that have no value."""
    from openpyxl import load_workbook

    numbered = dict(rows)
    try:
        with warnings.catch_warnings(action="ignore"):  # of features that it would lose on saving
            sheet = load_workbook(io.BytesIO(file.content()), read_only=True, keep_links=False)[
                name
            ]
            stored = sheet.iter_rows(1, max(numbered), 1, len(rows[0][1]))
            for number, cells in enumerate(stored, 1):
                if number in numbered:
                    numbered[number] = list(map(_completed, numbered[number], cells))
    except MemoryError:
        raise
    except Exception as error:
        logger.warning("%s: its number formats can't be read (%s)", file.path, summarize(error))
    return list(numbered.items())


def _completed(cell: Cell, stored: Any) -> Cell:
    if cell.value == "" and stored.data_type in ("e", "f") and isinstance(stored.value, str):
        return Cell(stored.value)
    is_plain = isinstance(cell.value, str) or stored.number_format in (None, "General")
    return cell if is_plain else Cell(cell.value, stored.number_format)
