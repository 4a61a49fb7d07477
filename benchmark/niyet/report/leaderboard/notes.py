"""What is said once, under all of a leaderboard's tables."""

from collections.abc import Sequence

from niyet.report.labels import COSTS
from niyet.report.leaderboard.columns import gain_note, hardware_codes, header
from niyet.runs.train_sizes import describe_size
from niyet.scoring.rows import Leaderboard


def leaderboard_notes(board: Leaderboard, picked: Sequence[str] = ()) -> list[str]:
    """With `picked` columns, the tables are the rankings alone."""
    notes = missing_notes(board)
    if board.results:
        notes.append(
            "Scores are in percent, pooled over folds, ± a 95% interval. "
            "Models that a paired test can't tell apart share a rank."
        )
    if any(result.gains for result in board.results):
        notes.append(gain_note(board))
    if not picked:
        notes += _detail_notes(board)
    if not picked or COSTS.keys() & picked:
        if any(result.version_1_costs for result in board.results):
            notes.append("Costs that an earlier release measured wrongly are left blank.")
        if len(hardware := list(hardware_codes(board))) == 1:
            notes.append(f"Costs were measured on {hardware[0]}.")
    if any("@" in result.dataset for result in board.results):
        notes.append("A dataset's name with @ marks an earlier run on other rows or folds.")
    if board.superseded:
        notes.append(
            f"Earlier results that a run with the same names has replaced: {board.superseded}. "
            "`niyet leaderboard --all` shows them."
        )
    return notes


def missing_notes(board: Leaderboard) -> list[str]:
    notes = [
        f"Not ranked: {missing.model} on {missing.dataset}"
        + (f" ({describe_size(missing.train_size)})" if missing.train_size else "")
        + f", with {missing.finished_jobs} of {missing.jobs} jobs finished."
        for missing in board.incomplete
    ]
    return notes + [
        f"No mean for {one.model} over {', '.join(one.datasets)}: its runs differ in "
        f"{', '.join(one.settings) or 'their code or files'}."
        for one in board.unaveraged
    ]


def _detail_notes(board: Leaderboard) -> list[str]:
    notes, tables = [], board.by_dataset().values()
    if any(len(results) > 2 for results in tables):
        notes.append(
            "Ranks allow for every pair in the table being tested, so two models can tie here "
            "although `niyet compare`, which tests one pair, tells them apart."
        )
    if any(board.verdict(results).unbeaten for results in tables):
        notes.append(
            "Pareto marks a model that no other on the same hardware beats on both "
            f"{header(board.metric)} and {COSTS[board.cost].noun}. "
            "Times within 20% and sizes within 10% count as equal, and the score decides."
        )
    if any(result.searches for result in board.results):
        notes.append("Search time is that of one fold's trials, and Training that of the refit.")
    if any(result.fallback for result in board.results):
        notes.append(
            "Thresholds are of calibrated confidences. 95% intervals are in brackets."
        )
    return notes
