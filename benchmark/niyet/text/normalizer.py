"""One spelling for a text, however it was typed: in capitals, without diacritics, or stretched."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from niyet.text import turkish
from niyet.text.cleaning import Aligned, clean, clean_aligned, unstretch
from niyet.text.diacritics import WORD, DiacriticRestorer, word_counts

# With fewer rows that have a Turkish letter, the data is English, or was typed without them.
_MIN_TURKISH_ROWS = 0.05
# Letters beside a digit are part of a code, such as AAA123.
_STRETCHED = re.compile(r"\b[^\W\d_]*?([^\W\d_])\1\1[^\W\d_]*\b")


class Normalizer:
    """Gives lower case with the diacritics that the training texts have."""

    def __init__(self, spellings: Mapping[str, int], vocabulary: Iterable[str]) -> None:
        """`spellings` counts words that were typed with care, and `vocabulary` is ASCII-folded."""
        self._restore = DiacriticRestorer(spellings)
        self._vocabulary = frozenset(vocabulary)

    @classmethod
    def fit(cls, texts: Iterable[str]) -> Self:
        cleaned = list(map(clean, texts))
        folded = list(map(turkish.ascii_fold, cleaned))
        careful = [text for text, plain in zip(cleaned, folded, strict=True) if text != plain]
        spellings = word_counts(careful) if len(careful) >= _MIN_TURKISH_ROWS * len(folded) else {}
        return cls(spellings, {word for text in folded for word in WORD.findall(text.lower())})

    def state(self) -> dict[str, Any]:
        """The constructor's arguments, as JSON."""
        return {"spellings": self._restore.counts, "vocabulary": sorted(self._vocabulary)}

    def __call__(self, text: str) -> str:
        return self.aligned(text).text

    def aligned(self, text: str) -> Aligned:
        """With the way back to the offsets of `text`."""
        cleaned = clean_aligned(text)
        folded = turkish.ascii_fold(cleaned.text).lower()
        kept = self._unstretched(folded)
        typed = "".join(cleaned.text[place] for place in kept)
        lasts = [place - 1 for place in [*kept[1:], len(folded)][: len(kept)]]
        return Aligned(
            self._with_diacritics(typed),
            [cleaned.starts[place] for place in kept],
            [cleaned.ends[place] for place in lasts],
        )

    def folded(self, text: str) -> str:
        """Without diacritics, which is quicker, and all that n-grams need."""
        folded = turkish.ascii_fold(clean(text)).lower()
        return _STRETCHED.sub(lambda word: self._shortened(word[0]), folded)

    def _with_diacritics(self, text: str) -> str:
        if not self._restore.counts:
            return turkish.ascii_fold(text).lower()

        def respell(found: re.Match[str]) -> str:
            word = found[0]
            if word in self._restore.counts:
                return word
            plain = turkish.ascii_fold(word)
            usual = self._restore.usual.get(plain, word)
            # A word may have lost some of its diacritics, and an I may stand for either letter.
            letters = zip(text[found.start() : found.end()], word, usual, strict=True)
            return usual if all(typed.isascii() or a == b for typed, a, b in letters) else word

        return WORD.sub(respell, self._restore(text))

    def _unstretched(self, folded: str) -> Sequence[int]:
        """The places of the characters that stay."""
        dropped: set[int] = set()
        for word in _STRETCHED.finditer(folded):
            short, matched = self._shortened(word[0]), 0
            for place, letter in enumerate(word[0], word.start()):
                if short[matched : matched + 1] == letter:
                    matched += 1
                else:
                    dropped.add(place)
        return [place for place in range(len(folded)) if place not in dropped]

    def _shortened(self, word: str) -> str:
        """saaaat is saat where that is known, and xxxl stays where it is."""
        single = unstretch(word)
        known = (form for form in (word, single, unstretch(word, 2)) if form in self._vocabulary)
        return next(known, single)


class Unchanged(Normalizer):
    """For `normalize: false`."""

    def __init__(self) -> None: ...

    def state(self) -> dict[str, Any]:
        return {}

    def aligned(self, text: str) -> Aligned:
        return Aligned(text, range(len(text)), range(1, len(text) + 1))

    def folded(self, text: str) -> str:
        return text


def fit_normalizer(wanted: bool, texts: Iterable[str]) -> Normalizer:
    return Normalizer.fit(texts) if wanted else Unchanged()


def load_normalizer(state: Mapping[str, Any] | None) -> Normalizer:
    return Normalizer(**state) if state else Unchanged()
