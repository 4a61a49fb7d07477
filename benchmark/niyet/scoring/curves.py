"""Learning curves: a model's scores against the number of rows that it was trained on."""

from dataclasses import dataclass
from statistics import fmean

from niyet.results.groups import ResultGroup
from niyet.scoring.bootstrap import Bootstrap
from niyet.scoring.metrics import estimate_runs
from niyet.scoring.verdicts import Interval


@dataclass(frozen=True, kw_only=True)
class CurvePoint:
    """A model's scores at one training size.

    Attributes
    ----------
    model, dataset : str
        Their names.
    train_size : int, float or None
        Rows per intent, a fraction of the rows, or None for all of them.
    training_rows : float
        The rows trained on: the mean over the jobs.
    scores, intervals : dict
        By metric: its value, and its 95% interval.
    """

    model: str
    dataset: str
    train_size: int | float | None
    training_rows: float
    scores: dict[str, float]
    intervals: dict[str, Interval]


def learning_curves(group: ResultGroup, bootstrap: Bootstrap) -> list[CurvePoint]:
    """Each ends in the model's result on all the rows, where it has one."""
    curved = {name for name, _ in group.subsets}
    held_out = fmean(len(f.test) + len(f.dev) + len(f.unused) for f in group.benchmark.folds)
    all_rows, points = len(group.benchmark.row_ids) - held_out, []
    for model, loaded in (pair for pair in group.everyone if pair[0] in curved):
        estimates = estimate_runs(loaded.runs, bootstrap)
        point = CurvePoint(
            model=model,
            dataset=group.name,
            train_size=loaded.entry.train_size,
            # Jobs from before sizes were recorded had all the rows.
            training_rows=fmean(job.training_rows or all_rows for job in loaded.jobs),
            scores={metric: estimate.value for metric, estimate in estimates.items()},
            intervals={metric: estimate.interval for metric, estimate in estimates.items()},
        )
        points.append(point)
    return sorted(points, key=lambda p: (p.model, p.training_rows, p.train_size is None))
