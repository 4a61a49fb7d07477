"""Mean pooling, the head's start, the temperature and the saved form."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForSequenceClassification

from niyet import Example, InputError
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.families.finetune.temperature import Temperature, held_out_rows, rows_by_epoch
from niyet.models.nn.networks import Network
from support.checkpoints import PACKED, build
from support.utterances import EXAMPLES, LABELS, TEXTS, context, labelled_texts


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


def test_progress_is_even_though_calibration_lengthens_the_later_epochs(checkpoint):
    assert held_out_rows(EXAMPLES, seed=0).sum() >= 10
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


LEARNING = {"epochs": 12, "learning_rate": 3e-3, "batch_size": 16}


@pytest.mark.parametrize(
    "params", [{}, {"tuned_path": False}, {"collocations": {"method": "frequency"}}], ids=str
)
def test_label_smoothing_does_not_leave_confidences_low(checkpoint, params, tmp_path):
    smoothed = LEARNING | params | {"label_smoothing": 0.5}
    raw = fitted(checkpoint(), calibrate=False, **smoothed)
    fitted(checkpoint(), **smoothed).save(tmp_path)
    calibrated = FinetunedEncoder.load(tmp_path)
    assert min(accuracy(raw), accuracy(calibrated)) > 0.95
    assert raw.predict_proba(TEXTS).max(axis=1).mean() < 0.7
    assert calibrated.predict_proba(TEXTS).max(axis=1).mean() > 0.8


class FixedLogits(Network):
    """A sequence is its own logits, times one weight."""

    def __init__(self):
        super().__init__(torch.nn.Identity())
        self.weight = torch.ones(())

    def logits(self, sequences, side):
        return self.weight * torch.tensor(np.array(sequences))

    def output_parameters(self):
        return [self.weight]


@pytest.mark.parametrize("drift", [0.25, 4])
@pytest.mark.parametrize(
    ("seen_wrong", "held_wrong", "left"), [(0, 12, 0), (0, 4, 0.5), (0, 0, 1), (8, 12, 1)]
)
def test_the_temperature_makes_up_for_drift_in_a_weak_model_that_has_learnt_its_rows(
    drift, seen_wrong, held_wrong, left
):
    targets, held = np.arange(40) % 3, np.arange(40) >= 20
    wrong = np.r_[np.arange(20) < seen_wrong, np.arange(20) < held_wrong]
    logits = list(np.eye(3)[(targets + wrong) % 3])
    weights = []
    for factor in (1, drift):
        network = FixedLogits()
        temperature = Temperature(network, logits, None, targets, held)
        network.weight *= factor
        temperature.apply()
        weights.append(network.weight.item())
    assert weights[1] / weights[0] == pytest.approx(drift**left)


def test_labels_learnt_by_heart_give_no_confidence(checkpoint):
    random = np.random.default_rng(0)
    rows = [Example(text, LABELS[random.integers(3)]) for text in TEXTS]
    confidences = []
    for calibrate in (False, True):
        model = FinetunedEncoder(checkpoint=str(checkpoint()), calibrate=calibrate, **LEARNING)
        model.fit(rows, context(warn=lambda message: None))
        confidences.append(model.predict_proba(TEXTS).max(axis=1).mean())
    assert confidences[1] < 0.5 < confidences[0]


@given(st.lists(st.integers(1, 30), min_size=2, max_size=12), st.integers(2, 9), st.integers(0, 9))
def test_held_out_rows_are_unseen_until_halfway_and_then_trained_on(sizes, epochs, seed):
    rows = labelled_texts({f"intent{n}x": size for n, size in enumerate(sizes)})
    rows += [Example(row.text.upper().replace("I", "İ"), row.intent) for row in rows[::3]]
    held = held_out_rows(rows, seed)
    plan = rows_by_epoch(held, epochs)
    early = [rows[i] for i in np.concatenate(plan[: epochs // 2])]
    assert {row.intent for row in early} == {row.intent for row in rows}
    seen = {row.text.replace("İ", "i").lower() for row in early}
    assert not any(rows[i].text.replace("İ", "i").lower() in seen for i in np.flatnonzero(held))
    assert len(plan) == epochs
    assert set(plan[-1]) == set(range(len(rows)))


@pytest.mark.parametrize(("each", "expected"), [(1, 0), (2, 20), (10, 40), (200, 500)])
def test_how_many_rows_are_held_out(each, expected):
    rows = labelled_texts({f"intent{n}x": each for n in range(20)})
    assert held_out_rows(rows, 0).sum() == expected
