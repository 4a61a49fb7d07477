"""Which examples go in each batch, and those examples as tensors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from niyet.models.families.diet.features import Features
from niyet.models.nn.packing import Batch, pack, to_device

Positions = NDArray[np.int64]
_ROW_WIDTH = 16


def batch_size_at(epoch: int, epochs: int, sizes: int | Sequence[int]) -> int:
    if isinstance(sizes, int):
        return sizes
    first, last = sizes
    return int(first + (last - first) * epoch / max(epochs - 1, 1))


def balanced_order(targets: Positions, size: int, random: np.random.Generator) -> Positions:
    """Rasa's order: rounds over the intents, each giving about its share of a batch.

    An intent that has run out starts again, but only in every other round, and the epoch ends when
    the last one has run out.
    """
    shuffled = random.permutation(len(targets))
    intents = [shuffled[targets[shuffled] == intent] for intent in np.unique(targets)]
    portions = [
        np.split(rows, range(step, len(rows), step))
        for rows in intents
        for step in [int(len(rows) / len(targets) * size) + 1]
    ]
    served = [0] * len(intents)
    rested = [False] * len(intents)
    unfinished, stream = len(intents), []
    while unfinished:
        for intent in random.permutation(len(intents)).tolist():
            own = portions[intent]
            rested[intent] = served[intent] >= len(own) and not rested[intent]
            if rested[intent] or not unfinished:
                continue
            stream.append(own[served[intent] % len(own)])
            served[intent] += 1
            unfinished -= served[intent] == len(own)
    return np.concatenate(stream)


class Inputs(NamedTuple):
    """All but `packed` and `lengths` have a row per position of the packed grid."""

    packed: Batch
    lengths: Tensor
    """Tokens per utterance; its sentence position comes right after them."""
    longest: int
    columns: Tensor
    values: Tensor
    offsets: Tensor
    words: Tensor
    dense: Tensor | None
    tags: Tensor | None


class _Table(NamedTuple):
    """A row of features is `sizes` cells of `columns` and `values`, from `starts`."""

    starts: Tensor
    sizes: Tensor
    columns: Tensor
    values: Tensor
    words: Tensor
    dense: Tensor | None
    tags: Tensor | None


@dataclass(frozen=True)
class Collator:
    features: Features
    device: torch.device
    sentence_columns_from: int
    """Where the sentence rows' own copy of the columns starts; 0 where they share the tokens'."""
    dense: NDArray[np.float32] | None = None
    tags: Positions | None = None

    def __call__(self, utterances: ArrayLike, targets: ArrayLike) -> Inputs:
        return next(self.several([(utterances, targets)]))

    def several(self, batches: Sequence[tuple[ArrayLike, ArrayLike]]) -> Iterator[Inputs]:
        """Only the row numbers travel, all in one transfer; the features stay on the device."""
        own_rows, table = self.features.rows, self._table
        grouped = [[own_rows[i] for i in np.asarray(utterances)] for utterances, _ in batches]
        packed = [
            pack(sequences, np.asarray(targets).tolist(), _ROW_WIDTH, len(sequences))
            for sequences, (_, targets) in zip(grouped, batches, strict=True)
        ]
        ends = self.features.matrix.indptr
        for sequences, batch in zip(grouped, to_device(packed, self.device), strict=True):
            rows, _, segment_ids = batch.grid.flatten(1)
            sizes = table.sizes[rows]
            offsets = sizes.cumsum(0) - sizes
            # Counted on the host, or the device would have to be asked.
            count = sum(int(ends[own[-1] + 1] - ends[own[0]]) for own in sequences)
            cells = (table.starts[rows] - offsets).repeat_interleave(sizes, output_size=count)
            cells += torch.arange(count, device=self.device)
            positions = segment_ids.new_zeros(len(sequences) + 1)
            positions.index_add_(0, segment_ids, torch.ones_like(segment_ids))
            yield Inputs(
                batch,
                positions[1:] - 1,
                max(map(len, sequences)) - 1,
                table.columns.index_select(0, cells),
                table.values.index_select(0, cells),
                offsets,
                table.words[rows],
                None if table.dense is None else table.dense[rows],
                None if table.tags is None else table.tags[rows],
            )

    @cached_property
    def _table(self) -> _Table:
        matrix, words = self.features.matrix, self.features.words
        ends = matrix.indptr.astype(np.int64)
        sizes = np.diff(ends)
        columns = matrix.indices + np.repeat((words < 0) * self.sentence_columns_from, sizes)

        def sent(array: NDArray[np.generic]) -> Tensor:
            return torch.from_numpy(array).to(self.device)

        return _Table(
            sent(ends[:-1]),
            sent(sizes),
            sent(columns),
            sent(matrix.data),
            sent(words),
            None if self.dense is None else sent(self.dense),
            None if self.tags is None else sent(self.tags),
        )
