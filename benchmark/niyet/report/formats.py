"""A leaderboard as text: for a terminal, Markdown, LaTeX, a spreadsheet or a program."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from rich.cells import cell_len

from niyet.data.escaping import with_byte_order_mark
from niyet.report import thesis
from niyet.report.labels import CREDITS
from niyet.report.tables import Table, leaderboard_notes, leaderboard_tables
from niyet.report.text import for_latex, for_markdown, for_spreadsheet, printable
from niyet.scoring.curves import CurvePoint
from niyet.scoring.out_of_scope import OutOfScope
from niyet.scoring.rows import Leaderboard, Result
from niyet.scoring.verdicts import LeaderboardRow

JSON_VERSION = 1
_ENDS = ((0, "low"), (1, "high"))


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
    output = io.StringIO()
    cells = ([for_spreadsheet(v) if isinstance(v, str) else v for v in row] for row in rows)
    csv.writer(output, delimiter=delimiter, lineterminator="\n").writerows(cells)
    return with_byte_order_mark(output.getvalue())


def to_table(board: Leaderboard) -> str:
    notes = "".join(f"{printable(note)}\n" for note in leaderboard_notes(board))
    return "\n".join([*map(plain_table, leaderboard_tables(board)), notes])


def to_markdown(board: Leaderboard) -> str:
    blocks = []
    for table in leaderboard_tables(board):
        rule = [":--" if i in table.text_columns else "--:" for i in range(len(table.headers))]
        cells = [list(map(for_markdown, row)) for row in [table.headers, *table.rows]]
        lines = [f"| {' | '.join(row)} |" for row in [cells[0], rule, *cells[1:]]]
        blocks += [f"### {for_markdown(table.title)}", "\n".join(lines)]
        blocks += map(for_markdown, table.notes)
    return "\n\n".join([*blocks, *map(for_markdown, leaderboard_notes(board))]) + "\n"


def to_latex(board: Leaderboard) -> str:
    notes = " ".join(map(for_latex, leaderboard_notes(board)))
    head = "% Needs \\usepackage{booktabs,graphicx} and \\usepackage[T1]{fontenc}."
    return "\n\n".join([head, *map(_latex_table, leaderboard_tables(board)), notes]) + "\n"


def to_json(board: Leaderboard) -> str:
    tables: list[tuple[list[str], Sequence[LeaderboardRow]]] = [
        *(([dataset], results) for dataset, results in board.by_dataset().items()),
        *((means[0].datasets, means) for means in board.mean_tables()),
    ]
    content: dict[str, Any] = {
        "metric": board.metric,
        "cost": board.cost,
        "target_precision": board.target_precision,
        "results": [_flat(result) for result in board.results],
        "means": [_flat(mean) for mean in board.means],
        "verdicts": [{"datasets": names, **asdict(board.verdict(rows))} for names, rows in tables],
        "learning_curves": [_flat(point) for point in board.curves],
        "incomplete": [asdict(missing) for missing in board.incomplete],
        "superseded": board.superseded,
    }
    if thesis.concerns(board.by_dataset()):
        reported = thesis.REPORTED_F1.items()
        f1 = {model: dict(zip(thesis.COLUMNS, scores, strict=True)) for model, scores in reported}
        content["reported_on_private_data"] = {"source": thesis.SOURCE, "f1_percent": f1}
    return json_text(content)


def to_csv(board: Leaderboard) -> str:
    rows = []
    for results in board.by_dataset().values():
        optimal = board.verdict(results).unbeaten
        rows += [_csv_row(result, board.metric, result.model in optimal) for result in results]
    names = dict.fromkeys(["model", "dataset", *(name for row in rows for name in row)])
    return csv_text([names, *(map(row.get, names) for row in rows)])


def _latex_table(table: Table) -> str:
    alignment = "".join("l" if i in table.text_columns else "r" for i in range(len(table.headers)))
    header, *rows = (rf"{' & '.join(map(for_latex, r))} \\" for r in [table.headers, *table.rows])
    lines = [
        r"\begin{table*}",
        r"\centering",
        rf"\caption{{{for_latex(' '.join([f'{table.title}.', *table.notes]))}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table*}",
    ]
    return "\n".join(lines)


def _flat(row: LeaderboardRow | CurvePoint) -> dict[str, Any]:
    fields = asdict(row)
    numbers = {**fields.pop("scores"), **fields.pop("costs", {})}
    return {"model": row.model, **numbers, **fields}


def _out_of_scope_cells(found: OutOfScope) -> dict[str, Any]:
    ends = {f"auroc_{end}": found.auroc_interval[i] for i, end in _ENDS}
    cells = {"n": found.n, "auroc": found.auroc, **ends, "recall": found.recall}
    return {f"out_of_scope_{name}": value for name, value in cells.items()}


def _csv_row(result: Result, metric: str, pareto_optimal: bool) -> dict[str, Any]:
    fallback = vars(result.fallback) if result.fallback else {}
    return {
        "model": result.model,
        "dataset": result.dataset,
        "protocol": result.protocol,
        "model_written": result.model_written,
        "language": result.language,
        "n": result.n,
        "rank": result.rank,
        "unbeaten": pareto_optimal,
        **result.scores,
        **{f"{name}_{end}": ends[i] for name, ends in result.intervals.items() for i, end in _ENDS},
        **{f"{metric}_drop_{name}": d[metric] for name, d in result.drops.items() if metric in d},
        **{f"fallback_{name}": value for name, value in fallback.items()},
        **(_out_of_scope_cells(result.out_of_scope) if result.out_of_scope else {}),
        "seeds": "; ".join(map(str, result.seeds)),
        "trials": result.trials,
        "search_seconds": result.search_seconds,
        **result.costs,
        "hardware": "; ".join(result.hardware),
        **{name: value for name in CREDITS if (value := getattr(result, name))},
    }
