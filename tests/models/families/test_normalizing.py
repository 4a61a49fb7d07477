"""Which models read a text the same however it was typed."""

from pathlib import Path

import numpy as np
import pytest

from niyet import Entity, Example
from niyet.models.families.blend.tuned import Blend
from niyet.models.spec import Overrides, read_model
from niyet.text import turkish
from support.utterances import EXAMPLES, TEXTS, WITH_ENTITIES, context

TYPINGS = [
    turkish.upper,
    str.upper,
    turkish.ascii_fold,
    lambda text: turkish.upper(text).lower().replace("ı", "i"),
    lambda text: "\u00ad".join(text).replace(" ", "\u00a0") + "\u200b",
    lambda text: text + 4 * text[-1],
]


def fitted(name, checkpoint, rows=EXAMPLES, **params):
    spec = read_model(name)
    changes = {"checkpoint": str(checkpoint()), "epochs": 1}
    params = {key: value for key, value in changes.items() if spec.params.get(key)} | params
    if spec.family == "finetune":
        params["epochs"] = 1
    spec = read_model(name, overrides=Overrides(params, "", ""))
    model = spec.load_class()(**spec.params)
    model.fit(rows, context())
    return model


NORMALIZING = [
    "tfidf-svm",
    "minilm-frozen",
    "minilm",
    "diet-fast",
    "diet-minilm",
    "niyet-instant",
    "niyet-small",
]


@pytest.mark.parametrize("name", NORMALIZING)
def test_typing_changes_no_confidence(name, checkpoint, tmp_path):
    model = fitted(name, checkpoint)
    model.save(tmp_path)
    loaded = type(model).load(tmp_path)
    for typing in TYPINGS:
        typed = loaded.predict_proba(list(map(typing, TEXTS)))
        np.testing.assert_allclose(typed, model.predict_proba(TEXTS), atol=1e-5)


@pytest.mark.parametrize("name", ["tfidf-svm", "diet-fast", "niyet-instant"])
def test_a_minimal_pair_keeps_its_two_intents(name, checkpoint, tmp_path):
    texts = ["oldu", "öldü", "çok sık", "çok şık"]
    pairs = list(map(Example, texts, 2 * context().labels[:2]))
    model = fitted(
        name, checkpoint, [*EXAMPLES, *pairs * 3], **{"epochs": 16} if "diet" in name else {}
    )
    model.save(tmp_path)
    assert type(model).load(tmp_path).predict_proba(texts).argmax(axis=1).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(("name", "params"), [("diet", {}), ("bert", {"preset": "thesis"})])
def test_published_recipes_get_the_text_as_it_is(name, params, checkpoint):
    model = fitted(name, checkpoint, **params)
    assert not np.allclose(*model.predict_proba(["şifre değişsin", "sifre degissin"]))


def test_a_blend_matches_an_outside_corpus_pairs_with_turkish_letters(checkpoint):
    corpus = Path("corpus.txt").resolve()
    corpus.write_text("şifremi unuttum\n" * 5, encoding="utf-8")
    blend = fitted("niyet-instant", checkpoint, collocations={"corpus": str(corpus)}).predictor
    assert [pair[:2] for pair in blend.ngrams.lexicon.patterns] == [("şifremi", "unuttum")]
    assert blend.ngram_head.weights[-1].argmax() == context().labels.index("şifre")


def test_a_blend_learns_slots_at_their_offsets(checkpoint, monkeypatch):
    seen = []
    monkeypatch.setattr(
        "niyet.models.families.blend.tuned.PrototypeEncoder.fit",
        lambda _, rows, given: seen.extend(rows),
    )
    dotted = Example("i\u0307ptal i\u0307çi\u0307n Van", "kart_iptal", (Entity(14, 17, "şehir"),))
    Blend(checkpoint=str(checkpoint())).fit([dotted, *WITH_ENTITIES], context())
    [span] = seen[0].entities
    assert seen[0].text[span.start : span.end] == "van"
