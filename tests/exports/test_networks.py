"""An exported network computes what torch does."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from niyet.exports.encoder import write_encoder
from niyet.exports.graph import quantized_weight, rotation
from niyet.inference.onnx_encoder import OnnxEncoder
from niyet.inference.pooled import ACTIVATIONS, load_predictor
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.families.frozen.model import FrozenEncoder
from niyet.models.nn.encoder import TorchEncoder
from niyet.models.nn.parameters import EncoderParameters
from support.checkpoints import PACKED
from support.sentence_models import DENSE, LABSE, PROMPTED, sentence_model
from support.utterances import EXAMPLES, TEXTS, context

ODD = ["", "KARTIMI İPTAL ET", "[SEP] kart [CLS]", "Привет 你好 😀", "kart iptal " * 90]
TRIED = [*TEXTS[::7], *ODD]
PAIRS = {"method": "frequency", "min_count": 1}


def onnx_twin(encoder, int8):
    folder = Path(f"int8-{int8}")
    write_encoder(encoder, folder, int8, None)
    return OnnxEncoder(folder)


def assert_exports_exactly(model):
    model.predictor.save(Path("out"))
    write_encoder(model.encoder, Path("out/encoder"), False, None)
    exported = load_predictor(Path("out"), OnnxEncoder(Path("out/encoder")))
    expected = model.predict_proba(TRIED)
    assert expected.std(axis=0).max() > 1e-3, "the texts should differ by more than the tolerance"
    np.testing.assert_allclose(exported.predict_proba(TRIED), expected, atol=3e-5)
    np.testing.assert_allclose(model.predictor.predict_proba(TRIED), expected, atol=3e-5)


@pytest.mark.parametrize("architecture", PACKED)
def test_each_layers_states_and_the_spans_are_torchs(checkpoint, architecture):
    params = EncoderParameters(checkpoint="", prefix="bakiye: ", casing="lower", max_length=40)
    original = TorchEncoder.open(checkpoint(architecture), params, "cpu", lower_layers=True)
    for int8, tolerance in [(False, 1e-5), (True, 0.03)]:
        twin = onnx_twin(original, int8)
        assert twin.layers == list(original.layers) and twin([]) == []
        for ours, theirs in zip(twin(TRIED), original(TRIED), strict=True):
            np.testing.assert_array_equal(ours.spans, theirs.spans)
            error = np.linalg.norm(ours.states - theirs.states)
            assert error < tolerance * np.linalg.norm(theirs.states)


def test_int8_states_depend_neither_on_the_batch_nor_on_other_threads(checkpoint):
    params = EncoderParameters(checkpoint="")
    twin = onnx_twin(TorchEncoder.open(checkpoint(), params, "cpu", lower_layers=True), True)
    with ThreadPoolExecutor(8) as pool:
        alone = list(pool.map(lambda text: twin([text])[0], TEXTS))
    for one, batched in zip(alone, twin(TEXTS), strict=True):
        np.testing.assert_array_equal(one.states, batched.states)


@pytest.mark.parametrize(
    ("architecture", "params"),
    [
        *((architecture, {"pooling": "mean"}) for architecture in PACKED),
        ("bert", {"pooling": "cls", "collocations": PAIRS, "normalize": False}),
        ("distilbert", {"tuned_path": False}),
        ("modernbert", {"pooling": "cls", "prefix": "kart: "}),
    ],
)
def test_a_saved_finetune_model_gives_the_same_probabilities(checkpoint, architecture, params):
    folder = str(checkpoint(architecture))
    model = FinetunedEncoder(checkpoint=folder, epochs=2, head_learning_rate=0.05, **params)
    model.fit(EXAMPLES[::2], context(warn=lambda message: None))
    model.save(Path("saved"))
    assert_exports_exactly(FinetunedEncoder.load(Path("saved")))


@pytest.mark.parametrize(
    ("modules", "settings"),
    [
        (LABSE, {"truncate_dim": 12}),
        ([("Pooling", {"pooling_mode": ["max", "mean"], "include_prompt": False})], PROMPTED),
        ([LABSE[0], ("Dense", DENSE | {"activation_function": "torch.nn.GELU"})], {}),
    ],
)
def test_a_frozen_model_keeps_its_prompt_upper_layers_and_collocations(modules, settings):
    folder = sentence_model(Path("checkpoint").absolute(), modules, settings)
    model = FrozenEncoder(checkpoint=str(folder), collocations=PAIRS)
    model.fit(EXAMPLES[::2], context())
    assert_exports_exactly(model)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_the_activations_are_torchs(name):
    theirs = torch.nn.GELU("tanh") if name == "GELUTanh" else getattr(torch.nn, name)()
    points = torch.linspace(-90, 90, 1001)
    ours = ACTIVATIONS[name](points.numpy())
    np.testing.assert_allclose(ours, theirs(points).numpy(), atol=1e-5, strict=True)


@given(st.integers(1, 130), st.integers(0, 99))
def test_int8_weights_are_near_and_cannot_overflow_16_bits(width, seed):
    weight = np.random.default_rng(seed).standard_t(2, (9, width)).astype(np.float32)
    weight[0] = 0
    turn = rotation(width)
    steps, scales = quantized_weight(weight, turn)
    pairs = steps[:-1:2].astype(int) + steps[1::2]
    assert (255 * abs(pairs) < 2**15).all()
    restored = ((steps * scales).T.reshape(-1, len(turn)) @ turn.T).reshape(weight.shape)
    assert np.linalg.norm(restored - weight) <= 0.03 * np.linalg.norm(weight)
