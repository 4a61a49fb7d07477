"""Collocations in utterances: which ones a model takes as features, and where they occur."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from niyet.collocations.corpus import Corpus, corpus_files, read_sentences, sentences_of
from niyet.collocations.measures import Contingency, chi_square_p
from niyet.collocations.query import PAPER_ALPHA, UNITS, FeatureQuery
from niyet.collocations.ranking import Collocation, find
from niyet.text import turkish

Span = tuple[int, int]


class Pattern(NamedTuple):
    w1: str
    w2: str
    distances: Sequence[int]


class Match(NamedTuple):
    column: int
    spans: tuple[Span, Span]
    """Of the two words, in the composed text."""


@dataclass(frozen=True)
class Lexicon:
    """`dataclasses.asdict` makes JSON of it. The default one is empty, and costs nothing."""

    unit: str = "surface"
    patterns: Sequence[Pattern] = ()

    @classmethod
    def of(cls, collocations: Iterable[Collocation], unit: str) -> Self:
        return cls(unit, [Pattern(c.w1, c.w2, c.distances or (1,)) for c in collocations])

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any] | None) -> Self:
        return cls(saved["unit"], [Pattern(*p) for p in saved["patterns"]]) if saved else cls()

    def __len__(self) -> int:
        return len(self.patterns)

    def matches(self, text: str) -> Iterator[Match]:
        for sentence in _located_words(text, self.unit) if self.patterns else ():
            for position, (word, span) in enumerate(sentence):
                for distance, partners in self._index.get(word, {}).items():
                    if position + distance < len(sentence):
                        other, other_span = sentence[position + distance]
                        if other in partners:
                            yield Match(partners[other], (span, other_span))

    def columns(self, text: str) -> list[int]:
        """Those that occur, each once, best first."""
        return sorted({match.column for match in self.matches(text)})

    def occurring_in(self, texts: Iterable[str]) -> Self:
        columns = sorted({column for text in texts for column in self.columns(text)})
        return replace(self, patterns=[self.patterns[column] for column in columns])

    def presence(self, texts: Sequence[str]) -> sparse.csr_array:
        """A row per text, with 1 for each collocation that it has."""
        rows = list(map(self.columns, texts))
        ends = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        columns = np.array([column for row in rows for column in row], dtype=np.int32)
        ones = np.ones(len(columns), dtype=np.float32)
        return sparse.csr_array((ones, columns, ends), shape=(len(rows), len(self)))

    @functools.cached_property
    def _index(self) -> dict[str, dict[int, dict[str, int]]]:
        index: dict[str, dict[int, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
        for column, (first, second, distances) in enumerate(self.patterns):
            for distance in distances:
                index[first][distance][second] = column
        return index


def _located_words(text: str, unit: str) -> Iterator[list[tuple[str, Span]]]:
    text, start = turkish.compose(text), 0
    for end in [*(found.start() for found in turkish.SENTENCE_END.finditer(text)), len(text)]:
        words = turkish.WHOLE_WORD.finditer(text, start, end)
        yield [(UNITS[unit](word[0]), word.span()) for word in words]
        start = end


def as_expressions(lexicon: Lexicon, texts: Sequence[str]) -> list[str]:
    """A regular expression per collocation, for programs that take no other feature.

    No expression can lemmatise, so a lemma is its forms in `texts`.
    """
    forms: dict[str, set[str]] = defaultdict(set)
    for text in texts if lexicon.unit == "lemma" else ():
        for word in turkish.WHOLE_WORD.findall(turkish.compose(text)):
            forms[UNITS[lexicon.unit](word)].add(turkish.surface_form(word))

    def any_form(word: str) -> str:
        spellings = map(turkish.in_any_case, sorted({word, *forms[word]}))
        return f"(?:{'|'.join(spellings)}){turkish.WORD_END}"

    def expression(pattern: Pattern) -> str:
        skipped = f"(?:{turkish.WHOLE_WORD.pattern}{turkish.WORD_END}{turkish.WORD_GAP})"
        between = "|".join(f"{skipped}{{{d - 1}}}" if d > 1 else "" for d in pattern.distances)
        first, second = any_form(pattern.w1), any_form(pattern.w2)
        return f"{turkish.WORD_START}{first}{turkish.WORD_GAP}(?:{between}){second}"

    return list(map(expression, lexicon.patterns))


def mine(query: FeatureQuery | None, texts: Sequence[str], warn: Callable[[str], None]) -> Lexicon:
    """From the query's outside corpus, or else from `texts`, which are the training rows."""
    if query is None:
        return Lexicon()
    if query.corpus:
        # Nothing can be learned about one that no training row has.
        lexicon = mine_outside(query).occurring_in(texts)
    else:
        lexicon = Lexicon.of(find(Corpus.of(sentences_of(texts, query.unit)), query), query.unit)
    if not lexicon:
        warn(f"{query.method} found no collocation that a training row has, so they add nothing")
    return lexicon


def mine_outside(query: FeatureQuery) -> Lexicon:
    assert query.corpus
    files = tuple(corpus_files(Path(query.corpus)))
    return _mine_files(query, files, tuple(file.stat().st_ctime_ns for file in files))


@lru_cache(maxsize=8)
def _mine_files(query: FeatureQuery, files: tuple[Path, ...], changed: tuple[int, ...]) -> Lexicon:
    """Once for all folds; `changed` only dates the cache's entry."""
    # A treebank's own lemmas wouldn't be the ones that utterances get.
    sentences = read_sentences(files, query.unit, own_lemmas=False)
    return Lexicon.of(find(Corpus.of(sentences), query), query.unit)


def with_intents(
    found: Sequence[Collocation], unit: str, texts: Sequence[str], intents: Sequence[str]
) -> list[Collocation]:
    """A pair gets the intent of most of its rows, if they are several and a G-test agrees."""
    if not found:
        return []
    names = sorted(set(intents))
    column = {name: number for number, name in enumerate(names)}
    targets = np.array([column[intent] for intent in intents])
    membership = sparse.csr_array((np.ones(len(texts)), (np.arange(len(texts)), targets)))
    shared = (Lexicon.of(found, unit).presence(texts).T @ membership).tocsr()
    best, rows = shared.argmax(axis=1), shared.sum(axis=1)
    most = shared.max(axis=1).toarray()
    table = Contingency(most, rows, np.bincount(targets)[best].astype(float), len(texts))
    significant = (chi_square_p(table.log_likelihood()) < PAPER_ALPHA) & (most > table.expected)
    associated = significant & (most > 1) & (2 * most > rows)
    return [
        dataclasses.replace(pair, intent=names[best[i]], intent_share=float(most[i] / rows[i]))
        if associated[i]
        else pair
        for i, pair in enumerate(found)
    ]
