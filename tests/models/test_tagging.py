"""The entity tagger: its CRF, its two implementations, and what it does with odd data."""

import itertools
import logging

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from niyet import Entity, Example
from niyet.inference.encoding import Encoded
from niyet.inference.entities.patterns import Regex
from niyet.inference.entities.tagger import Candidate, EntityTagger, best_spans, word_vectors
from niyet.models.contract import ODD_TEXTS
from niyet.models.entities import fit_tagger
from niyet.models.entities.network import MARGIN, TaggerNetwork, log_partition
from niyet.models.entities.resolving import without_slow_regexes
from niyet.models.entities.training import DROPOUT, Collator, Dropout, TaggedRow
from support.tagging import Tagging
from support.utterances import EXAMPLES, WITH_ENTITIES, context

ODD_ROWS = [
    Example("", "şifre"),
    Example("van van", "bakiye", (Entity(0, 7, "şehir"), Entity(4, 7, "ilçe"))),
    Example("kart " * 300 + "van", "bakiye", (Entity(1500, 1503, "şehir"),)),
]
RESOURCES = {
    "lookups": {"şehir": ["Muş", "C++", "'", " "], "boş": []},
    "regexes": {"şehir": [r"\d*", r"\s\W+"]},
    "synonyms": {"Van": ["w"]},
}


def fitted(examples=WITH_ENTITIES, **fields):
    model = Tagging()
    model.fit(examples, context(**fields))
    return model


@pytest.fixture(scope="module")
def model():
    return fitted([*WITH_ENTITIES, *ODD_ROWS[:2]], **RESOURCES)


def choices(length, start=0):
    """Every set of disjoint spans."""
    yield []
    for first, last in itertools.combinations_with_replacement(range(start, length), 2):
        yield from ([(first, last), *rest] for rest in choices(length, last + 1))


@pytest.mark.parametrize("length", [1, 2, 5])
def test_the_crf_agrees_with_trying_every_choice(length):
    scores = torch.randn(length, length, generator=torch.Generator().manual_seed(length))
    totals = {tuple(c): sum(scores[span].item() for span in c) for c in choices(length)}
    padded = torch.full((1, 5, 5), -1e4)
    padded[0, :length, :length] = scores.T
    expected = np.logaddexp.reduce(list(totals.values()))
    assert log_partition(padded).item() == pytest.approx(expected, abs=1e-4)
    assert tuple(best_spans(scores.tolist())) == max(totals, key=totals.get)


def random_batch(device="cpu"):
    """A network with random weights, three rows, their batch, and the same network in numpy."""
    random, generator = np.random.default_rng(0), torch.Generator().manual_seed(0)
    network = TaggerNetwork(12, 9, torch.zeros(3, 2), generator).requires_grad_(False)
    for weights in network.parameters():
        weights.normal_(std=0.1, generator=generator)
    network.embeddings[0] = 0
    mean, scale = random.normal(size=(2, 12)).astype(np.float32)
    rows = [
        TaggedRow(
            random.normal(size=(length, 12)).astype(np.float16),
            random.integers(10, size=(length, 8)),
            intent,
            [Candidate(0, length - 1, 1, intent)],
            [(1, length - 1, 0)] * (length > 1),
        )
        for intent, length in enumerate([4, 1, 3])
    ]
    rows[0].vectors[-1] = 0
    weights = {name: one.numpy() for name, one in network.weights().items()}
    tagger = EntityTagger([], None, weights | {"mean": mean, "scale": scale}, None)
    order = np.array([2, 0, 1])
    batch = Collator(rows, mean, scale, device)(order, order, np.ones(3, bool), np.True_)
    return network.to(device).requires_grad_(), [rows[i] for i in order], batch, tagger


def test_numpy_scores_a_text_as_torch_does_in_a_batch():
    network, rows, batch, tagger = random_batch()
    expected, loss = [], 0
    for row in rows:
        scores = tagger.span_scores(row.terms, row.vectors, row.intent, row.candidates)
        expected += list(scores.swapaxes(0, 1)[np.tril_indices(len(scores))])
        for span in row.gold:
            scores[span] -= MARGIN
            loss -= scores[span]
        any_type = np.logaddexp.reduce(scores, axis=2)
        loss += np.logaddexp.reduce([sum(any_type[s] for s in c) for c in choices(len(scores))])
    np.testing.assert_allclose(network(batch, torch.clone).detach(), expected, atol=1e-3)
    assert network.loss(batch, torch.clone).item() == pytest.approx(loss, abs=1e-3)


def test_a_step_keeps_to_the_jobs_device():
    network, _, batch, _ = random_batch("meta")
    network.loss(batch, Dropout(2000, np.random.default_rng(0), "meta")).backward()
    assert all(weights.grad.is_meta for weights in network.parameters())


def test_dropout_keeps_the_mean_and_differs_each_time():
    dropout = Dropout(10_000, np.random.default_rng(0), "cpu")
    first, second = dropout(torch.ones(100, 100)), dropout(torch.ones(100, 100))
    assert first.mean().item() == pytest.approx(1, abs=0.03)
    assert (first + second == 0).float().mean().item() == pytest.approx(DROPOUT**2, abs=0.01)


def test_a_word_has_the_mean_of_its_tokens_or_zeros():
    spans = np.array([(0, 0), (0, 3), (3, 4), (4, 6), (7, 9), (0, 0)])
    states = np.array([[9, 1, 2, 6, 4, 9], [9, 0, 0, 3, 5, 9]], np.float32)[..., None]
    assert word_vectors("van'da ev yok", Encoded(spans, states)).tolist() == [
        [3, 1],
        [4, 5],
        [0, 0],
    ]


def test_unannotated_rows_teach_the_tagger_nothing(monkeypatch, tmp_path):
    monkeypatch.setattr("niyet.models.entities.training.FEWEST_STEPS", 1)
    unmarked = [Example(row.text, row.intent, annotated=False) for row in WITH_ENTITIES]
    saved = []
    for rows in (WITH_ENTITIES, [*unmarked, *WITH_ENTITIES]):
        fitted(rows, **RESOURCES).save(tmp_path)
        saved.append([path.read_bytes() for path in sorted(tmp_path.glob("tagger.*"))])
    assert saved[0] == saved[1]


def test_of_nested_spans_the_inner_ones_are_learned(caplog):
    def nested(row):
        return Example(row.text, row.intent, (Entity(0, len(row.text), "istek"), *row.entities))

    [found] = fitted(list(map(nested, WITH_ENTITIES))).predict_entities(["param ne kadar Van"])
    assert found == [Entity(15, 18, "şehir", "Van")]
    assert "20 of 'istek'" in caplog.text


def test_there_is_no_tagger_without_entities():
    assert fit_tagger(EXAMPLES, [], None, context()) is None


def test_the_seed_fixes_the_weights(tmp_path, monkeypatch):
    monkeypatch.setattr("niyet.models.entities.training.FEWEST_STEPS", 1)
    saved = []
    for seed in (1, 1, 2):
        fitted(seed=seed).save(tmp_path)
        saved.append([path.read_bytes() for path in sorted(tmp_path.glob("tagger.*"))])
    assert saved[0] == saved[1] != saved[2]


def test_rows_past_the_encoders_length_leave_the_weights_finite(monkeypatch):
    monkeypatch.setattr("niyet.models.entities.training.FEWEST_STEPS", 1)
    tagger = fitted([*WITH_ENTITIES, *ODD_ROWS]).tagger
    assert all(np.isfinite(weights).all() for weights in tagger._weights.values())


PIECES = [
    "van",
    "MUŞ",
    "İzmir",
    "I\u0307",
    "'",
    "’",
    "da",
    "e",
    " ",
    "\u200b",
    "5",
    "+",
    "ﬁ",
    "aaa",
]


@given(
    st.sampled_from(ODD_TEXTS)
    | st.lists(st.sampled_from(PIECES) | st.text(max_size=2)).map("".join)
)
def test_entities_are_in_order_and_inside_any_text(model, text):
    [found] = model.predict_entities([text])
    assert all(0 <= e.start < e.end <= len(text) and e.value for e in found)
    assert all(a.start <= b.start for a, b in itertools.pairwise(found))


@pytest.mark.parametrize(
    ("regex", "slow"),
    [
        (r"(\w|[a-z])+@", True),
        (r"(\d|\d\d)+ TL", True),
        (r"(\d+\s?)+", False),
        (r"[\w.]+@\w+(\.\w+)+", False),
    ],
)
def test_a_regex_that_would_hang_is_left_out_with_a_warning(regex, slow, caplog):
    with caplog.at_level(logging.WARNING):
        kept = without_slow_regexes(context(regexes={"kod": [regex, "a"]}), WITH_ENTITIES).regexes
    assert kept == {"kod": ["a"] if slow else [regex, "a"]}
    assert (regex in caplog.text) == slow


def test_a_regex_that_hangs_on_a_new_text_matches_nothing_there(caplog):
    slow = Regex("(x|xx)+y")
    assert slow.spans("x" * 200 + " y") == []
    assert slow.spans("xxy") == [(0, 3)]
    assert "(x|xx)+y" in caplog.text
