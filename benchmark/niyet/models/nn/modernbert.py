"""ModernBERT's layers on packed sequences: pre-norm, rotary positions and a sliding window."""

from typing import Any

import torch
from torch import Tensor

from niyet.models.nn.attention import attend, block_diagonal_bias, dropout
from niyet.models.nn.packing import Batch
from niyet.models.nn.prepacked import prepacked_linear


def modernbert_states(encoder: Any, batch: Batch) -> Tensor:
    """The last layer's, for each cell of the grid."""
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
