"""Where a dataset's lookups and regexes match, and which matches are entities for sure."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex

from niyet.data.dataset import Entity
from niyet.text import turkish
from niyet.text.cleaning import Aligned
from niyet.text.suffixes import SUFFIXES, known_stem
from niyet.text.tokens import Token, folded_words

logger = logging.getLogger(__name__)

_REGEX_SECONDS = 0.05
REGEX_REACH = 500
"""Characters of a text that a regex sees, since its time may grow with their cube."""
# Capitals leave ı in doubt, and a suffix can make a ğ.
_TELLING_LETTERS = frozenset("çöşü")


class Regex:
    """Runs with a timeout, as a regex may backtrack for hours on a few words."""

    def __init__(self, pattern: str, any_case: bool = False) -> None:
        self._compiled = regex.compile(pattern, regex.IGNORECASE if any_case else 0)
        self._warned = False

    def spans(self, text: str) -> list[tuple[int, int]]:
        """No matches where it runs out of time."""
        try:
            return self.spans_or_timeout(text)
        except TimeoutError:
            if not self._warned:
                message = "the regex '%s' takes too long on some texts, and so matches none of them"
                logger.warning(message, self._compiled.pattern)
            self._warned = True
            return []

    def spans_or_timeout(self, text: str) -> list[tuple[int, int]]:
        # It keeps the GIL, or other threads' work would count as its own time.
        found = self._compiled.finditer(text, concurrent=False, timeout=_REGEX_SECONDS)
        return [match.span() for match in found]


class Found(NamedTuple):
    first: int
    last: int
    phrase: str
    suffix: int
    """How many characters of the last word follow the phrase."""


def as_phrase(text: str) -> str:
    return " ".join(word.text for word in folded_words(text))


class Gazetteer:
    """Finds phrases, also before a suffix. Unlike a regex, it is no slower with more of them."""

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


@dataclass(frozen=True)
class Pattern:
    """A regex or a lookup, with what the training rows say of it."""

    regex: str | None = None
    entries: Sequence[str] = ()
    """In lower case."""
    types: Sequence[str] = ()
    """Those that its matches have."""
    default: str | None = None
    """The type of a match that the model gave none of those."""
    inside: Sequence[str] = ()
    """Types whose longer spans contain its matches."""
    trusted: Sequence[bool] = (True, True)
    """For matches without a digit and with one: [A-Z0-9]{6} fits any word of six letters."""
    exceptions: Sequence[str] = ()
    """Matches that are ordinary words."""

    def find(self, aligned: Aligned, typed: str, words: Sequence[Token]) -> Iterator["Match"]:
        if self.regex is None:
            for found in self._gazetteer.find(words):
                yield self._match(found, aligned.text, words)
            return
        for (start, end), in_capitals in self._regex_spans(aligned, typed).items():
            last = next((i for i, word in enumerate(words) if word.start < end <= word.end), None)
            first = next((i for i, word in enumerate(words) if word.start == start), None)
            if first is not None and last is not None:
                rest = words[last].text[end - words[last].start :]
                if rest.startswith("'") or SUFFIXES.fullmatch(rest):
                    found = Found(first, last, "", len(rest))
                    yield self._match(found, aligned.text, words, in_capitals)

    def _match(
        self, found: Found, text: str, words: Sequence[Token], in_capitals: bool = False
    ) -> "Match":
        start, end = words[found.first].start, words[found.last].end
        whole, written = turkish.folded(text[start:end]), text[start : end - found.suffix]
        stem = turkish.folded(written)
        if found.phrase:
            # Its last consonant may have been softened.
            stem = stem[:-1] + found.phrase[-1]
        digits = has_digit(stem)
        # Many a word is a short entry and a suffix by chance: musun is no form of Muş.
        plain = not found.suffix or "'" in whole or digits or (len(stem) > 3 and len(whole) > 5)
        spelling = self._spellings.get(found.phrase)
        spelled = spelling is None or _TELLING_LETTERS.intersection(written) <= spelling
        trusted = (self.trusted[digits] or in_capitals) and whole not in self.exceptions
        return Match(start, end, found.first, found.last, stem, self, trusted and plain and spelled)

    def _regex_spans(self, aligned: Aligned, typed: str) -> dict[tuple[int, int], bool]:
        """Each with whether it stands out by the capitals that the regex asks for."""
        exact, any_case = self._compiled
        forms = {aligned.text, turkish.ascii_fold(aligned.text)}
        spans = {span: False for form in forms for span in _spans(any_case, form)}
        # The normaliser takes the AAA of AAA-12 for a stretched letter.
        for start, end in _spans(any_case, typed):
            if span := aligned.from_original(start, end):
                code = typed[start:end]
                fits = [(0, len(one)) in exact.spans(one) for one in (code, turkish.folded(code))]
                spans[span] = fits == [True, False] and code.isupper() and not typed.isupper()
        return spans

    @cached_property
    def _compiled(self) -> list[Regex]:
        return [Regex(self.regex or "", any_case) for any_case in (False, True)]

    @cached_property
    def _gazetteer(self) -> Gazetteer:
        return Gazetteer(map(as_phrase, self.entries))

    @cached_property
    def _spellings(self) -> dict[str, set[str]]:
        """Karşı is no form of Kars. A lookup that was typed without diacritics can't tell."""
        spellings: dict[str, set[str]] = {}
        if any(not entry.isascii() for entry in self.entries):
            for entry in self.entries:
                letters = _TELLING_LETTERS.intersection(entry)
                spellings.setdefault(as_phrase(entry), set()).update(letters)
        return spellings


class Match(NamedTuple):
    """Whole words of the normalised text, by their characters and by their places."""

    start: int
    end: int
    first: int
    last: int
    stem: str
    """What matched, folded, without the suffix."""
    pattern: Pattern
    sure: bool

    def is_inside(self, span: Entity) -> bool:
        around = span.start <= self.start and self.start + len(self.stem) <= span.end
        return around and (span.start < self.start or self.end < span.end)


def has_digit(text: str) -> bool:
    return any(map(str.isdecimal, text))


def _spans(regex: Regex, text: str) -> Iterator[tuple[int, int]]:
    for first, end in regex.spans(text[:REGEX_REACH]):
        if trimmed := text[first:end].strip():
            start = text.index(trimmed, first)
            yield start, start + len(trimmed)
