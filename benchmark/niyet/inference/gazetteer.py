"""Finds listed phrases among a text's words, also where a suffix follows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from niyet.text import turkish
from niyet.text.suffixes import SUFFIXES
from niyet.text.tokens import Token, tokenize_turkish

_SHORTEST_STEM = 3


class Found(NamedTuple):
    first: int
    last: int
    phrase: str
    suffix: int
    """How many letters of the last word follow the phrase."""


def folded_words(text: str) -> list[Token]:
    """ASCII-folded and in lower case, at their places in `text`."""
    return [Token(turkish.ascii_fold(t.text).lower(), t.start) for t in tokenize_turkish(text)]


def as_phrase(words: Iterable[Token]) -> str:
    return " ".join(word.text for word in words)


class Gazetteer:
    """Its time doesn't grow with the number of phrases, as a regular expression's would."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = frozenset(phrases)
        self._openings = {
            phrase[: place + 1]
            for phrase in self._phrases
            for place, letter in enumerate(phrase)
            if letter == " "
        }

    def find(self, words: Sequence[Token]) -> Iterator[Found]:
        """Of the phrases that end in one word, the longest."""
        for first in range(len(words) if self._phrases else 0):
            opening = ""
            for last in range(first, len(words)):
                word = words[last].text
                for end in range(len(word), min(len(word), _SHORTEST_STEM) - 1, -1):
                    if opening + word[:end] in self._phrases and SUFFIXES.fullmatch(word, end):
                        yield Found(first, last, opening + word[:end], len(word) - end)
                        break
                opening += word + " "
                if opening not in self._openings:
                    break
