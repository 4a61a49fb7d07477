"""The family `blend`: `instant`, on an encoder that is fine-tuned from prototypes first."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSequenceClassification

from niyet.data.dataset import Example
from niyet.errors import InputError
from niyet.interface import Context
from niyet.models.families.blend import BlendParameters
from niyet.models.families.blend.model import Instant
from niyet.models.nn.adapters import adapter_for
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.encoder import TorchEncoder, load_weights
from niyet.models.nn.kernels import dropout
from niyet.models.nn.networks import PackedNetwork, mean_states
from niyet.models.nn.packing import Batch, Sequences
from niyet.models.nn.tokenization import load_tokenizer
from niyet.models.nn.trainer import compact_embeddings, default_epochs, train

# Like the family's defaults, chosen on MASSIVE's dev part, and on inner folds of other datasets.
_COSINE_SCALE = 8  # low enough that the loss keeps drawing rows to their prototypes
_ENTITY_WEIGHT = 0.25
_MOST_EPOCHS = 7
_TUNED_SHARE = 0.7
"""The rest is the pretrained weights, which suit unseen wordings (Wortsman et al., 2022)."""
_DROPOUT = 0.1


class Heads(nn.Module):
    """An encoder with this family's two layers, in the shape that the training loop expects."""

    def __init__(self, encoder: Any, labels: int, tags: int) -> None:
        super().__init__()
        self.base_model, self.config = encoder, encoder.config
        self.get_input_embeddings = encoder.get_input_embeddings
        self.set_input_embeddings = encoder.set_input_embeddings
        self.tagger = nn.Linear(self.config.hidden_size, tags) if tags else None
        # Last, which gives it the head's learning rate.
        self.prototypes = nn.Linear(self.config.hidden_size, labels, bias=False)

    @property
    def device(self) -> torch.device:
        return self.prototypes.weight.device


class PrototypeNetwork(PackedNetwork):
    """An encoder's mean state, scored by its angle to a prototype of each intent."""

    def __call__(self, batch: Batch) -> Tensor:
        return self._scores(self.vectors(batch))

    def vectors(self, batch: Batch) -> Tensor:
        return mean_states(self.states(batch), batch)

    def for_training(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        """The side inputs are the tokens' entity tags, from 1; 0 is for tokens that have none."""
        states = self.states(batch)
        logits = self._scores(dropout(mean_states(states, batch), _DROPOUT))
        if self.model.tagger is None:
            return logits, 0.0
        _, positions, segment_ids = batch.grid.flatten(1)
        tags = batch.side_inputs[segment_ids - 1, positions] * (segment_ids > 0) - 1
        guesses = self.model.tagger(states).float()
        summed = functional.cross_entropy(guesses, tags, ignore_index=-1, reduction="sum")
        return logits, _ENTITY_WEIGHT * summed / (tags >= 0).sum().clamp(min=1)

    def _scores(self, vectors: Tensor) -> Tensor:
        with torch.autocast(vectors.device.type, enabled=False):
            prototypes = functional.normalize(self.model.prototypes.weight)
            return _COSINE_SCALE * functional.normalize(vectors.float()) @ prototypes.T


class PrototypeEncoder:
    """Fine-tunes an encoder, with entities as a second task."""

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
        usual = default_epochs(len(targets), len(set(targets)), self.params.batch_size)
        epochs = self.params.epochs or min(usual, _MOST_EPOCHS)
        params = self.params.model_copy(update={"epochs": epochs})
        with compact_embeddings(self.model, sequences) as inputs:
            self.model.to(context.device)
            self._start_prototypes(inputs, targets)
            # Trained word vectors learn the rows by heart, and leave unseen words behind.
            words = self.model.get_input_embeddings().requires_grad_(False)
            moving = [one for one in self.model.base_model.parameters() if one.requires_grad]
            pretrained = [one.detach().to("cpu", copy=True) for one in moving]
            with words.register_forward_hook(self._disturb_words):
                history = train(self.network, inputs, targets, params, context, tags)
            for weights, start in zip(moving, pretrained, strict=True):
                weights.detach().lerp_(start.to(weights.device), 1 - _TUNED_SHARE)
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


class Blend(Instant):
    parameters = BlendParameters
    frozen = False
    shrinkage = 7.0  # the rows that the encoder has learned lie closer together than new ones
    params: BlendParameters

    def prepare(self) -> None:
        self._open(labels=2, types=[])

    def _fit_encoder(self, rows: Sequence[Example], tagged: bool, context: Context) -> TorchEncoder:
        types = sorted({span.type for row in rows for span in row.entities if tagged})
        torch.manual_seed(context.seed)
        tuned = self._open(len(context.labels), types)
        tuned.fit(rows, context)
        return TorchEncoder(tuned.model.base_model, tuned.tokenizer, lower_layers=True)

    def _open(self, labels: int, types: list[str]) -> PrototypeEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        return PrototypeEncoder(folder, self.params, labels, types)
