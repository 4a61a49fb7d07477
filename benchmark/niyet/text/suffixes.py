"""Finds where an entity ends inside a word: konyada is the city konya, with a suffix."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

# Plural, possessive and case, and what may follow them, ASCII-folded.
SUFFIXES = re.compile(
    r"(l[ae]r)?([iu]?m([iu]z)?|[iu]?n([iu]z)?|s?[iu])?"
    r"([yn]?[aeiu]|n?[dt][ae](n|ki)?|n?[iu]n|y?l[ae]|l[iu])?"
    r"(y?[iu][mz]|y?[dt][iu][mkr]?)?"
)
_REST_OF_WORD = re.compile(r"('?)([^\W\d_]+)")
_LAST_WORD = re.compile(r"(?<![\w'])[^\W\d_]+$")
_SHORTEST_STEM = 3


@dataclass(frozen=True)
class SuffixStripper:
    """For one entity type, and for ASCII-folded lower case. `asdict` makes JSON of it."""

    values: Sequence[str]
    endings: Sequence[str]
    """Suffixes to cut from an unknown value, each after V or C for the letter before it."""

    @classmethod
    def fit(cls, spans: Iterable[tuple[str, str]], listed: Iterable[str]) -> Self:
        """`spans` are training values, each with the text after it; `listed` are further values."""
        spans = list(spans)
        annotated = {value for value, _ in spans}
        values = annotated | set(listed)
        rests = [(value, _REST_OF_WORD.match(after)) for value, after in spans]
        cuts = {(value, rest[1], rest[2]) for value, rest in rests if rest}
        inflected = [v for v in annotated if "'" in v or any(s in values for s, _ in _splits(v))]
        # Some annotators, such as MASSIVE's, keep the suffix in the span.
        if not cuts or len(cuts) < len(inflected):
            return cls([], [])
        cut = Counter(
            _ending(value, suffix) for value, apostrophe, suffix in cuts if not apostrophe
        )
        kept = Counter(_ending(*split) for value in values for split in _splits(value))
        return cls(sorted(values), sorted(ending for ending in cut if cut[ending] > kept[ending]))

    def length(self, span: str) -> int:
        """How much of a span of whole words is the entity."""
        if span in self.values:
            return len(span)
        splits = list(_splits(span))
        known = [len(stem) for stem, _ in splits if stem in self.values]
        learned = [len(stem) for stem, suffix in splits if _ending(stem, suffix) in self.endings]
        return max(known, default=min(learned, default=len(span)))


def _splits(span: str) -> Iterator[tuple[str, str]]:
    if word := _LAST_WORD.search(span):
        for end in range(word.start() + _SHORTEST_STEM, len(span)):
            if SUFFIXES.fullmatch(span, end):
                yield span[:end], span[end:]


def _ending(stem: str, suffix: str) -> str:
    """A suffix's form depends on whether a vowel comes before it: bursa-ya, but van-a."""
    return ("V" if stem.endswith(tuple("aeiou")) else "C") + suffix
