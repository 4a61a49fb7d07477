"""The training loop."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.state import AcceleratorState
from accelerate.utils import patch_environment
from numpy.typing import NDArray

from niyet.interface import Context
from niyet.models.hardware import resolve_precision
from niyet.models.nn.graphs import GraphedStep
from niyet.models.nn.memory import reusing_memory
from niyet.models.nn.networks import Network, PackedNetwork, SideInputs
from niyet.models.nn.packing import Batch, Sequences, to_device, with_side_inputs
from niyet.models.nn.parameters import TrainingParameters
from niyet.models.nn.schedule import WARMUP_FRACTION, History, cut, rate_factor

MAX_GRADIENT_NORM = 1.0  # as in transformers' Trainer
_LAUNCHERS_VARIABLES = (
    "LOCAL_RANK",
    "WORLD_SIZE",
    "PMI_SIZE",
    "OMPI_COMM_WORLD_SIZE",
    "MV2_COMM_WORLD_SIZE",
    "ACCELERATE_",
)


def default_epochs(rows: int, intents: int, batch_size: int) -> int:
    """The fewer rows an intent has, the more passes it needs; a tiny set needs enough steps."""
    for_the_intents = round(70 / math.sqrt(rows / intents))
    for_the_steps = math.ceil(150 / math.ceil(rows / batch_size))
    return min(max(for_the_intents, for_the_steps, 3), 30)


@reusing_memory()
def train(
    network: Network,
    sequences: Sequences,
    targets: NDArray[np.int64],
    params: TrainingParameters,
    context: Context,
    side_inputs: SideInputs = None,
) -> History:
    """`side_inputs` has a row per sequence, for the collocations or a second task."""

    def collate(rows: NDArray[np.int64]) -> Batch:
        chosen = [sequences[i] for i in rows]
        batch = network.collate(chosen, targets[rows].tolist(), params.batch_size)
        return batch if side_inputs is None else with_side_inputs(batch, side_inputs[rows])

    precision = resolve_precision(params.precision, context.device)
    with _on_one_device():
        accelerator = _accelerator(context.device, precision)
        network.to(accelerator.device)
        step = _Step(network, accelerator, params)
    # fp16's loss scaling decides on the host whether to skip a step, which no graph can replay.
    replayable = isinstance(network, PackedNetwork) and accelerator.scaler is None
    run: Callable[[Batch], None] = GraphedStep(step) if replayable and step.on_gpu else step
    whole = context.micro_batches == 1

    size = params.batch_size
    epochs = params.epochs or default_epochs(len(sequences), len(np.unique(targets)), size)
    steps = epochs * math.ceil(len(sequences) / size)
    warmup = round(WARMUP_FRACTION * steps) if params.warmup_steps is None else params.warmup_steps
    shuffler = torch.Generator().manual_seed(context.seed)
    history, taken = History(), 0
    for _epoch in range(epochs):
        network.model.train()
        order = torch.randperm(len(sequences), generator=shuffler).numpy()
        batches = cut(order, size, context.micro_batches)
        collated = [collate(rows) for parts in batches for rows, _ in parts]
        sent = iter(to_device(collated, accelerator.device))
        for parts in batches:
            step.scale_rates(rate_factor(taken, warmup, steps))
            if whole:
                run(next(sent))
            else:
                for _, fraction in parts:
                    step.add_gradients(next(sent), fraction)
                step.update()
            taken += 1
            context.progress(epochs * taken / steps, epochs)
        loss, hits = step.take_totals()
        history.add(loss / len(batches), hits / len(order))
        context.log_metric("loss", history.losses[-1])
    return history


class _Step:
    """Forward, backward and update. Nothing in it waits for the device."""

    def __init__(self, network: Network, accelerator: Accelerator, params: TrainingParameters):
        self.network = network
        self.accelerator = accelerator
        self.label_smoothing = params.label_smoothing
        self.on_gpu = accelerator.device.type == "cuda"
        groups = _parameter_groups(network, params)
        self.peak_rates = torch.tensor([group["lr"] for group in groups], device=accelerator.device)
        # The rates live in a tensor, where a recorded step sees them change.
        self.rates = self.peak_rates.clone()
        for group, rate in zip(groups, self.rates, strict=True):
            group["lr"] = rate
        self.adam = torch.optim.AdamW(
            groups, eps=params.adam_epsilon, fused=True, capturable=self.on_gpu
        )
        self.optimizer = accelerator.prepare_optimizer(self.adam, device_placement=False)
        self.parameters = network.parameters()
        self.totals = torch.zeros(2, device=accelerator.device)

    def scale_rates(self, factor: float) -> None:
        torch.mul(self.peak_rates, factor, out=self.rates)

    def __call__(self, batch: Batch) -> None:
        self.add_gradients(batch, 1.0)
        self.update()

    def add_gradients(self, batch: Batch, fraction: float) -> None:
        with self.accelerator.autocast():
            logits, side_loss = self.network.for_training(batch)
        logits = self.network.with_collocations(logits.float(), batch)
        loss = fraction * torch.nn.functional.cross_entropy(
            logits, batch.targets, label_smoothing=self.label_smoothing
        )
        self.accelerator.backward(loss + fraction * side_loss)
        self.totals += torch.stack([loss.detach(), (logits.argmax(dim=1) == batch.targets).sum()])

    def update(self) -> None:
        self.accelerator.clip_grad_norm_(self.parameters, MAX_GRADIENT_NORM)
        self.optimizer.step()
        self.optimizer.zero_grad()

    def take_totals(self) -> list[float]:
        """The summed loss and the count of right predictions since the last call."""
        totals = self.totals.tolist()
        self.totals.zero_()
        return totals


def _parameter_groups(network: Network, params: TrainingParameters) -> list[dict[str, Any]]:
    # Only the output layer: at the encoder's rate it can't tell hundreds of intents apart in time.
    head = set(network.output_parameters())
    # Decay would move the vectors of words that training never sees.
    words = network.model.get_input_embeddings().weight
    groups: dict[tuple[float, float], list[torch.Tensor]] = {}
    for parameter in network.parameters():
        rate = params.head_learning_rate if parameter in head else params.learning_rate
        decay = params.weight_decay if parameter.ndim > 1 and parameter is not words else 0.0
        groups.setdefault((rate, decay), []).append(parameter)
    return [
        {"params": members, "lr": rate, "weight_decay": decay}
        for (rate, decay), members in groups.items()
    ]


@contextmanager
def _on_one_device() -> Iterator[None]:
    """Hides what a cluster's launcher has set, on which accelerate would wait for other ranks."""
    names = [name for name in os.environ if name.startswith(_LAUNCHERS_VARIABLES)]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        # Without these it refuses a machine with several RTX 40 cards, even to use just one.
        with patch_environment(nccl_p2p_disable=1, nccl_ib_disable=1):
            yield
    finally:
        os.environ.update(hidden)


def _accelerator(device: str, precision: str) -> Accelerator:
    # accelerate keeps one state per process, and the jobs of a run can differ in precision.
    # It has no public way to start afresh.
    AcceleratorState._reset_state(reset_partial_state=True)
    return Accelerator(
        cpu=device == "cpu",
        mixed_precision="no" if precision == "fp32" else precision,
    )


@contextmanager
def compact_embeddings(model: Any, sequences: Sequences) -> Iterator[Sequences]:
    """Swaps in a table of just the rows in use, and yields the sequences renumbered for it.

    Adam never moves a row whose gradient is always zero, so the outcome is the same as with
    the whole table. On leaving, the trained rows go back among the pretrained ones.
    """
    table = model.get_input_embeddings()
    used, renumbered = np.unique(np.concatenate(sequences), return_inverse=True)
    rows = torch.from_numpy(used)
    never_trained = np.flatnonzero(used == table.padding_idx)
    compact = torch.nn.Embedding.from_pretrained(
        table.weight.detach()[rows],
        freeze=False,
        padding_idx=int(never_trained[0]) if len(never_trained) else None,
    )
    model.set_input_embeddings(compact)
    try:
        yield np.split(renumbered, np.cumsum([len(sequence) for sequence in sequences])[:-1])
    finally:
        with torch.no_grad():
            table.weight[rows] = compact.weight.to(table.weight.device)
        model.set_input_embeddings(table)
