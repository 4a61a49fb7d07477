"""The entity tagger's training loop."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from niyet.inference.entities.tagger import Floats
from niyet.models.entities.batching import TaggedRow, batches, collate, with_dropout, with_mistakes
from niyet.models.entities.network import TaggerNetwork

EPOCHS = 12
FEWEST_STEPS = 150
LEARNING_RATE = 0.004
WEIGHT_DECAY = 0.5
BATCH_SIZES = (32, 64)
_WARMUP = 0.05
_ROWS_FOR_MOMENTS = 2000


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
