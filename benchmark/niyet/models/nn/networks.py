"""Two ways to get the same logits from a Hugging Face classifier: packed, and plainly padded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from niyet.collocations.lexicon import Lexicon
from niyet.models.nn.adapters import ArchitectureAdapter
from niyet.models.nn.kernels import (
    attend,
    block_diagonal_bias,
    dropout,
    prepacked_linear,
    without_cudnn_attention,
)
from niyet.models.nn.packing import (
    Batch,
    Sequences,
    by_length,
    masks_padding,
    one_per_row,
    pack,
    to_device,
    with_side_inputs,
)

SideInputs = NDArray[np.int64] | None
_PREDICTION_BATCH = 64
# Wider rows give a GPU fewer shapes to record; narrower ones spare a CPU attention work.
_ROW_WIDTH = {"cpu": 32, "cuda": 64}


class CollocationLayer(torch.nn.Module):
    """The output layer's columns for a vector of collocations, joined to the pooled output.

    A linear layer on two joined vectors is the sum of a layer on each. Kept apart, these columns
    work with any architecture's head. They start at zero and draw no random number, so that
    training starts as it does without them.
    """

    def __init__(self, collocations: int, labels: int) -> None:
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(collocations, labels))

    def forward(self, batch: Batch) -> torch.Tensor:
        vectors = self.weight.new_zeros(batch.shape.utterances, len(self.weight) + 1)
        return vectors.scatter_(1, batch.side_inputs, 1.0)[:, 1:] @ self.weight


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
            with _masked_convolutions(self.model, mask):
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
            states = _modernbert_states(self.model.base_model, batch)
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


def _modernbert_states(encoder: Any, batch: Batch) -> Tensor:
    """ModernBERT's layers are pre-norm, with rotary positions and a sliding window."""
    ids, positions, segment_ids = batch.grid
    config, heads = encoder.config, encoder.config.num_attention_heads
    states = encoder.embeddings(input_ids=ids)
    rotations = {kind: encoder.rotary_emb(states, positions, kind) for kind in config.layer_types}
    bias = block_diagonal_bias(segment_ids)
    distances = (positions[:, None, :, None] - positions[:, None, None, :]).abs()
    windowed = bias.masked_fill(distances > config.sliding_window, -torch.inf)
    rate, states = config.attention_dropout * encoder.training, states.flatten(0, 1)
    for layer, kind in zip(encoder.layers, config.layer_types, strict=True):
        joined = prepacked_linear(layer.attn.Wqkv, layer.attn_norm(states))
        query, key, value = joined.unflatten(1, (3, heads, -1)).unbind(1)
        query, key = (_rotated(one, *rotations[kind]) for one in (query, key))
        own = windowed if kind == "sliding_attention" else bias
        attended = attend(query, key, value.contiguous(), own, heads, rate)
        states = states + dropout(prepacked_linear(layer.attn.Wo, attended), rate)
        hidden, gate = prepacked_linear(layer.mlp.Wi, layer.mlp_norm(states)).chunk(2, dim=1)
        hidden = dropout(layer.mlp.act(hidden) * gate, config.mlp_dropout * encoder.training)
        states = states + prepacked_linear(layer.mlp.Wo, hidden)
    normed: Tensor = encoder.final_norm(states)
    return normed


def _rotated(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """`vectors` are cells x heads x width, and the angles rows x positions x width."""
    first, second = vectors.chunk(2, dim=-1)
    cos, sin = (angles.flatten(0, 1)[:, None] for angles in (cos, sin))
    return (vectors * cos + torch.cat([-second, first], dim=-1) * sin).to(vectors.dtype)


def collocation_ids(lexicon: Lexicon, texts: Sequence[str]) -> NDArray[np.int64] | None:
    """A row per text: its collocations' numbers from 1, padded with 0 to one width."""
    if not lexicon:
        return None
    found = list(map(lexicon.columns, texts))
    side_inputs = np.zeros((len(texts), max(1, *map(len, found))), dtype=np.int64)
    for row, columns in zip(side_inputs, found, strict=True):
        row[: len(columns)] = np.add(columns, 1)
    return side_inputs


@contextmanager
def _masked_convolutions(model: Any, mask: Tensor) -> Iterator[None]:
    """Shows ConvBERT's convolutions zeros in place of padding, as they see past a row's end."""
    with ExitStack() as hooks:
        for layer in model.base_model.encoder.layer:
            own = layer.attention.self
            hooks.enter_context(
                own.key_conv_attn_layer.register_forward_pre_hook(
                    lambda _, inputs: inputs[0] * mask[:, None, :]
                )
            )
            hooks.enter_context(
                own.conv_out_layer.register_forward_hook(
                    lambda _, inputs, output: output * mask[:, :, None]
                )
            )
        yield
