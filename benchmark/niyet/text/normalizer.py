"""One spelling for a text, however it was typed: in capitals, without diacritics, or stretched."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, Self

from niyet.text import turkish
from niyet.text.cleaning import Aligned, clean, clean_aligned, unstretch
from niyet.text.diacritics import WORD, DiacriticRestorer, fold_words, minimal_pairs, word_counts

# With fewer rows that have a Turkish letter, the data is English, or was typed without them.
_MIN_TURKISH_ROWS = 0.05
# Letters beside a digit are part of a code, such as AAA123.
_STRETCHED = re.compile(r"\b[^\W\d_]*?([^\W\d_])\1\1[^\W\d_]*\b")


class Labelled(Protocol):
    @property
    def text(self) -> str: ...

    @property
    def intent(self) -> str: ...


class Normalizer:
    """Gives lower case with the diacritics that the training texts have."""

    minimal_pairs: frozenset[str] = frozenset()
    """Words that keep their spelling everywhere, since it decides an intent."""

    def __init__(
        self,
        spellings: Mapping[str, int],
        vocabulary: Iterable[str],
        minimal_pairs: Iterable[str] = (),
    ) -> None:
        """`spellings` counts words that were typed with care, and `vocabulary` is ASCII-folded."""
        self.minimal_pairs = frozenset(minimal_pairs)
        self._ambiguous = frozenset(map(turkish.ascii_fold, self.minimal_pairs))
        self._restore = DiacriticRestorer(spellings, self.minimal_pairs)
        self._vocabulary = frozenset(vocabulary)

    @classmethod
    def fit(cls, examples: Sequence[Labelled]) -> Self:
        cleaned = [clean(example.text) for example in examples]
        folded = list(map(turkish.ascii_fold, cleaned))
        careful = [text for text, plain in zip(cleaned, folded, strict=True) if text != plain]
        pairs = minimal_pairs(cleaned, (example.intent for example in examples))
        is_turkish = len(careful) >= _MIN_TURKISH_ROWS * len(folded)
        vocabulary = {word for text in folded for word in WORD.findall(text.lower())}
        return cls(word_counts(careful if is_turkish else ()), vocabulary, pairs)

    def state(self) -> dict[str, Any]:
        """The constructor's arguments, as JSON."""
        return {
            "spellings": self._restore.counts,
            "vocabulary": sorted(self._vocabulary),
            "minimal_pairs": sorted(self.minimal_pairs),
        }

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
        folded = _STRETCHED.sub(lambda word: self._shortened(word[0]), folded)
        if self._ambiguous and not self._ambiguous.isdisjoint(WORD.findall(folded)):
            return fold_words(self(text), self.minimal_pairs)
        return folded

    def _with_diacritics(self, text: str) -> str:
        if not self._restore.counts:
            return fold_words(turkish.lower(text), self.minimal_pairs)

        def respell(found: re.Match[str]) -> str:
            word = found[0]
            if word in self._restore.counts or word in self.minimal_pairs:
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


def fit_normalizer(wanted: bool, examples: Sequence[Labelled]) -> Normalizer:
    return Normalizer.fit(examples) if wanted else Unchanged()


def load_normalizer(state: Mapping[str, Any] | None) -> Normalizer:
    return Normalizer(**state) if state else Unchanged()
