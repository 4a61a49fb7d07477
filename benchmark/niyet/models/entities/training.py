"""Trains the entity tagger's network."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from niyet.inference.entities.tagger import STEM_TERMS, Candidate, Floats, WordVectors
from niyet.interface import Context
from niyet.models.entities.network import WIDTH, Batch, TaggerNetwork
from niyet.models.nn.memory import reusing_memory
from niyet.models.nn.schedule import rate_factor

Numbers = NDArray[np.int64]
# The recipe was chosen on MASSIVE's train part and subsets of it, scored on its dev part.
DROPOUT = 0.3
TERM_DROPOUT = 0.4
CANDIDATE_DROPOUT = 0.3
WRONG_INTENTS = 0.1
EPOCHS = (6, 12)
ENOUGH_ROWS = 70_000
"""Over all epochs, so that a large dataset gets fewer."""
FEWEST_STEPS = 150
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.5
BATCH_SIZES = (32, 64)
SPAN_PENALTY = 0.5
"""Taken from each span's score after training, whose margin leaves too many spans in new texts."""
_MOST_SPANS = 20_000  # of a batch, for the sake of memory
_WARMUP = 0.05
_ROWS_FOR_MOMENTS = 2000


class TaggedRow(NamedTuple):
    vectors: WordVectors
    terms: Numbers
    intent: int
    candidates: Sequence[Candidate]
    gold: Sequence[tuple[int, int, int]]
    """Each entity's first word, last word and type."""


class Dropout:
    """Cuts each mask from one long one, at a random place. Drawing it anew costs far more."""

    def __init__(self, most: int, random: np.random.Generator, device: str) -> None:
        """`most` is the size of the largest tensor that it will be given."""
        kept = random.random(2 * most, np.float32) >= DROPOUT
        self._mask = torch.from_numpy(kept).to(device) / (1 - DROPOUT)
        self._random = random

    def __call__(self, values: Tensor) -> Tensor:
        start = int(self._random.integers(len(self._mask) - values.numel()))
        return values * self._mask[start : start + values.numel()].view_as(values)


class Collator:
    """The vectors are standardised once and stay on the device, so only row numbers travel."""

    def __init__(self, rows: Sequence[TaggedRow], mean: Floats, scale: Floats, device: str) -> None:
        self.rows, self.device = rows, device
        self.lengths = np.array([len(row.terms) for row in rows])
        self._starts = self.lengths.cumsum() - self.lengths
        self._terms = np.concatenate([row.terms for row in rows])
        self._vectors = self._sent(np.concatenate([row.vectors for row in rows]))
        centre, factor, limit = self._sent(mean), self._sent(scale), torch.finfo(torch.half).max
        for part in self._vectors.split(1024):
            wide = part.float()
            embedded = wide.abs().amax(dim=1, keepdim=True).sign()
            part.copy_(wide.sub_(centre).mul_(factor).mul_(embedded).clamp_(-limit, limit))

    def __call__(
        self, chosen: Numbers, intents: Numbers, listed: NDArray[np.bool_], known: NDArray[np.bool_]
    ) -> Batch:
        """Of each text's terms only the `known` stay, and only `listed` texts have candidates."""
        rows, lengths = [self.rows[i] for i in chosen], self.lengths[chosen]
        real = np.arange(lengths.max()) < lengths[:, None]
        texts, positions = real.nonzero()
        words = self._starts[chosen][texts] + positions
        terms = self._terms[words] * known
        counts = np.count_nonzero(terms, axis=1)
        possible = real[:, :, None] & np.tri(real.shape[1], dtype=bool)
        own, lasts, firsts = possible.nonzero()
        opening = (lengths.cumsum() - lengths)[own]
        numbers = possible.cumsum().reshape(possible.shape) - 1

        def numbered(spans: list[tuple[int, ...]], width: int) -> Numbers:
            text, first, last, *rest = np.array(spans, np.int64).reshape(-1, width).T
            return np.stack([numbers[text, last, first], *rest])

        candidates = [
            (n, *one) for n, row in enumerate(rows) if listed[n] for one in row.candidates
        ]
        arrays: tuple[NDArray[Any], ...] = (
            terms[terms > 0],
            counts.cumsum() - counts,
            intents[texts],
            positions > 0,
            np.stack([opening + firsts, opening + lasts, np.flatnonzero(possible)]),
            numbered(candidates, 5),
            numbered([(n, *one) for n, row in enumerate(rows) for one in row.gold], 4),
        )
        vectors = self._vectors.index_select(0, self._sent(words)).float()
        return Batch._make([vectors, *map(self._sent, arrays), *real.shape])

    def with_mistakes(self, chosen: Numbers, intents: int, random: np.random.Generator) -> Batch:
        """A new text's intent is a prediction, its values may be on no list, and its words new."""
        wrong, unlisted = random.random((2, len(chosen)))
        own = [self.rows[i].intent for i in chosen]
        guessed = np.where(wrong < WRONG_INTENTS, random.integers(intents, size=len(own)), own)
        known = random.random((self.lengths[chosen].sum(), self._terms.shape[1])) >= TERM_DROPOUT
        # An unknown word loses all terms of its stem at once.
        known[random.random(len(known)) < TERM_DROPOUT, :STEM_TERMS] = False
        return self(chosen, guessed, unlisted >= CANDIDATE_DROPOUT, known)

    def _sent(self, array: NDArray[Any]) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def batches(lengths: Numbers, size: int, random: np.random.Generator) -> Iterator[Numbers]:
    """One epoch. Rows of like length go together, as the CRF takes a turn for each position."""
    groups: list[list[int]] = [[]]
    for place in np.argsort(lengths * random.uniform(1, 1.5, len(lengths))).tolist():
        if len(groups[-1]) == size or len(groups[-1]) * lengths[place] ** 2 > _MOST_SPANS:
            groups.append([])
        groups[-1].append(place)
    return (np.array(groups[place]) for place in random.permutation(len(groups)))


@reusing_memory()
def train(
    rows: Sequence[TaggedRow], terms: int, types: int, context: Context
) -> dict[str, NDArray[Any]]:
    """The weights of an `EntityTagger`. The host makes every random draw, whatever the device."""
    random, intents = np.random.default_rng(context.seed), len(context.labels)
    mean, scale = _moments(rows)
    collate = Collator(rows, mean, scale, context.device)
    generator = torch.Generator().manual_seed(context.seed)
    network = TaggerNetwork(len(mean), terms, _priors(rows, intents, types), generator)
    named = dict(network.to(context.device).named_parameters())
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
    epochs = int(np.clip(ENOUGH_ROWS // len(rows), *EPOCHS))
    plan = [batch for _ in range(epochs) for batch in batches(collate.lengths, size, random)]
    while len(plan) < FEWEST_STEPS:
        plan += batches(collate.lengths, size, random)
    most_words = max(collate.lengths[chosen].sum() for chosen in plan)
    dropout = Dropout(most_words * max(len(mean), WIDTH), random, context.device)
    for step, chosen in enumerate(plan):
        factor = rate_factor(step + 0.5, _WARMUP * len(plan), len(plan))
        for group, peak in zip(optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * factor
        batch = collate.with_mistakes(chosen, intents, random)
        loss = network.loss(batch._replace(vectors=dropout(batch.vectors)), dropout)
        optimizer.zero_grad()
        torch.autograd.backward(loss / size)
        optimizer.step()
    network.priors.data -= SPAN_PENALTY
    weights = {name: one.detach().half().cpu().numpy() for name, one in network.weights().items()}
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
