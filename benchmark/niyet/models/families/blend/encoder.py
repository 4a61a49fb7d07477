"""The blend's encoder: fine-tuned from prototypes, with entities as a second task."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForSequenceClassification

from niyet.data.dataset import Example
from niyet.errors import InputError
from niyet.interface import Context
from niyet.models.families.blend import BlendParameters
from niyet.models.families.blend.network import Heads, PrototypeNetwork
from niyet.models.nn.adapters import adapter_for
from niyet.models.nn.packing import Sequences
from niyet.models.nn.pretrained import load_weights
from niyet.models.nn.tokenization import load_tokenizer
from niyet.models.nn.trainer import compact_embeddings, train


class PrototypeEncoder:
    def __init__(self, folder: Path, params: BlendParameters, labels: int, types: list[str]):
        classifier = load_weights(AutoModelForSequenceClassification, folder)
        adapter = adapter_for(classifier)
        if adapter is None:
            raise InputError(
                f"checkpoint: the blend family takes BERT, DistilBERT, ALBERT, RoBERTa, XLM-R, "
                f"ELECTRA or ModernBERT, not {classifier.config.model_type}"
            )
        self.params, self.types, self.tokenizer = params, types, load_tokenizer(folder, params)
        self.model = Heads(classifier.base_model, labels, len(types) + 1 if types else 0).eval()
        self.network = PrototypeNetwork(self.model, adapter)

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        sequences, targets = self.tokenizer([e.text for e in examples]), context.targets(examples)
        tags = self._tags(examples, max(map(len, sequences))) if self.types else None
        with compact_embeddings(self.model, sequences) as inputs:
            self.model.to(context.device)
            self._start_prototypes(inputs, targets)
            # Trained word vectors learn the rows by heart, and leave unseen words behind.
            words = self.model.get_input_embeddings().requires_grad_(False)
            with words.register_forward_hook(self._disturb_words):
                history = train(self.network, inputs, targets, self.params, context, tags)
        self.model.to(context.device).eval()
        history.warn_if_undertrained(context)

    @torch.no_grad()
    def _start_prototypes(self, sequences: Sequences, targets: NDArray[np.int64]) -> None:
        """Where the pretrained encoder puts each intent, so that no epoch goes to finding that."""
        vectors = functional.normalize(self.network.apply(self.network.vectors, sequences))
        weight = self.model.prototypes.weight
        rows = torch.from_numpy(targets).to(weight.device)
        # What is left of the random start gives a direction to an intent that has no example.
        weight.mul_(1e-4).index_add_(0, rows, vectors - vectors.mean(dim=0))
        weight.copy_(functional.normalize(weight))

    def _disturb_words(self, table: Any, ids: Any, vectors: Tensor) -> Tensor:
        noisy = vectors + self.params.word_noise * vectors.std() * torch.randn_like(vectors)
        return noisy * (torch.rand_like(vectors[..., :1]) >= self.params.word_dropout)

    def _tags(self, examples: Sequence[Example], width: int) -> NDArray[np.int64]:
        """1 for a token outside every entity, and from 2 for the entity types. 0 is not learned."""
        tags = np.zeros((len(examples), width), dtype=np.int64)
        _, spans = self.tokenizer.with_spans([example.text for example in examples])
        for row, example, tokens in zip(tags, examples, spans, strict=True):
            (starts, ends), own = tokens.T, row[: len(tokens)]
            own[ends > 0] = example.annotated
            for span in sorted(example.entities, key=lambda span: span.start - span.end):
                own[(span.start < ends) & (starts < span.end)] = 2 + self.types.index(span.type)
        return tags
