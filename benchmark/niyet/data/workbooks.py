"""Writes Excel workbooks, in which a text stays a text."""

import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from niyet.data.escaping import needs_guard
from niyet.data.formats.grid import Cell

_CHOICES = "Intents"
_WIDEST_COLUMN, _INPUT_WIDTH, _ROWS_MEASURED = 70, 24, 200
_CHARACTER_CODE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")

Value = str | int | float | None


@dataclass(frozen=True)
class Sheet:
    """A float is a fraction, and a `Cell` keeps its own value and format."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value]]
    prompts: Mapping[str, str] = field(default_factory=dict)
    """By the name of each column that is to be filled in from a drop-down."""


def workbook(sheets: Sequence[Sheet], choices: Sequence[str] = ()) -> bytes:
    """With no `choices`, a drop-down offers the first sheet's first column.

    No text may have a control character, which XML can't hold.
    """
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    first = f"'{sheets[0].title}'!$A$2:$A${len(sheets[0].rows) + 1}"
    source = f"{_CHOICES}!$A$1:$A${len(choices)}" if choices else first
    for sheet in sheets:
        _fill(book.create_sheet(sheet.title), sheet, source)
    if choices:
        # A list that is typed into the drop-down itself holds 255 characters at most.
        hidden = book.create_sheet(_CHOICES)
        hidden.sheet_state = "hidden"
        for name in choices:
            hidden.append([_cell(hidden, name)])
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def _fill(target: Any, sheet: Sheet, source: str) -> None:
    from openpyxl.styles import Font, PatternFill
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.datavalidation import DataValidation

    lines = [sheet.header, *sheet.rows]
    inputs = [at for at, name in enumerate(sheet.header) if name in sheet.prompts]
    for at, values in enumerate(zip(*lines[:_ROWS_MEASURED], strict=True)):
        letter = get_column_letter(at + 1)
        width = min(max(len(v) for v in values if isinstance(v, str)) + 5, _WIDEST_COLUMN)
        target.column_dimensions[letter].width = _INPUT_WIDTH if at in inputs else width
        if at in inputs:
            drop_down = DataValidation(
                "list",
                source,
                allow_blank=True,
                showErrorMessage=False,  # so it takes a new name too
                showInputMessage=True,
                prompt=sheet.prompts[sheet.header[at]],
                sqref=f"{letter}2:{letter}{max(len(lines), 2)}",
            )
            target.data_validations.append(drop_down)
    target.freeze_panes = "A2"
    target.auto_filter.ref = f"A1:{get_column_letter(len(sheet.header))}{len(lines)}"
    yellow = PatternFill("solid", start_color="FFF2CC")
    for number, line in enumerate(lines):
        cells = [_cell(target, value) for value in line]
        for at in inputs:
            cells[at].fill, cells[at].number_format = yellow, "@"  # or the name 1.10 becomes a date
        if not number:
            for cell in cells:
                cell.font = Font(bold=True)
        target.append(cells)


def _cell(target: Any, value: Value) -> Any:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment

    number_format = "0.0%" if isinstance(value, float) else None
    if isinstance(value, Cell):
        value, number_format = value.value, value.number_format
    if not isinstance(value, str):
        cell = WriteOnlyCell(target, value)
        if number_format:
            cell.number_format = number_format
        return cell
    cell = WriteOnlyCell(target)
    if value:
        cell.value = _CHARACTER_CODE.sub("_x005F_", value)  # or Excel shows _x0041_ as A
        cell.data_type = "s"  # or what starts with = would be a formula
    if needs_guard(value):
        cell.quotePrefix = True  # and would become one when it is edited
    if "\n" in value:
        cell.alignment = Alignment(wrap_text=True)  # or Excel shows one line
    return cell
