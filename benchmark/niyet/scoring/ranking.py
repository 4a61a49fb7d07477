"""From paired estimates to a table's ranks, and to each model's distance from two others."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

from niyet.scoring.bootstrap import Estimate, shared_ranks
from niyet.scoring.metrics import DEFAULT_METRIC, METRICS
from niyet.scoring.verdicts import Gain, LeaderboardRow

Estimates = Mapping[str, Mapping[str, Estimate]]
"""By model, and then by metric."""
RowT = TypeVar("RowT", bound=LeaderboardRow)


def row_fields(estimates: Estimates, metric: str, baseline: str | None) -> Iterator[dict[str, Any]]:
    """Those of a LeaderboardRow that come from the bootstrap. Only who has a metric is ranked."""
    ranks, gains, leads = {}, {}, {}
    for name in METRICS:
        having = {model: found[name] for model, found in sorted(estimates.items()) if name in found}
        ranks[name] = dict(zip(having, shared_ranks(list(having.values())), strict=True))
        top = max(having, key=lambda model: having[model].value, default=None)
        leads[name] = {m: _gain(having[top], having[m]) for m in having if top and m != top}
        gains[name] = {
            model: _gain(having[model], having[baseline])
            for model in having
            if baseline is not None and baseline in having and model != baseline
        }
    for model, found in estimates.items():
        yield {
            "model": model,
            "rank": ranks[metric].get(model),
            "interval": found[metric].interval if metric in found else None,
            "scores": {name: estimate.value for name, estimate in found.items()},
            "intervals": {name: estimate.interval for name, estimate in found.items()},
            "ranks": {name: ranks[name][model] for name in found},
            "gains": {name: gains[name][model] for name in found if model in gains[name]},
            "behind": {name: leads[name][model] for name in found if model in leads[name]},
        }


def best_first(rows: Iterable[RowT], metric: str) -> list[RowT]:
    """Those without the metric come last, in the order of the default one."""

    def order(row: RowT) -> tuple[float, float, str]:
        return row.rank or math.inf, -row.scores[metric if row.rank else DEFAULT_METRIC], row.model

    return sorted(rows, key=order)


def _gain(estimate: Estimate, over: Estimate) -> Gain:
    gap = estimate - over
    return Gain(gap.value, gap.interval, gap.p_value)
