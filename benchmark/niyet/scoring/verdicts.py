"""Quality against cost: the best models, the cheapest of those, and the Pareto-optimal ones."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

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

Interval = tuple[float, float]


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


Priced = list[tuple[LeaderboardRow, float]]


@dataclass(frozen=True)
class Verdict:
    """Which models to choose from. Between costs that can't be told apart, the score decides.

    Attributes
    ----------
    best : list of str
        The models that share the first rank. Empty if no model has the metric.
    cheapest : list of str
        The cheapest of those: one for each kind of hardware on which two can be compared.
    unbeaten : list of str
        The Pareto-optimal models: no other on the same hardware beats them on score and cost.
    unmeasured : list of str
        Those of the best whose cost isn't known.
    """

    best: list[str]
    cheapest: list[str]
    unbeaten: list[str]
    unmeasured: list[str]


def judge(table: Sequence[LeaderboardRow], metric: str, cost: str) -> Verdict:
    ranked = [row for row in table if metric in row.ranks]
    by_score = sorted(ranked, key=lambda row: (-row.scores[metric], row.model))
    best = [row for row in by_score if row.ranks[metric] == 1]
    return Verdict(
        best=[row.model for row in best],
        cheapest=[_frontier(rivals, metric, cost)[-1][0] for rivals in _priced(best, cost)],
        unbeaten=[
            model
            for rivals in _priced(by_score, cost)
            for equals in _frontier(rivals, metric, cost)
            for model in equals
        ],
        unmeasured=[row.model for row in best if row.costs[cost] is None],
    )


def _frontier(rivals: Priced, metric: str, cost: str) -> list[list[str]]:
    """From the best score to the lowest cost. Each step holds models that are equal on both."""
    ratio, gap = _RESOLUTION[cost]

    def clearly_below(price: float, other: float) -> bool:
        return other > max(price * ratio, price + gap)

    steps: list[list[str]] = []
    last_score = last_price = math.inf
    for row, price in sorted(rivals, key=lambda pair: (-pair[0].scores[metric], pair[1])):
        if not steps or clearly_below(price, last_price):
            steps.append([row.model])
            last_score, last_price = row.scores[metric], price
        elif row.scores[metric] == last_score and not clearly_below(last_price, price):
            steps[-1].append(row.model)
    return steps


def _priced(table: Sequence[LeaderboardRow], cost: str) -> list[Priced]:
    """Groups of two or more whose costs can be compared. A lower price is better."""
    groups: dict[str, Priced] = defaultdict(list)
    for row in table:
        value = row.costs[cost]
        if value is not None and (cost == SAME_EVERYWHERE or len(row.hardware) == 1):
            place = "" if cost == SAME_EVERYWHERE else row.hardware[0]
            price = 1 / max(value, 1e-9) if cost == _MORE_IS_CHEAPER else value
            groups[place].append((row, price))
    return [group for group in groups.values() if len(group) > 1]
