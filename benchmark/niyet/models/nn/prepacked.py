"""Prepacked linear layers, for inference on a CPU, where one utterance makes a very thin matrix."""

import platform
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn import functional

_HAS_KERNELS = platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()
_TYPICAL_TOKENS = 16
_prepacked: WeakKeyDictionary[nn.Linear, Tensor] = WeakKeyDictionary()


def prepacked_linear(layer: nn.Linear, states: Tensor) -> Tensor:
    """`layer(states)`. torch lays the weights out anew for each product; this does it once."""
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
