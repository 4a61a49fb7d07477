"""Replays a training step as a CUDA graph."""

from collections import Counter
from collections.abc import Callable

import torch

from niyet.models.nn.packing import Batch, Shape

MAX_GRAPHS = 48
# Recording costs several steps' time, which a shape that hardly comes up never earns back.
SIGHTINGS_BEFORE_RECORDING = 2


class GraphedStep:
    """Replays a step that never waits for the device, and leaves its results in lasting tensors.

    A step on short utterances is about a thousand tiny kernels, and Python launches them more
    slowly than a big GPU runs them. A recording, as a CUDA graph, launches them all at once.
    """

    def __init__(self, step: Callable[[Batch], None]) -> None:
        self._step = step
        self._sightings: Counter[Shape] = Counter()
        self._graphs: dict[Shape, tuple[torch.cuda.CUDAGraph, Batch]] = {}
        # No tensor made inside a step outlives it, so all recordings can share their memory.
        self._pool = torch.cuda.graph_pool_handle()

    def __call__(self, batch: Batch) -> None:
        self._sightings[batch.shape] += 1
        if batch.shape not in self._graphs:
            rare = self._sightings[batch.shape] < SIGHTINGS_BEFORE_RECORDING
            if rare or len(self._graphs) == MAX_GRAPHS:
                self._step(batch)
                return
            self._record(batch)
        graph, static = self._graphs[batch.shape]
        static.values.copy_(batch.values)
        graph.replay()

    def _record(self, batch: Batch) -> None:
        graph, static = torch.cuda.CUDAGraph(), Batch(batch.shape, batch.values.clone())
        with torch.cuda.graph(graph, pool=self._pool):
            self._step(static)
        self._graphs[batch.shape] = graph, static
