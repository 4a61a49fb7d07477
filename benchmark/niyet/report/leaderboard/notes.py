"""A leaderboard's sentences: each table's verdict, and the notes under all of them."""

from collections.abc import Iterator, Sequence

from niyet.report.labels import (
    COSTS,
    PERTURBATION_LABELS,
    SHARED_NOTE,
    USAGE,
    USAGE_NOTE,
    cost_cell,
)
from niyet.report.leaderboard.columns import gain_note, hardware_codes, header
from niyet.report.text import in_words, percent, points
from niyet.runs.train_sizes import describe_size
from niyet.scoring.bootstrap import ALPHA
from niyet.scoring.rows import Leaderboard
from niyet.scoring.verdicts import SAME_EVERYWHERE, LeaderboardRow, Verdict

Rows = Sequence[LeaderboardRow]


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
    if any(cost_cell(result, name) for result in board.results for name in USAGE):
        notes.append(USAGE_NOTE)
    if any(result.shared_costs for result in board.results):
        notes.append(SHARED_NOTE)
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


def usage_notes(rows: Rows, place: str = "") -> list[str]:
    """What else than an intent the models behind an endpoint answered."""
    notes = []
    for row in rows:
        if not (usage := row.usage):
            continue
        facts = []
        if usage.answered_none:
            facts.append(f"{_share(usage.answered_none)} of answers were none, and fall back")
        if usage.invalid_answers:
            facts.append(
                f"{_share(usage.invalid_answers)} of answers were no intent, and are wrong"
            )
        if usage.shortlist_recall is not None:
            facts.append(f"the shortlist's recall was {percent(usage.shortlist_recall)}%")
        notes += [f"{row.model}{place}: {'; '.join(facts)}."] if facts else []
    return notes


def _share(fraction: float) -> str:
    """One row in thousands must not read as none."""
    return f"{percent(fraction)}%" if fraction >= 0.001 else "under 0.1%"


def _detail_notes(board: Leaderboard) -> list[str]:
    notes, tables = [], board.by_dataset().values()
    if any(len(results) > 2 for results in tables):
        notes.append(
            "Ranks allow for every pair in the table being tested, so two models can tie here "
            "although `niyet compare`, which tests one pair, tells them apart. Close scores can "
            "rank out of order, since the test is surer about models that make the same mistakes."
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
        notes.append("Thresholds are of calibrated confidences. 95% intervals are in brackets.")
    return notes


def verdict_lines(board: Leaderboard, table: Rows) -> list[str]:
    """Which model to choose, what it gains over the baseline, and what it gives up."""
    verdict = board.verdict(table)
    lines = [
        verdict_sentence(board, table),
        _why_tied(board, table, verdict),
        _over_baseline(board, table, verdict),
        _cheaper(board, table, verdict),
        " ".join(_given_up(verdict)),
    ]
    return [line for line in lines if line]


def verdict_sentence(board: Leaderboard, table: Rows) -> str:
    verdict, cost = board.verdict(table), COSTS[board.cost]
    label, ranked = header(board.metric), [row for row in table if row.rank]
    having = [row for row in table if board.metric in row.scores]
    if not ranked:
        return "No model is ranked." if having else f"No model has {label} here, so none is ranked."
    if len(ranked) == 1:
        which = " that is ranked" if having[1:] else f" with {label}" if table[1:] else ""
        return f"{ranked[0].model} is the only model{which}."
    if len(verdict.best) == 1 and len(ranked) == 2:
        return f"{ranked[0].model} is clearly ahead of {ranked[1].model}."
    if len(verdict.best) == 1:
        top = f"{verdict.best[0]} is the best of {len(ranked)} models"
        return f"{top}, and clearly ahead of the others."
    among = f" among {len(ranked)} models" * (len(ranked) > len(verdict.best))
    tied = f"{in_words(verdict.best)} are tied for best{among}"
    lacking = verdict.unmeasured
    unknown = f" No {cost.noun} is known for {in_words(lacking)}." if lacking else ""
    if len(verdict.best) - len(lacking) < 2:
        return f"{tied}.{unknown}"
    if not verdict.cheapest:
        return f"{tied}; their {cost.noun} wasn't measured on the same hardware.{unknown}"
    best = [row for row in table if row.model in verdict.best]
    named = [*verdict.cheapest, *verdict.as_cheap]
    cheapest = in_words([_priced(board, _row(table, model), best) for model in named])
    if verdict.as_cheap:
        alike = "and about the same" + " on the same hardware" * (len(verdict.cheapest) > 1)
        return f"{tied}; {cheapest} are the cheapest of them by {cost.noun}, {alike}.{unknown}"
    return f"{tied}; the cheapest of them by {cost.noun} is {cheapest}.{unknown}"


def _why_tied(board: Leaderboard, table: Rows, verdict: Verdict) -> str:
    if not verdict.pairwise_behind:
        return ""
    count = sum(board.metric in row.ranks for row in table)
    return (
        f"Tested as one pair, as `niyet compare` does, {verdict.best[0]} beats "
        f"{in_words(verdict.pairwise_behind)}. They tie here because ranks allow for all "
        f"{count * (count - 1) // 2} pairs being tested."
    )


def _over_baseline(board: Leaderboard, table: Rows, verdict: Verdict) -> str:
    if board.baseline is None or not verdict.best:
        return ""
    top = _row(table, verdict.best[0])
    if top.model == board.baseline:
        return f"No model scores above the baseline, {top.model}."
    if not (gain := top.gains.get(board.metric)):
        return f"The baseline, {board.baseline}, has no score here, so there are no gains."
    low, high = map(points, gain.interval)
    doubt = "" if gain.p_value < ALPHA else ", which may be luck"
    return (
        f"{top.model} gains {percent(gain.value)} points over the baseline, {board.baseline} "
        f"(95% interval {low} to {high}){doubt}."
    )


def _cheaper(board: Leaderboard, table: Rows, verdict: Verdict) -> str:
    if verdict.cheaper is None:
        return ""
    row = _row(table, verdict.cheaper)
    return (
        f"The best of the far cheaper models, by {COSTS[board.cost].noun}, is "
        f"{_priced(board, row, table)}, {percent(row.behind[board.metric].value)} points behind."
    )


def _given_up(verdict: Verdict) -> Iterator[str]:
    """By the models that the other sentences name."""
    named = [*verdict.best, *filter(None, [verdict.cheaper])]
    if lacking := [model for model in named if model in verdict.without_entities]:
        yield f"{in_words(lacking)} {'extract' if lacking[1:] else 'extracts'} no entities."
    for model in (model for model in named if model in verdict.brittle):
        name, drop = verdict.brittle[model]
        kind = PERTURBATION_LABELS.get(name, name).lower()
        yield f"{model} loses {percent(drop)} points with {kind}."


def _priced(board: Leaderboard, row: LeaderboardRow, among: Rows) -> str:
    mixed = board.cost != SAME_EVERYWHERE and len({tuple(one.hardware) for one in among}) > 1
    place = f" on {row.hardware[0]}" if mixed else ""
    return f"{row.model} ({cost_cell(row, board.cost)}){place}"


def _row(table: Rows, model: str) -> LeaderboardRow:
    return next(row for row in table if row.model == model)
