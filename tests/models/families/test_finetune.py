"""Mean pooling, the head's start and the saved form."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from niyet import InputError
from niyet.models.families.finetune.model import FinetunedEncoder
from support.checkpoints import PACKED, build
from support.utterances import EXAMPLES, LABELS, TEXTS, context


def fitted(folder, labels=LABELS, **params):
    model = FinetunedEncoder(checkpoint=str(folder), **{"epochs": 1, "precision": "fp32"} | params)
    model.fit(EXAMPLES, context(labels=labels))
    return model


def accuracy(model):
    return (model.predict_proba(TEXTS).argmax(axis=1) == context().targets(EXAMPLES)).mean()


@pytest.mark.parametrize("architecture", PACKED)
def test_the_head_is_fitted_before_the_first_step(checkpoint, architecture):
    still = {"learning_rate": 1e-12, "head_learning_rate": 1e-12}
    assert accuracy(fitted(checkpoint(architecture), **still)) > 0.85
    assert accuracy(fitted(checkpoint(architecture), pooling="cls", **still)) < 0.6


@pytest.mark.parametrize(
    ("architecture", "params", "noisy"),
    [("albert", {}, True), ("albert", {"preset": "thesis"}, False), ("bert", {}, False)],
)
def test_albert_alone_trains_with_dropout_that_its_checkpoint_lacks(
    checkpoint, architecture, params, noisy
):
    model = fitted(checkpoint(architecture, dropout=0.0), **params)
    np.testing.assert_array_equal(model.predict_proba(TEXTS), model.predict_proba(TEXTS))
    model.model.train()
    first, second = (model.network.logits(model.tokenizer(TEXTS), None) for _ in range(2))
    assert torch.equal(first, second) != noisy


def test_an_intent_without_rows_starts_out_unlikely(checkpoint):
    assert fitted(checkpoint(), [*LABELS, "zero"]).predict_proba(TEXTS)[:, -1].max() < 1e-3


@pytest.mark.parametrize("architecture", [*PACKED, "albert-groups"])
def test_plain_transformers_and_niyet_read_a_saved_model_alike(checkpoint, architecture, tmp_path):
    groups = {"num_hidden_layers": 4, "num_hidden_groups": 2, "inner_group_num": 2}
    several = architecture == "albert-groups"
    model = fitted(
        build(tmp_path / "base", "albert", **groups) if several else checkpoint(architecture)
    )
    expected = model.predict_proba(TEXTS)
    model.save(tmp_path / "saved")
    np.testing.assert_array_equal(model.predict_proba(TEXTS), expected)

    plain = AutoModelForSequenceClassification.from_pretrained(tmp_path / "saved")
    inputs = model.tokenizer.backend(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        logits = plain(input_ids=inputs.input_ids, attention_mask=inputs.attention_mask).logits
    np.testing.assert_allclose(logits.softmax(dim=1), expected, atol=1e-3)

    loaded = FinetunedEncoder.load(tmp_path / "saved")
    assert loaded.model.state_dict().keys() == model.model.state_dict().keys()
    np.testing.assert_allclose(loaded.predict_proba(TEXTS), expected, atol=1e-6)


def test_progress_is_even(checkpoint):
    done = []
    model = FinetunedEncoder(checkpoint=str(checkpoint()), epochs=4, batch_size=10)
    model.fit(EXAMPLES, context(progress=lambda epochs_done, _: done.append(epochs_done)))
    np.testing.assert_allclose(done, np.linspace(0, 4, len(done) + 1)[1:])
    assert done[-1] == 4


def test_a_fitted_head_needs_fewer_epochs(checkpoint):
    models = [
        fitted(checkpoint(), epochs=None, batch_size=6, pooling=pooling)
        for pooling in ("auto", "cls")
    ]
    assert [len(model.history.losses) for model in models] == [10, 16]


def test_mean_pooling_is_refused_without_packing(checkpoint):
    with pytest.raises(InputError, match="needs sequence packing"):
        fitted(checkpoint("fnet"), pooling="mean")


def test_a_config_of_an_earlier_release_may_still_name_calibrate(checkpoint):
    model = FinetunedEncoder(checkpoint=str(checkpoint()), calibrate=False)
    assert model.params == FinetunedEncoder(checkpoint=str(checkpoint())).params
