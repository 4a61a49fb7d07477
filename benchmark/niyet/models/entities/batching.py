"""The tagger's training rows in batches, with noise that stands in for new texts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from niyet.inference.entities.tagger import Floats, WordVectors
from niyet.inference.entities.tagger_features import STEM_TERMS, Candidate
from niyet.models.entities.network import Batch

VECTOR_DROPOUT = 0.3
TERM_DROPOUT = 0.4
CANDIDATE_DROPOUT = 0.3
WRONG_INTENTS = 0.1
_MOST_SPANS = 20_000


class TaggedRow(NamedTuple):
    vectors: WordVectors
    terms: NDArray[np.int64]
    intent: int
    candidates: Sequence[Candidate]
    gold: Sequence[tuple[int, int, int]]
    """Each entity's first word, last word and type."""


def batches(
    rows: Sequence[TaggedRow], size: int, random: np.random.Generator
) -> Iterator[list[TaggedRow]]:
    """One epoch. Rows of like length go together, as the spans grow with its square."""
    lengths = np.array([len(row.terms) for row in rows])
    groups: list[list[TaggedRow]] = [[]]
    for place in np.argsort(lengths * random.uniform(1, 1.5, len(rows))):
        if len(groups[-1]) == size or len(groups[-1]) * lengths[place] ** 2 > _MOST_SPANS:
            groups.append([])
        groups[-1].append(rows[place])
    return (groups[place] for place in random.permutation(len(groups)))


def collate(rows: Sequence[TaggedRow], mean: Floats, scale: Floats) -> Batch:
    lengths = np.array([len(row.terms) for row in rows])
    starts = np.cumsum(lengths + 1) - lengths
    positions = np.arange(lengths.max())
    grid = np.where(positions < lengths[:, None], starts[:, None] + positions, 0)
    places, size = grid[grid > 0], starts[-1] + lengths[-1]

    def spread(values: torch.Tensor) -> torch.Tensor:
        spaced = values.new_zeros(size, *values.shape[1:])
        return spaced.index_copy_(0, torch.from_numpy(places), values)

    vectors = torch.from_numpy(np.concatenate([row.vectors for row in rows])).float()
    embedded = vectors.any(dim=1, keepdim=True)
    # As `standardized`, but torch widens float16 many times faster.
    vectors.sub_(torch.from_numpy(mean)).mul_(torch.from_numpy(scale)).mul_(embedded)
    candidates = [(text, *one) for text, row in enumerate(rows) for one in row.candidates]
    gold = [(text, *one) for text, row in enumerate(rows) for one in row.gold]
    return Batch(
        spread(vectors),
        spread(torch.from_numpy(np.concatenate([row.terms for row in rows]))),
        spread(torch.from_numpy(np.repeat([row.intent for row in rows], lengths))),
        spread(torch.ones(len(places))),
        torch.from_numpy(grid),
        torch.from_numpy(np.array(candidates, np.int64).reshape(-1, 5)),
        torch.from_numpy(np.array(gold, np.int64).reshape(-1, 4)),
    )


def with_mistakes(row: TaggedRow, intents: int, random: np.random.Generator) -> TaggedRow:
    """A new text's intent is a prediction, and its values may be on no list."""
    intent = int(random.integers(intents)) if random.random() < WRONG_INTENTS else row.intent
    candidates = () if random.random() < CANDIDATE_DROPOUT else row.candidates
    return row._replace(intent=intent, candidates=candidates)


def with_dropout(batch: Batch, random: np.random.Generator) -> Batch:
    """A word also loses all terms of its stem at once, as an unknown word does."""
    noise = np.frombuffer(random.bytes(batch.vectors.numel()), np.uint8)
    kept = (noise >= 256 * VECTOR_DROPOUT).reshape(batch.vectors.shape)
    vectors = batch.vectors.mul_(torch.from_numpy(kept)).div_(1 - VECTOR_DROPOUT)
    known = random.random(batch.terms.shape) >= TERM_DROPOUT
    known[random.random(len(known)) < TERM_DROPOUT, :STEM_TERMS] = False
    return batch._replace(vectors=vectors, terms=batch.terms * torch.from_numpy(known))
