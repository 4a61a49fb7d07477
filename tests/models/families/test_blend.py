"""The blend's own parts. test_contract.py covers what it shares with every family."""

import numpy as np
import pytest
import torch

from niyet import Example, InputError
from niyet.models.families.blend.model import Blend, _names
from niyet.text import turkish
from support.checkpoints import PACKED
from support.utterances import EXAMPLES, TEXTS, WITH_ENTITIES, context


@pytest.mark.parametrize("mend_slips", [True, False])
def test_a_saved_model_mends_slips_if_asked(checkpoint, tmp_path, mend_slips):
    model = Blend(checkpoint=str(checkpoint()), epochs=1, mend_slips=mend_slips)
    model.fit(EXAMPLES, context())
    model.save(tmp_path)
    slipped, clean = Blend.load(tmp_path).predict_proba(["kartımı iptql et", "kartımı iptal et"])
    assert np.allclose(slipped, clean, atol=1e-6) == mend_slips


def test_training_moves_the_layers_and_not_the_word_vectors(checkpoint):
    model = Blend(checkpoint=str(checkpoint()), epochs=2)
    model.fit(EXAMPLES, context())
    before = model._open(2, []).model.base_model.state_dict()
    after = model.encoder.model.base_model.state_dict()
    moved = {name for name in before if not torch.equal(before[name], after[name])}
    assert "embeddings.word_embeddings.weight" in before.keys() - moved
    assert "encoder.layer.0.output.dense.weight" in moved


def test_names_become_words():
    names = ["kart_iptal", "KartŞifresi", "faq/EFT-ücreti", "007"]
    found = _names([Example("", name) for name in names])
    assert [example.text for example in found] == ["Kart Şifresi", "faq EFT ücreti", "kart iptal"]


@pytest.mark.parametrize("architecture", PACKED)
def test_a_text_is_the_mean_of_the_plain_encoders_states(checkpoint, architecture):
    model = Blend(checkpoint=str(checkpoint(architecture)), epochs=1)
    model.fit(WITH_ENTITIES, context())
    encoder = model.encoder
    sequences = encoder.tokenizer(TEXTS[::7])
    with torch.no_grad():
        states = [encoder.model.base_model(torch.tensor(ids)[None])[0][0] for ids in sequences]
    expected = torch.stack([rows.mean(dim=0) for rows in states])
    torch.testing.assert_close(encoder.network.apply(encoder.network.vectors, sequences), expected)


def test_slots_are_learned_on_the_right_pieces(checkpoint):
    params = {"epochs": 150, "learning_rate": 3e-3, "precision": "fp32"}
    model = Blend(checkpoint=str(checkpoint()), **params)
    model.fit(WITH_ENTITIES, context())
    encoder, text = model.encoder, "param ne kadar ankara"
    with torch.no_grad():
        states = encoder.network.states(encoder.network.collate(encoder.tokenizer([text]), [0], 1))
    ends = np.array(encoder.tokenizer.token_ends(text))
    tags = encoder.model.tagger(states).argmax(dim=1).numpy()[: len(ends)]
    assert np.array_equal(tags[ends > 0], ends[ends > 0] > len("param ne kadar"))


def test_plain_typing_changes_no_answer_to_known_words(checkpoint):
    model = Blend(checkpoint=str(checkpoint()), epochs=1)
    model.fit(EXAMPLES, context())
    plain = [turkish.ascii_fold(text) for text in TEXTS]
    assert plain != TEXTS
    np.testing.assert_allclose(model.predict_proba(plain), model.predict_proba(TEXTS))


def test_another_architecture_is_refused_before_training(checkpoint):
    with pytest.raises(InputError, match="not convbert"):
        Blend(checkpoint=str(checkpoint("convbert"))).prepare()
