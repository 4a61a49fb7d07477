"""Learning curves: a model's scores against the number of rows that it was trained on."""

from dataclasses import dataclass
from statistics import fmean

from niyet.results.groups import EntryResults, ResultGroup
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.verdicts import Interval


@dataclass(frozen=True, kw_only=True)
class CurvePoint:
    model: str
    dataset: str
    train_size: int | float | None
    """Rows per intent, a fraction of the rows, or None for all of them."""
    training_rows: float
    """The mean over the jobs."""
    scores: dict[str, float]
    intervals: dict[str, Interval]


def learning_curves(group: ResultGroup, bootstrap: Bootstrap) -> list[CurvePoint]:
    """Each ends in the model's result on all the rows, where it has one."""
    curved = {name for name, _ in group.subsets}
    points = [
        _point(group, name, loaded, bootstrap) for name, loaded in group.everyone if name in curved
    ]
    return sorted(points, key=lambda p: (p.model, p.training_rows, p.train_size is None))


def _point(
    group: ResultGroup, model: str, loaded: EntryResults, bootstrap: Bootstrap
) -> CurvePoint:
    benchmark, estimates = group.benchmark, bootstrap.estimates(loaded)
    held_out = fmean(len(f.test) + len(f.dev) + len(f.unused) for f in benchmark.folds)
    # Jobs from before sizes were recorded had all the rows.
    rows = (job.training_rows or len(benchmark.row_ids) - held_out for job in loaded.jobs)
    return CurvePoint(
        model=model,
        dataset=group.name,
        train_size=loaded.entry.train_size,
        training_rows=fmean(rows),
        scores={metric: estimate.value for metric, estimate in estimates.items()},
        intervals={metric: estimate.interval for metric, estimate in estimates.items()},
    )
