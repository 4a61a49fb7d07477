"""Sentences as one array of integers."""

import functools
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from niyet.collocations.query import MAX_WINDOW, UNITS
from niyet.text import turkish

Integers = NDArray[np.int64]


class Sentence(NamedTuple):
    words: Sequence[str]
    tags: bytes = b""
    """Each word's place in `TAGS`, where it is known."""


def sentences_of(texts: Iterable[str], unit: str) -> Iterator[Sentence]:
    normal = functools.cache(UNITS[unit])
    for text in texts:
        for part in turkish.SENTENCE_END.split(turkish.compose(text)):
            yield Sentence(list(map(normal, turkish.WHOLE_WORD.findall(part))))


@dataclass(frozen=True)
class Corpus:
    """Six bytes a word. Ids follow the words' order, so they don't depend on the input's."""

    vocabulary: list[str]
    counts: Integers
    ids: NDArray[np.int32]
    tags: NDArray[np.uint8]
    words_after: NDArray[np.uint8]
    """How many words follow each one in its sentence, up to the widest window."""

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> Self:
        seen: dict[str, int] = defaultdict(count().__next__)
        numbers, tags, words_after = array("i"), bytearray(), bytearray()
        countdown = bytes(range(MAX_WINDOW - 1, -1, -1))
        for words, own_tags in sentences:
            if size := len(words):
                numbers.extend(map(seen.__getitem__, words))
                tags += own_tags or bytes(size)
                words_after += countdown[-size:].rjust(size, bytes([MAX_WINDOW]))
        vocabulary = sorted(seen)
        renumbered = np.empty(len(seen), dtype=np.int32)
        renumbered[list(map(seen.__getitem__, vocabulary))] = np.arange(len(seen))
        ids = renumbered[np.asarray(numbers)]
        return cls(vocabulary, np.bincount(ids), ids, np.asarray(tags), np.asarray(words_after))

    def __len__(self) -> int:
        return len(self.ids)

    def keys(self, at: Integers, distance: int) -> Integers:
        """A number for the pair that starts at each position. Keys sort as their words do."""
        return self.ids[at].astype(np.int64) * len(self.vocabulary) + self.ids[at + distance]

    def words(self, key: int) -> tuple[str, str]:
        first, second = divmod(key, len(self.vocabulary))
        return self.vocabulary[first], self.vocabulary[second]
