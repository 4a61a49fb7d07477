"""What a sentence-transformers checkpoint does around its encoder: a prompt, pooling and layers."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import save
from safetensors.torch import load_file
from transformers import AutoConfig

from niyet.errors import InputError, NiyetError, summarize
from niyet.inference.encoding import Encoded, Vectors
from niyet.inference.pooled import ACTIVATIONS, POOLINGS, Layer, Pooler
from niyet.models.nn.checkpoints import MODULES, WEIGHTS, read_config, require_known_modules
from niyet.models.nn.encoder import TorchEncoder, shared_encoder
from niyet.models.nn.parameters import PooledParameters, Pooling

_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_SETTINGS = "config_sentence_transformers.json"


class SentenceModules:
    """With `auto` the checkpoint's own, or the mean if it has none; else that pooling alone."""

    def __init__(self, folder: Path, pooling: Pooling, width: int) -> None:
        self.modes: list[str] = ["mean" if pooling == "auto" else pooling]
        self.prompt, self.pools_prompt, self.width = "", True, width
        self._layers: list[Layer] = []
        self._folder = folder
        self._files: dict[str, bytes] = {}
        if pooling != "auto":
            return
        require_known_modules(folder)
        try:
            self._read()
            token = Encoded(np.zeros((1, 2), np.int64), np.ones((1, 1, width), np.float32))
            self.width = len(self.pooler(0)("", token))
        except Exception as error:
            cause = summarize(error)
            raise InputError(
                f"can't follow the sentence-transformers modules of {folder} ({cause}); "
                "`pooling: mean` or `cls` takes the encoder without them"
            ) from None

    def pooler(self, prompt_tokens: int) -> Pooler:
        return Pooler(self.modes, self._layers, 0 if self.pools_prompt else prompt_tokens)

    def unit_pooler(self, encoder: TorchEncoder) -> Pooler:
        """It gives vectors of length 1."""
        own = self.pooler(encoder.tokenizer.prefix_length())
        return replace(own, layers=[*own.layers, Layer("normalize")])

    def save(self, folder: Path) -> None:
        for name, content in self._files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def _read(self) -> None:
        if not (self._folder / MODULES).is_file():
            self._add_pooling(self._config("1_Pooling/config.json"))
            return
        modules = self._config(MODULES)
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
            self._layers.append(Layer("truncate", {"width": kept}))

    def _add_pooling(self, config: dict[str, Any]) -> None:
        flags = [key for key, on in config.items() if key.startswith("pooling_mode_") and on]
        flagged = [mode for key, mode in _FLAGS.items() if key in flags]
        modes = config.get("pooling_mode") or flagged or "mean"
        self.modes = [modes] if isinstance(modes, str) else modes
        if unknown := {*self.modes} - {*POOLINGS} | {*flags} - {*_FLAGS}:
            raise NiyetError(f"unknown pooling {', '.join(sorted(unknown))}")
        self.pools_prompt = config.get("include_prompt", True)

    def _layer(self, kind: str, path: Path, config: dict[str, Any]) -> Layer:
        ends = {config.get(f"module_{end}_name") for end in ("input", "output")}
        if other := ends - {None, "sentence_embedding"}:
            raise NiyetError(f"{path} works on {other.pop()}")
        if kind == "Normalize":
            return Layer("normalize")
        if kind == "Dense":
            return self._dense(path, config)
        if kind == "LayerNorm":
            shapes = dict.fromkeys(["norm.weight", "norm.bias"], (config["dimension"],))
            weights = self._weights(path, shapes)
            arrays = {name.removeprefix("norm."): array for name, array in weights.items()}
            return Layer("layer_norm", {"epsilon": 1e-5}, arrays)
        raise NiyetError(f"unknown module {kind}")

    def _dense(self, path: Path, config: dict[str, Any]) -> Layer:
        inputs, outputs = config["in_features"], config["out_features"]
        activation = config.get("activation_function", "torch.nn.Tanh")
        name = activation.rpartition(".")[2]
        if not activation.startswith("torch.nn.") or name not in ACTIVATIONS:
            raise NiyetError(f"unknown activation {activation}")
        shapes: dict[str, tuple[int, ...]] = {"linear.weight": (outputs, inputs)}
        if config.get("bias", True):
            shapes["linear.bias"] = (outputs,)
        if config.get("use_residual") and inputs != outputs:
            shapes["residual.weight"] = (outputs, inputs)
        weights = self._weights(path, shapes)
        arrays = {name.removeprefix("linear."): array for name, array in weights.items()}
        settings = {"activation": name, "residual": bool(config.get("use_residual"))}
        return Layer("dense", settings, arrays)

    def _weights(self, path: Path, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Vectors]:
        safe, pickled = (self._folder / path / name for name in WEIGHTS)
        if not (safe.is_file() or pickled.is_file()):
            raise NiyetError(f"{path} has no weights")
        read = load_file(safe) if safe.is_file() else torch.load(pickled, "cpu", weights_only=True)
        weights = {name: one.detach().float().numpy().copy() for name, one in read.items()}
        if {name: array.shape for name, array in weights.items()} != shapes:
            raise NiyetError(f"the weights of {path} don't fit its config")
        self._files[(path / safe.name).as_posix()] = save(weights)
        return weights

    def _config(self, name: str) -> Any:
        if config := read_config(self._folder / name):
            self._files[name] = json.dumps(config, indent=2).encode()
        return config


def open_with_modules(
    folder: Path, params: PooledParameters, device: str, shared: bool = False
) -> tuple[TorchEncoder, SentenceModules]:
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    modules = SentenceModules(folder, params.pooling, config.hidden_size)
    prompted = params.model_copy(update={"prefix": params.prefix or modules.prompt})
    if shared:
        return shared_encoder(folder, prompted, device, params.pooling), modules
    return TorchEncoder.open(folder, prompted, device), modules


def _kind(class_name: str) -> str:
    """The library has moved its classes between packages. Any other class keeps its full name."""
    own = class_name.startswith("sentence_transformers.")
    return class_name.rpartition(".")[2] if own else class_name
