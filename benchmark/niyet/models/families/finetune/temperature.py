"""Temperature scaling, on rows that training leaves until its second half.

Label smoothing makes confidences far too low. It also fixes the logits' scale early on, so a
temperature that is fitted halfway still holds at the end, and no row is lost to training.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from niyet.data.dataset import Example
from niyet.models.linear import held_out_folds
from niyet.models.nn.networks import Network
from niyet.text import turkish

_FEWEST_ROWS, _ENOUGH_TEXTS = 10, 500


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


@torch.no_grad()
def scale_logits(network: Network, scale: float) -> None:
    """In the weights, so that saved and exported copies have it too."""
    for parameter in network.output_parameters():
        parameter.mul_(scale)
