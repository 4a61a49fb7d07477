"""What follows a run: each ranking and its verdict, narrow enough for a terminal."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from rich.cells import cell_len, chop_cells

from niyet.report.labels import COSTS, USAGE
from niyet.report.leaderboard.notes import leaderboard_notes
from niyet.report.leaderboard.tables import dataset_table, mean_table
from niyet.report.tables import Table, plain_table
from niyet.report.text import in_words, printable
from niyet.scoring.rows import Leaderboard

WIDTH = 100
_WHERE_THEY_FIT = (*USAGE, "fit_seconds", "size_bytes", "span_f1", "accuracy")
"""The last is the first to go."""
_NARROWEST_NAME = 10


def to_summary(board: Leaderboard) -> str:
    rankings = [
        *(partial(dataset_table, board, results) for results in board.by_dataset().values()),
        *(partial(mean_table, board, means) for means in board.mean_tables()),
    ]
    notes = leaderboard_notes(board, [board.metric, board.cost])
    if board.results or board.curves:
        notes.append(f"--details adds {in_words(_left_out(board))}.")
    blocks = [plain_table(_fitted(ranking, board)) for ranking in rankings]
    return "\n".join(map(_wrapped, [*blocks, "".join(f"{printable(n)}\n" for n in notes)]))


def _left_out(board: Leaderboard) -> list[str]:
    held = {
        "the other scores and costs": True,
        "perturbations": any(result.drops or result.contrast for result in board.results),
        "fallback thresholds": any(result.fallback for result in board.results),
        "learning curves": bool(board.curves),
    }
    return [name for name, present in held.items() if present]


def _fitted(ranking: Callable[[Sequence[str]], Table], board: Leaderboard) -> Table:
    """Columns go before a name is broken, and no name is cut."""
    for count in reversed(range(len(_WHERE_THEY_FIT) + 1)):
        names = dict.fromkeys([board.metric, board.cost, *_WHERE_THEY_FIT[:count]])
        table = ranking(sorted(names, key=lambda name: (name in USAGE, name in COSTS)))
        rule = plain_table(table).split("\n")[2]
        if len(rule) <= WIDTH:
            return table
    column = table.headers.index("Model")
    room = max(len(rule.split()[column]) - (len(rule) - WIDTH), _NARROWEST_NAME)
    rows = [
        [part if place == column else text * (not line) for place, text in enumerate(row)]
        for row in table.rows
        for line, part in enumerate(chop_cells(printable(row[column]), room))
    ]
    return replace(table, rows=rows)


def _wrapped(text: str) -> str:
    lines = []
    for line in text.splitlines():
        parts = [line]
        if cell_len(line) > WIDTH:
            parts = textwrap.wrap(line, WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        # textwrap counts characters, and some take two columns.
        lines += [piece for part in parts for piece in chop_cells(part, WIDTH)]
    return "".join(f"{line}\n" for line in lines)
