"""How many of a large dataset's rows there is time for."""

import math
from dataclasses import replace
from pathlib import Path

from niyet.runs.attempt import Failure
from niyet.runs.costs import seconds_without_imports
from niyet.runs.fitting import Progress, fresh_model, training_inputs
from niyet.runs.jobs import Job
from niyet.training.auto.budget import Budget
from niyet.training.auto.contender import Contender
from niyet.training.auto.splits import Splits

SAMPLE_ROWS = 500
LEAST_ROWS = 1000
_FITS = 3
"""A fold, its predictions, the final fit and a margin, in fits on all the rows."""
_STEP = math.sqrt(2)
"""Fractions are its powers, so that a run that is resumed is likely to take the same rows."""


def affordable_fraction(floor: Contender, splits: Splits, budget: Budget, reserved: float) -> float:
    """For the cheapest model that will do, going by a fit on a sample."""
    rows = len(splits.training.dataset)
    if rows < 2 * LEAST_ROWS or not splits.folds:
        return 1
    floor.download({})
    if floor.reuse_fold(splits.folds) or not floor.start(splits.training, math.inf):
        return 1
    job = replace(floor.job(splits.training), train_size=SAMPLE_ROWS / rows)
    seconds = floor.run(job, _time_a_fit, math.inf)
    if isinstance(seconds, Failure):
        return 1
    pace, left, kept = seconds / job.training_rows, budget.left - reserved, float(rows)
    while _FITS * pace * kept > left and kept / _STEP >= LEAST_ROWS:
        kept /= _STEP
    floor.fold_seconds = pace * kept * len(splits.folds.partition.folds[0].train) / rows
    return kept / rows


def _time_a_fit(job: Job, progress: Progress, log: Path, parts: int) -> float:
    inputs = training_inputs(job, progress, lambda _: None, log, parts)
    with fresh_model(job) as model:
        return seconds_without_imports(lambda: model.fit(*inputs))
