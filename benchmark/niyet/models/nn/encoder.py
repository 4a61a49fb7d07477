"""A pretrained Hugging Face encoder of any architecture: its weights, and texts' token states."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModel
from transformers.utils import logging as transformers_logging

from niyet.errors import NiyetError, first_few
from niyet.inference.encoding import Encoded, Encoder, Kept, Pool, Progress, Text, Vectors, joined
from niyet.models.nn.checkpoints import is_saved_model, last_change, read_config
from niyet.models.nn.packing import Sequences, by_length, masks_padding, one_per_row
from niyet.models.nn.parameters import EncoderParameters
from niyet.models.nn.tokenization import TextTokenizer, load_tokenizer

_TEXTS_A_BATCH = 32
# A batch of fixed shape is filled with copies, so on a CPU a big one would be mostly waste.
_TOKENS_A_BATCH = {"cpu": 192, "cuda": 2048}
OWN_DEPTH = "without_pooling_layer"
"""In a saved model's config: the settings that leave out the layer which only others need."""


class TorchEncoder(Encoder):
    def __init__(self, model: Any, tokenizer: TextTokenizer, lower_layers: bool = False) -> None:
        """It gives the last layer, which has a text's meaning.

        `lower_layers` adds the embeddings, which have its words, and a layer with their context.
        """
        self.model, self.tokenizer = model, tokenizer
        depth = model.config.num_hidden_layers
        self.layers = sorted({0, 2 * depth // 3, depth}) if lower_layers else [depth]
        self.cache: dict[Any, Any] | None = None

    @classmethod
    def open(
        cls, folder: Path, params: EncoderParameters, device: str, lower_layers: bool = False
    ) -> Self:
        model = load_weights(AutoModel, folder).to(device).eval()
        encoder = cls(model, load_tokenizer(folder, params), lower_layers)
        # A saved model has no folds to share with, and would fill its server's memory.
        encoder.cache = None if is_saved_model(folder) else {}
        return encoder

    def batches(
        self, texts: Sequence[str], fixed_shapes: bool = False
    ) -> Iterator[dict[int, Encoded]]:
        """With `fixed_shapes`, the shape of a text's batch depends on its length alone."""
        sequences, spans = self.tokenizer.with_spans(texts)
        plan = self._fixed_shapes if fixed_shapes else self._similar_lengths
        for rows, size in plan(sequences):
            filled = rows + rows[:1] * (size - len(rows))
            states = self._forward([sequences[i] for i in filled])
            yield {
                i: Encoded(spans[i], own[:, : len(sequences[i])])
                for i, own in zip(rows, states, strict=False)
            }

    def cached(
        self, texts: Sequence[Text], pool: Pool[Text, Kept], progress: Progress = lambda _: None
    ) -> list[Kept]:
        """Like `pooled`, but no text is encoded twice. Each type of text must keep to one `pool`.

        The batches have fixed shapes. Otherwise a vector's last digits would depend on which folds
        ran before, and a resumed run would differ from an undisturbed one.
        """
        if self.cache is None:
            return self.pooled(texts, pool, progress)
        new, done = [text for text in dict.fromkeys(texts) if text not in self.cache], 0
        for batch in self.batches(list(map(joined, new)), fixed_shapes=True):
            self.cache |= {new[i]: pool(new[i], encoded) for i, encoded in batch.items()}
            done += len(batch)
            progress(done / len(new))
        return [self.cache[text] for text in texts]

    def save(self, folder: Path) -> None:
        with quietly():
            self.model.save_pretrained(folder)
        self.tokenizer.save(folder)

    def _similar_lengths(self, sequences: Sequences) -> Iterator[tuple[list[int], int]]:
        for rows in by_length(sequences, _TEXTS_A_BATCH, equal=not masks_padding(self.model)):
            yield rows, len(rows)

    def _fixed_shapes(self, sequences: Sequences) -> Iterator[tuple[list[int], int]]:
        for rows in by_length(sequences, len(sequences), equal=True):
            size = max(1, _TOKENS_A_BATCH[self.model.device.type] // len(sequences[rows[0]]))
            for start in range(0, len(rows), size):
                yield rows[start : start + size], size

    @torch.inference_mode()
    def _forward(self, sequences: Sequences) -> Vectors:
        """Of shape (texts, layers, tokens, hidden)."""
        batch = one_per_row(sequences, [0] * len(sequences), self.tokenizer.pad_id)
        ids, _, segment_ids = batch.grid.to(self.model.device)
        inputs = {"input_ids": ids, "attention_mask": (segment_ids > 0).long()}
        if len(self.layers) == 1:
            return np.asarray(self.model(**inputs).last_hidden_state[:, None].cpu())
        hidden = self.model(**inputs, output_hidden_states=True).hidden_states
        return np.asarray(torch.stack([hidden[n] for n in self.layers], dim=1).cpu())


def shared_encoder(
    folder: Path, params: EncoderParameters, device: str, pooling: str, lower_layers: bool = False
) -> TorchEncoder:
    """The last fold's encoder, with its cache, unless an argument or a file has changed.

    `pooling` names the way in which the caller pools what it caches.
    """
    own = EncoderParameters(**params.model_dump(include=set(EncoderParameters.model_fields)))
    return _last_opened(folder, own, device, lower_layers, pooling, last_change(folder))


@lru_cache(maxsize=1)
def _last_opened(
    folder: Path, params: EncoderParameters, device: str, lower_layers: bool, *_: object
) -> TorchEncoder:
    return TorchEncoder.open(folder, params, device, lower_layers)


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' progress bars, and its report that a new head is untrained."""
    verbosity = transformers_logging.get_verbosity()
    bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if bars:
            transformers_logging.enable_progress_bar()


def load_weights(auto_class: Any, folder: Path, **options: Any) -> Any:
    """Safetensors are memory-mapped, so a load per fold is cheap and unread rows take no memory.

    A saved model's are read whole, or copying a file over them would crash its server.
    """
    with quietly():
        model, report = auto_class.from_pretrained(
            folder,
            dtype=torch.float32,
            disable_mmap=is_saved_model(folder) or None,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            **read_config(folder / "config.json").get(OWN_DEPTH, {}) | options,
        )
    fresh = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    body = "" if model.base_model is model else f"{model.base_model_prefix}."
    if lost := sorted(name for name in fresh if name.startswith(body) and "pooler" not in name):
        raise NiyetError(f"{folder} lacks pretrained weights for {first_few(lost, 3)}")
    return model
