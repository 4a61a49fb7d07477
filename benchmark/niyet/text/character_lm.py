"""A character n-gram language model, counted from a list of words."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Self

CONTEXT = 3
ALPHABET = 30
_SMOOTHING = 4


class CharacterLM:
    def __init__(self, runs: Mapping[str, int]) -> None:
        """`runs` counts each run of up to CONTEXT + 1 letters; a space marks a word's ends."""
        self.runs = Counter(runs)
        self._letters = sum(count for run, count in runs.items() if len(run) == 1)

    @classmethod
    def of(cls, words: Iterable[str]) -> Self:
        """Each word counts once: a new word is like the rare ones, not like the frequent ones."""
        return cls(
            Counter(
                padded[start : end + 1]
                for padded in (f" {word} " for word in sorted(set(words)))
                for end in range(len(padded))
                for start in range(max(end - CONTEXT, 0), end + 1)
            )
        )

    def surprisal(self, before: str, letter: str) -> float:
        """Each longer context corrects the shorter one's estimate, as far as it has been seen."""
        chance = (self.runs[letter] + 1) / (self._letters + ALPHABET)
        for length in range(1, min(len(before), CONTEXT) + 1):
            context = before[-length:]
            # A word has two spaces, and only the first is followed by a letter.
            seen = self.runs[context] / (2 if context == " " else 1)
            chance = (self.runs[context + letter] + _SMOOTHING * chance) / (seen + _SMOOTHING)
        return -math.log(chance)
