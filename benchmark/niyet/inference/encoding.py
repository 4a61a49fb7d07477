"""What a predictor needs of an encoder, whether torch or onnxruntime runs it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from niyet.inference.pooling import Vectors


class Encoded(NamedTuple):
    spans: NDArray[np.int64]
    """Each token's start and end in the text. A special token, or one of a prefix, ends at 0."""
    states: Vectors
    """Of shape (layers, tokens, hidden)."""


class Encoder(Protocol):
    layers: Sequence[int]
    """Whose states it gives, numbered as in `hidden_states`: 0 is the embeddings."""

    def __call__(self, texts: Sequence[str]) -> list[Encoded]: ...
