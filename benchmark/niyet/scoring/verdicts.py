"""Quality against cost: the best models, the cheapest of those, and the Pareto-optimal ones."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from niyet.scoring.bootstrap import ALPHA
from niyet.scoring.costs import Usage

# Two costs are told apart when they differ by more than both a ratio and a gap. That is more than
# the tables round away, and for times, about what a repeated run differs by.
_RESOLUTION = {
    "fit_seconds": (1.2, 0.1),
    "latency_ms": (1.2, 0.01),
    "latency_p95_ms": (1.2, 0.01),
    "texts_per_second": (1.2, 1e-6),  # as seconds per text
    "size_bytes": (1.1, 0),
    "peak_memory_bytes": (1.1, 0),
}
COSTS = tuple(_RESOLUTION)
DEFAULT_COST = "latency_ms"
SAME_EVERYWHERE = "size_bytes"
_MORE_IS_CHEAPER = "texts_per_second"
_MUCH_CHEAPER = 3
LARGE_DROP = 0.05

Interval = tuple[float, float]


@dataclass(frozen=True)
class Gain:
    """One model's score less another's, on the same rows.

    Attributes
    ----------
    value : float
        The difference, as a fraction.
    interval : (float, float)
        Its paired 95% interval.
    p_value : float
        Two-sided, and not corrected for other comparisons.
    corrected : (float, float) or None
        Of a lead in a table: the interval after Holm's correction for all the table's pairs. It
        holds 0 when the model shares the first rank.
    """

    value: float
    interval: Interval
    p_value: float
    corrected: Interval | None = None


@dataclass(frozen=True, kw_only=True)
class LeaderboardRow:
    """What a `Result` and a `Mean` share. `Result` describes the fields."""

    model: str
    model_written: bool
    language: str
    trials: int | None = None
    search_seconds: float | None = None
    rank: int | None
    interval: Interval | None
    scores: dict[str, float]
    intervals: dict[str, Interval]
    ranks: dict[str, int]
    costs: dict[str, float | None]
    hardware: list[str]
    shared_costs: list[str] = field(default_factory=list)
    usage: Usage | None = None
    gains: dict[str, Gain] = field(default_factory=dict)
    behind: dict[str, Gain] = field(default_factory=dict)
    drops: dict[str, dict[str, float]] = field(default_factory=dict)
    extracts_entities: bool = False
    trained_on_dataset: bool = False


Priced = list[tuple[LeaderboardRow, float]]


@dataclass(frozen=True)
class Verdict:
    """Which models to choose from. Between costs that can't be told apart, the score decides.

    Attributes
    ----------
    best : list of str
        The models that share the first rank, the top score first. Empty if none has the metric.
    cheapest : list of str
        The cheapest of those: one for each kind of hardware on which two can be compared.
    as_cheap : list of str
        Those of the best that cost less than the cheapest on their hardware, by too little to tell.
    unbeaten : list of str
        The Pareto-optimal models, of those measured on ``hardware``. A model that one measured
        elsewhere seems to beat on both score and cost is left out.
    unmeasured : list of str
        Those of the best whose cost isn't known.
    hardware : str or None
        What most of the models were measured on. None for size, and where no two share one.
    cheaper : str or None
        The best model that costs less than a third of what the best do, on the same hardware.
    pairwise_behind : list of str
        Those of the best that the top score beats when the pair is tested alone, as `compare`
        does. They share its rank since ranks are corrected for all the pairs in the table.
    without_entities : list of str
        The models that extract no entities, where another does.
    brittle : dict of str to (str, float)
        The models that lose five points or more under a perturbation: the worst one, and its drop.
    """

    best: list[str]
    cheapest: list[str]
    as_cheap: list[str]
    unbeaten: list[str]
    unmeasured: list[str]
    hardware: str | None
    cheaper: str | None
    pairwise_behind: list[str]
    without_entities: list[str]
    brittle: dict[str, tuple[str, float]]


def judge(table: Sequence[LeaderboardRow], metric: str, cost: str) -> Verdict:
    ranked = [row for row in table if metric in row.ranks]
    by_score = sorted(ranked, key=lambda row: (-row.scores[metric], row.model))
    best = [row for row in by_score if row.ranks[metric] == 1]
    groups = _priced(by_score, cost)
    # Of equally large groups, max takes the first, which has the best score.
    hardware = max(groups, key=lambda place: len(groups[place]), default="")
    gaps = {row.model: row.behind[metric] for row in best if metric in row.behind}
    entities = any(row.extracts_entities for row in table)
    priced = list(_priced(best, cost).values())
    cheapest = [_frontier(rivals, metric, cost)[-1][0] for rivals in priced]
    return Verdict(
        best=[row.model for row in best],
        cheapest=[row.model for row in cheapest],
        as_cheap=[
            row.model
            for chosen, rivals in zip(cheapest, priced, strict=True)
            for row, price in rivals
            if price < _price(chosen, cost)
        ],
        unbeaten=[
            row.model
            for equals in _frontier(groups.get(hardware, []), metric, cost)
            for row in equals
            if not _seems_beaten(row, by_score, metric, cost)
        ],
        unmeasured=[row.model for row in best if row.costs[cost] is None],
        hardware=hardware or None,
        cheaper=_cheaper(groups, metric),
        pairwise_behind=[model for model, gap in gaps.items() if gap.p_value < ALPHA],
        without_entities=[row.model for row in by_score if entities and not row.extracts_entities],
        brittle={row.model: worst for row in by_score if (worst := _large_drop(row, metric))},
    )


def _frontier(rivals: Priced, metric: str, cost: str) -> list[list[LeaderboardRow]]:
    """From the best score to the lowest cost. Each step holds models that are equal on both."""
    steps: list[list[LeaderboardRow]] = []
    last_score = last_price = math.inf
    for row, price in sorted(rivals, key=lambda pair: (-pair[0].scores[metric], pair[1])):
        if not steps or _clearly_below(price, last_price, cost):
            steps.append([row])
            last_score, last_price = row.scores[metric], price
        elif row.scores[metric] == last_score and not _clearly_below(last_price, price, cost):
            steps[-1].append(row)
    return steps


def _clearly_below(price: float, other: float, cost: str) -> bool:
    ratio, gap = _RESOLUTION[cost]
    return other > max(price * ratio, price + gap)


def _seems_beaten(
    row: LeaderboardRow, table: Sequence[LeaderboardRow], metric: str, cost: str
) -> bool:
    """Costs from other hardware prove nothing, but a reader sees them beside the mark."""
    return any(
        other.scores[metric] > row.scores[metric] and _price(other, cost) <= _price(row, cost)
        for other in table
        if other.hardware != row.hardware
    )


def _cheaper(groups: Mapping[str, Priced], metric: str) -> str | None:
    for rivals in groups.values():
        if best := [price for row, price in rivals if row.ranks[metric] == 1]:
            limit = min(best) / _MUCH_CHEAPER
            return next((row.model for row, price in rivals if price < limit), None)
    return None


def _large_drop(row: LeaderboardRow, metric: str) -> tuple[str, float] | None:
    drops = [(name, found[metric]) for name, found in row.drops.items() if metric in found]
    return max((one for one in drops if one[1] >= LARGE_DROP), key=lambda d: d[1], default=None)


def _price(row: LeaderboardRow, cost: str) -> float:
    """Lower is better."""
    value = row.costs[cost]
    if value is None:
        return math.inf
    return 1 / max(value, 1e-9) if cost == _MORE_IS_CHEAPER else value


def _priced(table: Sequence[LeaderboardRow], cost: str) -> dict[str, Priced]:
    """By hardware, the groups of two or more whose costs can be compared."""
    groups: dict[str, Priced] = defaultdict(list)
    for row in table:
        if row.costs[cost] is not None and (cost == SAME_EVERYWHERE or len(row.hardware) == 1):
            place = "" if cost == SAME_EVERYWHERE else row.hardware[0]
            groups[place].append((row, _price(row, cost)))
    return {place: group for place, group in groups.items() if len(group) > 1}
