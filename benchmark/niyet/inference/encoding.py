"""What an encoder takes and gives, whether torch or onnxruntime runs it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from niyet.text import turkish

Vectors = NDArray[np.float32]


class Encoded(NamedTuple):
    spans: NDArray[np.int64]
    """Each token's start and end in the text. A special token, or one of a prefix, ends at 0."""
    states: Vectors
    """Of shape (layers, tokens, hidden)."""


Text = TypeVar("Text", str, tuple[str, ...])
"""A text, or its words."""
Kept = TypeVar("Kept")
Pool = Callable[[Text, Encoded], Kept]
"""From a text's token states to what is kept of them."""
Progress = Callable[[float], None]
"""It is told the fraction of the texts that is done."""


class Encoder(ABC):
    """The `encoder` of every model that has one, whether it is fitted, loaded or exported."""

    layers: Sequence[int]
    """Whose states it gives, numbered as in `hidden_states`: 0 is the embeddings."""

    @abstractmethod
    def batches(self, texts: Sequence[str]) -> Iterator[dict[int, Encoded]]:
        """By the texts' positions, in whichever order runs fastest."""

    def __call__(self, texts: Sequence[str], progress: Progress = lambda _: None) -> list[Encoded]:
        return self.pooled(texts, lambda _, encoded: encoded, progress)

    def pooled(
        self, texts: Sequence[Text], pool: Pool[Text, Kept], progress: Progress = lambda _: None
    ) -> list[Kept]:
        """Only one batch's states are in memory at a time."""
        kept: dict[int, Kept] = {}
        for batch in self.batches(list(map(joined, texts))):
            kept |= {i: pool(texts[i], encoded) for i, encoded in batch.items()}
            progress(len(kept) / len(texts))
        return [kept[position] for position in range(len(texts))]


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6))


def joined(text: str | tuple[str, ...]) -> str:
    return text if isinstance(text, str) else " ".join(text)


def in_case(text: str, lowercase: bool) -> str:
    return turkish.lower(text) if lowercase else turkish.compose(text)


def token_ids(ids: Sequence[int], pad_id: int) -> NDArray[np.int64]:
    """Some tokenizers add no special token, and no encoder takes an empty sequence."""
    return np.array(ids or [pad_id], dtype=np.int64)


def token_spans(offsets: Sequence[tuple[int, int]], prefix: str) -> NDArray[np.int64]:
    """In the text without its prefix; 0 and 0 for the tokens outside it."""
    return (np.array(offsets or [(0, 0)], dtype=np.int64) - len(prefix)).clip(min=0)
