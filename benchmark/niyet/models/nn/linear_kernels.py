"""The quickest kernels for a linear layer on a CPU, which torch's defaults are not."""

import functools
import platform
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

_HAS_ONEDNN = platform.machine() in ("x86_64", "AMD64") and torch.backends.mkldnn.is_available()
_TYPICAL_TOKENS = 16
_prepacked: WeakKeyDictionary[nn.Linear, Tensor] = WeakKeyDictionary()


def linear(layer: nn.Linear, states: Tensor) -> Tensor:
    """`layer(states)`, for states with a row per token."""
    cpu_fp32 = states.is_cpu and not torch.is_autocast_enabled("cpu")
    if cpu_fp32 and _HAS_ONEDNN and torch.is_inference_mode_enabled():
        return _prepacked_linear(layer, states)
    # Training is about to change the weights.
    _prepacked.pop(layer, None)
    # With more threads, OpenBLAS's pool and torch's take the cores from each other.
    if cpu_fp32 and torch.get_num_threads() == 1 and openblas_is_faster():
        product: Tensor = _NumpyProduct.apply(states, layer.weight)  # type: ignore[no-untyped-call]
        return product if layer.bias is None else product + layer.bias
    return functional.linear(states, layer.weight, layer.bias)


def _prepacked_linear(layer: nn.Linear, states: Tensor) -> Tensor:
    """torch lays the weights out anew for each product, which dwarfs one utterance's own work."""
    if (weight := _prepacked.get(layer)) is None:
        weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight, _TYPICAL_TOKENS)
        _prepacked[layer] = weight
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, layer.bias, "none", [], "")
    return product


@functools.cache
def openblas_is_faster() -> bool:
    """torch multiplies with Intel's MKL, which is slow on AMD; NumPy's wheels have OpenBLAS."""
    blas = np.show_config(mode="dicts")["Build Dependencies"]["blas"]["name"]
    amd = "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
    return amd and torch.backends.mkl.is_available() and "openblas" in blas  # type: ignore[no-untyped-call]


class _NumpyProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, weight: Tensor) -> Tensor:
        ctx.save_for_backward(states, weight)
        return _times(states, weight.T)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        states, weight = ctx.saved_tensors
        for_states, for_weight = ctx.needs_input_grad
        gradient = gradient.contiguous()
        return (
            _times(gradient, weight) if for_states else None,
            _times(gradient.T, states) if for_weight else None,
        )


def _times(left: Tensor, right: Tensor) -> Tensor:
    product = left.new_empty(len(left), right.shape[1])
    # A diverging loss is the training loop's to report.
    with np.errstate(all="ignore"):
        np.matmul(left.detach().numpy(), right.detach().numpy(), out=product.numpy())
    return product
