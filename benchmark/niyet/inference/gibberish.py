"""Tells gibberish from language. A classifier can't: it is often sure of what `asdfgh` means."""

import hashlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Literal, Self

from niyet.inference.keyboard import is_pattern, mashing_likelihood
from niyet.inference.word_cache import word_cache
from niyet.text import turkish
from niyet.text.cleaning import clean, unstretch
from niyet.text.trigrams import ALPHABET, TrigramTable, tables

Refusal = Literal["empty", "unknown_characters", "single_letter", "gibberish", "unfamiliar"]
_ADDRESS = re.compile(r"https?://|www\.\w|\w@\w+[.-]\w|\w\.(?:com|net|org|gov|edu|io)\b", re.I)
_WORD = re.compile(r"[a-zçğıöşü]+")
_LAUGH = re.compile(r"[aeiı]?(?:h[aeiıo]){2,}h?")
_VOWELS, _CONSONANT = "[aeiou]{1,2}", "[bcdfghklmnprstvyz]"
_SYLLABLES = re.compile(f"{_CONSONANT}?(?:{_VOWELS}{_CONSONANT}{{1,2}})*{_VOWELS}{_CONSONANT}?")
_CONTEXT = 3
_SMOOTHING = 4
# The rest are in nats. They were chosen on MASSIVE's train part and bnkd-synth.
_PRIORS = {"turkish": 0.0, "english": -1.0, "turkish_consonants": -2.5}
_TURKISH_LETTER = -0.7
"""The LMs spell without Turkish letters, so each stands for one of two."""
_MOST_AGAINST = 6.0
"""One word's evidence is capped, so that an id doesn't outweigh a sentence."""
_MARGIN = 3.5
_MOST_AGAINST_POSSIBLE = 1.0
_SHORT = 4
_LEAST_FAMILIARITY = 0.3
"""Below it, tfidf-svm was wrong about most in-scope texts, on small draws from MASSIVE."""


class GibberishDetector:
    """Compares a text's likelihood as Turkish, English or the bot's own words with random keys'."""

    def __init__(self, letter_runs: Mapping[str, int], row_hashes: Iterable[str] = ()) -> None:
        self.letter_runs, self.row_hashes = Counter(letter_runs), frozenset(row_hashes)
        self._evidence = word_cache(2**14)(self._word_evidence)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        distinct = set(texts)
        runs = Counter(
            padded[start : end + 1]
            for padded in _padded_words(" ".join(map(_normalised, distinct)))
            for end in range(len(padded))
            for start in range(max(end - _CONTEXT, 0), end + 1)
        )
        return cls(runs, map(row_hash, distinct))

    def refusal(self, text: str) -> Refusal | None:
        """Why the text can't be a message that the model knows, or None where it can."""
        if not text.strip():
            return "empty"
        if row_hash(text) in self.row_hashes or _ADDRESS.search(clean(text)):
            return None
        typed = _normalised(text)
        words, digits = _WORD.findall(typed), any(map(str.isdigit, typed))
        if len(letters := "".join(words)) > 1:
            if self._is_mashed([word for word in words if len(word) > 1]):
                return "gibberish"
            is_unfamiliar = len(letters) > _SHORT and self._familiarity(typed) < _LEAST_FAMILIARITY
            return "unfamiliar" if is_unfamiliar else None
        if digits or self._knows_symbols(typed):
            return None
        if letters:
            return "single_letter"
        return "unknown_characters" if typed.strip() else "empty"

    def _familiarity(self, typed: str) -> float:
        """The fraction of its words' character 4-grams that the training words have."""
        runs = {
            padded[start : start + _CONTEXT + 1]
            for padded in _padded_words(typed)
            for start in range(max(len(padded) - _CONTEXT, 1))
        }
        return sum(run in self.letter_runs for run in runs) / max(len(runs), 1)

    def _is_mashed(self, words: list[str]) -> bool:
        """It stops once the remaining words couldn't outweigh those so far."""
        caps, evidence = list(map(_cap, words)), 0.0
        at_worst = sum(caps)
        for word, cap in zip(words, caps, strict=True):
            if evidence - at_worst > -_MARGIN:
                return False
            evidence, at_worst = evidence + self._evidence(word), at_worst - cap
        return evidence < -_MARGIN

    def _knows_symbols(self, typed: str) -> bool:
        """A trained emoji or script is enough; of a keyboard's symbols, all must be trained."""
        others = set(_WORD.sub("", typed)) - {" "}
        known = others & self.letter_runs.keys()
        return not "".join(known).isascii() or (bool(known) and known == set(typed) - {" "})

    def _word_evidence(self, word: str) -> float:
        """The log-likelihood ratio of language to mashing."""
        plain = turkish.ascii_fold(word)
        language = max(
            prior + self._likelihood(plain, tables()[name]) for name, prior in _PRIORS.items()
        )
        language += _TURKISH_LETTER * sum(a != b for a, b in zip(word, plain, strict=True))
        return max(language - mashing_likelihood(word), -_cap(word))

    def _likelihood(self, word: str, table: TrigramTable) -> float:
        """The better of the general LM's, and of that LM corrected by the training words."""
        padded, runs = f" {word} ", self.letter_runs
        codes = [0, *map(ALPHABET.index, padded)]
        general = adapted = 0.0
        for end in range(1, len(padded)):
            chance = float(table[codes[end - 1], codes[end], codes[end + 1]])
            general += math.log(chance)
            for start in range(end - 2, max(end - _CONTEXT, 0) - 1, -1):
                seen = runs[padded[start : end + 1]] + _SMOOTHING * chance
                chance = seen / (runs[padded[start:end]] + _SMOOTHING)
            adapted += math.log(chance)
        return max(general, adapted)


def row_hash(text: str) -> str:
    """Equal for texts that differ only in case, spacing or the punctuation around their words.

    Saved models hold these, so a change to it needs a new format_version.
    """
    typed = "".join(turkish.lower(clean(text)).split())
    core = "".join(letter for letter in typed if not turkish.is_punctuation(letter))
    # Punctuation is all that there is to `?`, `:)` and `:D`.
    key = core if len(core) > 1 else re.sub(r"(\W)\1+", r"\1", typed)
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


def _padded_words(typed: str) -> list[str]:
    """Each distinct one, without diacritics, and with 0 for any number."""
    plain = turkish.ascii_fold(re.sub(r"\d+", "0", typed))
    return [f" {word} " for word in sorted(set(turkish.words(plain)))]


def _cap(word: str) -> float:
    return _MOST_AGAINST_POSSIBLE if _could_be_a_word(word) else _MOST_AGAINST


def _could_be_a_word(word: str) -> bool:
    """An acronym such as `hgs`, a name such as `iyzico`, or a laugh, which no LM expects."""
    if _LAUGH.fullmatch(word):
        return True
    if len(word) <= _SHORT:
        return not is_pattern(word)
    return len(set(word)) >= _SHORT and bool(_SYLLABLES.fullmatch(turkish.ascii_fold(word)))


def _normalised(text: str) -> str:
    """In lower case, without stretched letters or the accents that Turkish lacks."""
    return re.sub(
        r"[^\x00-\x7fçğıöşü]",
        lambda found: base if (base := _base(found[0])).isascii() else found[0],
        unstretch(turkish.lower(clean(text))),
    )


def _base(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0] if letter.isalpha() else letter
