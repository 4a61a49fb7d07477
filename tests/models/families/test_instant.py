"""What `instant` adds to the contract, and `blend` shares."""

import numpy as np
import pytest

from niyet import Example
from niyet.inference.blend import _before_correction
from niyet.inference.encoding import Encoded
from niyet.models.blending.model import BlendingModel, intent_names
from support.utterances import EXAMPLES, TEXTS, WITH_ENTITIES, context


def fitted(folder, examples=EXAMPLES, **params):
    model = BlendingModel(checkpoint=str(folder), **params)
    model.fit(examples, context())
    return model


@pytest.fixture(scope="module")
def tagging(checkpoint):
    return fitted(checkpoint(), WITH_ENTITIES)


@pytest.mark.parametrize("mend_slips", [True, False])
def test_a_saved_model_corrects_typos_if_asked(checkpoint, tmp_path, mend_slips):
    fitted(checkpoint(), mend_slips=mend_slips).save(tmp_path)
    texts = ["kartımı iptql et", "kartımı iptal et"]
    assert np.array_equal(*BlendingModel.load(tmp_path).predict_proba(texts)) == mend_slips


def test_names_become_words():
    names = ["kart_iptal", "KartŞifresi", "faq/EFT-ücreti", "007"]
    found = intent_names([Example("", name) for name in names])
    assert [example.text for example in found] == ["Kart Şifresi", "faq EFT ücreti", "kart iptal"]


@pytest.mark.parametrize(("weight", "unused"), [(0, "ngram_head"), (1, "dense_head")])
def test_ngram_weight_can_leave_either_part_out(checkpoint, weight, unused):
    predictor = fitted(checkpoint(), ngram_weight=weight).predictor
    for name in ("ngram_head", "dense_head"):
        assert getattr(predictor, name).weights.any() == (name != unused)


def test_a_saved_model_finds_entities_in_the_text_as_typed(tagging, tmp_path):
    tagging.save(tmp_path)
    texts = ["KARTIM ANKARA'DA KALDI KAPAT", "param ne kadar izmir", ""]
    found = BlendingModel.load(tmp_path).predict_entities(texts)
    values = [[text[e.start : e.end] for e in own] for text, own in zip(texts, found, strict=True)]
    assert values == [["ANKARA"], ["izmir"], []]


def test_intents_and_entities_take_one_pass_through_the_encoder(tagging):
    passes, texts = [], ["param ne kadar Van"]
    with tagging.encoder.model.register_forward_hook(lambda *_: passes.append(1)):
        tagging.predict_proba(texts)
        assert tagging.predict_entities(texts)[0][0].value == "Van"
        assert len(passes) == 1
        assert tagging.predict_entities(["param ne kadar Ankara"])[0][0].value == "Ankara"


def test_without_entities_it_claims_none(checkpoint):
    assert fitted(checkpoint()).predict_entities(TEXTS) is None
    assert fitted(checkpoint(), WITH_ENTITIES, slots=False).predict_entities(TEXTS) is None


def test_a_corrected_word_leaves_the_others_tokens_in_place():
    encoded = Encoded(np.array([(0, 0), (0, 5), (6, 9), (0, 0)]), None)
    moved = _before_correction(encoded, "iptal van", "ipal van")
    assert moved.spans.tolist() == [[0, 0], [0, 4], [5, 8], [0, 0]]
