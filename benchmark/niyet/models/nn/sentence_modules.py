"""What a sentence-transformers checkpoint does around its encoder: a prompt, pooling and layers."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from niyet.errors import InputError, NiyetError, summarize
from niyet.inference.pooling import POOLINGS, Vectors
from niyet.models.nn.checkpoints import WEIGHTS, read_config
from niyet.models.nn.parameters import Pooling

_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "SiLU", "Sigmoid", "LeakyReLU", "ELU", "Mish")
_MODULES, _SETTINGS = "modules.json", "config_sentence_transformers.json"


class SentenceModules:
    """With `auto` the checkpoint's own, or the mean if it has none; else that pooling alone."""

    def __init__(self, folder: Path, pooling: Pooling, width: int) -> None:
        self.modes: list[str] = ["mean" if pooling == "auto" else pooling]
        self.prompt, self.pools_prompt, self.width = "", True, width
        self._layers: list[Callable[[Tensor], Tensor]] = []
        self._folder = folder
        self._files: dict[str, bytes] = {}
        if pooling != "auto":
            return
        try:
            self._read()
            self.width = len(self(np.ones((1, width), dtype=np.float32)))
        except Exception as error:
            cause = summarize(error)
            raise InputError(
                f"can't follow the sentence-transformers modules of {folder} ({cause}); "
                "`pooling: mean` or `cls` takes the encoder without them"
            ) from None

    @torch.inference_mode()
    def __call__(self, states: Vectors, prompt_tokens: int = 0) -> Vectors:
        start = 0 if self.pools_prompt else min(prompt_tokens, len(states) - 1)
        positions = np.arange(start + 1, len(states) + 1, dtype=np.float32)
        pooled = [POOLINGS[mode](states[start:], positions) for mode in self.modes]
        vector = torch.from_numpy(np.concatenate(pooled))
        for layer in self._layers:
            vector = layer(vector)
        return vector.numpy()

    def save(self, folder: Path) -> None:
        for name, content in self._files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def _read(self) -> None:
        if not (self._folder / _MODULES).is_file():
            self._add_pooling(self._config("1_Pooling/config.json"))
            return
        modules = self._config(_MODULES)
        kinds = [_kind(module["type"]) for module in modules]
        if kinds[:2] != ["Transformer", "Pooling"] or modules[0]["path"]:
            raise NiyetError(f"they are {', '.join(kinds)}, not this Transformer and a Pooling")
        for kind, module in zip(kinds[1:], modules[1:], strict=True):
            path = Path(module["path"])
            if path.anchor or ".." in path.parts:
                raise NiyetError(f"{path} is outside the checkpoint")
            config = self._config((path / "config.json").as_posix())
            if not config and kind != "Normalize":
                raise NiyetError(f"{path / 'config.json'} is missing")
            if module is modules[1]:
                self._add_pooling(config)
            elif kind != "Dropout":
                self._layers.append(self._layer(kind, path, config))
        settings = self._config(_SETTINGS)
        if name := settings.get("default_prompt_name"):
            self.prompt = settings["prompts"][name]
        if kept := settings.get("truncate_dim"):
            self._layers.append(lambda vector: vector[:kept])

    def _add_pooling(self, config: dict[str, Any]) -> None:
        flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
        flagged = [mode for key, mode in _FLAGS.items() if key in flags]
        modes = config.get("pooling_mode") or flagged or "mean"
        self.modes = [modes] if isinstance(modes, str) else modes
        if unknown := {*self.modes} - {*POOLINGS} | {*flags} - {*_FLAGS}:
            raise NiyetError(f"unknown pooling {', '.join(sorted(unknown))}")
        self.pools_prompt = config.get("include_prompt", True)

    def _layer(self, kind: str, path: Path, config: dict[str, Any]) -> Callable[[Tensor], Tensor]:
        ends = {config.get(f"module_{end}_name") for end in ("input", "output")}
        if other := ends - {None, "sentence_embedding"}:
            raise NiyetError(f"{path} works on {other.pop()}")
        if kind == "Normalize":
            return lambda vector: nn.functional.normalize(vector, dim=0)
        if kind == "Dense":
            return self._with_weights(_Dense(config), path)
        if kind == "LayerNorm":
            norm = nn.LayerNorm(config["dimension"])
            self._with_weights(nn.ModuleDict({"norm": norm}), path)
            return norm
        raise NiyetError(f"unknown module {kind}")

    def _with_weights(self, layer: nn.Module, path: Path) -> nn.Module:
        safe, pickled = (self._folder / path / name for name in WEIGHTS)
        if not (safe.is_file() or pickled.is_file()):
            raise NiyetError(f"{path} has no weights")
        layer.load_state_dict(
            load_file(safe) if safe.is_file() else torch.load(pickled, "cpu", weights_only=True)
        )
        self._files[(path / safe.name).as_posix()] = save(layer.state_dict())
        return layer

    def _config(self, name: str) -> Any:
        if config := read_config(self._folder / name):
            self._files[name] = json.dumps(config, indent=2).encode()
        return config


class _Dense(nn.Module):
    def __init__(self, config: dict[str, Any]) -> None:
        super().__init__()
        inputs, outputs = config["in_features"], config["out_features"]
        activation = config.get("activation_function", "torch.nn.Tanh")
        name = activation.rpartition(".")[2]
        if not activation.startswith("torch.nn.") or name not in _ACTIVATIONS:
            raise NiyetError(f"unknown activation {activation}")
        self.activation = getattr(nn, name)()
        # Without the random start, which would draw from a job's seeded generator.
        self.linear = nn.utils.skip_init(nn.Linear, inputs, outputs, bias=config.get("bias", True))
        self.residual: nn.Module | None = None
        if config.get("use_residual") and inputs == outputs:
            self.residual = nn.Identity()
        elif config.get("use_residual"):
            self.residual = nn.utils.skip_init(nn.Linear, inputs, outputs, bias=False)

    def forward(self, vector: Tensor) -> Any:
        result = self.activation(self.linear(vector))
        return result if self.residual is None else result + self.residual(vector)


def _kind(class_name: str) -> str:
    """The library has moved its classes between packages. Any other class keeps its full name."""
    own = class_name.startswith("sentence_transformers.")
    return class_name.rpartition(".")[2] if own else class_name
