"""TF-IDF vectors of word and character n-grams, beside a column per collocation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from itertools import accumulate, repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from niyet.collocations.lexicon import Lexicon
from niyet.inference.dual_head import DualHead
from niyet.inference.heads import COLLOCATION_WEIGHT, LinearHead
from niyet.inference.storage import read_description, write_description
from niyet.text import turkish
from niyet.text.normalizer import Normalizer, load_normalizer

Sizes = tuple[int, int] | None


class NgramFeatures:
    def __init__(self, words: Sizes, chars: Sizes, normalizer: Normalizer, lexicon: Lexicon):
        self.words, self.chars, self.normalizer, self.lexicon = words, chars, normalizer, lexicon
        kinds = ((_word_ngrams, words), (_character_ngrams, chars))
        self.vectorizers = [
            _Tfidf(partial(ngrams, range(sizes[0], sizes[1] + 1)))
            for ngrams, sizes in kinds
            if sizes
        ]

    def transform(self, texts: Sequence[str], fit: bool = False) -> Any:
        folded = list(map(self.normalizer.folded, texts))
        if fit:
            blocks = [vectorizer.fit_transform(folded) for vectorizer in self.vectorizers]
        else:
            blocks = [_side_by_side(self.vectorizers, folded)]
        if self.lexicon:
            present = self.lexicon.presence(list(map(self.normalizer, texts)))
            blocks.append(sparse.csr_matrix(COLLOCATION_WEIGHT * present))
        return sparse.hstack(blocks, format="csr") if fit or self.lexicon else blocks[0]

    def state(self) -> dict[str, Any]:
        return {
            "normalizer": self.normalizer.state(),
            "ngrams": [vectorizer.state() for vectorizer in self.vectorizers],
            "collocations": asdict(self.lexicon),
        }

    @classmethod
    def load(cls, words: Sizes, chars: Sizes, saved: Mapping[str, Any]) -> Self:
        lexicon = Lexicon.from_saved(saved.get("collocations"))
        features = cls(words, chars, load_normalizer(saved.get("normalizer")), lexicon)
        for vectorizer, ngrams in zip(features.vectorizers, saved["ngrams"], strict=True):
            vectorizer.set_vocabulary(**ngrams)
        return features


@dataclass(frozen=True)
class NgramPredictor:
    """A linear head on the features: what a `tfidf-svm` model predicts with."""

    features: NgramFeatures
    head: LinearHead | DualHead
    encoder = None

    def predict_proba(self, texts: Sequence[str]) -> NDArray[np.float64]:
        return self.head.probabilities(self.features.transform(texts))

    def save(self, folder: Path, **fields: object) -> None:
        """`fields` may give fuller `params`."""
        sizes = {"word_ngrams": self.features.words, "char_ngrams": self.features.chars}
        dual = {"dual": True} if isinstance(self.head, DualHead) else {}
        write_description(folder, **{"params": sizes} | dual | fields, **self.features.state())
        self.head.save(folder)


def load_predictor(folder: Path, encoder: None = None) -> NgramPredictor:
    return restored_predictor(folder, read_description(folder))


def restored_predictor(folder: Path, saved: Mapping[str, Any]) -> NgramPredictor:
    sizes = saved["params"]["word_ngrams"], saved["params"]["char_ngrams"]
    head = DualHead.load(folder) if saved.get("dual") else LinearHead.load(folder)
    return NgramPredictor(NgramFeatures.load(*sizes, saved), head)


class _Tfidf:
    """scikit-learn fits it. Its transform is written out, to spare that slow import.

    Unlike scikit-learn's, it counts unknown n-grams in a text's length. Otherwise one known word
    among many others would score as it does alone.
    """

    def __init__(self, ngrams: Callable[[str], list[str]]) -> None:
        self.ngrams = ngrams

    def fit_transform(self, texts: Sequence[str]) -> Any:
        from sklearn.feature_extraction.text import TfidfVectorizer

        fitted = TfidfVectorizer(analyzer=self.ngrams, sublinear_tf=True, dtype=np.float32)
        vectors = fitted.fit_transform(texts)
        idf = fitted.idf_
        self.set_vocabulary(fitted.get_feature_names_out().tolist(), idf, float(idf.max()))
        return vectors

    def set_vocabulary(
        self, terms: Sequence[str], idf: Sequence[float], unknown_idf: float = 0
    ) -> None:
        """Formats 1 and 2 have no `unknown_idf`."""
        self.columns = dict(zip(terms, range(len(terms)), strict=True))
        self.idf: NDArray[np.float32] = np.array(idf, dtype=np.float32)
        self.unknown_idf = unknown_idf

    def state(self) -> dict[str, Any]:
        return {
            "terms": list(self.columns),
            "idf": self.idf.tolist(),
            "unknown_idf": self.unknown_idf,
        }

    def transform(self, text: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The columns that aren't zero, and their values."""
        found = np.fromiter(map(self.columns.get, self.ngrams(text), repeat(-1)), np.int32)
        known = np.sort(found[found >= 0])
        unknown = (len(found) - len(known)) * self.unknown_idf**2
        # Where each run of one column starts. np.unique is slow on so few.
        edges = np.ones(len(known) + 1, bool)
        edges[1:-1] = known[1:] != known[:-1]
        [starts] = edges.nonzero()
        columns, counts = known[starts[:-1]], starts[1:] - starts[:-1]
        values = (np.log(counts.astype(np.float32)) + 1) * self.idf[columns]
        values /= np.sqrt((values * values).sum(dtype=np.float64) + unknown)
        return columns, values


def _side_by_side(vectorizers: Sequence[_Tfidf], texts: Sequence[str]) -> Any:
    """As one matrix from the start, since joining matrices takes longer than a text's n-grams."""
    *starts, width = accumulate((len(vectorizer.idf) for vectorizer in vectorizers), initial=0)
    columns, values, ends = [np.empty(0, np.int32)], [np.empty(0, np.float32)], [0]
    for text in texts:
        ends.append(ends[-1])
        for vectorizer, start in zip(vectorizers, starts, strict=True):
            own, weights = vectorizer.transform(text)
            columns.append(own + start)
            values.append(weights)
            ends[-1] += len(own)
    stored = np.concatenate(values), np.concatenate(columns), np.array(ends, dtype=np.int32)
    return sparse.csr_matrix(stored, shape=(len(texts), width))


def _word_ngrams(sizes: range, text: str) -> list[str]:
    words = turkish.words(turkish.lower(text))
    return [" ".join(words[i : i + size]) for size in sizes for i in range(len(words) - size + 1)]


def _character_ngrams(sizes: range, text: str) -> list[str]:
    """Of each word between spaces. One that is shorter than the least size counts whole."""
    ngrams = []
    for word in turkish.lower(text).split():
        padded = f" {word} "
        own = [padded[i : i + size] for size in sizes for i in range(len(padded) - size + 1)]
        ngrams += own or [padded]
    return ngrams
