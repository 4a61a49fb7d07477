"""What `niyet errors` says: for a terminal, a spreadsheet or a program."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from niyet.report.formats import JSON_VERSION, plain_table
from niyet.report.tables import Table
from niyet.report.text import for_spreadsheet, for_workbook, percent, printable, shortened
from niyet.scoring.mistakes import ErrorReport

_WIDEST_COLUMN = 70
_TERMINAL_CHARACTERS = 100
# Programs read the exported headers, so those never change.
_TERMINAL_HEADERS = {"Answered as": "Predicted as", "Share": "Fraction"}


class ReportSection(NamedTuple):
    title: str
    columns: dict[str, str]
    """The header of each field."""


PARTS = {
    "intents": ReportSection(
        "Worst intents",
        {
            "intent": "Intent",
            "rows": "Rows",
            "f1": "F1",
            "precision": "Precision",
            "recall": "Recall",
            "mistaken_for": "Mostly mistaken for",
        },
    ),
    "confusions": ReportSection(
        "Most confused pairs",
        {
            "intent": "Intent",
            "answer": "Answered as",
            "rows": "Rows",
            "share": "Share",
            "reverse": "Reverse",
            "example": "Example",
        },
    ),
    "mistakes": ReportSection(
        "Confident mistakes",
        {
            "confidence": "Confidence",
            "intent": "Intent",
            "answer": "Answered as",
            "row_id": "Row",
            "place": "Place",
            "text": "Text",
        },
    ),
}


def errors_text(report: ErrorReport, top: int) -> str:
    def written(value: Any) -> str:
        if value is None or isinstance(value, float):
            return percent(value)
        return shortened(str(value), _TERMINAL_CHARACTERS)

    tables = []
    for name, part in PARTS.items():
        headers, *rows = _cells(report, name)
        headers = [_TERMINAL_HEADERS.get(header, header) for header in headers]
        texts = {i for row in rows for i, value in enumerate(row) if isinstance(value, str)}
        title = f"{part.title} ({top} of {len(rows):,})" if len(rows) > top else part.title
        tables.append(Table(title, headers, [list(map(written, r)) for r in rows[:top]], [], texts))
    summary = (
        f"{report.model} on {report.dataset}, seed {report.seed}: "
        f"{len(report.mistakes):,} mistakes in {report.n:,} rows."
    )
    shown = map(plain_table, tables if report.mistakes else [])
    return "\n".join([printable(summary) + "\n", *shown])


def errors_json(report: ErrorReport) -> str:
    return json.dumps({"format_version": JSON_VERSION, **asdict(report)}, indent=2) + "\n"


def errors_csv(report: ErrorReport, part: str) -> str:
    """As Turkish Excel expects it: a byte order mark, semicolons and decimal commas."""

    def written(value: Any) -> Any:
        if isinstance(value, float):
            return f"{value:.4f}".replace(".", ",")
        return for_spreadsheet(value) if isinstance(value, str) else value

    output = io.StringIO()
    writer = csv.writer(output, delimiter=";", lineterminator="\n")
    writer.writerows(map(written, row) for row in _cells(report, part, with_ids=True))
    return f"\ufeff{output.getvalue()}"


def errors_xlsx(report: ErrorReport) -> bytes:
    from openpyxl import Workbook
    from openpyxl.styles import Alignment, Font
    from openpyxl.utils import get_column_letter

    book = Workbook()
    book.remove(book.worksheets[0])
    for name, part in PARTS.items():
        sheet, lines = book.create_sheet(part.title), _cells(report, name)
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
    columns = {
        name: header
        for name, header in PARTS[part].columns.items()
        if not items or any(getattr(item, name) is not None for item in items)
    }
    if "place" in columns and not with_ids:
        del columns["row_id"]
    return [list(columns.values()), *([getattr(item, name) for name in columns] for item in items)]
