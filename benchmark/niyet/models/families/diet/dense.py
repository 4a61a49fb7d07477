"""Frozen features from a Hugging Face encoder: a vector per word, then one for the sentence."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np

from niyet.errors import InputError
from niyet.inference.encoding import Vectors
from niyet.models.nn.packing import Sequences
from niyet.models.nn.parameters import PooledParameters
from niyet.models.nn.sentence_encoder import SentenceEncoder

Words = tuple[str, ...]


class WordEncoder(SentenceEncoder):
    def __init__(self, folder: Path, params: PooledParameters, device: str) -> None:
        super().__init__(folder, params, device)
        if self.modules.width > self.model.config.hidden_size:
            raise InputError(
                f"the sentence vectors of {folder} are wider than its words', which DIET can't "
                "join; use `pooling: mean` or `cls`"
            )
        self._last: tuple[list[Words], list[Vectors]] = ([], [])

    def embed_cached(
        self, texts: Sequence[Words], progress: Callable[[float], None] = lambda share: None
    ) -> list[Vectors]:
        """A saved model is asked for intents and then for entities, and embeds once for both."""
        if not self.saved:
            return super().embed_cached(texts, progress)
        last = self._last
        if last[0] != list(texts):
            self._last = last = (list(texts), self.embed(texts))
        return last[1]

    def token_ids(self, texts: Sequence[Words]) -> Sequences:
        return self.tokenizer([" ".join(text) for text in texts])

    def pool(self, text: Words, states: Vectors) -> Vectors:
        """A word is the mean of its subwords; one that was cut off, or has none, is zero."""
        words = [self.tokenizer.normalize(word) for word in text]
        starts = list(accumulate((len(word) + 1 for word in words), initial=0))
        members = np.zeros((len(words), len(states)), dtype=np.float32)
        _, [spans] = self.tokenizer.with_spans([" ".join(words)])
        for subword, end in enumerate(spans[:, 1].tolist()):
            if end > 0:
                members[min(bisect_right(starts, end), len(words)) - 1, subword] = 1
        members /= np.maximum(members.sum(axis=1, keepdims=True), 1)
        sentence = np.pad(self.sentence(states), (0, states.shape[1] - self.modules.width))
        return np.vstack([members @ states, sentence])
