"""Character n-gram language models: of given words, and of Turkish and English at large.

The latter are counted from simplemma's word lists, which take seconds and over 100 MB to open, so
the package carries the counts. `python -m niyet.text.character_lm` writes them again.
"""

import functools
import gzip
import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Self

from niyet.text import turkish

CONTEXT = 3
_ALPHABET = 30  # Turkish has 29 letters, and a space ends a word
_SMOOTHING = 4
_COUNTS = Path(__file__).with_name("trigrams.json.gz")


class CharacterLM:
    def __init__(self, runs: Mapping[str, int], context: int = CONTEXT) -> None:
        """`runs` counts each run of a letter and its context; a space marks a word's ends."""
        self.runs, self._context = Counter(runs), context
        self._letters = sum(count for run, count in runs.items() if len(run) == 1)

    @classmethod
    def of(cls, words: Iterable[str], context: int = CONTEXT) -> Self:
        """Each word counts once: a new word is like the rare ones, not like the frequent ones."""
        runs = Counter(
            padded[start : end + 1]
            for padded in (f" {word} " for word in sorted(set(words)))
            for end in range(len(padded))
            for start in range(max(end - context, 0), end + 1)
        )
        return cls(runs, context)

    def chance(self, before: str, letter: str) -> float:
        """Each longer context corrects the shorter one's estimate, as far as it has been seen."""
        chance = (self.runs[letter] + 1) / (self._letters + _ALPHABET)
        for length in range(1, min(len(before), self._context) + 1):
            context = before[-length:]
            # A word has two spaces, and only the first is followed by a letter.
            seen = self.runs[context] / (2 if context == " " else 1)
            chance = (self.runs[context + letter] + _SMOOTHING * chance) / (seen + _SMOOTHING)
        return chance


@functools.cache
def general_lms() -> dict[str, CharacterLM]:
    """Trigram LMs of ASCII-folded words, which know more spelling than a small bot's rows."""
    counts = json.loads(gzip.decompress(_COUNTS.read_bytes()))
    return {name: CharacterLM(runs, context=2) for name, runs in counts.items()}


def count_trigrams() -> dict[str, Counter[str]]:
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    lemmas, english = map(DefaultDictionaryFactory().get_dictionary, ("tr", "en"))
    # A few lemmas have thousands of forms, which would drown the other stems.
    words = _plain([*lemmas.values(), *sorted(lemmas)[::30]])
    lists = {
        "turkish": words,
        # As people shorten words in a chat: mrb, tşkkrlr.
        "turkish_consonants": [word[0] + re.sub("[aeiou]", "", word[1:]) for word in words],
        "english": _plain(filter(str.islower, english)),
    }
    return {name: CharacterLM.of(own, context=2).runs for name, own in lists.items()}


def _plain(words: Iterable[str]) -> list[str]:
    return [word for word in map(turkish.folded, set(words)) if word.isascii() and word.isalpha()]


if __name__ == "__main__":
    _COUNTS.write_bytes(gzip.compress(json.dumps(count_trigrams()).encode(), mtime=0))
