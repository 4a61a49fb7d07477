"""Removes the differences between texts that a reader can't see."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

from niyet.text.turkish import APOSTROPHES

_ORDINARY = re.compile(r"[ -_a-~çğıöşüâîûÇĞİÖŞÜÂÎÛ]*")
# Variation selectors, skin tones, the grapheme joiner, and fillers that show as blanks.
_MODIFIERS = re.compile("[\ufe00-\ufe0f\U0001f3fb-\U0001f3ff\u034f\u3164\u2800]")
# Accents that compose with nothing, such as the dot that str.lower() leaves behind for İ.
_SPARE_ACCENTS = re.compile("[\u0300-\u036f]")
_REPEATS = re.compile(r"([^\W\d_])\1{2,}")


@dataclass(frozen=True)
class Aligned:
    """A changed text, where character i came from `original[starts[i]:ends[i]]`."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    def to_original(self, start: int, end: int) -> tuple[int, int]:
        return self.starts[start], self.ends[end - 1]

    def from_original(self, start: int, end: int) -> tuple[int, int] | None:
        """None where nothing is left of the span."""
        kept = [i for i, first in enumerate(self.starts) if first < end and self.ends[i] > start]
        return (kept[0], kept[-1] + 1) if kept else None


def clean(text: str) -> str:
    """In NFC, without invisible characters, and with one kind of space and of apostrophe."""
    return clean_aligned(text).text


def clean_aligned(text: str) -> Aligned:
    if _ORDINARY.fullmatch(text):
        return Aligned(text, range(len(text)), range(1, len(text) + 1))
    clusters: list[tuple[str, int, int]] = []
    for place, given in enumerate(text):
        for letter in _visible(given):
            if clusters and _attaches(clusters[-1][0], letter):
                before, start, _ = clusters.pop()
                joined = _SPARE_ACCENTS.sub("", unicodedata.normalize("NFC", before + letter))
                clusters += [(part, start, place + 1) for part in joined]
            elif not _SPARE_ACCENTS.match(letter):
                clusters.append((letter, place, place + 1))
    letters, starts, ends = zip(*clusters, strict=True) if clusters else ((), (), ())
    return Aligned("".join(letters), starts, ends)


def unstretch(text: str, keep: int = 1) -> str:
    """With each run of three or more of one letter cut to `keep`: no Turkish word has one."""
    return _REPEATS.sub(lambda run: run[1] * keep, text)


@functools.lru_cache(maxsize=4096)
def _visible(letter: str) -> str:
    if letter.isspace():
        return "\n" if letter in "\n\r" else " "
    if unicodedata.category(letter) in ("Cf", "Cc") or _MODIFIERS.match(letter):
        return ""
    if letter in APOSTROPHES:
        return "'"
    # Ligatures, and full-width or bold letters, become ordinary ones.
    return unicodedata.normalize(
        "NFKC" if letter.isalpha() or letter.isdecimal() else "NFC", letter
    )


def _attaches(before: str, letter: str) -> bool:
    return not letter.isascii() and (
        bool(_SPARE_ACCENTS.match(letter)) or not unicodedata.is_normalized("NFC", before + letter)
    )
