"""Texts as vectors, from any Hugging Face encoder, each computed once."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModel

from niyet.inference.encoding import Vectors
from niyet.inference.pooled import unit_length
from niyet.models.nn.checkpoints import is_saved_model, last_change
from niyet.models.nn.packing import Sequences, by_length, masks_padding, one_per_row
from niyet.models.nn.parameters import PooledParameters
from niyet.models.nn.pretrained import load_weights, quietly
from niyet.models.nn.sentence_modules import SentenceModules
from niyet.models.nn.tokenization import load_tokenizer

Text = Any
"""A string, or whatever hashable form a subclass reads in `token_ids` and `pool`."""
_TOKENS_A_BATCH = {"cpu": 192, "cuda": 2048}


class SentenceEncoder:
    def __init__(self, folder: Path, params: PooledParameters, device: str) -> None:
        self.model = load_weights(AutoModel, folder).to(device).eval()
        self.pooling, self.saved = params.pooling, is_saved_model(folder)
        self.modules = SentenceModules(folder, params.pooling, self.model.config.hidden_size)
        prompted = params.model_copy(update={"prefix": params.prefix or self.modules.prompt})
        self.tokenizer = load_tokenizer(folder, prompted)
        self.pooler = self.modules.pooler(self.tokenizer.prefix_length())
        self._known: dict[Text, Vectors] = {}

    @classmethod
    def shared(cls, folder: Path, params: PooledParameters, device: str) -> Self:
        """The encoder that the last fold used, with its vectors, if it is unchanged."""
        own = PooledParameters(**params.model_dump(include=set(PooledParameters.model_fields)))
        kind: type = cls
        encoder: Self = _cached(kind, folder, last_change(folder), own, device)
        return encoder

    def embed(self, texts: Sequence[Text]) -> list[Vectors]:
        sequences = self.token_ids(texts)
        vectors: dict[int, Vectors] = {}
        for batch in by_length(sequences, 32, equal=not masks_padding(self.model)):
            for i, states in zip(batch, self._forward([sequences[i] for i in batch]), strict=True):
                vectors[i] = self.pool(texts[i], states[: len(sequences[i])])
        return [vectors[position] for position in range(len(texts))]

    def embed_cached(
        self, texts: Sequence[Text], progress: Callable[[float], None] = lambda fraction: None
    ) -> list[Vectors]:
        """Like `embed`, but no text is embedded twice.

        A batch's shape depends on its texts' length alone. Otherwise a vector's last digits would
        depend on which folds ran before, and a resumed run would differ from an undisturbed one.
        A saved model has no folds to share with, and would fill its server's memory: it keeps none.
        """
        if self.saved:
            return self.embed(texts)
        new = [text for text in dict.fromkeys(texts) if text not in self._known]
        pending = sorted(zip(new, self.token_ids(new), strict=True), key=lambda pair: len(pair[1]))
        known_before = len(self._known)
        for length, group in groupby(pending, key=lambda pair: len(pair[1])):
            same_length = list(group)
            size = max(1, _TOKENS_A_BATCH[self.model.device.type] // length)
            for start in range(0, len(same_length), size):
                batch, sequences = zip(*same_length[start : start + size], strict=True)
                filled = [*sequences, *[sequences[0]] * (size - len(batch))]
                for text, states in zip(batch, self._forward(filled), strict=False):
                    self._known[text] = self.pool(text, states)
                progress((len(self._known) - known_before) / len(new))
        return [self._known[text] for text in texts]

    def token_ids(self, texts: Sequence[Text]) -> Sequences:
        return self.tokenizer(texts)

    def pool(self, text: Text, states: Vectors) -> Vectors:
        """What is kept of a text's last-layer states: here, one unit vector."""
        return unit_length(self.sentence(states))

    def sentence(self, states: Vectors) -> Vectors:
        return self.pooler(states)

    def save(self, folder: Path) -> None:
        with quietly():
            self.model.save_pretrained(folder)
        self.tokenizer.save(folder)
        self.modules.save(folder)

    @torch.inference_mode()
    def _forward(self, sequences: Sequences) -> Vectors:
        batch = one_per_row(sequences, [0] * len(sequences), self.tokenizer.pad_id)
        ids, _, segment_ids = batch.grid.to(self.model.device)
        mask = (segment_ids > 0).long()
        return np.asarray(self.model(input_ids=ids, attention_mask=mask).last_hidden_state.cpu())


@lru_cache(maxsize=1)
def _cached(kind: Any, folder: Path, date: object, params: PooledParameters, device: str) -> Any:
    return kind(folder, params, device)
