"""Tiny sentence-transformers checkpoints."""

import json

import torch
from safetensors.torch import save_file

from support.checkpoints import build

_draw = torch.Generator().manual_seed(0)
WEIGHT, BIAS = torch.randn(16, 32, generator=_draw) / 6, torch.randn(16, generator=_draw)
DENSE = {
    "in_features": 32,
    "out_features": 16,
    "bias": True,
    "activation_function": "torch.nn.modules.activation.Tanh",
}
LABSE = [("Pooling", {"pooling_mode_cls_token": True}), ("Dense", DENSE), ("Normalize", None)]
PROMPTED = {"prompts": {"query": "bakiye kart ", "passage": "x "}, "default_prompt_name": "query"}


def sentence_model(folder, modules, settings=None, pickled=False):
    listed = [{"path": "", "type": "sentence_transformers.models.Transformer"}]
    build(folder)
    for number, (kind, config) in enumerate(modules, 1):
        path = folder / f"{number}_{kind}"
        full_name = kind if "." in kind else f"sentence_transformers.models.{kind}"
        listed.append({"path": path.name, "type": full_name})
        if config is not None:
            path.mkdir()
            (path / "config.json").write_text(json.dumps(config))
        weights = {"linear.weight": WEIGHT, "linear.bias": BIAS}
        if kind == "Dense" and pickled:
            torch.save(weights, path / "pytorch_model.bin")
        elif kind == "Dense":
            save_file(weights, path / "model.safetensors")
    (folder / "modules.json").write_text(json.dumps(listed))
    (folder / "config_sentence_transformers.json").write_text(json.dumps(settings or {}))
    return folder
