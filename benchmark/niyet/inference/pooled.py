"""A linear head on an encoder's pooled states: an exported `frozen` or `finetune` model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from niyet.collocations.lexicon import Lexicon
from niyet.inference.arrays import load_arrays
from niyet.inference.description import read_description, write_description
from niyet.inference.encoding import Encoder
from niyet.inference.heads import COLLOCATION_WEIGHT, LinearHead
from niyet.inference.layers import Layer
from niyet.inference.pooling import Pooler
from niyet.text.normalizer import Normalizer, load_normalizer

_TEXTS_AT_A_TIME = 256  # their tokens' states are held at once


@dataclass(frozen=True)
class PooledPredictor:
    normalizer: Normalizer
    encoder: Encoder
    pooler: Pooler
    lexicon: Lexicon
    head: LinearHead

    def predict_proba(self, texts: Sequence[str]) -> NDArray[np.float64]:
        texts = list(map(self.normalizer, texts))
        vectors = [
            self.pooler(encoded.states[-1])
            for start in range(0, len(texts), _TEXTS_AT_A_TIME)
            for encoded in self.encoder(texts[start : start + _TEXTS_AT_A_TIME])
        ]
        # In float64, where it doesn't show that BLAS sums in another order for another batch.
        features = with_collocations(np.stack(vectors, dtype=np.float64), self.lexicon, texts)
        return self.head.probabilities(features)

    def save(self, folder: Path) -> None:
        """All but the encoder."""
        layers = self.pooler.layers
        write_description(
            folder,
            normalizer=self.normalizer.state(),
            collocations=asdict(self.lexicon),
            pooling={"modes": self.pooler.modes, "skipped": self.pooler.skipped},
            layers=[{"kind": layer.kind, "settings": layer.settings} for layer in layers],
        )
        for number, layer in enumerate(layers):
            save_file(dict(layer.arrays), _layer_file(folder, number))
        self.head.save(folder)

    @classmethod
    def load(cls, folder: Path, encoder: Encoder) -> Self:
        saved = read_description(folder)
        layers = [
            Layer(**layer, arrays=load_arrays(_layer_file(folder, number)))
            for number, layer in enumerate(saved["layers"])
        ]
        return cls(
            load_normalizer(saved["normalizer"]),
            encoder,
            Pooler(layers=layers, **saved["pooling"]),
            Lexicon.from_saved(saved["collocations"]),
            LinearHead.load(folder),
        )


def with_collocations(vectors: Any, lexicon: Lexicon, texts: Sequence[str]) -> Any:
    if not lexicon:
        return vectors
    return np.hstack([vectors, COLLOCATION_WEIGHT * lexicon.presence(texts).toarray()])


def _layer_file(folder: Path, number: int) -> Path:
    return folder / f"layer{number}.safetensors"
