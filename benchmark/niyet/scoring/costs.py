"""A model's costs, from those of its jobs."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from niyet.results.schema import Costs

MeanCosts = dict[str, float | None]


def mean_over_jobs(jobs: Sequence[Costs | None]) -> MeanCosts:
    """Each cost over the jobs that measured it."""
    each = {name: [getattr(job, name) for job in jobs if job] for name in Costs.model_fields}
    known = {name: [value for value in each[name] if value is not None] for name in each}
    return {name: fmean(values) if values else None for name, values in known.items()}


def mean_over_datasets(datasets: Sequence[Mapping[str, float | None]]) -> MeanCosts:
    """Unknown unless all have it: means over different datasets can't be compared."""
    each = {name: [costs[name] for costs in datasets] for name in Costs.model_fields}
    known = {name: [value for value in each[name] if value is not None] for name in each}
    return {n: fmean(values) if values == each[n] else None for n, values in known.items()}
