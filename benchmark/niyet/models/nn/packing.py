"""Batches of utterances: laid end to end in a few rows, or padded where that changes nothing."""

from collections.abc import Iterator, Sequence, Sized
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

Sequences = Sequence[NDArray[np.int64]]
NO_TARGET = -100  # the value that cross-entropy ignores
# Any other architecture only ever gets texts of one length together.
MASKS_PADDING = (
    "albert",
    "bert",
    "camembert",
    "deberta",
    "deberta-v2",
    "distilbert",
    "electra",
    "gemma3_text",
    "modernbert",
    "mpnet",
    "qwen3",
    "rembert",
    "roberta",
    "xlm-roberta",
)


class Shape(NamedTuple):
    rows: int
    width: int
    utterances: int
    side_inputs: int = 0


class Batch(NamedTuple):
    """One flat tensor, so that a single copy moves it to a device or into a CUDA graph."""

    shape: Shape
    values: torch.Tensor

    @property
    def grid(self) -> torch.Tensor:
        """Token ids, positions within the utterance, and utterance numbers (0 for padding)."""
        rows, width, *_ = self.shape
        return self.values[: 3 * rows * width].view(3, rows, width)

    @property
    def side_inputs(self) -> torch.Tensor:
        """A row of further numbers per utterance, as given to `with_side_inputs`."""
        rows, width, utterances, side_inputs = self.shape
        return self.values[3 * rows * width : -2 * utterances].view(utterances, side_inputs)

    @property
    def starts(self) -> torch.Tensor:
        """Where each utterance begins in the flattened grid."""
        return self.values[-2 * self.shape.utterances : -self.shape.utterances]

    @property
    def targets(self) -> torch.Tensor:
        return self.values[-self.shape.utterances :]


def pack(sequences: Sequences, targets: Sequence[int], min_width: int, batch_size: int) -> Batch:
    """End to end, by first fit, longest first.

    A short batch is filled with no target, to keep shapes few.
    """
    lengths = np.array([len(sequence) for sequence in sequences])
    width = min_width * -(-int(lengths.max()) // min_width)
    filled: list[int] = []
    starts = np.zeros(batch_size, dtype=np.int64)
    for number in np.argsort(-lengths, kind="stable").tolist():
        length = len(sequences[number])
        row = next((r for r, used in enumerate(filled) if used + length <= width), len(filled))
        if row == len(filled):
            filled.append(0)
        starts[number] = row * width + filled[row]
        filled[row] += length
    segment_ids = np.repeat(np.arange(len(sequences)), lengths)
    positions = np.arange(lengths.sum()) - (lengths.cumsum() - lengths)[segment_ids]
    grid = np.zeros((3, len(filled) * width), dtype=np.int64)
    grid[:, starts[segment_ids] + positions] = np.concatenate(sequences), positions, segment_ids + 1
    unused = np.full(batch_size - len(sequences), NO_TARGET)
    values = np.concatenate([grid.ravel(), starts, targets, unused])
    return Batch(Shape(len(filled), width, batch_size), torch.from_numpy(values))


def one_per_row(sequences: Sequences, targets: Sequence[int], pad_id: int) -> Batch:
    """The usual padded batch, in the same form."""
    width = max(map(len, sequences))
    grid = np.zeros((3, len(sequences), width), dtype=np.int64)
    grid[0], grid[1] = pad_id, np.arange(width)
    for row, sequence in enumerate(sequences):
        grid[0, row, : len(sequence)] = sequence
        grid[2, row, : len(sequence)] = row + 1
    values = np.concatenate([grid.ravel(), np.arange(len(sequences)) * width, targets])
    return Batch(Shape(len(sequences), width, len(sequences)), torch.from_numpy(values))


def with_side_inputs(batch: Batch, side_inputs: NDArray[np.int64]) -> Batch:
    """With a row of numbers beside each utterance. A short batch is filled with zeros."""
    filled = torch.from_numpy(
        np.pad(side_inputs, [(0, batch.shape.utterances - len(side_inputs)), (0, 0)])
    )
    values = torch.cat([batch.grid.flatten(), filled.flatten(), batch.starts, batch.targets])
    return Batch(batch.shape._replace(side_inputs=side_inputs.shape[1]), values)


def to_device(batches: Sequence[Batch], device: torch.device) -> list[Batch]:
    """All of them in one transfer."""
    joined = torch.cat([batch.values for batch in batches]).to(device)
    parts = joined.split([len(batch.values) for batch in batches])
    return [Batch(batch.shape, part) for batch, part in zip(batches, parts, strict=True)]


def masks_padding(model: Any) -> bool:
    return model.config.model_type in MASKS_PADDING


def by_length(sequences: Sequence[Sized], size: int, equal: bool = False) -> Iterator[list[int]]:
    """Positions, in batches of similar length, or of `equal` length, which need no padding."""
    order = sorted(range(len(sequences)), key=lambda position: len(sequences[position]))
    for _, group in groupby(order, key=lambda position: equal and len(sequences[position])):
        members = list(group)
        for start in range(0, len(members), size):
            yield members[start : start + size]
