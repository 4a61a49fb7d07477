"""Why a model falls back whatever its confidence: it is often sure of what `asdfgh` means."""

import functools
import hashlib
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from niyet.text import turkish
from niyet.text.character_lm import CONTEXT, CharacterLM, general_lms
from niyet.text.cleaning import clean, unstretch

Refusal = Literal["empty", "unknown_characters", "single_letter", "gibberish", "unfamiliar"]
Reason = Refusal | Literal["out_of_scope", "negated", "low_confidence"]
_FALLBACK_INTENTS = {"nlufallback", "outofscope", "oos"}
_ADDRESS = re.compile(r"https?://|www\.\w|\w@\w+[.-]\w|\w\.(?:com|net|org|gov|edu|io)\b", re.I)
_WORD = re.compile(r"[a-zçğıöşü]+")
_LAUGH = re.compile(r"[aeiı]?(?:h[aeiıo]){2,}h?")
_SHORT = 4  # letters, as in an acronym
_LEAST_FAMILIARITY = 0.3
"""Below it, tfidf-svm was wrong about most in-scope texts, on small draws from MASSIVE."""
_LETTERS = 26
# Turkish Q, whose core is QWERTY, and Turkish F. ASCII-folded, as the LMs are.
_KEYBOARDS = {"q": "qwertyuiopgu asdfghjklsi zxcvbnmoc", "f": "fggiodrnhpqw uieautkmlysx jovcczsb"}
# The rest were chosen on MASSIVE's train and dev parts, and on half of the lists in tests/support.
_LOG_PRIORS = {"turkish": 0, "english": 0, "turkish_consonants": -1, "acronym": -4, "q": 0, "f": -1}
_TYPO_RATE = 0.05
_BESIDE, _AGAIN, _END = 0.4, 0.2, 0.05
_MARGIN = 3.3  # nats


def is_fallback_intent(intent: str) -> bool:
    """In any case and with any separator. Rasa names a retrieval intent `out_of_scope/other`."""
    names = (intent, intent.partition("/")[0])
    return any(re.sub(r"[\W_]", "", turkish.lower(name)) in _FALLBACK_INTENTS for name in names)


class GibberishDetector:
    """Refuses a text that is unlike the training rows, and tells mashed keys from language."""

    def __init__(self, letter_runs: Mapping[str, int], row_hashes: Iterable[str] = ()) -> None:
        self.letter_runs, self.row_hashes = Counter(letter_runs), frozenset(row_hashes)

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        distinct = set(texts)
        words = _plain_words(" ".join(map(_normalised, distinct)))
        return cls(CharacterLM.of(words).runs, map(row_hash, distinct))

    def refusal(self, text: str) -> Refusal | None:
        """Why the text can't be a message that the model knows, or None where it can."""
        if not text.strip():
            return "empty"
        if row_hash(text) in self.row_hashes or _ADDRESS.search(clean(text)):
            return None
        typed = _normalised(text)
        words, digits = _WORD.findall(typed), any(map(str.isdigit, typed))
        if len(letters := "".join(words)) > 1:
            if self._familiarity(typed) >= _LEAST_FAMILIARITY:
                return None
            ratio = sum(map(_log_likelihood_ratio, words))
            if ratio > _MARGIN:
                return "gibberish"
            # One new word that looks like language may be a name, or a synonym to an encoder.
            is_one_word = sum(map(bool, map(_WORD.search, typed.split()))) == 1
            return None if len(letters) <= _SHORT or (is_one_word and ratio < 0) else "unfamiliar"
        if digits or self._knows_symbols(typed):
            return None
        if letters:
            return "single_letter"
        return "unknown_characters" if typed.strip() else "empty"

    def _familiarity(self, typed: str) -> float:
        """The fraction of its words' character 4-grams that the training words have."""
        runs = _runs(typed)
        return sum(run in self.letter_runs for run in runs) / max(len(runs), 1)

    def _knows_symbols(self, typed: str) -> bool:
        """A trained emoji or script is enough; of a keyboard's symbols, all must be trained."""
        others = set(_WORD.sub("", typed)) - {" "}
        known = others & self.letter_runs.keys()
        return not "".join(known).isascii() or (bool(known) and known == set(typed) - {" "})


def letter_runs(text: str) -> set[str]:
    """Its words' character 4-grams, as a manifest has those of the training words."""
    return _runs(_normalised(text))


def _runs(typed: str) -> set[str]:
    return {
        padded[start : start + CONTEXT + 1]
        for padded in (f" {word} " for word in _plain_words(typed))
        for start in range(max(len(padded) - CONTEXT, 1))
    }


def row_hash(text: str) -> str:
    """Equal for texts that differ only in case, spacing or the punctuation around their words.

    Saved models hold these, so a change to it needs a new format_version.
    """
    typed = "".join(turkish.lower(clean(text)).split())
    core = "".join(letter for letter in typed if not turkish.is_punctuation(letter))
    # Punctuation is all that there is to `?`, `:)` and `:D`.
    key = core if len(core) > 1 else re.sub(r"(\W)\1+", r"\1", typed)
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


def _log_likelihood_ratio(word: str) -> float:
    """Of the likeliest keyboard to the likeliest language. A letter or a laugh is no evidence."""
    if len(word) == 1 or _LAUGH.fullmatch(word):
        return 0.0
    plain = turkish.ascii_fold(word)
    spelled = {name: _as_spelled(plain, lm) for name, lm in general_lms().items()}
    if len(plain) <= _SHORT:
        spelled["acronym"] = -len(plain) * math.log(_LETTERS)
    mashing = max(_LOG_PRIORS[name] + _as_mashed(plain, rows) for name, rows in _KEYBOARDS.items())
    return mashing - max(_LOG_PRIORS[name] + likelihood for name, likelihood in spelled.items())


def _as_spelled(word: str, lm: CharacterLM) -> float:
    """The log-likelihood, where a letter may also be a typo."""
    padded = f" {word} "
    chances = (lm.chance(padded[:end], padded[end]) for end in range(1, len(padded)))
    return sum(math.log((1 - _TYPO_RATE) * one + _TYPO_RATE / _LETTERS) for one in chances)


def _as_mashed(word: str, keyboard: str) -> float:
    """The log-likelihood, where the hands stay put.

    Each key lies beside an earlier one, or is the last but one again, or is any key.
    """
    keys = np.array([ord(letter) - ord("a") for letter in word])
    earlier = np.arange(1, len(keys))
    beside = _neighbours(keyboard)[keys].cumsum(axis=0)[earlier - 1, keys[1:]] / earlier
    again = np.append(beside[0], keys[2:] == keys[:-2])
    chances = _BESIDE * beside + _AGAIN * again + (1 - _BESIDE - _AGAIN) / _LETTERS
    return float(np.log((1 - _END) * chances).sum()) + math.log(_END / _LETTERS)


@functools.cache
def _neighbours(keyboard: str) -> NDArray[np.float64]:
    """For each letter, the chance of each other as a key beside it in its row."""
    pairs = np.zeros((_LETTERS, _LETTERS))
    for row in keyboard.split():
        for left, right in pairwise(ord(letter) - ord("a") for letter in row):
            pairs[left, right] = pairs[right, left] = 1
    return np.asarray(pairs / pairs.sum(axis=1, keepdims=True))


def _plain_words(typed: str) -> list[str]:
    """Without diacritics, and with 0 for any number."""
    return turkish.words(turkish.ascii_fold(re.sub(r"\d+", "0", typed)))


def _normalised(text: str) -> str:
    """In lower case, without stretched letters or the accents that Turkish lacks."""
    return re.sub(r"[^\x00-\x7fçğıöşü]", _without_accent, unstretch(turkish.lower(clean(text))))


def _without_accent(found: re.Match[str]) -> str:
    base = unicodedata.normalize("NFD", found[0])[0]
    return base if base.isascii() and base.isalpha() else found[0]
