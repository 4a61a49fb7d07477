"""The letters and words whose tokens an export has to keep."""

import string
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from niyet.text import turkish

# With an apostrophe, the dot that İ leaves behind, and the parts of emoji, which count as letters.
_ALWAYS = string.ascii_lowercase + "çğıöşüâîû" + "ʼºªµ\u0307\ufe0e\ufe0f\u20e3"
_LATIN = "LATIN"
_COMMON = 0.01


@dataclass(frozen=True)
class Alphabet:
    letters: frozenset[str]
    """In lower case."""
    scripts: frozenset[str]
    """Those that are kept whole, by the first word of their letters' Unicode names."""
    words: Sequence[str]
    """The training words. A model without a normaliser has kept none."""

    @classmethod
    def of(cls, words: Sequence[str], letter_runs: Mapping[str, int]) -> Self:
        """Turkish and English, and whatever else the training texts have much of."""
        trained = Counter({run: n for run, n in letter_runs.items() if len(run) == 1})
        scripts: Counter[str] = Counter()
        for letter, count in trained.items():
            scripts[script_of(letter)] += count
        whole = {name for name, count in scripts.items() if count >= _COMMON * trained.total()}
        if not words:  # `letter_runs` has no accents, so any Latin letter may have been trained
            whole |= {_LATIN, "COMBINING"}
            return cls(frozenset([*_ALWAYS, *trained]), frozenset(whole), words)
        in_words = Counter(letter for word in words for letter in set(word))
        common = [letter for letter, count in in_words.items() if count >= _COMMON * len(words)]
        return cls(frozenset([*_ALWAYS, *trained, *common]), frozenset(whole - {_LATIN}), words)

    def has(self, character: str, capitals: bool) -> bool:
        """Any digit, punctuation mark or symbol is in every alphabet."""
        if unicodedata.category(character)[0] not in "LM":
            return True
        lower = turkish.lower(character)
        known = lower in self.letters or script_of(character) in self.scripts
        return known and (capitals or not character.isupper())


def is_latin(letter: str) -> bool:
    return script_of(letter) == _LATIN


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
