"""The linear layer that turns features into probabilities."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.special import softmax

from niyet.inference.arrays import load_arrays

COLLOCATION_WEIGHT = 0.3
"""Beside vectors of length 1, a collocation counts about as much as a word of a short text."""
NEVER = -1e4
"""The bias of an intent that had no training row."""
_FILE = "head.safetensors"


@dataclass(frozen=True)
class LinearHead:
    weights: NDArray[np.float32]
    bias: NDArray[np.float32]

    def scores(self, features: Any) -> NDArray[np.float64]:
        return np.asarray(features @ self.weights + self.bias, dtype=np.float64)

    def probabilities(self, features: Any) -> NDArray[np.float64]:
        return np.asarray(softmax(self.scores(features), axis=1))

    def save(self, folder: Path) -> None:
        save_file({"weights": self.weights, "bias": self.bias}, folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(**load_arrays(folder / _FILE))
