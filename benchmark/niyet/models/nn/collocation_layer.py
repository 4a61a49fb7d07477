"""Joins a vector of collocations to the pooled output."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from niyet.collocations.lexicon import Lexicon
from niyet.models.nn.packing import Batch


class CollocationLayer(torch.nn.Module):
    """The output layer's columns for the joined vector.

    A linear layer on two joined vectors is the sum of a layer on each. Kept apart, these columns
    work with any architecture's head. They start at zero and draw no random number, so that
    training starts as it does without them.
    """

    def __init__(self, collocations: int, labels: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(collocations, labels))

    def forward(self, batch: Batch) -> torch.Tensor:
        vectors = self.weight.new_zeros(batch.shape.utterances, len(self.weight) + 1)
        return vectors.scatter_(1, batch.side_inputs, 1.0)[:, 1:] @ self.weight


def collocation_ids(lexicon: Lexicon, texts: Sequence[str]) -> NDArray[np.int64] | None:
    """A row per text: its collocations' numbers from 1, padded with 0 to one width."""
    if not lexicon:
        return None
    found = list(map(lexicon.columns, texts))
    side_inputs = np.zeros((len(texts), max(1, *map(len, found))), dtype=np.int64)
    for row, columns in zip(side_inputs, found, strict=True):
        row[: len(columns)] = np.add(columns, 1)
    return side_inputs
