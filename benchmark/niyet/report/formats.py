"""Any table as text: for a terminal, a spreadsheet or a program."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from rich.cells import cell_len

from niyet.data.escaping import as_csv
from niyet.report.tables import Table
from niyet.report.text import for_spreadsheet, printable

JSON_VERSION = 1


def plain_table(table: Table) -> str:
    """Never wrapped or cut to a terminal's width, so that it can be piped and pasted."""
    lines = [[printable(cell) for cell in row] for row in [table.headers, *table.rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])

    def aligned(cell: str, column: int) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column in table.text_columns else gap + cell

    body = ["  ".join(aligned(cell, i) for i, cell in enumerate(line)).rstrip() for line in lines]
    return "\n".join([printable(table.title), *body, *map(printable, table.notes)]) + "\n"


def json_text(content: Mapping[str, Any]) -> str:
    return json.dumps({"format_version": JSON_VERSION, **content}, indent=2) + "\n"


def csv_text(rows: Iterable[Iterable[Any]], delimiter: str = ",") -> str:
    """No text in it is run as a formula."""
    cells = ([for_spreadsheet(v) if isinstance(v, str) else v for v in row] for row in rows)
    return as_csv(cells, delimiter)
