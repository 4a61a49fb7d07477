"""A log's distinct messages, each with its count and what the model makes of it."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from niyet.data.dataset import Example
from niyet.data.duplicates import Duplicates, text_key
from niyet.errors import first_few
from niyet.inference.classifier import Classifier, problem_with
from niyet.inference.refusals import GibberishDetector
from niyet.logs.masking import masked

logger = logging.getLogger(__name__)

Positions = NDArray[np.intp]
_TEXTS_A_BATCH = 2048
_OPENING = 500  # characters, which is about what an encoder reads


@dataclass(frozen=True)
class Messages:
    texts: Sequence[str]
    """Each stands for its repeats and near copies."""
    counts: NDArray[np.int64]
    probabilities: NDArray[np.float32]

    @classmethod
    def of(cls, typed: Counter[str], classifier: Classifier) -> Self:
        """Texts to which the model gives different intents are copies only if they read alike."""
        same = _merged(typed, map(text_key, typed))
        texts = list(same)
        probabilities = np.empty((len(texts), len(classifier.labels)), dtype=np.float32)
        for start in range(0, len(texts), _TEXTS_A_BATCH):
            batch = slice(start, start + _TEXTS_A_BATCH)
            probabilities[batch] = classifier.predict_proba(texts[batch])
        examples = list(map(Example, texts, map(str, probabilities.argmax(axis=1))))
        near = _merged(same, Duplicates.of(examples, largest=1).groups)
        positions = dict(zip(texts, range(len(texts)), strict=True))
        kept = [positions[text] for text in near]
        return cls(list(near), np.array(list(near.values()), dtype=np.int64), probabilities[kept])

    def __len__(self) -> int:
        return len(self.texts)

    def at(self, positions: Positions) -> Self:
        texts = [self.texts[at] for at in positions]
        return type(self)(texts, self.counts[positions], self.probabilities[positions])

    @property
    def openings(self) -> list[str]:
        """As much of each text as is compared, which bounds the memory that long e-mails take."""
        return [text[:_OPENING] for text in self.texts]

    @property
    def confidences(self) -> NDArray[np.float32]:
        return np.asarray(self.probabilities.max(axis=1))

    @property
    def margins(self) -> NDArray[np.float32]:
        """Between the two likeliest intents."""
        top = np.sort(self.probabilities, axis=1)[:, -2:]
        return np.asarray(top[:, -1] - top[:, 0])


def counted(placed: Iterable[tuple[str, str]], mask: bool) -> tuple[Counter[str], int, int]:
    """The texts with their counts, how many were masked, and how many no model can read.

    Masking comes before all else, so that nothing which is made from a text can hold a number.
    """
    given: Counter[str] = Counter()
    unreadable = []
    for place, text in placed:
        # UTF-16 has a zero beside each plain letter, and so passes for UTF-8.
        if problem := problem_with(text) or ("\0" in text and "not UTF-8"):
            unreadable.append(f"{place}: {problem}")
        else:
            given[text.strip()] += 1
    if unreadable:
        logger.warning("left out: %s", first_few(unreadable, 3))
    typed: Counter[str] = Counter()
    changed = 0
    for text, count in given.items():
        shown = masked(text) if mask else text
        typed[shown] += count
        changed += count * (shown != text)
    return typed, changed, len(unreadable)


def gibberish(typed: Counter[str], detector: GibberishDetector) -> Counter[str]:
    """A text that is only unfamiliar stays, since that is what a new intent looks like."""
    meant = (None, "unfamiliar")
    return Counter({text: n for text, n in typed.items() if detector.refusal(text) not in meant})


def _merged(counts: Counter[str], keys: Iterable[str]) -> Counter[str]:
    """The texts of one key are counted under the commonest of them."""
    copies = defaultdict(list)
    for text, key in zip(counts, keys, strict=True):
        copies[key].append(text)
    count = counts.__getitem__
    return Counter({max(own, key=count): sum(map(count, own)) for own in copies.values()})
