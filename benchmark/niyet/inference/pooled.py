"""A linear head on an encoder's pooled states: what `frozen` and `finetune` predict with.

Pooling and the layers above it follow sentence-transformers. As data, they fit in an export.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.special import erf, expit

from niyet.collocations.lexicon import Lexicon
from niyet.inference.encoding import Encoded, Encoder, Vectors
from niyet.inference.heads import COLLOCATION_WEIGHT, LinearHead
from niyet.inference.storage import load_arrays, read_description, write_description
from niyet.text.normalizer import Normalizer, load_normalizer

# By their names in torch.nn.
ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "GELU": lambda x: x / 2 * (1 + erf(x / 2**0.5)),
    "GELUTanh": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "SiLU": lambda x: x * expit(x),
    "Sigmoid": expit,
    "LeakyReLU": lambda x: np.maximum(x, x / 100),
    "ELU": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
}
# From the tokens' states and their positions, counted from 1.
POOLINGS: dict[str, Callable[[Vectors, Vectors], Any]] = {
    "cls": lambda states, _: states[0],
    "max": lambda states, _: states.max(axis=0),
    "mean": lambda states, _: states.mean(axis=0),
    "mean_sqrt_len_tokens": lambda states, _: states.sum(axis=0) / len(states) ** 0.5,
    "weightedmean": lambda states, positions: positions @ states / positions.sum(),
    "lasttoken": lambda states, _: states[-1],
}


@dataclass(frozen=True)
class Layer:
    """A small layer above an encoder, on one vector."""

    kind: Literal["dense", "layer_norm", "normalize", "truncate"]
    settings: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)

    def __call__(self, vector: NDArray[np.float32]) -> Any:
        settings, arrays = self.settings, self.arrays
        match self.kind:
            case "dense":
                activation = ACTIVATIONS[settings["activation"]]
                result = activation(arrays["weight"] @ vector + arrays.get("bias", 0))
                if "residual.weight" in arrays:
                    vector = arrays["residual.weight"] @ vector
                return result + vector if settings.get("residual") else result
            case "layer_norm":
                standard = (vector - vector.mean()) / np.sqrt(vector.var() + settings["epsilon"])
                return standard * arrays.get("weight", 1) + arrays.get("bias", 0)
            case "normalize":
                return vector / max(float(np.linalg.norm(vector)), 1e-12)
            case "truncate":
                return vector[: settings["width"]]


@dataclass(frozen=True)
class Pooler:
    """Joins the vectors of its `modes`, and passes them through its `layers`."""

    modes: Sequence[str]
    layers: Sequence[Layer] = ()
    skipped: int = 0
    """How many tokens of a prompt are left out."""

    def __call__(self, text: object, encoded: Encoded) -> Vectors:
        states = encoded.states[-1]
        start = min(self.skipped, len(states) - 1)
        positions = np.arange(start + 1, len(states) + 1, dtype=np.float32)
        vector = np.concatenate([POOLINGS[mode](states[start:], positions) for mode in self.modes])
        for layer in self.layers:
            vector = layer(vector)
        return vector


@dataclass(frozen=True)
class PooledPredictor:
    normalizer: Normalizer
    encoder: Encoder
    pooler: Pooler
    lexicon: Lexicon
    head: LinearHead

    def predict_proba(self, texts: Sequence[str]) -> NDArray[np.float64]:
        texts = list(map(self.normalizer, texts))
        return self.probabilities(texts, self.encoder.pooled(texts, self.pooler))

    def probabilities(self, texts: Sequence[str], vectors: list[Vectors]) -> NDArray[np.float64]:
        """From normalised texts, and their pooled states."""
        # In float64, where it doesn't show that BLAS sums in another order for another batch.
        features = with_collocations(np.stack(vectors, dtype=np.float64), self.lexicon, texts)
        return self.head.probabilities(features)

    def save(self, folder: Path) -> None:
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


def load_predictor(folder: Path, encoder: Encoder) -> PooledPredictor:
    saved = read_description(folder)
    layers = [
        Layer(**layer, arrays=load_arrays(_layer_file(folder, number)))
        for number, layer in enumerate(saved["layers"])
    ]
    return PooledPredictor(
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
