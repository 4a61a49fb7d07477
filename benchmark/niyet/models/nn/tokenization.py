"""A checkpoint's tokenizer, made safe for Turkish."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from transformers import AutoConfig

from niyet.inference.tokens import in_case, token_ids, token_spans
from niyet.models.nn.casing import (
    STRIPPED_IN_PRETRAINING,
    adjusted,
    as_first_released,
    detect,
    open_tokenizer,
)
from niyet.models.nn.checkpoints import is_saved_model, last_change, read_config
from niyet.models.nn.parameters import Casing, EncoderParameters

_CASING = "casing.json"


@dataclass(frozen=True)
class TextTokenizer:
    backend: Any
    lowercase: bool
    strip_accents: bool | None
    """None for a model that was saved without its casing."""
    prefix: str
    max_length: int

    def __call__(self, texts: Sequence[str]) -> list[NDArray[np.int64]]:
        sequences = self._encode(texts)["input_ids"] if texts else []
        return [token_ids(ids, self.pad_id) for ids in sequences]

    def normalize(self, text: str) -> str:
        return in_case(text, self.lowercase)

    def with_spans(
        self, texts: Sequence[str]
    ) -> tuple[list[NDArray[np.int64]], list[NDArray[np.int64]]]:
        """With each token's start and end in the normalised text; 0 and 0 for those outside it."""
        if not texts:
            return [], []
        encoded = self._encode(texts, return_offsets_mapping=True)
        sequences = [token_ids(ids, self.pad_id) for ids in encoded["input_ids"]]
        # A tokenizer that is written in Python gives none, so all its tokens count as outside.
        offsets = encoded.get("offset_mapping") or [[(0, 0)] * len(ids) for ids in sequences]
        return sequences, [token_spans(own, self.prefix) for own in offsets]

    def prefix_length(self) -> int:
        """How many tokens come before the text's own, if there is a prefix."""
        if not self.prefix:
            return 0
        ids = self.backend(self.prefix)["input_ids"]
        return len(ids) - bool(ids and ids[-1] in self.backend.all_special_ids)

    def save(self, folder: Path) -> None:
        self.backend.save_pretrained(folder)
        if self.strip_accents is not None:
            casing = {"lowercase": self.lowercase, "strip_accents": self.strip_accents}
            (folder / _CASING).write_text(json.dumps(casing), encoding="utf-8")

    def _encode(self, texts: Sequence[str], **options: bool) -> Any:
        prepared = [self.prefix + self.normalize(text) for text in texts]
        return self.backend(
            prepared,
            truncation=True,
            max_length=self.max_length,
            split_special_tokens=True,
            **options,
        )

    @property
    def pad_id(self) -> int:
        candidates = (self.backend.pad_token_id, self.backend.eos_token_id, 0)
        return int(next(token for token in candidates if token is not None))


def load_tokenizer(folder: Path, params: EncoderParameters) -> TextTokenizer:
    strip = params.strip_accents
    if strip is None and params.checkpoint.lower() in STRIPPED_IN_PRETRAINING:
        strip = True
    changed = last_change(folder)
    backend, lowercase, strip, limit = _load(folder.resolve(), changed, params.casing, strip)
    prefix = params.prefix
    if lowercase and strip is not None:
        # Not by Turkish rules, since prompts are mostly English.
        prefix = prefix.replace("İ", "i").lower()
    return TextTokenizer(backend, lowercase, strip, prefix, min(params.max_length, limit))


@lru_cache(maxsize=1)
def _load(
    folder: Path, changed: object, casing: Casing, strip: bool | None
) -> tuple[Any, bool, bool | None, int]:
    """Cached, because a big vocabulary takes seconds; `changed` only dates the cache's entry."""
    backend, stored = open_tokenizer(folder), read_config(folder / _CASING)
    if is_saved_model(folder) and not stored and strip is None:
        backend, lowercase = as_first_released(folder, backend, casing)
    else:
        own = (stored["lowercase"], stored["strip_accents"]) if stored else detect(folder, backend)
        lowercase = own[0] if casing == "auto" else casing == "lower"
        strip = own[1] if strip is None else strip
        backend = adjusted(folder, backend, lowercase, strip)
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    # RoBERTa and its kin keep two positions for themselves.
    positions = getattr(config, "max_position_embeddings", -1) - 2
    limit = min(positions, backend.model_max_length) if positions > 0 else backend.model_max_length
    return backend, lowercase, strip, limit
