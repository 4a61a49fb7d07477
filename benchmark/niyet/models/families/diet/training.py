"""DIET's training loop."""

import os

import numpy as np
import torch

from niyet.interface import Context
from niyet.models.families.diet.batching import (
    Collator,
    Extent,
    Positions,
    balanced_order,
    batch_size_at,
)
from niyet.models.families.diet.network import DietNetwork
from niyet.models.nn.graphs import GraphedStep
from niyet.models.nn.memory import reusing_memory
from niyet.models.nn.packing import Batch
from niyet.models.nn.schedule import WARMUP_FRACTION, History, cut, rate_factor

_KERAS_EPSILON = 1e-7


@reusing_memory()
def train(network: DietNetwork, collate: Collator, targets: Positions, context: Context) -> History:
    params, random = network.params, np.random.default_rng(context.seed)
    step, history, whole = Step(network, collate), History(), context.micro_batches == 1
    # The masked tokens' count differs from step to step, which no graph can replay.
    replayed = step.on_gpu and whole and not params.use_masked_language_model
    run = GraphedStep(step) if replayed else step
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
        chosen = [(rows, targets[rows]) for parts in batches for rows, _ in parts]
        packed = iter(collate.packed(chosen, few_shapes=replayed))
        for number, parts in enumerate(batches):
            if params.decay_learning_rate:
                done = epoch + (number + 0.5) / len(batches)
                decay = rate_factor(done, WARMUP_FRACTION * params.epochs, params.epochs)
                step.rate.fill_(params.learning_rate * decay)
            if whole:
                run(*next(packed))
            else:
                for _, fraction in parts:
                    step.add_gradients(*next(packed), fraction)
                step.update()
            context.progress(epoch + (number + 1) / len(batches), params.epochs)
        loss_sum, hit_sum = step.totals.tolist()
        step.totals.zero_()
        history.add(loss_sum / len(batches), hit_sum / len(order))
        context.log_metric("loss", history.losses[-1])
    network.eval()
    return history


class Step:
    """Forward, backward and update. Nothing in it waits for the device."""

    def __init__(self, network: DietNetwork, collate: Collator) -> None:
        self.network, self.collate, self.on_gpu = network, collate, collate.device.type == "cuda"
        # In a tensor, where a recorded step sees it change.
        self.rate = torch.tensor(network.params.learning_rate, device=collate.device)
        groups = [{"params": list(network.parameters()), "lr": self.rate}]
        self.optimizer = torch.optim.Adam(
            groups, eps=_KERAS_EPSILON, fused=True, capturable=self.on_gpu
        )
        self.totals = torch.zeros(2, device=collate.device)
        """The summed loss, and the count of right intents."""

    def __call__(self, batch: Batch, extent: Extent) -> None:
        self.add_gradients(batch, extent, 1.0)
        self.update()

    def add_gradients(self, batch: Batch, extent: Extent, fraction: float) -> None:
        loss, hits = self.network.loss(self.collate.inputs(batch, extent))
        torch.autograd.backward(fraction * loss)
        self.totals += torch.stack([fraction * loss.detach(), hits])

    def update(self) -> None:
        regularize(self.network.regularized_weights(), self.network.params.regularization_constant)
        self.optimizer.step()
        self.optimizer.zero_grad()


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
            positive = torch.gt(weight.grad, 0, out=torch.empty_like(weight))
            weight.grad.addcmul_(weight, positive, value=2 * constant)
