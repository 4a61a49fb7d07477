"""The columns that a user can pick, and how their cells are written."""

from collections.abc import Sequence

from niyet.errors import InputError, require_choice
from niyet.report.labels import COSTS, USAGE, cost_cell, gain_cell
from niyet.report.text import percent
from niyet.scoring.metrics import METRICS
from niyet.scoring.rows import CurvePoint, Leaderboard
from niyet.scoring.verdicts import LeaderboardRow

GAIN = "gain"


def check_columns(board: Leaderboard, columns: Sequence[str]) -> None:
    scored = {name for result in board.results for name in result.scores}
    for name in columns:
        require_choice("column", name, {*METRICS, *scored, *COSTS, *USAGE, GAIN})
        if name == GAIN and board.baseline is None:
            raise InputError("the column gain needs --baseline MODEL")
        if not any(cell(board, result, name) for result in board.results):
            raise InputError(f"no result here has {name}, so its column would be empty")


def with_gain(board: Leaderboard, columns: Sequence[str]) -> list[str]:
    """A baseline brings its column: after the metric that it is of, or else last."""
    if board.baseline is None or GAIN in columns:
        return list(columns)
    place = columns.index(board.metric) + 1 if board.metric in columns else len(columns)
    return [*columns[:place], GAIN, *columns[place:]]


def header(name: str) -> str:
    if cost := COSTS.get(name) or USAGE.get(name):
        return cost.header
    return METRICS[name].label if name in METRICS else "Gain" if name == GAIN else name


def cell(board: Leaderboard, row: LeaderboardRow, name: str) -> str:
    if name in COSTS or name in USAGE:
        return cost_cell(row, name)
    if name != GAIN:
        return score_cell(row, name)
    if gain := row.gains.get(board.metric):
        return gain_cell(gain)
    return "baseline" if row.model == board.baseline else ""


def score_cell(row: LeaderboardRow | CurvePoint, name: str) -> str:
    if name not in row.intervals:
        return f"{row.scores[name]:.4g}" if name in row.scores else ""
    value, (low, high) = row.scores[name], row.intervals[name]
    return f"{percent(value)} ±{percent(max(value - low, high - value))}"


def gain_note(board: Leaderboard) -> str:
    return (
        f"Gain is in points of {header(board.metric)} over {board.baseline}, with a paired 95% "
        "interval that isn't corrected for the number of models."
    )


def hardware_codes(board: Leaderboard) -> dict[str, str]:
    """A short name for each kind of hardware."""
    names = sorted({name for result in board.results for name in result.hardware})
    return {name: f"H{number}" for number, name in enumerate(names, 1)}


def hardware_legend(board: Leaderboard, rows: Sequence[LeaderboardRow]) -> str:
    here = {name for row in rows for name in row.hardware}
    codes = hardware_codes(board).items()
    legend = "; ".join(f"{code} is {name}" for name, code in codes if name in here)
    return f"{legend}." + " Times and memory compare only on the same hardware." * (len(here) > 1)
