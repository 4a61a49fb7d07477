"""What a predictor needs of an encoder, whether torch or onnxruntime runs it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from niyet.text import turkish

Vectors = NDArray[np.float32]


class Encoded(NamedTuple):
    spans: NDArray[np.int64]
    """Each token's start and end in the text. A special token, or one of a prefix, ends at 0."""
    states: Vectors
    """Of shape (layers, tokens, hidden)."""


class Encoder(Protocol):
    layers: Sequence[int]
    """Whose states it gives, numbered as in `hidden_states`: 0 is the embeddings."""

    def __call__(self, texts: Sequence[str]) -> list[Encoded]: ...


def in_case(text: str, lowercase: bool) -> str:
    return turkish.lower(text) if lowercase else turkish.compose(text)


def token_ids(ids: Sequence[int], pad_id: int) -> NDArray[np.int64]:
    """Some tokenizers add no special token, and no encoder takes an empty sequence."""
    return np.array(ids or [pad_id], dtype=np.int64)


def token_spans(offsets: Sequence[tuple[int, int]], prefix: str) -> NDArray[np.int64]:
    """In the text without its prefix; 0 and 0 for the tokens outside it."""
    return (np.array(offsets or [(0, 0)], dtype=np.int64) - len(prefix)).clip(min=0)
