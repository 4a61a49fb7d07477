"""The entity tagger's network, for training. `EntityTagger.span_scores` is the same in numpy."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from niyet.inference.entities.tagger_features import SOURCES

WIDTH = 128
LAYERS = 2
DROPOUT = 0.3
MARGIN = 2.0
SOURCE_START = 2.0
_IMPOSSIBLE = -1e4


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
