"""What `instant` adds to the contract, and `blend` shares."""

import numpy as np
import pytest
import transformers

from niyet import Example
from niyet.models.families.blend.heads import _prototypes
from niyet.models.families.blend.model import Instant, intent_names, kept_rows
from niyet.models.spec import read_model
from support.checkpoints import GEMMA, build
from support.utterances import EXAMPLES, TEXTS, WITH_ENTITIES, context


def fitted(folder, examples=EXAMPLES, **params):
    model = Instant(checkpoint=str(folder), **params)
    model.fit(examples, context())
    return model


@pytest.fixture(scope="module")
def tagging(checkpoint):
    return fitted(checkpoint(), WITH_ENTITIES)


def test_a_config_of_an_earlier_release_may_still_name_mend_slips():
    assert Instant(checkpoint="", mend_slips=True).params == Instant(checkpoint="").params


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
    found = Instant.load(tmp_path).predict_entities(texts)
    values = [[text[e.start : e.end] for e in own] for text, own in zip(texts, found, strict=True)]
    assert values == [["ANKARA"], ["izmir"], []]


def test_intents_and_entities_take_one_pass_through_the_encoder(tagging):
    passes, texts = [], ["param ne kadar Van"]
    with tagging.encoder.model.register_forward_hook(lambda *_: passes.append(1)):
        tagging.predict_proba_uncached(texts)
        assert tagging.predict_entities(texts)[0][0].value == "Van"
        assert len(passes) == 1
        assert tagging.predict_entities(["param ne kadar Ankara"])[0][0].value == "Ankara"


def test_an_emoji_is_kept_from_the_tagger(tagging):
    texts = ["👋 param ne kadar Van 🙏", "param ne kadar Van", "👋"]
    tagging.predict_proba(texts[:1])
    spans = [[(e.start, e.end) for e in found] for found in tagging.predict_entities(texts)]
    assert spans == [[(17, 20)], [(15, 18)], []]


def test_without_entities_it_claims_none(checkpoint):
    assert fitted(checkpoint()).predict_entities(TEXTS) is None
    assert fitted(checkpoint(), WITH_ENTITIES, slots=False).predict_entities(TEXTS) is None


def test_its_progress_rises_to_the_end(tmp_path):
    reports, model = [], Instant(checkpoint=str(build(tmp_path)))
    model.fit(EXAMPLES, context(progress=lambda *report: reports.append(report)))
    assert len(reports) > 1 and reports == sorted(reports) and reports[-1] == (1, 1)


def test_a_later_fold_encodes_no_text_again_and_gives_the_digits_of_a_fresh_one(tmp_path):
    one, other, passes = build(tmp_path / "one"), build(tmp_path / "other"), []
    first = fitted(one)
    with first.encoder.model.register_forward_hook(lambda *_: passes.append(1)):
        later = fitted(one, EXAMPLES[::2]).predict_proba(TEXTS[1::2])
        assert not passes
        first.predict_proba_uncached(TEXTS[:1])
        assert passes
    np.testing.assert_array_equal(later, fitted(other, EXAMPLES[::2]).predict_proba(TEXTS[1::2]))


def test_intents_that_share_directions_lend_each_other_their_rows():
    """300 intents vary along 8 of 200 directions, and their 3 rows each along all of them."""
    random = np.random.default_rng(0)
    means = random.normal(size=(300, 8)) @ np.linalg.qr(random.normal(size=(200, 8)))[0].T * 3
    targets = np.repeat(np.arange(300), 3)
    train, test = (means[targets] + random.normal(size=(2, 900, 200))).astype(np.float32)
    own_means = train.reshape(300, 3, -1).mean(axis=1)
    nearest = test @ (own_means / np.linalg.norm(own_means, axis=1, keepdims=True)).T
    scores = _prototypes(train, targets, 300, Instant.shrinkage).scores(test)
    plain, pooled = ((one.argmax(axis=1) == targets).mean() for one in (nearest, scores))
    assert pooled > plain + 0.1


def test_embeddinggemmas_architecture_learns_behind_its_prompt_and_is_saved(tmp_path):
    folder, params = build(tmp_path / "gemma", "gemma3_text", **GEMMA), read_model("instant-gemma")
    model = fitted(folder, WITH_ENTITIES, prefix=params.params["prefix"])
    first, second = model.encoder(["param ne kadar", "param ne kart"])
    own = np.flatnonzero(first.spans[:, 1])
    assert own[0] > 1 and first.spans[own[0]].tolist() == [0, 5]
    assert not np.allclose(first.states[-1, own[0]], second.states[-1, own[0]])  # bidirectional
    (tmp_path / "saved").mkdir()
    model.save(tmp_path / "saved")
    loaded, texts = Instant.load(tmp_path / "saved"), ["param ne kadar Van"]
    np.testing.assert_allclose(loaded.predict_proba(texts), model.predict_proba(texts), atol=1e-5)
    assert loaded.labels[loaded.predict_proba(texts).argmax()] == "bakiye"
    assert [entity.value for entity in loaded.predict_entities(texts)[0]] == ["Van"]


def test_words_past_the_encoders_length_are_entities_only_if_they_are_known(tagging):
    text = "ab " * 200 + "param ne kadar Ankara"
    [found] = tagging.predict_entities([text])
    assert [entity.value for entity in found if entity.end > len("ab " * 64)] in ([], ["Ankara"])


def test_a_tokenizer_without_offsets_will_do(tmp_path):
    for file in build(tmp_path, vocab_size=400).glob("tokenizer*"):
        file.unlink()
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    model, text = fitted(tmp_path, WITH_ENTITIES), "param ne kadar Van"
    assert model.labels[model.predict_proba([text]).argmax()] == "bakiye"
    assert [entity.value for entity in model.predict_entities([text])[0]] == ["Van"]


@pytest.mark.parametrize("copies", [1, 10])
def test_two_intents_of_one_text_each_are_learned(checkpoint, copies):
    rows = [Example("param ne kadar", "bakiye"), Example("kartı kapat", "kart_iptal")]
    found = fitted(checkpoint(), rows * copies).predict_proba([row.text for row in rows])
    assert found.argmax(axis=1).tolist() == [0, 1]
    assert not found[:, 2].any()


def test_of_too_many_rows_every_intent_keeps_some():
    targets = np.append(np.tile([0, 1], 15_000), 2)
    assert np.bincount(targets[kept_rows(targets, 0)]).tolist() == [10_000, 9_999, 1]
    assert kept_rows(targets[:20_000], 0).all()


def test_many_texts_are_not_all_held_at_once(tagging, monkeypatch):
    expected, sizes, batches = tagging.predict_proba(TEXTS), [], tagging.encoder.batches
    monkeypatch.setattr("niyet.inference.blend._TEXTS_A_PASS", 40)
    monkeypatch.setattr(tagging.encoder, "batches", lambda t: sizes.append(len(t)) or batches(t))
    np.testing.assert_allclose(tagging.predict_proba_uncached(TEXTS), expected, atol=1e-4)
    assert sizes == [40, 20]
