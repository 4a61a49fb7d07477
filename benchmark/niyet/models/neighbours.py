"""The training rows nearest to a text, which `knn` votes on and `llm` shows as examples."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy import sparse

from niyet.collocations.lexicon import Lexicon
from niyet.data.dataset import Example
from niyet.errors import InputError
from niyet.inference.encoding import Encoder
from niyet.inference.ngrams import NgramFeatures
from niyet.inference.storage import load_arrays
from niyet.interface import Context
from niyet.models.families import NeighbourParameters
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.parameters import PooledParameters
from niyet.text.normalizer import Normalizer, fit_normalizer, load_normalizer

# On held-out training rows of three datasets, these found neighbours as good as all the n-grams of
# tfidf-svm, in a third of the time.
_TRIGRAMS = (3, 3)
_VECTORS = "rows.safetensors"
Similarities = NDArray[np.float32]


class Neighbours:
    """Compares texts with the training rows by cosine similarity."""

    def __init__(self, embedder: "NgramFeatures | _Sentences", rows: Any) -> None:
        """`rows` has a column for each training row."""
        self._embedder, self._rows = embedder, rows

    @property
    def encoder(self) -> Encoder | None:
        return self._embedder.encoder if isinstance(self._embedder, _Sentences) else None

    @staticmethod
    def prepare(params: NeighbourParameters) -> None:
        if params.checkpoint:
            folder = checkpoint_folder(params.checkpoint, params.revision)
            _Sentences(folder, params, "cpu", fit_normalizer(False, []), shared=False)

    @classmethod
    def fit(
        cls, params: NeighbourParameters, examples: Sequence[Example], context: Context
    ) -> Self:
        if not examples:
            raise InputError("every training row is a near copy of a test row, so none is left")
        normalizer, texts = fit_normalizer(True, examples), [e.text for e in examples]
        if params.checkpoint:
            folder = checkpoint_folder(params.checkpoint, params.revision)
            sentences = _Sentences(folder, params, context.device, normalizer, shared=True)
            return cls(sentences, sentences.vectors(texts).T)
        ngrams = NgramFeatures(None, _TRIGRAMS, normalizer, Lexicon.from_saved(None))
        return cls(ngrams, ngrams.transform(texts, fit=True).T.tocsr())

    def similarities(self, texts: Sequence[str], cached: bool = True) -> Similarities:
        """Of shape (texts, training rows)."""
        if isinstance(self._embedder, NgramFeatures):
            # Dense on one side, which is twice as quick where most pairs share a trigram.
            return np.ascontiguousarray(self._embedder.transform(texts).toarray() @ self._rows)
        # One by one, since BLAS sums in another order for another batch, which could reorder ties.
        return np.stack([vector @ self._rows for vector in self._embedder.vectors(texts, cached)])

    def save(self, folder: Path) -> dict[str, Any]:
        """Returns the fields that `load` needs."""
        rows = self._rows
        if isinstance(self._embedder, _Sentences):
            save_file({"vectors": np.ascontiguousarray(rows.T)}, folder / _VECTORS)
            return self._embedder.save(folder)
        arrays = {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr}
        save_file(arrays, folder / _VECTORS)
        return {"shape": rows.shape, **self._embedder.state()}

    @classmethod
    def load(cls, folder: Path, params: NeighbourParameters, saved: dict[str, Any]) -> Self:
        arrays = load_arrays(folder / _VECTORS)
        if "vectors" in arrays:
            normalizer = load_normalizer(saved["normalizer"])
            sentences = _Sentences(folder, params, "cpu", normalizer, shared=False)
            return cls(sentences, arrays["vectors"].T)
        stored = arrays["data"], arrays["indices"], arrays["indptr"]
        rows = sparse.csr_matrix(stored, shape=saved["shape"])
        rows.check_format()  # multiplying doesn't check the indices
        return cls(NgramFeatures.load(None, _TRIGRAMS, saved), rows)


def nearest(similarities: Similarities, count: int) -> NDArray[np.intp]:
    """The positions of the highest in one row, from the highest down. The earlier wins a tie."""
    if 0 < count < len(similarities):
        candidates = np.flatnonzero(similarities >= np.partition(similarities, -count)[-count])
    else:
        candidates = np.arange(len(similarities) if count else 0)
    return candidates[np.argsort(-similarities[candidates], kind="stable")[:count]]


class _Sentences:
    def __init__(
        self,
        folder: Path,
        params: NeighbourParameters,
        device: str,
        normalizer: Normalizer,
        shared: bool,
    ) -> None:
        from niyet.models.nn.sentence_modules import open_with_modules

        settings = PooledParameters(checkpoint=str(folder), prefix=params.prefix)
        self.encoder, self._modules = open_with_modules(folder, settings, device, shared)
        self._pooler = self._modules.unit_pooler(self.encoder)
        self._normalizer = normalizer

    def vectors(self, texts: Sequence[str], cached: bool = True) -> NDArray[np.float32]:
        encode = self.encoder.cached if cached else self.encoder.pooled
        return np.stack(encode(list(map(self._normalizer, texts)), self._pooler))

    def save(self, folder: Path) -> dict[str, Any]:
        self.encoder.save(folder)
        self._modules.save(folder)
        return {"normalizer": self._normalizer.state()}
