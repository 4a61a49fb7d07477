"""Scores a corpus's pairs by one of the eight methods, filters them and puts them in order."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from niyet.collocations import measures
from niyet.collocations.corpus import Corpus, Integers
from niyet.collocations.counting import Pairs, count_pairs
from niyet.collocations.measures import Contingency, Numbers, ratio
from niyet.collocations.query import Query
from niyet.errors import InputError

Statistics = dict[str, Numbers]
"""Arrays with an entry per pair: `key`, and fields of `Collocation`."""
Scored = tuple[Statistics, Numbers | bool]
"""With whether each pair meets the method's own conditions."""


@dataclass(frozen=True)
class Collocation:
    """A higher `score` is better. A field that the search didn't work out is None."""

    w1: str
    w2: str
    count: int
    score: float
    p_value: float | None = None
    mean: float | None = None
    deviation: float | None = None
    strength: float | None = None
    spread: float | None = None
    distances: tuple[int, ...] | None = None
    tendency_w1: float | None = None
    tendency_pair: float | None = None
    intent: str | None = None
    intent_share: float | None = None


def find(corpus: Corpus, query: Query) -> list[Collocation]:
    [columns] = rank(corpus, [query])
    fields = {name: column.tolist() for name, column in columns.items()}
    if "distances" in fields:
        fields["distances"] = [
            tuple(d for d, holds in enumerate(row, 1) if holds) for row in fields["distances"]
        ]
    return [
        Collocation(*corpus.words(key), **dict(zip(fields, values, strict=True)))
        for key, *values in zip(fields.pop("key"), *fields.values(), strict=True)
    ]


def rank(
    corpus: Corpus, queries: Sequence[Query], among: Integers | None = None
) -> list[Statistics]:
    """Each query's pairs, or those `among` some keys. Queries that count alike count once."""
    if any(query.pos for query in queries) and not corpus.tags.any():
        raise InputError("pos: the input has no parts of speech; CoNLL-U files can carry them")
    parts: dict[Query, list[Statistics]] = {query: [] for query in queries}
    for counting in {(query.reach, query.least_count) for query in parts}:
        for pairs in count_pairs(corpus, *counting):
            for query, found in parts.items():
                if (query.reach, query.least_count) == counting:
                    found.append(_selected(pairs, query, among))
    return [_best_first(parts[query], query.top) for query in queries]


def _selected(pairs: Pairs, query: Query, among: Integers | None) -> Statistics:
    own, passes = _SCORERS[query.method](pairs, query)
    columns = {"key": pairs.keys, "count": pairs.counts, **own}
    keep = np.ones(len(pairs.keys), dtype=bool) & passes
    if query.tendency is not None:
        if query.method != "tendency":
            columns = _tendency(pairs, query)[0] | columns
        keep &= columns["tendency_w1"] > query.tendency
        keep &= columns["tendency_pair"] < query.tendency
    if query.pos:
        keep &= 2 * pairs.tagged(query.pos) >= pairs.counts
    if among is not None:
        keep &= np.isin(pairs.keys, among)
    if 0 < query.top < keep.sum():
        keep &= own["score"] >= np.partition(own["score"][keep], -query.top)[-query.top]
    return columns if keep.all() else {name: column[keep] for name, column in columns.items()}


def _best_first(parts: list[Statistics], top: int) -> Statistics:
    """Ties go to the higher count, and then by the words' code points."""
    if not parts:
        return {"key": np.empty(0, dtype=np.int64)}
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    # The sort is stable, and the keys are in order already.
    order = np.lexsort((-joined["count"], -joined["score"]))[: top or None]
    return {name: column[order] for name, column in joined.items()}


def _test(
    statistic: Callable[[Contingency], Numbers], p_value: Callable[[Numbers], Numbers]
) -> Callable[[Pairs, Query], Scored]:
    def score(pairs: Pairs, query: Query) -> Scored:
        table = pairs.table
        scores = statistic(table)
        columns = {"score": scores, "p_value": p_value(scores)}
        if query.alpha is None:
            return columns, True
        # Chi-square and log-likelihood are also high for words that avoid each other.
        return columns, (columns["p_value"] < query.alpha) & (table.c12 > table.expected)

    return score


def _mean_variance(pairs: Pairs, query: Query) -> Scored:
    mean, deviation = measures.mean_and_deviation(pairs.histogram)
    offsets = np.abs(np.arange(1, query.reach + 1) - mean[:, None])
    usual = offsets <= np.maximum(deviation, 0.5)[:, None]
    return {"score": 0 - deviation, "mean": mean, "deviation": deviation, "distances": usual}, True


def _smadja(pairs: Pairs, query: Query) -> Scored:
    k = measures.strength(pairs.counts, pairs.first, len(pairs.corpus.vocabulary))
    spread, peaks = measures.spread_and_peaks(pairs.histogram)
    passes = (k > query.min_strength) & (spread > query.min_spread) & peaks.any(axis=1)
    return {"score": k, "strength": k, "spread": spread, "distances": peaks}, passes


def _tendency(pairs: Pairs, query: Query) -> Scored:
    """The score is the pair's part of T(w1): over w1's partners, the scores add up to it."""
    after_first = pairs.followers_of_first()
    adjacent, after_pair = pairs.followers()
    columns = {
        "score": ratio(adjacent, after_first),
        "tendency_w1": ratio(pairs.corpus.counts[pairs.first], after_first),
        "tendency_pair": ratio(adjacent, after_pair),
    }
    return columns, True


_SCORERS: dict[str, Callable[[Pairs, Query], Scored]] = {
    "frequency": lambda pairs, query: ({"score": pairs.counts}, True),
    "pmi": lambda pairs, query: ({"score": pairs.table.pmi()}, True),
    "t-test": _test(Contingency.t, measures.normal_p),
    "chi-square": _test(Contingency.chi_square, measures.chi_square_p),
    "log-likelihood": _test(Contingency.log_likelihood, measures.chi_square_p),
    "mean-variance": _mean_variance,
    "smadja": _smadja,
    "tendency": _tendency,
}
