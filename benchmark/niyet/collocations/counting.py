"""Counts pairs, a block of first words at a time, so that memory stays bounded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from niyet.collocations.corpus import Corpus, Integers
from niyet.collocations.measures import Contingency
from niyet.collocations.query import TAGS

BLOCK_OCCURRENCES = 2_000_000


@dataclass(frozen=True)
class Pairs:
    """Every pair of some first words, in the order of their keys."""

    corpus: Corpus
    positions: Integers
    """Where those first words stand."""
    keys: Integers
    counts: Integers
    histogram: Integers
    """A row per pair, with its count at each distance from 1."""

    @cached_property
    def first(self) -> Integers:
        return self.keys // len(self.corpus.vocabulary)

    @property
    def second(self) -> Integers:
        return self.keys - self.first * len(self.corpus.vocabulary)

    @cached_property
    def table(self) -> Contingency:
        counts, together = self.corpus.counts.astype(float), self.counts.astype(float)
        return Contingency(together, counts[self.first], counts[self.second], len(self.corpus))

    def followers_of_first(self) -> Integers:
        """How many different words come right after each pair's w1."""
        size = len(self.corpus.vocabulary)
        adjacent, _ = _tally(self.corpus.keys(self._followed_at(1), 1))
        return np.bincount(adjacent // size, minlength=size)[self.first]

    def followers(self) -> tuple[Integers, Integers]:
        """How often each pair's words are adjacent, and how many different words then follow."""
        size = len(self.corpus.vocabulary)
        at, rows = self._occurrences(1)
        followed = self.corpus.words_after[at] > 1
        triples, _ = _tally(rows[followed] * size + self.corpus.ids[at[followed] + 2])
        return self._per_pair(rows), self._per_pair(triples // size)

    def tagged(self, patterns: Sequence[tuple[str, str]]) -> Integers:
        """How many of each pair's occurrences have one of these pairs of tags."""
        allowed = np.zeros((len(TAGS), len(TAGS)), dtype=bool)
        for first, second in patterns:
            allowed[TAGS.index(first), TAGS.index(second)] = True
        tags, total = self.corpus.tags, np.zeros_like(self.counts)
        for distance in range(1, self.histogram.shape[1] + 1):
            at, rows = self._occurrences(distance)
            total += self._per_pair(rows[allowed[tags[at], tags[at + distance]]])
        return total

    def _followed_at(self, distance: int) -> Integers:
        return self.positions[self.corpus.words_after[self.positions] >= distance]

    def _occurrences(self, distance: int) -> tuple[Integers, Integers]:
        """Where one of these pairs starts, and which one."""
        at = self._followed_at(distance)
        keys = self.corpus.keys(at, distance)
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        found = self.keys[rows] == keys
        return at[found], rows[found]

    def _per_pair(self, rows: Integers) -> Integers:
        return np.bincount(rows, minlength=len(self.keys))


def count_pairs(corpus: Corpus, window: int, min_count: int) -> Iterator[Pairs]:
    """All partners of a word are in one block, and no block is empty."""
    blocks = (np.cumsum(corpus.counts) - corpus.counts) * window // BLOCK_OCCURRENCES
    for low, high in pairwise([*_run_starts(blocks).tolist(), len(blocks)]):
        positions = np.flatnonzero((corpus.ids >= low) & (corpus.ids < high))
        words_after = corpus.words_after[positions]
        cells, sizes = _tally(
            np.concatenate(
                [
                    corpus.keys(positions[words_after > gap], gap + 1) * window + gap
                    for gap in range(window)
                ]
            )
        )
        keys = cells // window
        starts = _run_starts(keys)
        counts = np.add.reduceat(sizes, starts)
        common = counts >= min_count
        if not common.any():
            continue
        widths = np.diff(starts, append=len(cells))
        kept = np.repeat(common, widths)
        histogram = np.zeros((common.sum(), window), dtype=np.int64)
        rows = np.repeat(np.arange(len(histogram)), widths[common])
        histogram[rows, cells[kept] % window] = sizes[kept]
        yield Pairs(corpus, positions, keys[starts[common]], counts[common], histogram)


def _tally(values: Integers) -> tuple[Integers, Integers]:
    return np.unique(values, return_counts=True)


def _run_starts(ordered: NDArray[np.int64]) -> Integers:
    return np.flatnonzero(np.diff(ordered, prepend=-1))
