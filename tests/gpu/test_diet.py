"""DIET's CUDA paths, against the CPU's results."""

import copy
import dataclasses

import numpy as np
import pytest
import torch

from niyet.models.families.diet.model import Diet
from niyet.models.nn import graphs
from niyet.models.spec import read_model
from support.synchronisation import waiting_forbidden
from support.utterances import SMALL_DIET, WITH_ENTITIES, context

pytestmark = pytest.mark.gpu
TEXTS = [example.text for example in WITH_ENTITIES]


@pytest.mark.parametrize("name", ["diet", "diet-fast"])
def test_loss_and_gradients(name):
    model = Diet(
        **{
            **read_model(name).params,
            "epochs": 1,
            "number_of_negative_examples": None,
            "precision": "fp32",
        }
    )
    model.fit(WITH_ENTITIES, context())
    collate = model._collator(TEXTS)
    collate = dataclasses.replace(collate, tags=model._tags(collate.features, WITH_ENTITIES))
    found = []
    for device in map(torch.device, ("cpu", "cuda")):
        network = copy.deepcopy(model.network).to(device)
        inputs = dataclasses.replace(collate, device=device)(
            range(20), context().targets(WITH_ENTITIES)
        )
        loss, _ = network.loss(inputs)
        loss.backward()
        found.append([loss.cpu(), *(parameter.grad.cpu() for parameter in network.parameters())])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("variant", ["plain", "masked", "dense"])
def test_it_learns_and_answers_the_same_on_a_cpu(checkpoint, tmp_path, precision, variant):
    extra = {
        "masked": {"use_masked_language_model": True},
        "dense": {"checkpoint": str(checkpoint())},
    }
    model = Diet(**SMALL_DIET | {"epochs": 120, "precision": precision} | extra.get(variant, {}))
    model.fit(WITH_ENTITIES, context(device="cuda"))
    assert model.network.sparse_weight.is_cuda
    probabilities, entities = model.predict_proba(TEXTS), model.predict_entities(TEXTS)
    assert np.array_equal(probabilities.argmax(axis=1), context().targets(WITH_ENTITIES))
    right = [
        [(e.start, e.end) for e in found] == [(x.entities[0].start, x.entities[0].end)]
        for found, x in zip(entities, WITH_ENTITIES, strict=True)
    ]
    assert np.mean(right) >= 0.9
    model.save(tmp_path / "saved")
    loaded = Diet.load(tmp_path / "saved")
    np.testing.assert_allclose(loaded.predict_proba(TEXTS), probabilities, atol=1e-3)
    assert loaded.predict_entities(TEXTS) == entities


@pytest.mark.parametrize("name", ["diet", "diet-fast"])
def test_steps_never_wait_for_the_device(name, monkeypatch):
    """Without graphs, so that each step's Python really runs."""
    monkeypatch.setattr(graphs, "MAX_GRAPHS", 0)
    model = Diet(**{**read_model(name).params, "epochs": 3, "batch_size": 4})
    with waiting_forbidden() as (watch, watched):
        model.fit(WITH_ENTITIES, context(device="cuda", progress=watch))
    assert sum(watched) >= 12


def test_replayed_training_ends_where_it_does_on_the_cpu(monkeypatch):
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: replays.append(replay(g)))
    no_draws = {"drop_rate": 0, "sparse_drop_rate": 0, "epochs": 6, "batch_size": 6}
    losses = []
    for device in ("cuda", "cpu"):
        model = Diet(**read_model("diet-fast").params | no_draws)
        model.fit(WITH_ENTITIES, context(device=device, warn=lambda message: None))
        losses.append(model.history.losses)
    assert len(replays) >= 18
    np.testing.assert_allclose(*losses, rtol=0.02)
