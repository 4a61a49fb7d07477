"""Temperature scaling, on rows that training leaves until its second half.

Label smoothing makes confidences far too low. A temperature that is fitted halfway loses no row to
training. The logits mostly shrink after that, which training rows show as well as unseen ones.
"""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from niyet.data.dataset import Example
from niyet.models.linear import best_scale, held_out_folds
from niyet.models.nn.networks import Network, SideInputs
from niyet.models.nn.packing import Sequences
from niyet.text import turkish

_FEWEST_ROWS, _ENOUGH_TEXTS = 10, 500
_ROWS_FOR_DRIFT = 200
_LEARNT_ACCURACY, _HIGH_ERROR = 0.9, 0.4


def held_out_rows(examples: Sequence[Example], seed: int) -> NDArray[np.bool_]:
    """A mask of one inner fold or a sample of it, which is empty where that has too few rows."""
    folds = held_out_folds(examples, seed)
    if not folds or folds[0].sum() < _FEWEST_ROWS:
        return np.zeros(len(examples), dtype=bool)
    # By text, so that no held-out row has a duplicate in training.
    keys = np.array([turkish.duplicate_key(example.text) for example in examples], dtype=object)
    chosen = set(np.random.default_rng(seed).permutation(np.unique(keys[folds[0]]))[:_ENOUGH_TEXTS])
    held: NDArray[np.bool_] = folds[0] & np.array([key in chosen for key in keys])
    return held


def rows_by_epoch(held: NDArray[np.bool_], epochs: int) -> list[NDArray[np.int64]]:
    """The held-out rows come twice in each later epoch, to catch up."""
    early, later = np.flatnonzero(~held), np.r_[np.arange(len(held)), np.flatnonzero(held)]
    return [early] * (epochs // 2) + [later] * (epochs - epochs // 2)


class Temperature:
    """Made halfway through training, and applied at its end."""

    def __init__(
        self,
        network: Network,
        sequences: Sequences,
        side: SideInputs,
        targets: NDArray[np.int64],
        held: NDArray[np.bool_],
    ) -> None:
        self._network, self._sequences, self._side = network, sequences, side
        seen = np.flatnonzero(~held)
        self._sample = seen[:: math.ceil(len(seen) / _ROWS_FOR_DRIFT)]
        self._intents = np.unique(targets)
        logits = self._logits(np.flatnonzero(held))
        self._scale = best_scale(logits, targets[held])
        error = np.mean(logits.argmax(axis=1) != targets[held])
        logits = self._logits(self._sample)
        self._halfway_spread = self._spread(logits)
        # Where training rows are still being learnt, wider logits are earned and are no drift.
        learnt = np.mean(logits.argmax(axis=1) == targets[self._sample]) >= _LEARNT_ACCURACY
        # An accurate model gains little in the later epochs, and would end up too sure.
        self._share_of_drift = float(min(1, error / _HIGH_ERROR)) if learnt else 0.0

    @torch.no_grad()
    def apply(self) -> None:
        """In the weights, so that saved and exported copies have it too."""
        scale = self._scale
        if self._share_of_drift and (spread := self._spread(self._logits(self._sample))):
            scale *= (self._halfway_spread / spread) ** self._share_of_drift
        for parameter in self._network.output_parameters():
            parameter.mul_(scale)

    def _spread(self, logits: NDArray[np.float64]) -> float:
        return float(logits[:, self._intents].std(axis=1).mean())

    def _logits(self, rows: NDArray[np.int64]) -> NDArray[np.float64]:
        self._network.model.eval()
        side = None if self._side is None else self._side[rows]
        return self._network.logits([self._sequences[i] for i in rows], side).double().cpu().numpy()
