"""DIET's pre-norm transformer, with its sparsely connected layers."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from niyet.models.families.diet import DietParameters
from niyet.models.nn.kernels import attend, block_diagonal_bias, dropout

_EPSILON = 1e-6


class GlorotLinear(nn.Linear):
    """Initialised as Keras does. Below a `density` of 1, only a fixed random part is connected."""

    mask: Tensor | None

    def __init__(self, inputs: int, outputs: int, density: float = 1.0, bias: bool = True) -> None:
        super().__init__(inputs, outputs, bias)
        mask = None
        if density < 1:
            mask = (torch.rand(outputs, inputs) < density).float()
            # A tiled identity leaves no input and no output unconnected.
            diagonal = torch.arange(max(inputs, outputs))
            mask[diagonal % outputs, diagonal % inputs] = 1
        self.register_buffer("mask", mask)

    def reset_parameters(self) -> None:
        nn.init.xavier_uniform_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def connected(self) -> Tensor:
        return self.weight if self.mask is None else self.weight * self.mask

    def forward(self, input: Tensor) -> Tensor:
        return functional.linear(input, self.connected(), self.bias)


class Layer(nn.Module):
    def __init__(self, params: DietParameters) -> None:
        super().__init__()
        size, density = params.transformer_size, params.connection_density
        wide = params.feed_forward_size or 4 * size
        self.params = params
        self.attention_norm = nn.LayerNorm(size, eps=_EPSILON)
        self.projections = nn.ModuleList(
            GlorotLinear(size, size, density, bias=False) for _ in "qkv"
        )
        self.mix = GlorotLinear(size, size, density)
        self.feed_norm = nn.LayerNorm(size, eps=_EPSILON)
        self.expand = GlorotLinear(size, wide, density)
        self.contract = GlorotLinear(wide, size, density)

    def forward(self, states: Tensor, bias: Tensor, wanted: Tensor | None) -> Tensor:
        rate = self.params.drop_rate * self.training
        normed = self.attention_norm(states).to(bias.dtype)
        heads = self.params.number_of_attention_heads
        attention_rate = self.params.drop_rate_attention * self.training
        if wanted is None or attention_rate:
            query, key, value = (projection(normed) for projection in self.projections)
            mixed = attend(query, key, value, bias, heads, attention_rate)
            mixed = mixed if wanted is None else mixed.index_select(0, wanted)
        else:
            mixed = self._attend_from(wanted, normed, bias)
        states = states if wanted is None else states.index_select(0, wanted)
        states = states + dropout(self.mix(mixed), rate)
        inner = dropout(functional.gelu(self.expand(self.feed_norm(states))), rate)
        return states + dropout(self.contract(inner), rate)

    def _attend_from(self, wanted: Tensor, normed: Tensor, bias: Tensor) -> Tensor:
        """The same attention with no keys or values, which would cost a product for each token.

        The keys' weights go into the few queries, and the values' are applied after the mean.
        """
        (rows, _, width, _), size = bias.shape, normed.shape[1]
        heads = self.params.number_of_attention_heads
        query, key, value = (
            cast("GlorotLinear", one).connected().view(heads, -1, size) for one in self.projections
        )
        probes = normed.index_select(0, wanted) @ query.mT @ key
        neighbours = normed.view(rows, width, size).index_select(0, wanted // width)
        own = bias.view(-1, 1, width).index_select(0, wanted)
        scores = torch.add(own, probes.transpose(0, 1) @ neighbours.mT, alpha=key.shape[1] ** -0.5)
        means = scores.softmax(dim=-1) @ neighbours
        return (means.transpose(0, 1) @ value.mT).transpose(0, 1).flatten(1)


class Transformer(nn.Module):
    def __init__(self, inputs: int, params: DietParameters) -> None:
        super().__init__()
        self.params = params
        self.entry = GlorotLinear(inputs, params.transformer_size, params.connection_density)
        self.layers = nn.ModuleList(
            Layer(params) for _ in range(params.number_of_transformer_layers)
        )
        self.norm = nn.LayerNorm(params.transformer_size, eps=_EPSILON)

    def forward(self, inputs: Tensor, grid: Tensor, wanted: Tensor | None = None) -> Tensor:
        """A state for each position of the flattened grid, or just for the `wanted` ones."""
        _, positions, segment_ids = grid
        size = self.params.transformer_size
        waves = sinusoids(grid.shape[2], size, inputs.device)[positions.flatten()]
        states = dropout(
            self.entry(inputs) * size**0.5 + waves, self.params.drop_rate * self.training
        )
        bias = block_diagonal_bias(segment_ids)
        for layer in self.layers:
            states = layer(states, bias, wanted if layer is self.layers[-1] else None)
        return functional.gelu(self.norm(states))


def sinusoids(positions: int, size: int, device: torch.device) -> Tensor:
    """Sines in the even columns and cosines in the odd ones."""
    columns = torch.arange(size, device=device)
    angles = torch.arange(positions, device=device)[:, None] / 10_000 ** (columns // 2 * 2 / size)
    return torch.where(columns % 2 == 0, angles.sin(), angles.cos())
