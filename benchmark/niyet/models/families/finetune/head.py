"""A Hugging Face classification head: its start, and its forms for transformers and exports."""

import copy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from niyet.inference.heads import COLLOCATION_WEIGHT, LinearHead
from niyet.inference.pooled import Layer, Pooler
from niyet.models.nn.adapters import (
    activation_name,
    adapter_for,
    as_array,
    bias_of,
    require_exportable_architecture,
)
from niyet.models.nn.encoder import OWN_DEPTH
from niyet.models.nn.networks import Network, PackedNetwork
from niyet.models.nn.packing import Sequences

# The start's settings are among the family's defaults, which were chosen on MASSIVE's dev part.
_ROWS_AN_INTENT = 20
_HIDDEN_SCALE = 0.1  # tanh is then nearly linear, and the output layer fits head_learning_rate
_RIDGE = 1.0
_LOGIT_SCALE = 10.0
_NO_ROWS = -10.0  # the bias of an intent without one
_POOLING_GAIN = 1e5  # enough to drown a residual
# Of the head's hidden layer, where it isn't tanh.
_ACTIVATIONS = {"electra": "GELU", "distilbert": "ReLU"}


@torch.no_grad()
def fit_head(network: PackedNetwork, sequences: Sequences, targets: NDArray[np.int64]) -> None:
    """Starts a head on mean-pooled states as a ridge classifier on the frozen encoder.

    A random head takes many steps to catch up, and its gradients harm the encoder meanwhile.
    """
    own_rows = [np.flatnonzero(targets == intent) for intent in np.unique(targets)]
    rows = np.concatenate([own[:: -(-len(own) // _ROWS_AN_INTENT)] for own in own_rows])
    network.model.eval()
    pooled = network.apply(network.pooled, [sequences[i] for i in rows])
    if dense := network.adapter.dense:
        deviations = pooled.std(dim=0)
        scale = _HIDDEN_SCALE / (deviations + 0.1 * deviations.mean() + 1e-6)
        dense.weight.copy_(scale.diag())
        dense.bias.copy_(-scale * pooled.mean(dim=0))
        dense.requires_grad_(False)
    output, seen = network.adapter.output, []
    with output.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
        network.adapter.head(pooled)
    centre = seen[0].mean(dim=0)
    norm = (seen[0] - centre).square().sum(dim=1).mean().sqrt().clamp(min=1e-6)
    features = (seen[0] - centre) / norm
    wanted = functional.one_hot(torch.from_numpy(targets[rows]), output.out_features).to(features)
    gram = features.T @ features + _RIDGE * torch.eye(len(centre), device=centre.device)
    weights = torch.linalg.solve(gram, features.T @ wanted).T
    output.weight.copy_(_LOGIT_SCALE / norm * functional.normalize(weights))
    output.bias.copy_(_NO_ROWS * ~wanted.any(dim=0) - output.weight @ centre)


@torch.no_grad()
def with_pooling_layer(model: Any) -> Any:
    """The model for plain `transformers`, whose heads read the first token's state.

    It has one more layer, which writes the normalised mean over every token: its attention is
    uniform, its output drowns the residual, and its feed-forward part adds nothing.
    """
    config = copy.deepcopy(model.config)
    if hasattr(config, "classifier_pooling"):  # ModernBERT's head can take the mean itself
        return model
    deeper = {"num_hidden_layers": config.num_hidden_layers + 1}
    if groups := getattr(config, "num_hidden_groups", None):
        # ALBERT runs each group equally often, and pooling again changes nothing.
        layers = config.num_hidden_layers // groups * (groups + 1)
        deeper = {"num_hidden_groups": groups + 1, "num_hidden_layers": layers}
    config.update(deeper | {OWN_DEPTH: {key: getattr(config, key) for key in deeper}})
    with torch.device("meta"):
        extended = type(model)(config)
    weights = model.state_dict()
    added = {n: torch.zeros(t.shape) for n, t in extended.state_dict().items() if n not in weights}
    extended.load_state_dict(weights | added, assign=True)
    adapter = adapter_for(extended)
    assert adapter
    for block in adapter.blocks[
        model.config.num_hidden_layers * getattr(config, "inner_group_num", 1) :
    ]:
        nn.init.eye_(block.value.weight)
        nn.init.eye_(block.out_proj.weight).mul_(_POOLING_GAIN)
        for norm in (block.attention_norm, block.ffn_norm):
            norm.weight.fill_(1)
    return extended


def as_arrays(network: Network, mean: bool) -> tuple[Pooler, LinearHead]:
    """All that is above the encoder, for a `PooledPredictor`."""
    model, config = network.model, network.model.config
    require_exportable_architecture(config)
    adapter = adapter_for(model)
    assert adapter

    def layer(kind: Any, module: nn.Module, **settings: Any) -> Layer:
        return Layer(kind, settings, {name: as_array(t) for name, t in module.named_parameters()})

    mean = mean or getattr(config, "classifier_pooling", None) == "mean"
    if adapter.dense:
        activation = _ACTIVATIONS.get(config.model_type, "Tanh")
        layers = [Layer("layer_norm", {"epsilon": 1e-12})] if mean else []
        layers.append(layer("dense", adapter.dense, activation=activation))
    else:
        layers = [
            layer("dense", model.head.dense, activation=activation_name(model.head.act)),
            layer("layer_norm", model.head.norm, epsilon=model.head.norm.eps),
        ]
    weights = as_array(adapter.output.weight.T)
    if network.collocations:
        weights = np.vstack([weights, as_array(network.collocations.weight) / COLLOCATION_WEIGHT])
    return Pooler(["mean" if mean else "cls"], layers), LinearHead(weights, bias_of(adapter.output))
