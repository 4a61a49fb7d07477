"""Reads an unknown word as a known one, where a slip of the finger explains it better."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from niyet.text.diacritics import LONGEST_WORD, WORD
from niyet.text.spelling import Spelling

# In nats. Chosen on MASSIVE's dev part, as written and with slips.
_SURPRISE_OF_A_SLIP = 12.0


class SlipMender:
    """Knows no keyboard: any one letter may be wrong, missing, spare or out of place."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = dict(counts)
        self._total = sum(counts.values())
        self._spelling = Spelling.of(counts)
        self._known_by_remnant: dict[str, set[str]] = defaultdict(set)
        for word in counts:
            for remnant in _remnants(word):
                self._known_by_remnant[remnant].add(word)

    def __call__(self, text: str) -> str:
        """`text` is in lower case."""
        return WORD.sub(lambda word: self._mend(word[0]), text)

    def _mend(self, word: str) -> str:
        if word in self.counts:
            return word
        near = {known for part in _remnants(word) for known in self._known_by_remnant.get(part, ())}
        if not near:
            return word
        count, meant = max((self.counts[known], known) for known in near)
        as_a_slip = _SURPRISE_OF_A_SLIP - math.log(count / self._total)
        as_a_new_word = sum(
            self._spelling.surprise(f" {word[:place]}", letter)
            for place, letter in enumerate(f"{word} ")
        )
        return meant if as_a_slip < as_a_new_word else word


def _remnants(word: str) -> Iterator[str]:
    """The word, and it less each letter. Two words that are a slip apart have one in common."""
    if 1 < len(word) <= LONGEST_WORD:
        yield word
        yield from (word[:place] + word[place + 1 :] for place in range(len(word)))
