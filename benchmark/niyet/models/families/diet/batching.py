"""Which examples go in each batch, and those examples as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn import functional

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


class Extent(NamedTuple):
    """What decides a step's shapes, besides the packed batch."""

    cells: int
    """Of the sparse features."""
    longest: int
    """No utterance has more tokens."""
    padded: bool = False
    """Whether the last utterances may be empty ones, with no target."""


class Inputs(NamedTuple):
    """From `offsets` on, they have a row per position of the packed grid."""

    packed: Batch
    lengths: Tensor
    """Tokens per utterance; its sentence position comes right after them."""
    extent: Extent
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
        return self.inputs(*self.packed([(utterances, targets)])[0])

    def packed(
        self, batches: Sequence[tuple[ArrayLike, ArrayLike]], few_shapes: bool = False
    ) -> list[tuple[Batch, Extent]]:
        """Only the row numbers travel, all in one transfer; the features stay on the device.

        For `few_shapes`, batches of one width are padded alike, to powers of two.
        """
        grouped = [[self.features.rows[i] for i in np.asarray(rows)] for rows, _ in batches]
        ends, most = self.features.matrix.indptr, _power_of_two(max(map(len, grouped)))
        packed, extents = [], []
        for sequences, (_, targets) in zip(grouped, batches, strict=True):
            longest = max(map(len, sequences))
            width = max(_ROW_WIDTH, _power_of_two(longest)) if few_shapes else _ROW_WIDTH
            size = most if few_shapes else len(sequences)
            packed.append(pack(sequences, np.asarray(targets).tolist(), width, size))
            # Counted on the host, or the device would have to be asked.
            cells = sum(int(ends[own[-1] + 1] - ends[own[0]]) for own in sequences)
            extents.append(Extent(cells, longest - 1))
        if few_shapes:
            packed, extents = _padded_alike(packed, extents)
        return list(zip(to_device(packed, self.device), extents, strict=True))

    def inputs(self, batch: Batch, extent: Extent) -> Inputs:
        """Looks the features up on the device, without waiting for it."""
        table, (rows, _, segment_ids) = self._table, batch.grid.flatten(1)
        room = sizes = table.sizes[rows]
        if extent.padded:
            # Spare cells are dealt out evenly, since a GPU adds up a row's cells one by one.
            spare = extent.cells - sizes.sum()
            room = sizes + (spare + torch.arange(len(rows), device=self.device)) // len(rows)
        offsets = room.cumsum(0) - room
        places = torch.arange(extent.cells, device=self.device)
        cells = (table.starts[rows] - offsets).repeat_interleave(room, output_size=extent.cells)
        cells = (cells + places).clamp_(max=len(table.values) - 1)
        values = table.values.index_select(0, cells)
        if extent.padded:
            values *= places < (offsets + sizes).repeat_interleave(room, output_size=extent.cells)
        positions = segment_ids.new_zeros(batch.shape.utterances + 1)
        positions.index_add_(0, segment_ids, torch.ones_like(segment_ids))
        return Inputs(
            batch,
            (positions[1:] - 1).clamp_(min=1),
            extent,
            table.columns.index_select(0, cells),
            values,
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


def _padded_alike(packed: list[Batch], extents: list[Extent]) -> tuple[list[Batch], list[Extent]]:
    needed: dict[int, list[tuple[int, int]]] = {}
    for batch, extent in zip(packed, extents, strict=True):
        needed.setdefault(batch.shape.width, []).append((batch.shape.rows, extent.cells))
    room = {width: np.max(own, axis=0).tolist() for width, own in needed.items()}
    padded, extents = [], []
    for batch in packed:
        rows, cells = map(_power_of_two, room[batch.shape.width])
        grid = functional.pad(batch.grid, (0, 0, 0, rows - batch.shape.rows))
        values = torch.cat([grid.flatten(), batch.starts, batch.targets])
        padded.append(Batch(batch.shape._replace(rows=rows), values))
        extents.append(Extent(cells, batch.shape.width - 1, padded=True))
    return padded, extents


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
