"""Frozen features from a Hugging Face encoder: a vector per word, then one for the sentence."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from niyet.errors import InputError
from niyet.inference.encoding import Encoded, Vectors
from niyet.models.nn.parameters import PooledParameters
from niyet.models.nn.sentence_modules import open_with_modules

Words = tuple[str, ...]


class DenseFeaturizer:
    def __init__(self, folder: Path, params: PooledParameters, device: str) -> None:
        self.encoder, self.modules = open_with_modules(folder, params, device, shared=True)
        self.width: int = self.encoder.model.config.hidden_size
        if self.modules.width > self.width:
            raise InputError(
                f"the sentence vectors of {folder} are wider than its words', which DIET can't "
                "join; use `pooling: mean` or `cls`"
            )
        self._pooler = self.modules.pooler(self.encoder.tokenizer.prefix_length())
        self._last: tuple[list[Words], list[Vectors]] = ([], [])

    def transform(self, texts: Sequence[Words], cached: bool = True) -> list[Vectors]:
        if not cached:
            return self.encoder.pooled(texts, self._pool)
        # A saved model has no cache, but is asked for the same texts' intents and then entities.
        last = self._last
        if last[0] != list(texts):
            self._last = last = (list(texts), self.encoder.cached(texts, self._pool))
        return last[1]

    def save(self, folder: Path) -> None:
        self.encoder.save(folder)
        self.modules.save(folder)

    def _pool(self, words: Words, encoded: Encoded) -> Vectors:
        """A word is the mean of its subwords; one that was cut off, or has none, is zero."""
        lengths = (len(self.encoder.tokenizer.normalize(word)) + 1 for word in words)
        starts = list(accumulate(lengths, initial=0))
        members = np.zeros((len(words), len(encoded.spans)), dtype=np.float32)
        for subword, end in enumerate(encoded.spans[:, 1].tolist()):
            if end > 0:
                members[min(bisect_right(starts, end), len(words)) - 1, subword] = 1
        members /= np.maximum(members.sum(axis=1, keepdims=True), 1)
        sentence = np.pad(self._pooler(words, encoded), (0, self.width - self.modules.width))
        return np.vstack([members @ encoded.states[-1], sentence])
