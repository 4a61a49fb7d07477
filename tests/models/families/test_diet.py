import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import Entity, Example
from niyet.models.families.diet import DietParameters, network
from niyet.models.families.diet.batching import balanced_order, batch_size_at
from niyet.models.families.diet.dense import DenseFeaturizer
from niyet.models.families.diet.features import Featurizer, to_entities, to_tags
from niyet.models.families.diet.model import Diet
from niyet.models.nn.parameters import PooledParameters
from niyet.text.tokens import tokenize
from support.command import write
from support.utterances import EXAMPLES, SMALL_DIET, TEXTS, WITH_ENTITIES, context, write_jsonl


def fitted(examples=EXAMPLES, given=None, **params):
    model = Diet(**SMALL_DIET | params)
    model.fit(examples, given or context())
    return model


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Ankara'ya git!", ["Ankara", "ya", "git"]),
        ("100'ü 1.250,50 %5 e-posta 100₺", ["100'ü", "1.250,50", "%5", "e-posta", "100"]),
        ('("selam") #etiket 👍', ["selam", "#etiket"]),
        ("👍 !", ["👍 !"]),
        ("", [""]),
    ],
)
def test_tokens_are_rasas(text, words):
    assert [token.text for token in tokenize(text)] == words


@given(st.text(max_size=30))
def test_tokens_point_into_the_text_in_order(text):
    tokens = tokenize(text)
    assert all(text[token.start : token.end] == token.text for token in tokens)
    assert all(a.end <= b.start for a, b in itertools.pairwise(tokens))


def test_features_count_turkish_lower_case_ngrams_and_mark_patterns():
    extras = {"regexes": {"tutar": [r"\d+ TL"]}, "lookups": {"şehir": ["Van", "a.b"]}}
    featurizer = Featurizer.fit(
        [Example("İPTAL ışık 7", "")], context(**extras), DietParameters(max_ngram=2)
    )
    features = featurizer.transform(["IŞIK 25 TL Van iptal Vana"])
    rows, terms = features.matrix[features.rows[0]].toarray(), featurizer.vocabulary
    known = {term: rows[0, column] for term, column in terms.items() if rows[0, column]}
    assert known == {"\tışık": 1, " ": 2, "ı": 2, "ş": 1, "k": 1} | dict.fromkeys(
        [" ı", "ış", "şı", "ık", "k "], 1
    )
    assert rows[1, terms["\t__number__"]] == rows[4, terms["\tiptal"]] == 1
    np.testing.assert_array_equal(rows[-1, : len(terms)], rows[:-1, : len(terms)].sum(axis=0))
    patterns, shapes = rows[:, len(terms) : -24], rows[:, -24:]
    assert patterns.T.tolist() == [[0, 1, 1, 0, 0, 0, 1], [0, 0, 0, 1, 0, 0, 1]]
    assert shapes.sum(axis=1).tolist() == [9, 12, 12, 12, 12, 9, 0]


def test_batches_grow():
    assert [batch_size_at(epoch, 100, (64, 256)) for epoch in (0, 1, 50, 99)] == [64, 65, 160, 256]
    assert batch_size_at(0, 1, (64, 256)) == 64


@given(st.lists(st.integers(0, 4), min_size=1, max_size=80), st.integers(1, 64))
def test_a_balanced_epoch_has_every_example(targets, size):
    order = balanced_order(np.array(targets), size, np.random.default_rng(0))
    assert set(order) == set(range(len(targets)))


def test_an_intent_that_ran_out_joins_every_other_round():
    # The big intent gives 10 rows a round, so the epoch has 10 rounds: 1, 3, 5, 7 and 9 have both.
    targets = np.array([0] * 100 + [1])
    counts = Counter(balanced_order(targets, 10, np.random.default_rng(0)).tolist())
    assert counts.pop(100) == 5
    assert set(counts.values()) == {1}


def test_spans_round_trip_through_tags():
    text = "yarın saat on gibi İzmir Van"
    spans = [Entity(0, 13, "time"), Entity(19, 24, "city"), Entity(25, 28, "city")]
    tags = to_tags(tokenize(text), spans, ["city", "time"])
    assert tags == [5, 6, 7, 0, 4, 4]
    assert to_entities(tokenize(text), tags, ["city", "time"]) == spans


def test_entities_are_learned_with_their_synonyms_and_survive_saving(tmp_path):
    given = context(synonyms={"35": ["İZMİR"]})
    model = fitted(WITH_ENTITIES, given, epochs=80)
    model.save(tmp_path / "saved")
    texts = ["İPTAL et İzmir kartımı", "param ne kadar Afyon Kara Hisar"]
    expected = [[Entity(9, 14, "şehir", "35")], [Entity(15, 31, "şehir", "Afyon Kara Hisar")]]
    assert (
        model.predict_entities(texts)
        == Diet.load(tmp_path / "saved").predict_entities(texts)
        == expected
    )
    assert fitted(WITH_ENTITIES, epochs=1, entity_recognition=False).predict_entities(texts) is None


def test_span_f1_stands_beside_the_intent_scores_of_models_that_extract():
    data = write_jsonl(Path("spans.jsonl"), WITH_ENTITIES)
    model = write("small.yaml", f"family: diet\nparams: {SMALL_DIET | {'epochs': 80}}")
    board = niyet.run(data=data, models=[model, "tfidf-svm"]).leaderboard
    scores = {result.model: result.scores for result in board.results}
    assert scores["small"]["span_f1"] > 0.6
    assert "span_f1" not in scores["tfidf-svm"]
    assert "Span F1" in niyet.render(board)


def test_the_mask_loss_hides_the_right_shares_and_trains_its_own_layers(monkeypatch):
    model = fitted(use_masked_language_model=True)
    assert (model.predict_proba(TEXTS).argmax(axis=1) == context().targets(EXAMPLES)).mean() > 0.9
    inputs = model._collator(TEXTS * 100)(range(6000), [0] * 6000)
    original = torch.randn(len(inputs.words), 128)
    hidden, chosen = model.network._masked(original, inputs)
    assert (inputs.words[chosen] >= 0).all()
    assert len(chosen) / (inputs.words >= 0).sum() == pytest.approx(0.15, abs=0.01)
    shares = [
        (hidden == other).all(dim=1)[chosen].float().mean()
        for other in (model.network.mask_vector, original)
    ]
    assert shares == pytest.approx([0.7, 0.2], abs=0.03)
    inputs = model._collator(TEXTS)(range(60), [0] * 60)
    for share, learns in ((0.0, False), (0.15, True)):
        monkeypatch.setattr(network, "MASKED_FRACTION", share)
        model.network.loss(inputs)[0].backward()
        assert (model.network.guess_embedding.weight.grad is not None) == learns


def test_a_words_dense_feature_is_the_mean_of_its_pieces(checkpoint):
    params = PooledParameters(checkpoint="", pooling="cls", prefix="kart ")
    dense = DenseFeaturizer(checkpoint(), params, "cpu")
    encoder, [vectors] = dense.encoder, dense.transform([("bakiye", "xyz")])
    [ids] = encoder.tokenizer(["bakiye xyz"])
    pieces = encoder.tokenizer.backend.convert_ids_to_tokens(ids)
    assert pieces == ["[CLS]", "kart", "bakiye", "x", "##y", "##z", "[SEP]"]
    states = encoder.model(torch.from_numpy(ids[None])).last_hidden_state[0].detach().numpy()
    np.testing.assert_allclose(vectors, [states[2], states[3:6].mean(axis=0), states[0]], atol=1e-5)


def test_dense_features_are_computed_once_for_all_folds(checkpoint, monkeypatch):
    fitted(epochs=1, checkpoint=str(checkpoint()))
    monkeypatch.setattr("niyet.models.nn.encoder.TorchEncoder._forward", None)
    assert fitted(EXAMPLES[::2], epochs=1, checkpoint=str(checkpoint())).predict_proba(
        TEXTS
    ).shape == (60, 3)


def test_bf16_learns():
    model = fitted(precision="bf16")
    assert (model.predict_proba(TEXTS).argmax(axis=1) == context().targets(EXAMPLES)).mean() > 0.9
