"""Messages as vectors, close where they mean the same. Only NumPy and SciPy are used."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from niyet.data.dataset import Example
from niyet.inference.blend import Embedded, unit_vectors
from niyet.inference.encoding import Encoder, Vectors, unit
from niyet.inference.refusals import letter_runs
from niyet.logs.messages import Messages, Positions
from niyet.text.normalizer import Normalizer

# Chosen on draws from MASSIVE's training part, by how many of a text's neighbours share its intent.
_NGRAM_SHARE, _PREDICTION_WEIGHT, _COMPONENTS, _NEIGHBOURS = 0.3, 0.4, 200, 15
_UNLIKELIEST = 1e-9  # an LLM gives most intents no chance at all


@dataclass(frozen=True)
class Space:
    vectors: Vectors
    """Of length 1, from a text's n-grams, its predicted probabilities and any encoder's states."""
    unseen: Any
    """The texts' TF-IDF vectors, in the columns of the n-grams that no training row has."""

    @classmethod
    def of(cls, messages: Messages, encoder: Encoder | None, trained: Container[str]) -> Self:
        """`trained` has the training rows' n-grams."""
        ngrams, tfidf = _tfidf(messages.openings)
        content = _reduced(tfidf)
        if encoder:
            meaning = _reduced(_encoded(messages.openings, encoder))
            content = np.hstack([_NGRAM_SHARE**0.5 * content, (1 - _NGRAM_SHARE) ** 0.5 * meaning])
        scores = np.log(messages.probabilities.clip(min=_UNLIKELIEST))
        scores -= scores.mean(axis=1, keepdims=True)
        predicted = _PREDICTION_WEIGHT * unit_vectors(scores, scores.mean(axis=0))
        count = min(1 + len(messages) // 100, _NEIGHBOURS)  # a small log has few of an intent
        neighbours = nearest(unit(np.hstack([unit(content), predicted])), count)
        content = _whitened(unit(content), neighbours)
        unseen = np.flatnonzero([ngram not in trained for ngram in ngrams])
        return cls(unit(np.hstack([content, predicted])), tfidf[:, unseen])


def nearest(vectors: Vectors, count: int) -> Positions:
    """A row for each vector, with the nearest first. That is usually itself."""
    distances, count = -vectors @ vectors.T, min(count, len(vectors))
    found = np.stack([row.argpartition(count - 1)[:count].copy() for row in distances])
    order = np.take_along_axis(distances, found, axis=1).argsort(axis=1, kind="stable")
    return np.take_along_axis(found, order, axis=1)


def averaging(sets: Positions) -> Any:
    """The sparse matrix that takes a mean over each row of `sets`."""
    rows, size = sets.shape
    shares = np.full(sets.size, 1 / size, dtype=np.float32)
    return sparse.csr_array((shares, sets.flatten(), np.arange(rows + 1) * size), (rows, rows))


def _tfidf(texts: Sequence[str]) -> tuple[list[str], Any]:
    """Over the log's own n-grams, since a model's lack the very words of a new intent."""
    own = [sorted(letter_runs(text)) or [text] for text in texts]
    columns = {ngram: at for at, ngram in enumerate(dict.fromkeys(chain(*own)))}
    found = np.array([columns[ngram] for ngram in chain(*own)], dtype=np.intp)
    rows = np.repeat(np.arange(len(own)), list(map(len, own)))
    values = np.log((1 + len(own)) / (1 + np.bincount(found)))[found] + 1
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    shape = len(own), len(columns)
    return list(columns), sparse.csr_array((values.astype(np.float32), (rows, found)), shape)


def _encoded(typed: Sequence[str], encoder: Encoder) -> Vectors:
    """Spelt alike first, or texts in capitals or without diacritics would group together."""
    normalizer = Normalizer.fit([Example(text, "") for text in typed])
    texts = list(map(normalizer, typed))
    embedded = encoder.pooled(texts, partial(Embedded.of, tagged=False))
    means = np.stack([one.means for one in embedded])
    return unit(unit_vectors(means, means.mean(axis=0)).reshape(len(texts), -1))


def _whitened(vectors: Vectors, neighbours: Positions) -> Vectors:
    """Directions in which neighbours differ, such as a city or a date, count for less.

    It is within-class covariance normalisation with shrinkage, where neighbours stand for a class.
    """
    differences = vectors - averaging(neighbours) @ vectors
    variances, directions = np.linalg.eigh(differences.T @ differences)
    return unit(vectors @ (directions / np.sqrt(variances + variances.mean() + 1e-6)))


def _reduced(matrix: Any) -> NDArray[np.float32]:
    """Its rows in their main directions, by a randomised range finder with one power iteration."""
    start = np.random.default_rng(0).standard_normal((matrix.shape[0], _COMPONENTS), np.float32)
    directions = matrix.T @ start
    directions = matrix.T @ np.linalg.qr(matrix @ directions)[0]
    return np.asarray(matrix @ np.linalg.qr(directions)[0])
