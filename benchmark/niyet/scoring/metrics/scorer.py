"""What a metric implements."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from niyet.results.arrays import Array, Labels, SeedPredictions
from niyet.scoring.bootstrap import Bootstrap, Estimate

Scores = dict[str, float]
Predicted = NDArray[Any]
"""What a scorer needs of one seed's predictions. The last axis is the test rows."""


class Scorer(ABC):
    """Computes one or more metrics, each from 0 to 1, where higher is better.

    `score` is all that a subclass needs.
    """

    def predictions(self, run: SeedPredictions) -> Predicted | None:
        """What is scored: by default the predicted labels. None if the model doesn't give it."""
        return run.predicted

    @abstractmethod
    def score(self, gold: Labels, predicted: Predicted) -> Scores:
        """By the metrics' names in `METRICS`."""

    def replicates(self, predicted: Predicted, bootstrap: Bootstrap) -> dict[str, Array]:
        """`score` on each resample. Override it where they can be computed all at once."""
        each = [self.score(bootstrap.gold[rows], predicted[..., rows]) for rows in bootstrap]
        return {name: np.array([scores[name] for scores in each]) for name in each[0]}

    def row_weights(self, metric: str, gold: Labels, seeds: Predicted) -> Array:
        """How much each row counts. Unequal weights widen the interval near 0% and 100%."""
        return np.ones(len(gold))

    def estimate(self, seeds: Predicted, bootstrap: Bootstrap) -> dict[str, Estimate]:
        """`seeds` stacks the predictions of a model's seeds."""
        values = [self.score(bootstrap.gold, predicted) for predicted in seeds]
        replicates = [self.replicates(predicted, bootstrap) for predicted in seeds]
        return {
            name: bootstrap.estimate(
                [one[name] for one in values],
                [one[name] for one in replicates],
                seeds,
                self.row_weights(name, bootstrap.gold, seeds),
            )
            for name in values[0]
        }
