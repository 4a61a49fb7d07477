"""DIET's training loop."""

import os

import numpy as np
import torch

from niyet.interface import Context
from niyet.models.families.diet.batching import Collator, Positions, balanced_order, batch_size_at
from niyet.models.families.diet.network import DietNetwork
from niyet.models.nn.schedule import WARMUP_FRACTION, History, cut, rate_factor

_KERAS_EPSILON = 1e-7


def train(network: DietNetwork, collate: Collator, targets: Positions, context: Context) -> History:
    params, random = network.params, np.random.default_rng(context.seed)
    optimizer = torch.optim.Adam(network.parameters(), eps=_KERAS_EPSILON, fused=True)
    history = History()
    if params.precision == "bf16":
        _limit_compiled_kernels()
    network.train()
    for epoch in range(params.epochs):
        size = batch_size_at(epoch, params.epochs, params.batch_size)
        balanced = params.batch_strategy == "balanced"
        order = (
            balanced_order(targets, size, random) if balanced else random.permutation(len(targets))
        )
        batches = cut(order, size, context.micro_batches)
        inputs = collate.several([(rows, targets[rows]) for parts in batches for rows, _ in parts])
        totals = torch.zeros(2, device=collate.device)
        for number, parts in enumerate(batches):
            done = epoch + (number + 0.5) / len(batches)
            decay = rate_factor(done, WARMUP_FRACTION * params.epochs, params.epochs)
            optimizer.param_groups[0]["lr"] = params.learning_rate * (
                decay if params.decay_learning_rate else 1
            )
            for _, fraction in parts:
                loss, hits = network.loss(next(inputs))
                (fraction * loss).backward()
                totals += torch.stack([fraction * loss.detach(), hits])
            regularize(network.regularized_weights(), params.regularization_constant)
            optimizer.step()
            optimizer.zero_grad()
            context.progress(epoch + (number + 1) / len(batches), params.epochs)
        loss_sum, hit_sum = totals.tolist()
        history.add(loss_sum / len(batches), hit_sum / len(order))
    network.eval()
    return history


def _limit_compiled_kernels() -> None:
    """A CPU compiles a bf16 kernel per shape and keeps 1,024, which growing batches turn into 1 GB.

    The two caches read their size once, when the process first uses them.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "256")


@torch.no_grad()
def regularize(weights: list[torch.Tensor], constant: float) -> None:
    """Rasa's L2: its gradient is added only where the task's gradient is positive."""
    for weight in weights if constant else ():
        if weight.grad is not None:
            weight.grad.addcmul_(weight, weight.grad.sign().clamp_(min=0), value=2 * constant)
