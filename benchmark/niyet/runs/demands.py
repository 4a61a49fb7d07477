"""What a machine has, and what a job needs of it."""

from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

import psutil

from niyet.models.hardware import HERE
from niyet.models.nn.parameters import TrainingParameters
from niyet.models.registry import builtin_family
from niyet.runs.costs import usable_cores
from niyet.runs.estimates import encoder_shape, rough_seconds
from niyet.runs.jobs import Job
from niyet.threads import chosen_threads, memory_limits

GIGABYTE = 2**30
# A step on 32 short texts is small work, so further cores are better spent on another job.
_MOST_THREADS = 8
_CORES_BESIDE_A_CARD = 2  # one launches kernels, and autograd and the heads come and go
# What a job holds beside an encoder's weights. `diet` peaks at 1 GB, and CUDA brings its libraries.
_PROCESS_BYTES = {"cpu": 3 * GIGABYTE // 2, "cuda": 3 * GIGABYTE}
_CONTEXT_BYTES = GIGABYTE  # on a card: CUDA's context, workspaces and graphs
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_COPIES_IN_TRAINING = 6  # the weights, their gradients, Adam's two moments, and activations


@dataclass(frozen=True)
class Capacity:
    cores: int
    memory: int
    cards: tuple[int, ...] = ()
    """The bytes of each."""

    @classmethod
    def here(cls, with_cards: bool) -> Self:
        """Asking for cards imports torch."""
        memory = min([psutil.virtual_memory().available, *memory_limits()])
        return cls(usable_cores(), memory, HERE.gpu_memory() if with_cards else ())

    def threads(self, folds: int, cards: int, workers: int | None) -> int:
        """A dataset's folds divide the cores, but keep two each, or all where there are fewer.

        The count decides a job's last digits, so it must not follow the other jobs of a run.
        """
        parts = max(min(folds, self.cores // 2), self.cores // _MOST_THREADS, cards, 1)
        return chosen_threads() or max(self.cores // (workers or parts), 1)


@dataclass(frozen=True)
class Demand:
    """Rough, since a job that runs out of memory beside others gets another try."""

    threads: int
    cores: int
    """Those that it keeps busy."""
    seconds: float
    memory: int
    card_memory: int = 0
    fills_card: bool = False
    """Whether its kernels follow each other without gaps."""
    takes_card: bool = False
    """Whether it may claim all of a card's memory, as TensorFlow does."""
    turn: object = None
    """Jobs that have the same one take turns."""
    remote: bool = False
    """Then they do so even with `workers`, since an endpoint limits its requests."""
    alone: bool = False


def threads_for(job: Job, capacity: Capacity, workers: int | None) -> int:
    cards = len(capacity.cards) * (job.model.device == "cuda")
    return capacity.threads(len(job.benchmark.partition.folds), cards, workers)


def demand_of(job: Job, capacity: Capacity, workers: int | None) -> Demand:
    model, family = job.model, builtin_family(job.model.family)
    threads, on_card = threads_for(job, capacity, workers), model.device == "cuda"
    seconds, memory = rough_seconds(job), _PROCESS_BYTES[model.device]
    if family is None:
        # Two fits of a user's class may write one file, and each would then read the other's.
        return Demand(threads, threads, seconds, memory, takes_card=on_card, turn=model.target)
    if family.remote:
        # Its latency is the endpoint's, which other jobs would slow if it is on this machine.
        address = urlsplit(model.access["base_url"])
        alone = address.hostname in _THIS_MACHINE
        return Demand(threads, 0, seconds, memory, turn=address.netloc, remote=True, alone=alone)
    if family.engine_version:
        return Demand(threads, threads, seconds, memory, takes_card=on_card)
    tunes = issubclass(family.parameters, TrainingParameters)
    layers, width = encoder_shape(model) or (0, 0)
    # A layer has 12 square matrices' worth of weights, of 4 bytes each.
    weights = 4 * 12 * layers * width**2 * (_COPIES_IN_TRAINING if tunes else 1)
    turn = (model.identity, job.benchmark.id) if family.one_worker else None
    if on_card:
        cores = min(threads, _CORES_BESIDE_A_CARD)
        return Demand(threads, cores, seconds, memory, _CONTEXT_BYTES + weights, tunes, turn=turn)
    cores = threads if family.uses_device else 1  # without torch, a fit is one thread's work
    return Demand(threads, cores, seconds, memory + weights, turn=turn)
