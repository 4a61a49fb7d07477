"""What a model costs: what its jobs measured, and what its endpoint reported."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from statistics import fmean

import numpy as np

from niyet.results.arrays import Array, SeedPredictions
from niyet.results.schema import Costs, JobRecord

MESSAGES = 1000
"""Prices are given for so many."""


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What a model behind an endpoint reported for the test rows. None is unknown.

    Attributes
    ----------
    input_tokens, output_tokens : float or None
        The mean for one message.
    price_per_1000 : float or None
        The price of 1,000 messages, in dollars.
    answered_none : float or None
        The fraction of rows for which it said that no intent fits. They always fall back.
    invalid_answers : float or None
        The fraction whose answer was missing or no intent. They count as wrong.
    shortlist_recall : float or None
        The fraction whose intent was among those that it was offered. None without a shortlist.
    """

    input_tokens: float | None
    output_tokens: float | None
    price_per_1000: float | None
    answered_none: float | None
    invalid_answers: float | None
    shortlist_recall: float | None


def usage_of(runs: Sequence[SeedPredictions]) -> Usage | None:
    if not any(run.replies for run in runs):
        return None
    means = {
        name: float(known.mean()) if len(known := _reported(runs, name)) else None
        for name in ("input_tokens", "output_tokens", "price", "none", "invalid", "shortlisted")
    }
    return Usage(
        input_tokens=means["input_tokens"],
        output_tokens=means["output_tokens"],
        price_per_1000=means["price"] and MESSAGES * means["price"],
        answered_none=means["none"],
        invalid_answers=means["invalid"],
        shortlist_recall=means["shortlisted"],
    )


def mean_usage(datasets: Sequence[Usage | None]) -> Usage | None:
    if not all(datasets):
        return None
    names = (field.name for field in fields(Usage))
    return Usage(**{name: mean_of_all([getattr(one, name) for one in datasets]) for name in names})


def mean_of_all(values: Sequence[float | None]) -> float | None:
    """Unknown unless all are known: means over different datasets can't be compared."""
    known = [value for value in values if value is not None]
    return fmean(known) if len(known) == len(values) else None


def costs_of(
    jobs: Sequence[JobRecord], runs: Sequence[SeedPredictions]
) -> tuple[dict[str, float | None], list[str]]:
    """The costs, and which of them no job measured with the machine to itself."""
    alone = mean_costs(
        job.costs and job.costs.model_copy(update=dict.fromkeys(job.shared_costs)) for job in jobs
    )
    every = mean_costs(job.costs for job in jobs)
    shared = [name for name in every if alone[name] is None and every[name] is not None]
    costs = alone | {name: every[name] for name in shared}
    if len(latencies := _reported(runs, "latency_ms")):
        median, p95 = np.percentile(latencies, [50, 95]).tolist()
        costs |= {"latency_ms": median, "latency_p95_ms": p95}
    return costs, shared


def mean_costs(jobs: Iterable[Costs | None]) -> dict[str, float | None]:
    """Each cost over the jobs that measured it."""
    measured = [job.model_dump(exclude_none=True) for job in jobs if job]
    known = {name: [job[name] for job in measured if name in job] for name in Costs.model_fields}
    return {name: fmean(values) if values else None for name, values in known.items()}


def _reported(runs: Sequence[SeedPredictions], name: str) -> Array:
    values = np.concatenate([[], *(getattr(run.replies, name) for run in runs if run.replies)])
    return np.asarray(values[~np.isnan(values)])
