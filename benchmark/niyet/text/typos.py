"""Reads an unknown word as a known one, where a typo explains it better."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping

from niyet.text.character_lm import CharacterLM
from niyet.text.diacritics import LONGEST_WORD, WORD

# In nats. Chosen on MASSIVE's dev part, as written and with typos.
_SURPRISAL_OF_A_TYPO = 12.0


class TypoCorrector:
    """Knows no keyboard: any one letter may be wrong, missing, spare or out of place."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.counts = dict(counts)
        self._total = sum(counts.values())
        self._lm = CharacterLM.of(counts)
        self._by_deletion: dict[str, set[str]] = defaultdict(set)
        for word in counts:
            for deletion in _deletions(word):
                self._by_deletion[deletion].add(word)

    def __call__(self, text: str) -> str:
        """`text` is in lower case."""
        return WORD.sub(lambda word: self._correct(word[0]), text)

    def _correct(self, word: str) -> str:
        if word in self.counts:
            return word
        near = {known for part in _deletions(word) for known in self._by_deletion.get(part, ())}
        if not near:
            return word
        count, meant = max((self.counts[known], known) for known in near)
        as_a_typo = _SURPRISAL_OF_A_TYPO - math.log(count / self._total)
        as_a_new_word = sum(
            self._lm.surprisal(f" {word[:place]}", letter)
            for place, letter in enumerate(f"{word} ")
        )
        return meant if as_a_typo < as_a_new_word else word


def _deletions(word: str) -> Iterator[str]:
    """The word, and it less each letter. Two words that are a typo apart have one in common."""
    if 1 < len(word) <= LONGEST_WORD:
        yield word
        yield from (word[:place] + word[place + 1 :] for place in range(len(word)))
