"""Builds an ONNX graph from torch's layers, in float32 or with int8 weights."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import hadamard
from torch import nn

from niyet.errors import InputError
from niyet.inference.onnx_encoder import INPUT, OUTPUT
from niyet.inference.storage import quantized
from niyet.models.nn.adapters import activation_name, as_array, bias_of

RUNTIME = "com.microsoft"
"""The domain of onnxruntime's own operators."""
_OPSET, _IR_VERSION = 20, 10
_LIMIT = 127  # of int8, kept symmetric
_BLOCK = 16  # features that are rotated together


class Graph:
    """Each method adds nodes, and gives the name of their result."""

    def __init__(self, int8: bool) -> None:
        self._int8 = int8
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._weights: dict[tuple[nn.Linear, ...], list[str]] = {}

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def split(self, values: str, parts: int) -> list[str]:
        names = [f"Split_{len(self._nodes)}_{part}" for part in range(parts)]
        self._nodes.append(helper.make_node("Split", [values], names, axis=-1, num_outputs=parts))
        return names

    def constant(self, values: Any) -> str:
        array = as_array(values) if isinstance(values, torch.Tensor) else np.asarray(values)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name

    def lookup(self, table: NDArray[np.float32], ids: str) -> str:
        if not self._int8:
            return self.add("Gather", self.constant(table), ids)
        steps, scales = (self.add("Gather", self.constant(one), ids) for one in quantized(table))
        return self.add("Mul", self.add("Cast", steps, to=TensorProto.FLOAT), scales)

    def linear(self, values: str, *layers: nn.Linear, outliers: bool = True) -> str:
        """The layers' outputs, side by side. Values without `outliers` are spared the rotation."""
        turn = rotation(layers[0].in_features, _BLOCK if outliers else 1)
        if layers not in self._weights:  # ALBERT runs the same layers many times
            weight = np.concatenate([as_array(layer.weight) for layer in layers])
            arrays = quantized_weight(weight, turn) if self._int8 else (weight.T,)
            biases = np.concatenate(list(map(bias_of, layers)))
            self._weights[layers] = list(map(self.constant, [*arrays, biases]))
        *weights, bias = self._weights[layers]
        if not self._int8:
            return self.add("Add", self.add("MatMul", values, *weights), bias)
        return self.add("Add", self._int8_product(self._rotated(values, turn), *weights), bias)

    def layer_norm(self, values: str, norm: nn.Module) -> str:
        if not isinstance(norm, nn.LayerNorm):
            assert isinstance(norm, nn.Identity)
            return values
        weights = [self.constant(one) for one in norm.parameters()]
        return self.add("LayerNormalization", values, *weights, epsilon=norm.eps)

    def activation(self, values: str, function: Callable[[Any], Any]) -> str:
        match activation_name(function):
            case "GELU":
                return self.add("Gelu", values, domain=RUNTIME)
            case "GELUTanh":
                return self.add("FastGelu", values, domain=RUNTIME)
            case "ReLU":
                return self.add("Relu", values)
            case "SiLU":
                return self.add("Mul", values, self.add("Sigmoid", values))
        raise InputError(f"its activation, {type(function).__name__}, isn't supported")

    def model(self, states: list[str]) -> onnx.ModelProto:
        """From token ids to `states`, stacked as (texts, layers, tokens, hidden)."""
        axis = self.constant([1])
        layers = [self.add("Unsqueeze", one, axis) for one in states]
        self._nodes.append(helper.make_node("Concat", layers, [OUTPUT], axis=1))
        shape: list[str | int] = ["texts", len(states), "tokens", "hidden"]
        inputs = [helper.make_tensor_value_info(INPUT, TensorProto.INT64, ["texts", "tokens"])]
        outputs = [helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, shape)]
        return helper.make_model(
            helper.make_graph(self._nodes, "encoder", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET), helper.make_opsetid(RUNTIME, 1)],
            ir_version=_IR_VERSION,
            producer_name="niyet",
        )

    def _rotated(self, values: str, turn: NDArray[np.float32]) -> str:
        if len(turn) == 1:
            return values
        blocks = self.add("Reshape", values, self.constant([0, 0, -1, len(turn)]))
        turned = self.add("MatMul", blocks, self.constant(turn))
        return self.add("Reshape", turned, self.constant([0, 0, -1]))

    def _int8_product(self, values: str, steps: str, scales: str) -> str:
        """Each token has its own scale: one for all would make a text depend on its batch."""
        step, zero = self.constant(np.float32(1 / _LIMIT)), self.constant(np.uint8(128))
        largest = self.add("ReduceMax", self.add("Abs", values), self.constant([-1]))
        rounded = self.add("QuantizeLinear", self.add("Div", values, largest), step, zero)
        inputs = rounded, steps, step, scales, zero
        return self.add("Mul", self.add("MatMulIntegerToFloat", *inputs, domain=RUNTIME), largest)


@cache
def rotation(width: int, block: int = _BLOCK) -> NDArray[np.float32]:
    """An orthogonal matrix to apply to each block of a vector that is `width` wide.

    A few of a transformer's features are many times the others, which would then round to nearly
    nothing. A Hadamard matrix spreads each over its block, and the same rotation of the weights
    leaves the product as it was. The random signs keep a block's mean from making a new outlier.
    """
    size = math.gcd(width, block)
    signs = np.random.default_rng(0).choice([-1, 1], (size, 1))
    signs[0] = 1  # so that a block of one stays as it is
    return np.asarray(signs * hadamard(size) / size**0.5, dtype=np.float32)


def quantized_weight(
    weight: NDArray[np.float32], turn: NDArray[np.float32]
) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """From (outputs, inputs) to rotated steps of shape (inputs, outputs), and a scale an output.

    Without VNNI, x86 adds the products of two neighbouring inputs in 16 bits, and clips what
    doesn't fit. So each such pair's sum is kept in range too, which loses less than 7 bits would.
    """
    rotated = (weight.reshape(-1, len(turn)) @ turn).reshape(weight.shape)
    pairs = rotated[:, :-1:2] + rotated[:, 1::2]
    scales = np.abs(np.hstack([rotated, pairs])).max(axis=1) / _LIMIT
    steps = np.rint(rotated / np.where(scales > 0, scales, 1)[:, None])
    return steps.T.astype(np.int8), scales
