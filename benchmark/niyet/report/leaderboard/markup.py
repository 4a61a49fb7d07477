"""Tables and notes, drawn for a terminal, in Markdown or in LaTeX."""

from collections.abc import Callable, Sequence
from itertools import accumulate

from niyet.report.formats import plain_table
from niyet.report.tables import Table
from niyet.report.text import for_latex, for_markdown, printable

_PACKAGES = r"% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}."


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
