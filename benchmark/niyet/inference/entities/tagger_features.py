"""What the entity tagger knows of a text besides the encoder's vectors."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from niyet.inference.entities.gazetteer import Gazetteer
from niyet.inference.entities.patterns import Match
from niyet.inference.word_cache import word_cache
from niyet.text.tokens import Token

SOURCES = VALUE, INFLECTED_VALUE, MATCH, SURE_MATCH = range(4)
STEM_TERMS = 4
"""A word's first terms are of its stem; the others are of its ending and its shape."""
_RUNS = re.compile(r"(.)\1+")
_SHAPE = str.maketrans("abcdefghijklmnopqrstuvwxyz0123456789", "a" * 26 + "0" * 10)


class Candidate(NamedTuple):
    """Words that a training value, a lookup or a regex suggests for an entity."""

    first: int
    last: int
    type: int
    source: int


def matched(matches: Iterable[Match], types: Sequence[str]) -> set[Candidate]:
    return {
        Candidate(match.first, match.last, types.index(kind), SURE_MATCH if match.sure else MATCH)
        for match in matches
        for kind in match.pattern.types
    }


@word_cache(4096)
def terms(word: str) -> tuple[str, ...]:
    """Turkish adds suffixes only, so a word's first letters stand in for its stem."""
    shape = (word.partition("'")[0] or word)[:32].translate(_SHAPE)
    short = _RUNS.sub(r"\1", shape)
    # People leave the apostrophe out as often as not.
    word = word.replace("'", "") or word
    stems = (f"={word}", f"3{word[:3]}", f"4{word[:4]}", f"5{word[:5]}")
    return (*stems, f"-{word[-2:]}", f"~{word[-3:]}", f"#{short}", f"%{shape}")


class TaggerFeatures:
    def __init__(self, vocabulary: Sequence[str], values: Mapping[str, Sequence[int]]) -> None:
        """`values` has the types that each phrase had in training."""
        self.vocabulary, self.values = vocabulary, values
        self._rows = {term: row for row, term in enumerate(vocabulary, 1)}
        self.gazetteer = Gazetteer(values)

    def rows(self, words: Sequence[Token]) -> NDArray[np.int64]:
        """Each word's rows of the embeddings. Row 0 is for unknown terms."""
        return np.array([[self._rows.get(term, 0) for term in terms(w.text)] for w in words])

    def candidates(self, words: Sequence[Token]) -> Iterator[tuple[str, Candidate]]:
        for first, last, phrase, suffix in self.gazetteer.find(words):
            for kind in self.values[phrase]:
                yield phrase, Candidate(first, last, kind, INFLECTED_VALUE if suffix else VALUE)
