"""Finds listed phrases among a text's words, also where a suffix follows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from niyet.text.suffixes import known_stem
from niyet.text.tokens import Token, folded_words


class Found(NamedTuple):
    first: int
    last: int
    phrase: str
    suffix: int
    """How many characters of the last word follow the phrase."""


def as_phrase(text: str) -> str:
    return " ".join(word.text for word in folded_words(text))


class Gazetteer:
    """Its time doesn't grow with the number of phrases, as a regular expression's would."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = frozenset(phrases)
        # Most words are ruled out by their first letters. A last one may be softened.
        firsts = (phrase.partition(" ")[0] for phrase in self._phrases)
        self._heads = {word[: 3 if len(word) > 3 else 2] for word in firsts}
        self._openings = {
            phrase[: place + 1]
            for phrase in self._phrases
            for place, letter in enumerate(phrase)
            if letter == " "
        }

    def find(self, words: Sequence[Token]) -> Iterator[Found]:
        """Of the phrases that end in one word, the longest."""
        for first, (word, _) in enumerate(words):
            if self._heads.isdisjoint((word[:3], word[:2], word[:1])):
                continue
            opening = ""
            for last in range(first, len(words)):
                span = opening + words[last].text
                if phrase := known_stem(span, self._phrases):
                    yield Found(first, last, phrase, len(span) - len(phrase))
                opening = span + " "
                if opening not in self._openings:
                    break
