"""The blend's own parts. test_contract.py covers what it shares with every family."""

import numpy as np
import pytest
import torch

from niyet import Example, InputError
from niyet.models.families.blend.tuned import Blend, PrototypeEncoder
from support.checkpoints import PACKED
from support.utterances import EXAMPLES, LABELS, TEXTS, WITH_ENTITIES, context


def tuned(folder, **params):
    encoder = Blend(checkpoint=str(folder), **params)._open(len(LABELS), ["şehir"])
    encoder.fit(WITH_ENTITIES, context())
    return encoder


def test_training_moves_the_layers_and_not_the_word_vectors(checkpoint):
    model = Blend(checkpoint=str(checkpoint()), epochs=2)
    model.fit(EXAMPLES, context())
    before = model._open(2, []).model.base_model.state_dict()
    after = model.encoder.model.state_dict()
    moved = {name for name in before if not torch.equal(before[name], after[name])}
    assert "embeddings.word_embeddings.weight" in before.keys() - moved
    assert "encoder.layer.0.output.dense.weight" in moved


def test_the_weights_end_part_of_the_way_back_to_the_pretrained_ones(checkpoint, monkeypatch):
    def moved():
        return tuned(checkpoint(), epochs=2).model.base_model.state_dict()[name] - start

    name = "encoder.layer.0.output.dense.weight"
    start = Blend(checkpoint=str(checkpoint()))._open(2, []).model.base_model.state_dict()[name]
    torch.manual_seed(0)
    averaged = moved()
    monkeypatch.setattr("niyet.models.families.blend.tuned._TUNED_SHARE", 1)
    torch.manual_seed(0)
    assert averaged.norm() / moved().norm() == pytest.approx(0.7, abs=1e-3)


def test_the_encoder_learns_every_row(checkpoint, monkeypatch):
    learned = []
    monkeypatch.setattr(PrototypeEncoder, "fit", lambda _, rows, given: learned.extend(rows))
    Blend(checkpoint=str(checkpoint()), intent_names=False).fit(EXAMPLES, context())
    assert [row.text for row in learned] == TEXTS


@pytest.mark.parametrize("architecture", PACKED)
def test_a_text_is_the_mean_of_the_plain_encoders_states(checkpoint, architecture):
    encoder = tuned(checkpoint(architecture), epochs=1)
    sequences = encoder.tokenizer(TEXTS[::7])
    with torch.no_grad():
        states = [encoder.model.base_model(torch.tensor(ids)[None])[0][0] for ids in sequences]
    expected = torch.stack([rows.mean(dim=0) for rows in states])
    torch.testing.assert_close(encoder.network.apply(encoder.network.vectors, sequences), expected)


def test_slots_are_learned_on_the_right_tokens(checkpoint, monkeypatch):
    monkeypatch.setattr("niyet.models.families.blend.tuned._TUNED_SHARE", 1)
    params = {"epochs": 150, "learning_rate": 3e-3, "precision": "fp32"}
    encoder, text = tuned(checkpoint(), **params), "param ne kadar ankara"
    with torch.no_grad():
        states = encoder.network.states(encoder.network.collate(encoder.tokenizer([text]), [0], 1))
    ends = encoder.tokenizer.with_spans([text])[1][0][:, 1]
    tags = encoder.model.tagger(states).argmax(dim=1).numpy()[: len(ends)]
    assert np.array_equal(tags[ends > 0], ends[ends > 0] > len("param ne kadar"))


def test_another_architecture_is_refused_before_training(checkpoint):
    with pytest.raises(InputError, match="not convbert"):
        Blend(checkpoint=str(checkpoint("convbert"))).prepare()


def test_an_unannotated_row_has_no_tags_to_learn(checkpoint):
    encoder = Blend(checkpoint=str(checkpoint()))._open(len(LABELS), ["şehir"])
    rows = [Example("van", "bakiye"), Example("van", "bakiye", annotated=False)]
    assert encoder._tags(rows, width=8).max(axis=1).tolist() == [1, 0]
