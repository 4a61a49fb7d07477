"""Every CUDA path of the encoders, against the CPU's results."""

import numpy as np
import pytest
import torch
import transformers

import niyet
from niyet.models.families.blend.model import Instant
from niyet.models.families.blend.tuned import Blend
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.families.frozen.model import FrozenEncoder
from niyet.models.hardware import unsupported_gpu
from niyet.models.nn import graphs
from support.checkpoints import PACKED, build, vocabulary
from support.equivalence import assert_same_logits_and_gradients, loss_curves
from support.synchronisation import waiting_forbidden
from support.utterances import EXAMPLES, TEXTS, WITH_ENTITIES, context

pytestmark = pytest.mark.gpu


def fitted(folder, device, progress=lambda *_: None, **params):
    settings = {"epochs": 8, "learning_rate": 2e-3, "precision": "fp32", "batch_size": 16}
    model = FinetunedEncoder(checkpoint=str(folder), **settings | params)
    model.fit(EXAMPLES, context(device=device, progress=progress))
    return model


@pytest.fixture
def replays(monkeypatch):
    calls, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda g: (calls.append(1), replay(g)))
    return calls


@pytest.mark.parametrize("architecture", PACKED)
def test_logits_and_gradients(checkpoint, architecture):
    assert_same_logits_and_gradients(checkpoint(architecture), "cuda")


@pytest.mark.parametrize("architecture", [*PACKED, "convbert", "fnet"])
def test_training_ends_where_it_does_on_the_cpu(checkpoint, architecture, replays, monkeypatch):
    monkeypatch.setattr("niyet.models.families.finetune.model._ALBERT_DROPOUT", 0.0)
    folder = checkpoint(architecture, dropout=0.0)
    gpu, cpu = fitted(folder, "cuda"), fitted(folder, "cpu")
    assert (len(replays) > 20) == (architecture in PACKED)
    np.testing.assert_allclose(gpu.history.losses, cpu.history.losses, atol=0.005)
    np.testing.assert_allclose(gpu.predict_proba(TEXTS), cpu.predict_proba(TEXTS), atol=0.005)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
@pytest.mark.parametrize("tuned_path", [True, False])
def test_mixed_precision_stays_close_to_the_cpu(checkpoint, precision, tuned_path):
    folder = checkpoint(dropout=0.0)
    gpu = fitted(folder, "cuda", precision=precision, tuned_path=tuned_path)
    expected = fitted(folder, "cpu", tuned_path=tuned_path).predict_proba(TEXTS)
    assert np.abs(gpu.predict_proba(TEXTS) - expected).mean() < 0.03


@pytest.mark.parametrize("tuned_path", [True, False])
def test_half_precision_attention_never_goes_to_cudnn(checkpoint, tuned_path):
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        model = fitted(checkpoint(), "cuda", precision="bf16", tuned_path=tuned_path, epochs=1)
    kernels = {event.key for event in profile.key_averages() if "scaled_dot_product" in event.key}
    assert kernels
    assert not [name for name in kernels if "cudnn" in name]
    assert np.isfinite(model.history.losses).all()
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_a_launchers_rank_does_not_start_a_process_group(checkpoint, monkeypatch):
    monkeypatch.setenv("LOCAL_RANK", "3")
    monkeypatch.setenv("WORLD_SIZE", "4")
    assert fitted(checkpoint(), "cuda", epochs=1).model.device.index == 0
    assert not torch.distributed.is_initialized()


def test_a_card_that_computes_is_not_called_unsupported():
    assert torch.ones(2, device="cuda").sum().item() == 2
    assert unsupported_gpu() is None


def test_replays_draw_fresh_dropout_masks(checkpoint, replays):
    frozen = {"learning_rate": 1e-12, "head_learning_rate": 1e-12, "batch_size": 64}
    model = FinetunedEncoder(checkpoint=str(checkpoint()), epochs=8, precision="fp32", **frozen)
    model.fit([EXAMPLES[0]] * 64, context(device="cuda", warn=lambda message: None))
    assert len(replays) >= 6
    assert len(set(model.history.losses)) == 8


def test_steps_never_wait_for_the_device(checkpoint, monkeypatch):
    """Without graphs, so that each step's Python really runs."""
    monkeypatch.setattr(graphs, "MAX_GRAPHS", 0)
    with waiting_forbidden() as (watch, watched):
        fitted(checkpoint(), "cuda", watch, precision="bf16", calibrate=False)
    assert sum(watched) == 24


def test_the_loss_curve_is_trainers_at_full_size(tmp_path, replays):
    rows = niyet.load_dataset("scld-synth").rows[:640]
    labels = sorted({row.intent for row in rows})
    vocab = vocabulary([row.text for row in rows])
    folder = build(tmp_path / "base", vocab=vocab, dropout=0.0, tiny=False)
    ours, theirs = loss_curves(folder, rows, labels, "cuda", "bf16", epochs=6, rate=3e-5)
    print("loss per epoch: niyet", np.round(ours, 3), "Trainer", np.round(theirs, 3))
    assert len(replays) > 100
    # Random weights learn slowly. On an H100 the loss fell by 4%, and the curves were 0.001 apart.
    assert ours[-1] < 0.98 * ours[0]
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=0.01)


def test_a_model_trained_on_the_gpu_answers_the_same_on_a_cpu(checkpoint, tmp_path):
    model = fitted(checkpoint(), "cuda", precision="bf16")
    model.save(tmp_path / "saved")
    loaded = FinetunedEncoder.load(tmp_path / "saved")
    np.testing.assert_allclose(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS), atol=1e-4)


def test_the_blend_ends_where_it_does_on_the_cpu(checkpoint, replays, monkeypatch):
    monkeypatch.setattr("niyet.models.families.blend.tuned._DROPOUT", 0.0)
    settings = {"epochs": 8, "precision": "fp32", "batch_size": 16}
    settings |= {"word_dropout": 0, "word_noise": 0}
    answers = []
    for device in ("cuda", "cpu"):
        model = Blend(checkpoint=str(checkpoint(dropout=0.0)), ngram_weight=0, **settings)
        model.fit(WITH_ENTITIES, context(device=device))
        answers.append(model.predict_proba(TEXTS))
    assert len(replays) > 10
    np.testing.assert_allclose(*answers, atol=0.01)


def test_so_does_instant(checkpoint):
    answers = []
    for device in ("cuda", "cpu"):
        model = Instant(checkpoint=str(checkpoint()))
        model.fit(WITH_ENTITIES, context(device=device))
        assert model.encoder.model.device.type == device
        answers.append((model.predict_proba(TEXTS), model.predict_entities(TEXTS)))
    np.testing.assert_allclose(answers[0][0], answers[1][0], atol=0.01)
    assert answers[0][1] == answers[1][1]


def test_so_does_an_encoder_with_collocations(checkpoint, replays):
    folder = checkpoint(dropout=0.0)
    gpu, cpu = (fitted(folder, device, collocations={}) for device in ("cuda", "cpu"))
    assert len(replays) > 20
    assert gpu.network.collocations.weight.abs().max() > 0.01
    np.testing.assert_allclose(gpu.predict_proba(TEXTS), cpu.predict_proba(TEXTS), atol=0.005)


@pytest.mark.parametrize("architecture", PACKED)
def test_a_head_fitted_on_the_gpu_is_saved_for_plain_transformers(
    checkpoint, architecture, tmp_path
):
    model = fitted(checkpoint(architecture), "cuda", epochs=1)
    model.save(tmp_path)
    plain = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path)
    [ids] = model.tokenizer(TEXTS[:1])
    found = plain(torch.from_numpy(ids[None])).logits.softmax(dim=1).detach()
    np.testing.assert_allclose(found, model.predict_proba(TEXTS[:1]), atol=2e-3)


def test_frozen_encoder(checkpoint):
    answers = []
    for device in ("cuda", "cpu"):
        model = FrozenEncoder(checkpoint=str(checkpoint()))
        model.fit(EXAMPLES, context(device=device))
        answers.append(model.predict_proba(TEXTS))
    np.testing.assert_allclose(*answers, atol=0.01)


def test_gpu_memory_is_flat_over_folds(checkpoint):
    held = []
    for _ in range(6):
        fitted(checkpoint(), "cuda", precision="bf16")
        held.append(torch.cuda.memory_allocated())
    assert held[-1] <= held[1] + 2**20
