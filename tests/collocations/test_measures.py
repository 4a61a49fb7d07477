"""The formulas, against worked values, NLTK and a count by brute force."""

import math
import statistics
from collections import Counter, defaultdict
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder
from pytest import approx

from niyet.collocations import counting, measures
from niyet.collocations.corpus import Corpus, Sentence
from niyet.collocations.gold import curve
from niyet.collocations.query import METHODS, Query
from niyet.collocations.ranking import find

corpora = st.lists(st.lists(st.sampled_from("abcçde"), max_size=14), max_size=12)
NLTK = {
    "pmi": BigramAssocMeasures.pmi,
    "t-test": BigramAssocMeasures.student_t,
    "chi-square": BigramAssocMeasures.chi_sq,
    "log-likelihood": BigramAssocMeasures.likelihood_ratio,
}


def ranked(sentences, method, block=counting.BLOCK_OCCURRENCES, **options):
    with mock.patch.object(counting, "BLOCK_OCCURRENCES", block):
        return find(Corpus.of(map(Sentence, sentences)), Query(method=method, **options))


def by_pair(*arguments, **options):
    return {(pair.w1, pair.w2): pair for pair in ranked(*arguments, **options)}


def distances(sentences, window):
    found = defaultdict(list)
    for words in sentences:
        for i, first in enumerate(words):
            for distance, second in enumerate(words[i + 1 : i + 1 + window], 1):
                found[first, second].append(distance)
    return found


def test_the_papers_contingency_table():
    cells = np.array([[8.0, 4667], [15820, 14287181]])
    table = measures.Contingency(cells[0, :1], cells.sum(1)[:1], cells.sum(0)[:1], cells.sum())
    values = [table.expected, table.chi_square(), table.pmi(), table.t(), table.log_likelihood()]
    assert np.concatenate(values) == approx([5.1718, 1.5489, 0.6293, 0.9999, 1.3254], abs=5e-5)


def test_the_papers_mean_and_variance():
    sentences = [["a", *"x" * (distance - 1), "b"] for distance in (2, 1, 3, 1)]
    pair = by_pair(sentences, "mean-variance")["a", "b"]
    assert (pair.count, pair.mean, pair.deviation**2) == approx((4, 1.75, 0.9167), abs=5e-5)


def test_the_papers_strength_spread_and_peak():
    counts = np.array([15, 7, 4, 2, 2, 1])
    k = measures.strength(counts, np.zeros(6, dtype=int), vocabulary=7)
    assert k[0] == approx(2.0442, abs=5e-5)
    assert k == approx((counts - 5.1667) / 4.8103, abs=5e-5)
    spread, peaks = measures.spread_and_peaks(np.array([[12, 2, 1, *[0] * 7]]))
    assert (spread[0], np.flatnonzero(peaks).tolist()) == (approx(12.65), [0])


def test_the_papers_base_line():
    assert curve("base", np.full(1000, 0.535), 535).f[-1] == approx(0.697, abs=5e-4)


def test_the_papers_critical_values():
    assert measures.normal_p(np.array([2.576])) == approx(0.005, abs=1e-5)
    assert measures.chi_square_p(np.array([7.879])) == approx(0.005, abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_agreement_with_nltk(seed):
    random = np.random.default_rng(seed)
    sentences = [[f"w{n}" for n in random.zipf(1.3, random.integers(1, 15))] for _ in range(200)]
    finder = BigramCollocationFinder.from_documents(sentences)
    assert {p: c.score for p, c in by_pair(sentences, "frequency").items()} == finder.ngram_fd
    for method, measure in NLTK.items():
        ours = {pair: found.score for pair, found in by_pair(sentences, method).items()}
        assert ours == approx(dict(finder.score_ngrams(measure)), abs=1e-8)


@given(corpora, st.integers(1, 6), st.integers(2, 4), st.integers(1, 40))
def test_mean_variance_by_brute_force(sentences, window, min_count, block):
    found = by_pair(sentences, "mean-variance", block, window=window, min_count=min_count)
    assert {pair: (c.count, c.mean, c.deviation) for pair, c in found.items()} == {
        pair: approx((len(own), statistics.mean(own), statistics.stdev(own)))
        for pair, own in distances(sentences, window).items()
        if len(own) >= min_count
    }


@given(corpora, st.integers(2, 10), st.integers(1, 3), st.integers(1, 40))
def test_smadja_by_brute_force(sentences, window, min_count, block):
    common = {p: own for p, own in distances(sentences, window).items() if len(own) >= min_count}
    vocabulary = len({word for words in sentences for word in words})
    expected = {}
    for pair, own in common.items():
        rivals = [len(other) for (first, _), other in common.items() if first == pair[0]]
        rivals += [0] * (vocabulary - 1) * (len(rivals) == 1)
        k = (len(own) - statistics.mean(rivals)) / (statistics.pstdev(rivals) or math.inf)
        histogram = [own.count(distance) for distance in range(1, window + 1)]
        spread = statistics.pvariance(histogram)
        line = statistics.mean(histogram) + math.sqrt(spread) - 1e-9
        peaks = tuple(d for d, count in enumerate(histogram, 1) if count >= line)
        if k > 0.123 and spread > 0.123 and peaks:
            expected[pair] = (approx(k), approx(spread), peaks)
    limits = {"min_strength": 0.123, "min_spread": 0.123}
    found = by_pair(sentences, "smadja", block, window=window, min_count=min_count, **limits)
    assert {pair: (c.strength, c.spread, c.distances) for pair, c in found.items()} == expected


@given(corpora, st.sampled_from([1, 1.5, 2]), st.integers(1, 40))
def test_tendency_by_brute_force(sentences, limit, block):
    counts, followers = Counter(), defaultdict(set)
    for words in sentences:
        for size in (1, 2):
            for i in range(len(words) - size + 1):
                counts[gram := tuple(words[i : i + size])] += 1
                followers[gram].update(words[i + size : i + size + 1])
    tendency = {x: counts[x] / len(after) if after else 0 for x, after in followers.items()}
    pairs = [gram for gram in counts if len(gram) == 2]
    found = by_pair(sentences, "tendency", block)
    assert {p: (c.count, c.score, c.tendency_w1, c.tendency_pair) for p, c in found.items()} == {
        p: (counts[p], counts[p] / len(followers[p[:1]]), tendency[p[:1]], tendency[p])
        for p in pairs
    }
    passing = {p for p in pairs if tendency[p[:1]] > limit > tendency[p]}
    filtered = ranked(sentences, "pmi", block, tendency=limit)
    assert [(c.w1, c.w2, c.score) for c in filtered] == [
        (c.w1, c.w2, c.score) for c in ranked(sentences, "pmi") if (c.w1, c.w2) in passing
    ]


@given(corpora, st.sampled_from(METHODS), st.integers(1, 9), st.integers(1, 40))
def test_the_order_is_total_whatever_the_input_order_blocks_or_cut(sentences, method, top, block):
    loose = {"min_count": 1, "min_spread": 0}
    found = ranked(sentences, method, **loose)
    assert found == sorted(found, key=lambda c: (-c.score, -c.count, c.w1, c.w2))
    assert ranked(sentences[::-1], method, block, top=top, **loose) == found[:top]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("text", ["", "a", "a b", "a a", "yavaş " * 4, "yavaş " * 60, "a b " * 30])
def test_tiny_and_repetitive_inputs_give_finite_numbers(method, text):
    with np.errstate(all="raise", under="ignore"):
        found = ranked([text.split()], method, tendency=None)
    numbers = [v for pair in found for v in vars(pair).values() if isinstance(v, int | float)]
    assert np.isfinite(numbers).all()
    assert found or len(text.split()) < 2 or method in ("mean-variance", "smadja")


@pytest.mark.parametrize("method", ["t-test", "chi-square", "log-likelihood"])
def test_significance_keeps_attraction_and_drops_chance_and_avoidance(method):
    sentences = [["a", "x"]] * 200 + [["y", "b"]] * 200 + [["a", "b"]] + [["x", "z", "y"]]
    assert set(by_pair(sentences, method, alpha=0.005)) == {("a", "x"), ("y", "b")}
    assert len(by_pair(sentences, method)) == 5
