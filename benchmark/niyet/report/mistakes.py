"""What `niyet errors` says: for a terminal, a spreadsheet or a program."""

import io
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from niyet.report.tables import Table, csv_text, json_text, plain_table
from niyet.report.text import for_workbook, percent, printable, shortened
from niyet.scoring.mistakes import ErrorReport

_WIDEST_COLUMN = 70
_TERMINAL_CHARACTERS = 100
_HEADERS = {"mistaken_for": "Mostly mistaken for", "answer": "Answered as", "row_id": "Row"}
"""Where it isn't the field's name. Programs read the exported headers, so those never change."""
_TERMINAL_HEADERS = {"Answered as": "Predicted as", "Share": "Fraction"}

PARTS = {
    "intents": ("intent", "rows", "f1", "precision", "recall", "mistaken_for"),
    "confusions": ("intent", "answer", "rows", "share", "reverse", "example"),
    "mistakes": ("confidence", "intent", "answer", "row_id", "place", "text"),
}
"""The fields that each part of the report shows."""
_TITLES = {
    "intents": "Worst intents",
    "confusions": "Most confused pairs",
    "mistakes": "Confident mistakes",
}


def errors_text(report: ErrorReport, top: int) -> str:
    def written(value: Any) -> str:
        if value is None or isinstance(value, float):
            return percent(value)
        return shortened(str(value), _TERMINAL_CHARACTERS)

    tables = []
    for name, title in _TITLES.items():
        headers, *rows = _cells(report, name)
        headers = [_TERMINAL_HEADERS.get(header, header) for header in headers]
        texts = {i for row in rows for i, value in enumerate(row) if isinstance(value, str)}
        title += f" ({top} of {len(rows):,})" if len(rows) > top else ""
        tables.append(Table(title, headers, [list(map(written, r)) for r in rows[:top]], [], texts))
    summary = (
        f"{report.model} on {report.dataset}, seed {report.seed}: "
        f"{len(report.mistakes):,} mistakes in {report.n:,} rows."
    )
    shown = map(plain_table, tables if report.mistakes else [])
    return "\n".join([printable(summary) + "\n", *shown])


def errors_json(report: ErrorReport) -> str:
    return json_text(asdict(report))


def errors_csv(report: ErrorReport, part: str) -> str:
    """As Turkish Excel expects it: a byte order mark, semicolons and decimal commas."""

    def written(value: Any) -> Any:
        return f"{value:.4f}".replace(".", ",") if isinstance(value, float) else value

    text = csv_text((map(written, row) for row in _cells(report, part, with_ids=True)), ";")
    return "\ufeff" + text.removeprefix("\ufeff")


def errors_xlsx(report: ErrorReport) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    book.remove(book.worksheets[0])
    for name, title in _TITLES.items():
        sheet, lines = book.create_sheet(title), _cells(report, name)
        for row, line in enumerate(lines, 1):
            for column, value in enumerate(line, 1):
                is_text = isinstance(value, str)
                cell = sheet.cell(row, column, for_workbook(value) if is_text else value)
                if is_text:
                    cell.data_type = "s"  # or what starts with = would be a formula
                    if "\n" in cell.value:
                        cell.alignment = Alignment(wrap_text=True)  # or Excel shows one line
                elif isinstance(value, float):
                    cell.number_format = "0.0%"
        for column, values in enumerate(zip(*lines, strict=True), 1):
            longest = max(len(value) for value in values if isinstance(value, str))
            width = min(longest + 5, _WIDEST_COLUMN)
            sheet.column_dimensions[get_column_letter(column)].width = width
            sheet.cell(1, column).font = Font(bold=True)
        sheet.freeze_panes, sheet.auto_filter.ref = "A2", sheet.dimensions
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def _cells(report: ErrorReport, part: str, with_ids: bool = False) -> list[list[Any]]:
    """The headers, and then the rows. A column that nothing fills is left out."""
    items: Sequence[object] = getattr(report, part)
    names = [n for n in PARTS[part] if not items or any(getattr(i, n) is not None for i in items)]
    if "place" in names and not with_ids:
        names.remove("row_id")
    headers = [_HEADERS.get(name, name.capitalize()) for name in names]
    return [headers, *([getattr(item, name) for name in names] for item in items)]
