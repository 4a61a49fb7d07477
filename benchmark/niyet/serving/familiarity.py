"""Tells nonsense from language. A classifier can't: it is often sure of what `asdfgh` means."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Self

from niyet import turkish
from niyet.text.spelling import ALPHABET, CONTEXT, Spelling


class Familiarity:
    def __init__(self, runs: Mapping[str, int]) -> None:
        self.spelling = Spelling(runs)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls(Spelling.of(word for text in texts for word in _words(text)).runs)

    def recognises(self, text: str) -> bool:
        """Whether its letters are likelier as the training texts spell than as random keys."""
        surprises = [
            self.spelling.surprise(padded[max(end - CONTEXT, 0) : end], padded[end])
            for padded in (f" {word} " for word in _words(text))
            for end in range(1, len(padded))
        ]
        return sum(surprises) < len(surprises) * math.log(ALPHABET)


def _words(text: str) -> list[str]:
    """Without Turkish letters, and with all numbers alike, since neither makes a text strange."""
    return list(map(turkish.fold_letters, turkish.words(re.sub(r"\d+", "0", text))))
