"""Trains the entity tagger's network. `EntityTagger.span_scores` is the same network in numpy."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from niyet.inference.entities.tagger import SOURCES, STEM_TERMS, Candidate, Floats, WordVectors

WIDTH = 128
LAYERS = 2
DROPOUT = 0.3
MARGIN = 2.0
SOURCE_START = 2.0
_IMPOSSIBLE = -1e4
VECTOR_DROPOUT = 0.3
TERM_DROPOUT = 0.4
CANDIDATE_DROPOUT = 0.3
WRONG_INTENTS = 0.1
_MOST_SPANS = 20_000
EPOCHS = 12
FEWEST_STEPS = 150
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.5
BATCH_SIZES = (32, 64)
_WARMUP = 0.05
_ROWS_FOR_MOMENTS = 2000


class Batch(NamedTuple):
    """The words of all its texts in a row, with an empty one before and after each text."""

    vectors: Tensor
    terms: Tensor
    intents: Tensor
    real: Tensor
    grid: Tensor
    """By text and position, where each word is in the row. Padding is word 0."""
    candidates: Tensor
    """Rows of text, first word, last word, type and source."""
    gold: Tensor
    """Rows of text, first word, last word and type."""


class TaggerNetwork(nn.Module):
    def __init__(self, dense: int, terms: int, priors: Tensor, generator: torch.Generator) -> None:
        """`priors` has the score that a span starts from, by intent and type."""
        super().__init__()
        intents, self.types = priors.shape
        self.generator = generator

        def normal(deviation: float, *shape: int) -> nn.Parameter:
            return nn.Parameter(deviation * torch.randn(shape, generator=generator))

        self.projection = normal(0.3 * dense**-0.5, dense, WIDTH)
        self.embeddings = nn.Parameter(torch.zeros(terms + 1, WIDTH))
        self.intents = nn.Parameter(torch.zeros(intents, WIDTH))
        self.kernels = normal((3 * WIDTH) ** -0.5, LAYERS, 3 * WIDTH, WIDTH)
        self.biases = nn.Parameter(torch.zeros(LAYERS, WIDTH))
        # One more column is shared by the types, so that a rare one learns from the others.
        self.output = nn.Parameter(torch.zeros(WIDTH, 3, self.types + 1))
        self.output_bias = nn.Parameter(torch.zeros(3, self.types + 1))
        self.priors = nn.Parameter(priors)
        self.sources = nn.Parameter(torch.full((len(SOURCES),), SOURCE_START))

    def weights(self) -> dict[str, Tensor]:
        """As the tagger reads them."""
        shared = {
            "output": _with_shared(self.output),
            "output_bias": _with_shared(self.output_bias),
        }
        return dict(self.named_parameters()) | shared

    def forward(self, batch: Batch) -> Tensor:
        """Scores by text, first word, last word and type."""
        hidden = batch.vectors @ self.projection + self.intents.index_select(0, batch.intents)
        hidden = hidden + functional.embedding_bag(
            batch.terms, self.embeddings, mode="sum", per_sample_weights=(batch.terms > 0).float()
        )
        hidden = self._activated(hidden, batch.real)
        for kernel, bias in zip(self.kernels, self.biases, strict=True):
            window = torch.cat([hidden.roll(1, 0), hidden, hidden.roll(-1, 0)], dim=1)
            hidden = hidden + self._activated(torch.addmm(bias, window, kernel), batch.real)
        roles = torch.addmm(_with_shared(self.output_bias), hidden, _with_shared(self.output))
        roles = roles.index_select(0, batch.grid.flatten()).view(*batch.grid.shape, 3, -1)
        first, inside, last = roles.unbind(dim=2)
        total = inside.cumsum(dim=1)
        priors = self.priors.index_select(0, batch.intents[batch.grid[:, 0]])
        scores = (first + inside - total + priors[:, None])[:, :, None] + (last + total)[:, None]
        *places, sources = batch.candidates.T
        return scores.index_put_(places, self.sources.index_select(0, sources), accumulate=True)

    def loss(self, batch: Batch) -> Tensor:
        """The negative log-likelihood, with a margin that a true span has to win by."""
        gold = tuple(batch.gold.T)
        scores = self.forward(batch).index_put_(gold, torch.tensor(-MARGIN), accumulate=True)
        return log_partition(scores.logsumexp(dim=3), batch.grid > 0).sum() - scores[gold].sum()

    def _activated(self, hidden: Tensor, real: Tensor) -> Tensor:
        if not self.training:
            return hidden.relu() * real[:, None]
        kept = torch.rand(hidden.shape, generator=self.generator) >= DROPOUT
        return hidden.relu() * (kept * (real[:, None] / (1 - DROPOUT)))


def log_partition(spans: Tensor, real: Tensor) -> Tensor:
    """Over all sets of disjoint spans, from their scores by text, first word and last word."""
    spans = spans.masked_fill(~real[:, None], _IMPOSSIBLE)
    # A single word is either a span or outside, which scores 0.
    spans = torch.where(
        torch.eye(real.shape[1], dtype=torch.bool), functional.softplus(spans), spans
    )
    paths = spans.new_zeros(len(spans), 1)
    for last, ending in enumerate(spans.unbind(dim=2)):
        onward = (paths + ending[:, : last + 1]).logsumexp(dim=1, keepdim=True)
        paths = torch.cat([paths, onward], dim=1)
    return paths[:, -1]


def _with_shared(weights: Tensor) -> Tensor:
    return (weights[..., 1:] + weights[..., :1]).flatten(-2)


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
    # In torch, which widens float16 many times faster than numpy.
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


def train(
    rows: Sequence[TaggedRow], terms: int, intents: int, types: int, seed: int
) -> dict[str, NDArray[Any]]:
    """The weights of an `EntityTagger`. It is small enough for the CPU, whatever the device."""
    random = np.random.default_rng(seed)
    mean, scale = _moments(rows)
    generator = torch.Generator().manual_seed(seed)
    network = TaggerNetwork(len(mean), terms, _priors(rows, intents, types), generator)
    named = dict(network.named_parameters())
    # A row of these is in few batches, so it takes larger steps.
    tables = [named.pop("embeddings"), named.pop("intents")]
    offsets = [named.pop("priors"), named.pop("sources")]
    groups: list[dict[str, Any]] = [
        {"params": list(named.values()), "lr": LEARNING_RATE},
        {"params": tables, "lr": 2 * LEARNING_RATE},
        {"params": offsets, "lr": 2 * LEARNING_RATE, "weight_decay": 0.0},
    ]
    peaks = [group["lr"] for group in groups]
    optimizer = torch.optim.AdamW(groups, weight_decay=WEIGHT_DECAY, fused=True)
    size = int(np.clip(len(rows) // 100, *BATCH_SIZES))
    plan = [batch for _ in range(EPOCHS) for batch in batches(rows, size, random)]
    while len(plan) < FEWEST_STEPS:
        plan += batches(rows, size, random)
    for step, chosen in enumerate(plan):
        done = (step + 0.5) / len(plan)
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * min(done / _WARMUP, (1 - done) / (1 - _WARMUP))
        batch = collate([with_mistakes(row, intents, random) for row in chosen], mean, scale)
        optimizer.zero_grad()
        torch.autograd.backward(network.loss(with_dropout(batch, random)) / size)
        optimizer.step()
    weights = {name: one.detach().half().numpy() for name, one in network.weights().items()}
    return weights | {"mean": mean, "scale": scale}


def _moments(rows: Sequence[TaggedRow]) -> tuple[Floats, Floats]:
    sample = rows[:: 1 + len(rows) // _ROWS_FOR_MOMENTS]
    vectors = np.concatenate([row.vectors for row in sample], dtype=np.float32)
    deviation = vectors.std(axis=0)
    return vectors.mean(axis=0), 1 / (deviation + 0.01 * deviation.mean() + 1e-6)


def _priors(rows: Sequence[TaggedRow], intents: int, types: int) -> torch.Tensor:
    """Spans start out unlikely, the more so of a type that the intent's rows never have."""
    priors = np.full((intents, types), -4, np.float32)
    for row in rows:
        priors[row.intent, [kind for _, _, kind in row.gold]] = -2
    return torch.from_numpy(priors)
