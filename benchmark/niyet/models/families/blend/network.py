"""An encoder's mean state, scored by its angle to a prototype of each intent."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from niyet.models.nn.kernels import dropout
from niyet.models.nn.networks import PackedNetwork, mean_states
from niyet.models.nn.packing import Batch

COSINE_SCALE = 16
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
        return logits, summed / (tags >= 0).sum().clamp(min=1)

    def _scores(self, vectors: Tensor) -> Tensor:
        with torch.autocast(vectors.device.type, enabled=False):
            prototypes = functional.normalize(self.model.prototypes.weight)
            return COSINE_SCALE * functional.normalize(vectors.float()) @ prototypes.T
