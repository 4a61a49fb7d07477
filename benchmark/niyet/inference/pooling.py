"""From a text's token states to one vector, as sentence-transformers does it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from niyet.inference.layers import Layer

Vectors = NDArray[np.float32]
# From the tokens' states and their positions, counted from 1.
POOLINGS: dict[str, Callable[[Vectors, Vectors], Any]] = {
    "cls": lambda states, _: states[0],
    "max": lambda states, _: states.max(axis=0),
    "mean": lambda states, _: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states, _: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states, positions: positions @ states / positions.sum(),
    "lasttoken": lambda states, _: states[-1],
}


@dataclass(frozen=True)
class Pooler:
    """Joins the vectors of its `modes`, and passes them through its `layers`."""

    modes: Sequence[str]
    layers: Sequence[Layer] = ()
    skipped: int = 0
    """How many tokens of a prompt are left out."""

    def __call__(self, states: Vectors) -> Vectors:
        start = min(self.skipped, len(states) - 1)
        positions = np.arange(start + 1, len(states) + 1, dtype=np.float32)
        vector = np.concatenate([POOLINGS[mode](states[start:], positions) for mode in self.modes])
        for layer in self.layers:
            vector = layer(vector)
        return vector
