"""What the networks' training loops share: batches, the rate's schedule and a watch on the loss."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from niyet.errors import NiyetError
from niyet.interface import Context

WARMUP_FRACTION = 0.1  # as in BERT's fine-tuning (Devlin et al., 2019)
UNDERTRAINED_BELOW = 0.8


def cut(
    order: NDArray[np.int64], size: int, micro_batches: int
) -> list[list[tuple[NDArray[np.int64], float]]]:
    """Each batch's parts: their rows, and their fraction of its loss."""
    batches = np.split(order, range(size, len(order), size))
    return [
        [
            (rows, len(rows) / len(batch))
            for rows in np.array_split(batch, micro_batches)
            if len(rows)
        ]
        for batch in batches
    ]


def rate_factor(done: float, warmup: float, total: float) -> float:
    """Linearly up, then linearly down to nothing."""
    return done / warmup if done < warmup else (total - done) / (total - warmup)


@dataclass
class History:
    """A value per epoch, on the training rows, with dropout on."""

    losses: list[float] = field(default_factory=list)
    accuracies: list[float] = field(default_factory=list)

    def add(self, loss: float, accuracy: float) -> None:
        self.losses.append(loss)
        self.accuracies.append(accuracy)
        if not math.isfinite(loss):
            raise NiyetError(
                f"the loss became {loss} in epoch {len(self.losses)}; "
                "lower learning_rate, or set precision: fp32"
            )

    def warn_if_undertrained(self, context: Context) -> None:
        if self.accuracies[-1] < UNDERTRAINED_BELOW:
            context.warn(
                f"looks undertrained: {self.accuracies[-1]:.0%} of the training rows were right "
                "in the last epoch; raise epochs, or try another learning_rate"
            )
