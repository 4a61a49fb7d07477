"""Predicts with a `blend` that was saved in format 1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.special import softmax

from niyet.inference.arrays import load_arrays
from niyet.inference.description import read_description, write_description
from niyet.inference.encoding import Encoder
from niyet.inference.ngrams import NgramPredictor
from niyet.text import turkish
from niyet.text.normalizer import DiacriticRestorer

_PROTOTYPES, _NGRAMS = "encoder/prototypes.safetensors", "ngrams"
_COSINE_SCALE, _UNLIKELIEST = 16, 1e-12


class BlendV1Predictor:
    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.encoder, self._saved = encoder, read_description(folder)
        self._restore = DiacriticRestorer(self._saved["words"])
        self._prototypes = load_arrays(folder / _PROTOTYPES)["weight"]
        self._ngrams = NgramPredictor.load(folder / _NGRAMS)
        self._ngrams_saved = read_description(folder / _NGRAMS)

    def predict_proba(self, texts: Sequence[str]) -> NDArray[np.float64]:
        cleaned = list(map(self._restore, texts))
        ngrams = self._ngrams.predict_proba(list(map(turkish.ascii_fold, cleaned))) + _UNLIKELIEST
        means = np.stack([one.states[-1].mean(axis=0) for one in self.encoder(cleaned)])
        cosines = _unit(means) @ _unit(self._prototypes).T
        weight = self._saved["params"]["ngram_weight"]
        mixed = weight * np.log(ngrams) + (1 - weight) * _COSINE_SCALE * cosines
        return np.asarray(softmax(mixed, axis=1))

    def predict_entities(self, texts: Sequence[str]) -> None:
        return None

    def save(self, folder: Path, **_: object) -> None:
        """All but the encoder."""
        write_description(folder, **self._saved)
        write_description(folder / _NGRAMS, **self._ngrams_saved)
        self._ngrams.head.save(folder / _NGRAMS)
        (folder / _PROTOTYPES).parent.mkdir(exist_ok=True)
        save_file({"weight": self._prototypes}, folder / _PROTOTYPES)


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12))
