"""Two ways to get the same logits from a Hugging Face classifier: packed, and plainly padded."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from niyet.models.nn.adapters import ArchitectureAdapter
from niyet.models.nn.attention import attend, block_diagonal_bias, dropout, without_cudnn_attention
from niyet.models.nn.collocation_layer import CollocationLayer
from niyet.models.nn.modernbert import modernbert_states
from niyet.models.nn.packing import Batch, Sequences, one_per_row, pack, to_device, with_side_inputs
from niyet.models.nn.padding import by_length, masked_convolutions, masks_padding
from niyet.models.nn.prepacked import prepacked_linear

SideInputs = NDArray[np.int64] | None
_PREDICTION_BATCH = 64
# Wider rows give a GPU fewer shapes to record; narrower ones spare a CPU attention work.
_ROW_WIDTH = {"cpu": 32, "cuda": 64}


class Network:
    """Hugging Face's own forward pass on padded batches, for any architecture."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.collocations: CollocationLayer | None = None

    def to(self, device: torch.device) -> None:
        self.model.to(device)
        if self.collocations:
            self.collocations.to(device)

    def parameters(self) -> list[Tensor]:
        return [*self.model.parameters(), *self._collocation_weights()]

    def output_parameters(self) -> list[Tensor]:
        """Those of the last layer, in which the logits are linear."""
        body = set(self.model.base_model.modules())
        above = [m for m in self.model.modules() if isinstance(m, nn.Linear) and m not in body]
        return [*(above[-1].parameters() if above else ()), *self._collocation_weights()]

    def _collocation_weights(self) -> list[Tensor]:
        return [self.collocations.weight] if self.collocations else []

    def logits(self, sequences: Sequences, collocations: SideInputs) -> Tensor:
        return self.apply(
            lambda one: self.with_collocations(self(one), one), sequences, collocations
        )

    def collate(self, sequences: Sequences, targets: Sequence[int], batch_size: int) -> Batch:
        return one_per_row(sequences, targets, self.model.config.pad_token_id)

    def for_training(self, batch: Batch) -> tuple[Tensor, Tensor | float]:
        """The logits, and the loss of any second task."""
        return self(batch), 0.0

    def with_collocations(self, logits: Tensor, batch: Batch) -> Tensor:
        return logits + self.collocations(batch) if self.collocations else logits

    @torch.no_grad()
    def apply(
        self, forward: Callable[[Batch], Tensor], sequences: Sequences, side: SideInputs = None
    ) -> Tensor:
        """A row of `forward`'s output for each sequence, from batches of similar length."""
        parts, batches = list(by_length(sequences, _PREDICTION_BATCH)), []
        for part in parts:
            batch = self.collate([sequences[i] for i in part], [0] * len(part), len(part))
            batches.append(batch if side is None else with_side_inputs(batch, side[part]))
        results = torch.cat([forward(batch) for batch in to_device(batches, self.model.device)])
        return results[np.argsort(np.concatenate(parts))]

    def __call__(self, batch: Batch) -> Tensor:
        ids, _, segment_ids = batch.grid
        mask = (segment_ids > 0).long()
        if masks_padding(self.model):
            return self._logits(ids, mask)
        # Not for inference: the hooks are the model's, and another thread may be using it.
        if self.model.training and self.model.config.model_type == "convbert":
            with masked_convolutions(self.model, mask):
                return self._logits(ids, mask)
        lengths = mask.sum(dim=1)
        groups = {n: (lengths == n).nonzero()[:, 0] for n in sorted(set(lengths.tolist()))}
        parts = [self._logits(ids[rows, :n], mask[rows, :n]) for n, rows in groups.items()]
        return torch.cat(parts)[torch.cat(list(groups.values())).argsort()]

    def _logits(self, ids: Tensor, mask: Tensor) -> Tensor:
        with without_cudnn_attention(ids.device):
            logits: Tensor = self.model(input_ids=ids, attention_mask=mask).logits
        return logits


class PackedNetwork(Network):
    """The same modules on packed rows, where a token attends to its own utterance alone."""

    def __init__(
        self, model: Any, adapter: ArchitectureAdapter, mean_pooling: bool = False
    ) -> None:
        super().__init__(model)
        self.adapter = adapter
        own = getattr(model.config, "classifier_pooling", None)
        self.mean_pooling = mean_pooling or own == "mean"

    def collate(self, sequences: Sequences, targets: Sequence[int], batch_size: int) -> Batch:
        # A lone utterance shares its row with none, so the row is just as wide as it.
        width = _ROW_WIDTH[self.model.device.type] if batch_size > 1 else 1
        return pack(sequences, targets, width, batch_size)

    def __call__(self, batch: Batch) -> Tensor:
        return self.adapter.head(self.pooled(batch))

    def pooled(self, batch: Batch) -> Tensor:
        """What the head reads of each utterance."""
        if not self.mean_pooling:
            return self.states(batch, first_only=True)
        means = mean_states(self.states(batch), batch)
        # As in the layer that `with_pooling_layer` adds.
        return (
            functional.layer_norm(means, means.shape[1:], eps=1e-12)
            if self.adapter.dense
            else means
        )

    def states(self, batch: Batch, first_only: bool = False) -> Tensor:
        """The last layer's, for each cell of the grid or for each utterance's first position."""
        if self.model.config.model_type == "modernbert":
            states = modernbert_states(self.model.base_model, batch)
            return states.index_select(0, batch.starts) if first_only else states
        ids, positions, segment_ids = batch.grid
        embedded = self.model.base_model.embeddings(
            input_ids=ids, position_ids=positions + self.adapter.first_position
        )
        states = self.adapter.project(embedded).flatten(0, 1)
        bias = block_diagonal_bias(segment_ids)
        heads, training = self.model.config.num_attention_heads, self.model.training
        last = len(self.adapter.blocks) - 1
        for depth, block in enumerate(self.adapter.blocks):
            cast = states.to(bias.dtype)
            query, key, value = (
                prepacked_linear(one, cast) for one in (block.query, block.key, block.value)
            )
            attended = attend(query, key, value, bias, heads, block.attention_dropout * training)
            if first_only and depth == last:
                states = states.index_select(0, batch.starts)
                attended = attended.index_select(0, batch.starts)
            update = prepacked_linear(block.out_proj, attended)
            states = block.attention_norm(states + dropout(update, block.out_dropout * training))
            hidden = block.activation(prepacked_linear(block.ffn_in, states))
            update = prepacked_linear(block.ffn_out, hidden)
            states = block.ffn_norm(states + dropout(update, block.ffn_dropout * training))
        return states


def mean_states(states: Tensor, batch: Batch) -> Tensor:
    utterances = torch.arange(1, batch.shape.utterances + 1, device=states.device)
    members = (batch.grid[2].flatten() == utterances[:, None]).float()
    return members / members.sum(dim=1, keepdim=True).clamp(min=1) @ states
