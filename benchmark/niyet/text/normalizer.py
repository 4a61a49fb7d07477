"""One spelling for a text, however it was typed: in capitals, without diacritics, or stretched."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, Protocol, Self

from niyet.text import turkish
from niyet.text.character_lm import CharacterLM
from niyet.text.cleaning import Aligned, clean, clean_aligned, unstretch

_WORD = re.compile(r"[^\W\d_]+")
_MAY_BE = {plain: plain + own for plain, own in zip("cgiosu", "çğıöşü", strict=True)}
_BEAM = 8
_LONGEST_WORD = 40
# With fewer rows that have a Turkish letter, the data is English, or was typed without them.
_MIN_TURKISH_ROWS = 0.05
# Letters beside a digit are part of a code, such as AAA123.
_STRETCHED = re.compile(r"\b[^\W\d_]*?([^\W\d_])\1\1[^\W\d_]*\b")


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
        return _WORD.sub(lambda word: self.usual.get(word[0]) or self._guess(word[0]), text.lower())

    def _guess(self, word: str) -> str:
        if len(word) > _LONGEST_WORD:
            return word
        best = [(0.0, " ")]
        for typed in f"{word} ":
            longer = (
                (cost - math.log(self._lm.chance(start, letter)), start + letter)
                for cost, start in best
                for letter in _MAY_BE.get(typed, typed)
            )
            best = heapq.nsmallest(_BEAM, longer)
        return best[0][1].strip()


def minimal_pairs(texts: Iterable[str], intents: Iterable[str]) -> set[str]:
    """Words that only diacritics tell apart, where those decide the intent, as in oldu and öldü."""
    spellings: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for text, intent in zip(texts, intents, strict=True):
        spelled = " ".join(_WORD.findall(text.lower() if text.isascii() else turkish.lower(text)))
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
    return _WORD.sub(lambda word: word[0] if word[0] in kept else turkish.ascii_fold(word[0]), text)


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
        vocabulary = {word for text in folded for word in _WORD.findall(text.lower())}
        spellings = Counter(_WORD.findall(turkish.lower(" ".join(careful))) if is_turkish else ())
        return cls(spellings, vocabulary, pairs)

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
        if self._ambiguous and not self._ambiguous.isdisjoint(_WORD.findall(folded)):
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

        return _WORD.sub(respell, self._restore(text))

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
