"""Replays a training step as a CUDA graph."""

from collections import Counter
from collections.abc import Callable
from typing import Generic, TypeVarTuple

import torch

from niyet.models.nn.packing import Batch, Shape

MAX_GRAPHS = 48
# Recording costs several steps' time, which a shape that hardly comes up never earns back.
SIGHTINGS_BEFORE_RECORDING = 2
Sizes = TypeVarTuple("Sizes")


class GraphedStep(Generic[*Sizes]):
    """Replays a step that never waits for the device, and leaves its results in lasting tensors.

    A step on short utterances is about a thousand tiny kernels, and Python launches them more
    slowly than a big GPU runs them. A recording, as a CUDA graph, launches them all at once.
    """

    def __init__(self, step: Callable[[Batch, *Sizes], None]) -> None:
        self._step = step
        self._sightings: Counter[tuple[Shape, *Sizes]] = Counter()
        self._graphs: dict[tuple[Shape, *Sizes], tuple[torch.cuda.CUDAGraph, Batch]] = {}
        # No tensor made inside a step outlives it, so all recordings can share their memory.
        self._pool = torch.cuda.graph_pool_handle()

    def __call__(self, batch: Batch, *sizes: *Sizes) -> None:
        """`sizes` are whatever else decides the shapes within the step."""
        key = (batch.shape, *sizes)
        self._sightings[key] += 1
        if key not in self._graphs:
            rare = self._sightings[key] < SIGHTINGS_BEFORE_RECORDING
            if rare or len(self._graphs) == MAX_GRAPHS:
                self._step(batch, *sizes)
                return
            graph, static = torch.cuda.CUDAGraph(), Batch(batch.shape, batch.values.clone())
            with torch.cuda.graph(graph, pool=self._pool):
                self._step(static, *sizes)
            self._graphs[key] = graph, static
        graph, static = self._graphs[key]
        static.values.copy_(batch.values)
        graph.replay()
