"""Attention, dropout and linear layers on packed rows, made quick on a CPU."""

import platform
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

_HAS_KERNELS = platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()
_TYPICAL_TOKENS = 16
_prepacked: WeakKeyDictionary[nn.Linear, Tensor] = WeakKeyDictionary()


def dropout(values: Tensor, rate: float) -> Tensor:
    """On a CPU torch makes a slow random draw per element; here one draw serves four."""
    if not rate:
        return values
    if not values.is_cpu:
        return functional.dropout(values, rate)
    draws = torch.empty(-(-values.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    quarters = draws.view(torch.int16)[: values.numel()].view(values.shape)
    # Compared straight into floats, since casting booleans takes as long as the rest.
    kept = torch.empty(values.shape, dtype=values.dtype)
    torch.ge(quarters, round(rate * 2**16) - 2**15, out=kept)
    return values * kept.mul_(1 / (1 - rate))


def block_diagonal_bias(segment_ids: Tensor) -> Tensor:
    """The bias that keeps a token from attending to the other utterances in its row."""
    device = segment_ids.device.type
    mixed = torch.is_autocast_enabled(device)
    strangers = segment_ids[:, None, :, None] != segment_ids[:, None, None, :]
    bias = torch.where(strangers, -torch.inf, 0.0)
    return bias.to(torch.get_autocast_dtype(device)) if mixed else bias


@contextmanager
def without_cudnn_attention(device: torch.device) -> Iterator[None]:
    """In half precision torch may choose cuDNN, which plans anew for each shape, and with a mask
    can give NaN gradients (pytorch#196678). The backward pass keeps to the forward's kernel.
    """
    if not (torch.is_autocast_enabled(device.type) and torch.backends.cuda.cudnn_sdp_enabled()):
        yield
        return
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        torch.backends.cuda.enable_cudnn_sdp(True)


def attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor, heads: int, rate: float
) -> Tensor:
    """Takes and gives a row per position of the flattened grid."""
    rows, _, width, _ = bias.shape
    query, key, value = (
        x.view(rows, width, heads, -1).transpose(1, 2) for x in (query, key, value)
    )
    if query.is_cuda or not query.requires_grad:
        with without_cudnn_attention(query.device):
            mixed = functional.scaled_dot_product_attention(query, key, value, bias, dropout_p=rate)
    else:
        scores = torch.add(bias, query @ key.transpose(2, 3), alpha=query.shape[-1] ** -0.5)
        mixed = dropout(scores.softmax(dim=-1), rate) @ value
    return mixed.transpose(1, 2).reshape(rows * width, -1)


def prepacked_linear(layer: nn.Linear, states: Tensor) -> Tensor:
    """`layer(states)`. torch lays the weights out anew for each product; this does it once.

    It saves about a tenth of MiniLM's latency. The two operators are private, but the public
    `to_mkldnn` is slower than no packing at all.
    """
    inference = torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu")
    if not (inference and _HAS_KERNELS and states.is_cpu):
        # Training is about to change the weights.
        _prepacked.pop(layer, None)
        return functional.linear(states, layer.weight, layer.bias)
    if (weight := _prepacked.get(layer)) is None:
        weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight, _TYPICAL_TOKENS)
        _prepacked[layer] = weight
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, layer.bias, "none", [], "")
    return product
