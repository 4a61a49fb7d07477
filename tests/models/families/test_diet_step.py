"""What a GPU replays of DIET's training: padded batches, and a step that never waits for it."""

import dataclasses
from contextlib import nullcontext
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from niyet import Example
from niyet.models.families.diet import DietParameters, network
from niyet.models.families.diet.model import Diet
from niyet.models.families.diet.training import Step
from niyet.models.families.diet.transformer import Transformer
from niyet.models.nn.graphs import GraphedStep
from niyet.models.nn.packing import pack
from support.utterances import SMALL_DIET, WITH_ENTITIES, context

ROWS = [*WITH_ENTITIES, Example("kart " * 20, "bakiye", annotated=False), Example("", "şifre")]
TARGETS = context().targets(ROWS)
VARIANTS = [
    {},
    {"entity_recognition": False, "constrain_similarities": False},
    {"number_of_negative_examples": None, "label_smoothing": 0.3, "share_sparse_layer": True},
]


def trained(**params):
    """A network after one epoch, and its training rows' collator."""
    model = Diet(**SMALL_DIET | {"epochs": 1} | params)
    model.fit(ROWS, context(warn=lambda _: None))
    collate = model._collator([row.text for row in ROWS])
    tags = model._tags(collate.features, ROWS) if model.types else None
    return model.network, dataclasses.replace(collate, tags=tags)


def batches(*parts):
    return [(list(rows), TARGETS[rows]) for rows in parts]


def with_gradients(value, module):
    return [value, *torch.autograd.grad(value.square().sum(), list(module.parameters()))]


def test_the_sentences_alone_get_the_states_that_they_have_among_all():
    torch.manual_seed(0)
    transformer = Transformer(8, DietParameters(transformer_size=16)).eval()
    batch = pack([np.ones(length, np.int64) for length in (5, 2, 9, 14)], [0] * 4, 16, 4)
    inputs, wanted = torch.randn(batch.grid[0].numel(), 8), batch.starts + 1
    torch.testing.assert_close(
        with_gradients(transformer(inputs, batch.grid, wanted), transformer),
        with_gradients(transformer(inputs, batch.grid)[wanted], transformer),
    )


@pytest.mark.parametrize("params", VARIANTS)
def test_padding_changes_no_loss_or_gradient(params, monkeypatch):
    def in_turn(count, shape, device):
        return torch.arange(np.prod(shape)).view(shape) % count

    net, collate = trained(**params)
    monkeypatch.setattr(network, "_drawn", in_turn)
    chosen = batches(range(11), range(11, 14), range(17, 22))
    for pair in zip(collate.packed(chosen), collate.packed(chosen, few_shapes=True), strict=True):
        results = [net.loss(collate.inputs(*one)) for one in pair]
        found = [[hits, *with_gradients(loss, net)] for loss, hits in results]
        torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_no_negative_is_drawn_from_the_padding():
    torch.manual_seed(0)
    counts = network._drawn(torch.tensor(5), (250, 20), "cpu").flatten().bincount()
    assert counts.tolist() == pytest.approx([1000] * 5, rel=0.1)


def test_growing_batches_have_few_shapes():
    collate, random, shapes = trained()[1], np.random.default_rng(0), set()
    for size in range(64, 257, 8):
        packed = collate.packed(batches(*random.choice(len(ROWS), (4, size))), few_shapes=True)
        shapes |= {(batch.shape, extent) for batch, extent in packed}
    assert len(shapes) <= 16


class NoHostTensors(TorchDispatchMode):
    """`meta` refuses to give a value, but takes a CPU's indices, which a recording would not."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        tensors = [one for one in tree_leaves((args, kwargs)) if isinstance(one, torch.Tensor)]
        assert all(one.is_meta or not one.ndim for one in tensors), func
        return func(*args, **kwargs or {})


@pytest.mark.parametrize("params", VARIANTS)
def test_a_step_needs_nothing_of_the_host(params, monkeypatch):
    net, collate = trained(**params)
    collate = dataclasses.replace(collate, device=torch.device("meta"))
    step = Step(net.to("meta").train(), collate)
    # These three don't take this device.
    step.optimizer = Mock()
    monkeypatch.setattr(torch, "autocast", lambda *args, enabled: nullcontext())
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda device: False)
    [packed] = collate.packed(batches(range(11)), few_shapes=True)
    collate.inputs(*packed)  # sends the features, as the step before a recording does
    with NoHostTensors():
        step(*packed)
    assert all(weights.grad.is_meta for weights in net.parameters())


def test_a_recording_serves_only_its_own_shape_and_sizes(monkeypatch):
    graphs, steps = [Mock(), Mock()], []
    monkeypatch.setattr(torch.cuda, "graph_pool_handle", Mock())
    monkeypatch.setattr(torch.cuda, "CUDAGraph", Mock(side_effect=graphs))
    monkeypatch.setattr(torch.cuda, "graph", lambda graph, pool: nullcontext())
    run = GraphedStep(lambda batch, size: steps.append((batch, size)))
    for target, size in enumerate([1, 1, 2, 1, 2, 1]):
        run(pack([np.ones(3, np.int64)], [target], 16, 1), size)
    assert [graph.replay.call_count for graph in graphs] == [3, 1]
    # A recording's batch holds the last one that it was given.
    assert [(int(b.targets), size) for b, size in steps] == [(0, 1), (5, 1), (2, 2), (4, 2)]
