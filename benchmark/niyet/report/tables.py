"""A table, and how it is written: as text, Markdown, LaTeX, CSV or JSON."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from rich.cells import cell_len

from niyet.data.escaping import as_csv
from niyet.report.text import for_latex, for_markdown, for_spreadsheet, printable

TableColumns = list[tuple[str, list[str]]]
JSON_VERSION = 1
_PACKAGES = r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}."


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    text_columns: Collection[int] = (1,)
    """The others hold numbers, and are set to the right."""
    bold: Collection[tuple[int, int]] = ()
    """Cells, by row and column."""
    spans: Sequence[tuple[str, int]] = ()
    """Headings above the headers, each with the number of columns under it."""


def table_of(
    title: str,
    columns: TableColumns,
    texts: Collection[str] = ("Model",),
    notes: Sequence[str] = (),
) -> Table:
    """Without the columns that are empty."""
    headers, cells = zip(*(column for column in columns if any(column[1])), strict=True)
    rows = [list(row) for row in zip(*cells, strict=True)]
    text_columns = [place for place, header in enumerate(headers) if header in texts]
    return Table(title, list(headers), rows, list(notes), text_columns)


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


def as_text(tables: Sequence[Table], notes: Sequence[str]) -> str:
    return "\n".join([*map(plain_table, tables), "".join(f"{printable(n)}\n" for n in notes)])


def as_markdown(tables: Sequence[Table], notes: Sequence[str]) -> str:
    blocks = []
    for table in tables:
        # Markdown has one row of headers, and no cell that spans columns.
        above = [name for name, width in table.spans for _ in range(width)]
        headers = [
            for_markdown(f"{above[i]}: {header}" if above and above[i] else header)
            for i, header in enumerate(table.headers)
        ]
        rule = [":--" if i in table.text_columns else "--:" for i in range(len(headers))]
        rows = [headers, rule, *_cells(table, for_markdown, "**%s**")]
        lines = "\n".join(f"| {' | '.join(row)} |" for row in rows)
        blocks += [f"### {for_markdown(table.title)}", lines, *map(for_markdown, table.notes)]
    return "\n\n".join([*blocks, *map(for_markdown, notes)]) + "\n"


def as_latex(tables: Sequence[Table], notes: Sequence[str]) -> str:
    blocks = [_PACKAGES, *map(_latex_table, tables), " ".join(map(for_latex, notes))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _latex_table(table: Table) -> str:
    alignment = "".join("l" if i in table.text_columns else "r" for i in range(len(table.headers)))
    cells = [list(map(for_latex, table.headers)), *_cells(table, for_latex, r"\textbf{%s}")]
    header, *rows = (rf"{' & '.join(row)} \\" for row in cells)
    title = for_latex(table.title)
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption[{{{title}}}]{{{' '.join([f'{title}.', *map(for_latex, table.notes)])}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", *_latex_spans(table.spans), header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def _latex_spans(spans: Sequence[tuple[str, int]]) -> list[str]:
    if not spans:
        return []
    heads = (rf"\multicolumn{{{width}}}{{c}}{{{for_latex(name)}}}" for name, width in spans)
    ends = zip(spans, accumulate(width for _, width in spans), strict=True)
    rules = (rf"\cmidrule(lr){{{end - width + 1}-{end}}}" for (name, width), end in ends if name)
    return [rf"{' & '.join(heads)} \\", " ".join(rules)]


def _cells(table: Table, escaped: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [(bold if (i, j) in table.bold else "%s") % escaped(text) for j, text in enumerate(row)]
        for i, row in enumerate(table.rows)
    ]
