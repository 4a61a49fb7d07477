"""Restores the diacritics of Turkish that was typed without them."""

import heapq
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from niyet.text import turkish
from niyet.text.character_lm import CharacterLM

WORD = re.compile(r"[^\W\d_]+")
_MAY_BE = {plain: plain + own for plain, own in zip("cgiosu", "çğıöşü", strict=True)}
_BEAM = 8
LONGEST_WORD = 40


class DiacriticRestorer:
    """A known word gets its usual spelling, and a new one the likeliest run of letters."""

    def __init__(self, counts: Mapping[str, int], kept: Iterable[str] = ()) -> None:
        """The words in `kept` are right as they are typed."""
        self.counts = dict(counts)
        rarest_first = sorted(counts, key=lambda word: (counts[word], word))
        self.usual = {turkish.ascii_fold(word): word for word in rarest_first}
        self.usual |= {word: word for word in kept}

    @cached_property
    def _lm(self) -> CharacterLM:
        return CharacterLM.of(self.counts)

    def __call__(self, text: str) -> str:
        """In lower case. Whoever typed one Turkish letter could type the rest, and is trusted."""
        if turkish.ascii_fold(text) != text:
            return turkish.lower(text)
        return WORD.sub(lambda word: self.usual.get(word[0]) or self._guess(word[0]), text.lower())

    def _guess(self, word: str) -> str:
        if len(word) > LONGEST_WORD:
            return word
        best = [(0.0, " ")]
        for typed in f"{word} ":
            longer = (
                (cost + self._lm.surprisal(start, letter), start + letter)
                for cost, start in best
                for letter in _MAY_BE.get(typed, typed)
            )
            best = heapq.nsmallest(_BEAM, longer)
        return best[0][1].strip()


def word_counts(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in WORD.findall(turkish.lower(text)))


def minimal_pairs(texts: Iterable[str], intents: Iterable[str]) -> set[str]:
    """Words that only diacritics tell apart, where those decide the intent, as in oldu and öldü."""
    spellings: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for text, intent in zip(texts, intents, strict=True):
        spelled = " ".join(WORD.findall(text.lower() if text.isascii() else turkish.lower(text)))
        spellings[turkish.ascii_fold(spelled)].add((spelled, intent))
    return {
        word
        for alike in spellings.values()
        if len({intent for _, intent in alike}) > 1
        for words in zip(*(spelled.split() for spelled, _ in alike), strict=True)
        if len(set(words)) > 1
        for word in words
    }


def fold_words(text: str, kept: Collection[str]) -> str:
    """Without diacritics, but for the words in `kept`."""
    if not kept:
        return turkish.ascii_fold(text)
    return WORD.sub(lambda word: word[0] if word[0] in kept else turkish.ascii_fold(word[0]), text)
