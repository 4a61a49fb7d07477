import numpy as np
import pytest
import torch

from niyet import InputError
from niyet.models.families.diet.model import Diet
from niyet.models.families.frozen.model import FrozenEncoder
from niyet.models.nn.parameters import PooledParameters
from niyet.models.nn.sentence_modules import open_with_modules
from support.checkpoints import build
from support.command import write
from support.sentence_models import BIAS, DENSE, LABSE, PROMPTED, WEIGHT, sentence_model
from support.utterances import EXAMPLES, SMALL_DIET, TEXTS, WITH_ENTITIES, context

TEXT = "kartımı iptal et"


def assert_embeds(folder, expected, seen=TEXT, **params):
    """`expected` makes the vector from the states of the text `seen`."""
    encoder, modules = open_with_modules(folder, PooledParameters(checkpoint="", **params), "cpu")
    [found] = encoder.pooled([TEXT], modules.pooler(encoder.tokenizer.prefix_length()))
    ids = encoder.tokenizer.backend(seen, return_tensors="pt")
    vector = expected(encoder.model(**ids).last_hidden_state[0].detach())
    np.testing.assert_allclose(found / np.linalg.norm(found), vector / vector.norm(), atol=1e-5)


def test_a_pooling_config_alone_is_followed(tmp_path):
    folder = build(tmp_path / "own")
    write(folder / "1_Pooling/config.json", '{"pooling_mode_cls_token": true}')
    assert_embeds(folder, lambda s: s[0])
    assert_embeds(folder, lambda s: s.mean(0), pooling="mean")


def weighted(states, first=1):
    return sum(number * row for number, row in enumerate(states, first))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"pooling_mode_max_tokens": True}, lambda s: s.amax(0)),
        ({"pooling_mode_lasttoken": True, "pooling_mode_mean_tokens": False}, lambda s: s[-1]),
        ({"pooling_mode": "lasttoken"}, lambda s: s[-1]),
        ({"pooling_mode_weightedmean_tokens": True}, weighted),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": True},
            lambda s: torch.cat([s[0], s.mean(0)]),
        ),
        (
            {"pooling_mode": ["mean_sqrt_len_tokens", "cls"]},
            lambda s: torch.cat([s.sum(0) / len(s) ** 0.5, s[0]]),
        ),
    ],
)
def test_every_pooling(tmp_path, config, expected):
    assert_embeds(sentence_model(tmp_path, [("Pooling", config)]), expected)


@pytest.mark.parametrize("pickled", [False, True])
def test_a_dense_layer_is_applied_unless_a_pooling_is_named(tmp_path, pickled):
    folder = sentence_model(tmp_path, LABSE, pickled=pickled)
    assert_embeds(folder, lambda s: torch.tanh(WEIGHT @ s[0] + BIAS))
    assert_embeds(folder, lambda s: s[0], pooling="cls")


def test_layers_are_applied_in_their_order(tmp_path):
    folder = sentence_model(tmp_path, [LABSE[0], LABSE[2], LABSE[1]], {"truncate_dim": 8})
    assert_embeds(folder, lambda s: torch.tanh(WEIGHT @ s[0] / s[0].norm() + BIAS)[:8])


@pytest.mark.parametrize(("include", "start"), [(True, 0), (False, 3)])
def test_the_default_prompt_is_used_unless_a_prefix_is_given(tmp_path, include, start):
    pooling = {"pooling_mode": "weightedmean", "include_prompt": include}
    folder = sentence_model(tmp_path, [("Pooling", pooling)], PROMPTED)

    def expected(states):
        return weighted(states[start:], start + 1)

    assert_embeds(folder, expected, f"bakiye kart {TEXT}")
    assert_embeds(folder, expected, f"x y {TEXT}", prefix="x y ")


@pytest.mark.parametrize(
    ("modules", "cause"),
    [
        ([LABSE[0], ("LSTM", {"layers": 1})], "unknown module LSTM"),
        ([LABSE[0], ("theirs.Dense", DENSE)], "unknown module theirs.Dense"),
        ([("WeightedLayerPooling", {"a": 1}), LABSE[0]], "WeightedLayerPooling"),
        ([("Pooling", {"pooling_mode": "attention"})], "unknown pooling attention"),
        ([("Pooling", {"pooling_mode_attention": True})], "unknown pooling"),
        ([("Pooling", None)], "config.json is missing"),
        ([LABSE[0], ("Dense", DENSE | {"activation_function": "my.Tanh"})], "unknown activation"),
        ([LABSE[0], ("Dense", DENSE | {"module_input_name": "token_embeddings"})], "works on"),
        ([LABSE[0], ("LayerNorm", {"dimension": 32})], "has no weights"),
        ([LABSE[0], LABSE[1], LABSE[1]], "mismatch"),
    ],
)
def test_what_cannot_be_followed_is_refused_before_any_job(tmp_path, modules, cause):
    folder = str(sentence_model(tmp_path, modules))
    with pytest.raises(InputError, match=cause):
        FrozenEncoder(checkpoint=folder).prepare()
    FrozenEncoder(checkpoint=folder, pooling="mean").prepare()


def test_diet_refuses_a_sentence_vector_wider_than_its_words(tmp_path):
    folder = sentence_model(tmp_path, [("Pooling", {"pooling_mode": ["cls", "max"]})])
    with pytest.raises(InputError, match="wider"):
        Diet(checkpoint=str(folder), pooling="auto").prepare()


@pytest.fixture(params=[FrozenEncoder, Diet])
def trained_and_loaded(request, tmp_path):
    folder = sentence_model(tmp_path / "own", LABSE, PROMPTED, pickled=True)
    params = SMALL_DIET | {"epochs": 2} if request.param is Diet else {}
    model = request.param(checkpoint=str(folder), pooling="auto", **params)
    model.fit([*EXAMPLES, *WITH_ENTITIES], context(warn=lambda message: None))
    model.save(tmp_path / "saved")
    return model, request.param.load(tmp_path / "saved")


def test_the_modules_are_saved_with_the_model(trained_and_loaded, tmp_path):
    model, loaded = trained_and_loaded
    np.testing.assert_allclose(loaded.predict_proba(TEXTS), model.predict_proba(TEXTS), atol=1e-4)
    assert not list((tmp_path / "saved").rglob("*.bin"))


def test_a_loaded_model_embeds_a_text_once_alone_and_keeps_none(trained_and_loaded):
    _, loaded = trained_and_loaded
    rows = []
    loaded.encoder.model.register_forward_hook(lambda _, __, out: rows.append(len(out[0])))
    for text in [*TEXTS[:5], *TEXTS[:5]]:
        loaded.predict_proba([text])
        if isinstance(loaded, Diet):
            loaded.predict_entities([text])
    assert rows == [1] * 10
    assert not loaded.encoder.cache
