"""Character trigram LMs of Turkish and English, which know more spelling than a small bot's rows.

They are counted from simplemma's word lists, which take seconds and over 100 MB to open, so the
package carries the result. `python -m niyet.text.trigrams` writes it again.
"""

import functools
import re
import string
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from niyet.text import turkish

ALPHABET = " " + string.ascii_lowercase
"""Turkish letters are folded to these. A space marks a word's ends."""
TrigramTable = NDArray[np.float32]
_PATH = Path(__file__).with_suffix(".npz")
_STEPS_PER_NAT = 16
_SMOOTHING = 20
_TYPO_RATE = 0.01


@functools.cache
def tables() -> dict[str, TrigramTable]:
    """For each LM, `table[a, b, c]` is the probability of the letter c after a and b."""
    with np.load(_PATH) as stored:
        return {name: np.exp(stored[name] / np.float32(-_STEPS_PER_NAT)) for name in stored}


def count_tables() -> dict[str, NDArray[np.uint8]]:
    """As they are stored: negative log-probabilities, in a byte each."""
    from simplemma.strategies.dictionaries import DefaultDictionaryFactory

    def listed(language: str) -> Iterable[tuple[str, str]]:
        return DefaultDictionaryFactory().get_dictionary(language).items()

    pairs = list(listed("tr"))
    lemmas = _plain(lemma for _, lemma in pairs)
    # A few lemmas have thousands of forms, which would drown the other stems.
    words = lemmas + _plain(form for form, _ in sorted(pairs)[::30])
    return {
        "turkish": _table(words),
        # As people shorten words in a chat: mrb, tşkkrlr.
        "turkish_consonants": _table([w[0] + re.sub("[aeiou]", "", w[1:]) for w in words]),
        "english": _table(_plain(form for form, _ in listed("en") if form.islower())),
    }


def _plain(words: Iterable[str]) -> list[str]:
    folded = {turkish.ascii_fold(word).lower() for word in set(words)}
    return sorted(word for word in folded if word.isascii() and word.isalpha())


def _table(words: list[str]) -> NDArray[np.uint8]:
    size = len(ALPHABET)
    letters = np.array([ALPHABET.index(letter) for letter in f"  {'  '.join(words)} "])
    counts = np.zeros((size, size, size))
    np.add.at(counts, (letters[:-2], letters[1:-1], letters[2:]), 1)
    counts[:, 0, 0] = 0  # between two words
    table = np.full(size, 1 / size)
    for seen in (counts.sum(axis=(0, 1)), counts.sum(axis=0), counts):
        table = (seen + _SMOOTHING * table) / (seen.sum(axis=-1, keepdims=True) + _SMOOTHING)
    table = (1 - _TYPO_RATE) * table + _TYPO_RATE / size
    return np.array(np.round(np.log(table) * -_STEPS_PER_NAT), dtype=np.uint8)


if __name__ == "__main__":
    np.savez_compressed(_PATH, allow_pickle=False, **count_tables())
