import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, precision_recall_fscore_support

from niyet.results.predictions import PREDICTIONS, span_counts
from niyet.scoring.bootstrap import Bootstrap, shared_ranks
from niyet.scoring.metrics.intents import IntentScorer
from niyet.scoring.metrics.spans import SpanScorer


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 6)), min_size=1, max_size=40))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scores_equal_scikit_learns(pairs):
    gold, predicted = np.array(pairs).T
    expected = {"accuracy": accuracy_score(gold, predicted)}
    for average in ("macro", "weighted"):
        values = precision_recall_fscore_support(
            gold, predicted, labels=np.unique(gold), average=average, zero_division=0
        )
        names = [f"{average}_{name}" for name in ("precision", "recall", "f1")]
        expected |= dict(zip(names, values, strict=False))
    assert IntentScorer().score(gold, predicted) == pytest.approx(expected)


def estimates(gold, models, groups=None, metric="accuracy"):
    bootstrap = Bootstrap(gold, np.arange(len(gold)) if groups is None else groups)
    return [IntentScorer().estimate(np.atleast_2d(model), bootstrap)[metric] for model in models]


def answers(random, gold, skill):
    return np.where(random.random(len(gold)) < skill, gold, (gold + 1) % 5)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("rows", [2000, 50_000])
def test_the_interval_of_accuracy_is_the_binomial_one(random, rows):
    gold = random.integers(5, size=rows)
    [found] = estimates(gold, [answers(random, gold, 0.8)])
    assert found.margin == pytest.approx(1.96 * np.sqrt(0.8 * 0.2 / rows), rel=0.1)


def test_duplicates_count_as_one_observation(random):
    gold = random.integers(5, size=300)
    model = answers(random, gold, 0.8)
    [once] = estimates(gold, [model])
    [copied] = estimates(np.tile(gold, 9), [np.tile(model, 9)], np.tile(np.arange(300), 9))
    assert copied.margin == pytest.approx(once.margin)


def test_pairing_finds_a_small_gap_that_overlapping_intervals_hide(random):
    gold = random.integers(5, size=1000)
    worse = answers(random, gold, 0.7)
    better = np.concatenate([gold[:70], worse[70:]])
    a, b = estimates(gold, [better, worse])
    assert (a - b).value < a.margin
    assert (a - b).p_value < 0.001
    assert shared_ranks([b, a]) == [2, 1]


def test_seeds_that_disagree_widen_the_interval(random):
    gold = random.integers(5, size=3000)
    steady, erratic = (
        [answers(random, gold, s) for s in skills] for skills in ([0.8] * 3, [0.6, 0.8, 0.9])
    )
    calm, wild = estimates(gold, [steady, erratic])
    assert wild.margin > 5 * calm.margin


def test_identical_and_perfect_models_share_a_rank():
    gold = np.arange(50) % 5
    a, b, c = estimates(gold, [gold, gold, gold * 0])
    assert (a - b).p_value == 1
    assert shared_ranks([a, b, c]) == [1, 1, 3]


def test_a_model_that_the_best_does_not_beat_is_tied_with_it_whoever_lies_between(random):
    gold = random.integers(5, size=1000)
    close = answers(random, gold, 0.8)
    best = np.concatenate([gold[:80], close[80:]])
    unlike = np.roll(close == gold, 500) & (np.arange(1000) > 2)
    found = estimates(gold, [best, close, np.where(unlike, gold, (gold + 1) % 5)])
    assert found[0].value > found[1].value > found[2].value
    assert shared_ranks(found) == [1, 3, 1]


def test_span_f1_needs_the_row_both_ends_and_the_type():
    span = {"start": 0, "end": 3, "type": "a"}
    gold = [[span], [span], [span], []]
    found = [[span], [span | {"end": 4}], [span | {"type": "b"}], [span]]
    rows = [{"gold_entities": a, "entities": b} for a, b in zip(gold, found, strict=True)]
    table = pa.Table.from_pylist(rows, PREDICTIONS)
    assert SpanScorer().score(None, span_counts(table)) == {"span_f1": 2 / 7}
    assert SpanScorer().score(None, span_counts(table[1:])) == {"span_f1": 0}
