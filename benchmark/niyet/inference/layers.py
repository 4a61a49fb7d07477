"""The small layers above an encoder, on one vector. They are data, so that an export holds them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import erf, expit

# By their names in torch.nn.
ACTIVATIONS: dict[str, Callable[[Any], Any]] = {
    "Identity": lambda x: x,
    "Tanh": np.tanh,
    "ReLU": lambda x: np.maximum(x, 0),
    "GELU": lambda x: x / 2 * (1 + erf(x / 2**0.5)),
    "GELUTanh": lambda x: x / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))),
    "SiLU": lambda x: x * expit(x),
    "Sigmoid": expit,
    "LeakyReLU": lambda x: np.maximum(x, x / 100),
    "ELU": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
}


@dataclass(frozen=True)
class Layer:
    kind: Literal["dense", "layer_norm", "normalize", "truncate"]
    settings: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)

    def __call__(self, vector: NDArray[np.float32]) -> Any:
        settings, arrays = self.settings, self.arrays
        match self.kind:
            case "dense":
                activation = ACTIVATIONS[settings["activation"]]
                result = activation(arrays["weight"] @ vector + arrays.get("bias", 0))
                if "residual.weight" in arrays:
                    vector = arrays["residual.weight"] @ vector
                return result + vector if settings.get("residual") else result
            case "layer_norm":
                standard = (vector - vector.mean()) / np.sqrt(vector.var() + settings["epsilon"])
                return standard * arrays.get("weight", 1) + arrays.get("bias", 0)
            case "normalize":
                return unit_length(vector)
            case "truncate":
                return vector[: settings["width"]]


def unit_length(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vector / max(float(np.linalg.norm(vector)), 1e-12))
