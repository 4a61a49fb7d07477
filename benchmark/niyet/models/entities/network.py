"""The entity tagger's network, for training. `EntityTagger.span_scores` is the same in numpy."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from niyet.inference.entities.tagger import SOURCES

WIDTH = 128
LAYERS = 2
MARGIN = 2.0
SOURCE_START = 2.0
_IMPOSSIBLE = -1e4


class Batch(NamedTuple):
    """The words of all its texts in a row, and every span of each text."""

    vectors: Tensor
    terms: Tensor
    """Each word's rows of the embeddings, end to end."""
    term_starts: Tensor
    intents: Tensor
    follows: Tensor
    """For each word, whether the one before it is of its text."""
    spans: Tensor
    """Each one's first word, last word, and flat place by text, last word and first word."""
    candidates: Tensor
    """Each one's span, type and source."""
    gold: Tensor
    """Each entity's span and type."""
    texts: int
    longest: int


class TaggerNetwork(nn.Module):
    def __init__(self, dense: int, terms: int, priors: Tensor, generator: torch.Generator) -> None:
        """`priors` has the score that a span starts from, by intent and type."""
        super().__init__()
        intents, self.types = priors.shape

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

    def forward(self, batch: Batch, dropout: Callable[[Tensor], Tensor]) -> Tensor:
        """Scores by span and type."""
        hidden = self.intents.index_select(0, batch.intents) + functional.embedding_bag(
            batch.terms, self.embeddings, batch.term_starts, mode="sum"
        )
        hidden = dropout(torch.addmm(hidden, batch.vectors, self.projection).relu())
        follows = batch.follows[:, None].float()
        for kernel, bias in zip(self.kernels, self.biases, strict=True):
            before, after = hidden.roll(1, 0) * follows, (hidden * follows).roll(-1, 0)
            window = torch.cat([before, hidden, after], dim=1)
            hidden = hidden + dropout(torch.addmm(bias, window, kernel).relu())
        roles = torch.addmm(_with_shared(self.output_bias), hidden, _with_shared(self.output))
        first, inside, last = roles.view(len(roles), 3, -1).unbind(dim=1)
        total = inside.cumsum(dim=0)
        opening = first + inside - total + self.priors.index_select(0, batch.intents)
        firsts, lasts, _ = batch.spans
        scores = opening.index_select(0, firsts) + (last + total).index_select(0, lasts)
        *places, sources = batch.candidates
        return scores.index_put_(places, self.sources.index_select(0, sources), accumulate=True)

    def loss(self, batch: Batch, dropout: Callable[[Tensor], Tensor]) -> Tensor:
        """The negative log-likelihood, with a margin that a true span has to win by."""
        scores, gold = self.forward(batch, dropout), tuple(batch.gold)
        scores.index_put_(gold, scores.new_full((), -MARGIN), accumulate=True)
        texts, longest = batch.texts, batch.longest
        grid = scores.new_full((texts * longest * longest,), _IMPOSSIBLE)
        grid = grid.index_copy(0, batch.spans[2], scores.logsumexp(dim=1))
        return log_partition(grid.view(texts, longest, longest)).sum() - scores[gold].sum()


def log_partition(spans: Tensor) -> Tensor:
    """Over all sets of disjoint spans, from their scores by text, last word and first word."""
    # A single word is either a span or outside, which scores 0.
    single = torch.eye(spans.shape[1], dtype=torch.bool, device=spans.device)
    spans = torch.where(single, functional.softplus(spans), spans)
    paths = spans.new_zeros(len(spans), 1)
    for last, ending in enumerate(spans.unbind(dim=1)):
        onward = (paths + ending[:, : last + 1]).logsumexp(dim=1, keepdim=True)
        paths = torch.cat([paths, onward], dim=1)
    return paths[:, -1]


def _with_shared(weights: Tensor) -> Tensor:
    return (weights[..., 1:] + weights[..., :1]).flatten(-2)
