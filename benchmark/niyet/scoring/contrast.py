"""How often a model gets both a text and its negation or opposite right."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from niyet.results.arrays import SeedPredictions
from niyet.scoring.thresholds import clopper_pearson


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A model's first choices on a dataset's contrast pairs, whatever its confidence.

    Attributes
    ----------
    n : int
        The number of pairs.
    accuracy : float
        The fraction of their unedited texts that are right.
    consistency : float
        The fraction of pairs with both texts right. An edit that has no intent of its own is
        right with any but the unedited text's.
    consistency_interval : (float, float)
        Its 95% interval.
    """

    n: int
    accuracy: float
    consistency: float
    consistency_interval: tuple[float, float]


def score_contrast(runs: Sequence[SeedPredictions]) -> Contrast | None:
    """The mean over folds, and the median over the seeds that have the pairs."""
    seeds = [run.contrast for run in runs if run.contrast is not None]
    if len(counts := {right.shape[1] for right in seeds}) != 1:
        return None
    count = counts.pop()
    consistency = np.median([right.all(axis=2).mean() for right in seeds], keepdims=True)
    return Contrast(
        n=count,
        accuracy=float(np.median([right[..., 0].mean() for right in seeds])),
        consistency=consistency.item(),
        # Every fold answers the same pairs, so each counts once.
        consistency_interval=clopper_pearson(consistency, count)[0],
    )
