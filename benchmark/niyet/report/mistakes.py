"""What `niyet errors` says: for a terminal, a spreadsheet or a program."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from niyet.data.workbooks import Sheet
from niyet.logs.labelling import INTENT, labelling_workbook
from niyet.report.tables import Table, csv_text, json_text, plain_table
from niyet.report.text import percent, printable, shortened
from niyet.scoring.mistakes import ErrorReport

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
    """Mistakes whose texts are at hand get an empty column, where `apply` finds corrections."""
    sheets = []
    for name, title in _TITLES.items():
        header, *rows = _cells(report, name)
        if "Text" in header:
            header, rows = [*header, INTENT], [[*row, None] for row in rows]
        sheets.append(Sheet(title, header, rows))
    return labelling_workbook(sheets)


def _cells(report: ErrorReport, part: str, with_ids: bool = False) -> list[list[Any]]:
    """The headers, and then the rows. A column that nothing fills is left out."""
    items: Sequence[object] = getattr(report, part)
    names = [n for n in PARTS[part] if not items or any(getattr(i, n) is not None for i in items)]
    if "place" in names and not with_ids:
        names.remove("row_id")
    headers = [_HEADERS.get(name, name.capitalize()) for name in names]
    return [headers, *([getattr(item, name) for name in names] for item in items)]
