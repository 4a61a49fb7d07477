"""Token states from several layers of any Hugging Face encoder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from transformers import AutoModel

from niyet.inference.encoding import Encoded
from niyet.models.nn.packing import by_length, masks_padding, one_per_row
from niyet.models.nn.parameters import EncoderParameters
from niyet.models.nn.pretrained import load_weights, quietly
from niyet.models.nn.tokenization import TextTokenizer, load_tokenizer


class LayerEncoder:
    """The lowest layer has the words, a higher one their context and the last their meaning."""

    def __init__(self, model: Any, tokenizer: TextTokenizer) -> None:
        self.model, self.tokenizer = model, tokenizer
        depth = model.config.num_hidden_layers
        self.layers: Sequence[int] = sorted({0, 2 * depth // 3, depth})

    @classmethod
    def open(cls, folder: Path, params: EncoderParameters, device: str = "cpu") -> Self:
        model = load_weights(AutoModel, folder).to(device).eval()
        return cls(model, load_tokenizer(folder, params))

    @torch.inference_mode()
    def __call__(
        self, texts: Sequence[str], progress: Callable[[int], None] = lambda texts_done: None
    ) -> list[Encoded]:
        sequences, spans = self.tokenizer.with_spans(texts)
        encoded = {}
        for rows in by_length(sequences, 32, equal=not masks_padding(self.model)):
            chosen = [sequences[i] for i in rows]
            batch = one_per_row(chosen, [0] * len(rows), self.tokenizer.pad_id)
            ids, _, segment_ids = batch.grid.to(self.model.device)
            hidden = self.model(
                input_ids=ids, attention_mask=(segment_ids > 0).long(), output_hidden_states=True
            ).hidden_states
            stacked = np.asarray(torch.stack([hidden[n] for n in self.layers], dim=1).cpu())
            for i, states in zip(rows, stacked, strict=True):
                encoded[i] = Encoded(spans[i], states[:, : len(sequences[i])])
            progress(len(encoded))
        return [encoded[position] for position in range(len(texts))]

    def save(self, folder: Path) -> None:
        with quietly():
            self.model.save_pretrained(folder)
        self.tokenizer.save(folder)
