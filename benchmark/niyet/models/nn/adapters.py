"""Where each known architecture keeps its layers, so that they can run packed or be exported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from niyet.errors import InputError
from niyet.inference.pooled import ACTIVATIONS

TensorFunction = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Block:
    """A post-norm transformer layer. The dropouts are rates."""

    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    attention_dropout: float
    out_proj: nn.Linear
    out_dropout: float
    attention_norm: nn.LayerNorm
    ffn_in: nn.Linear
    activation: TensorFunction
    ffn_out: nn.Linear
    ffn_dropout: float
    ffn_norm: nn.LayerNorm


@dataclass(frozen=True)
class ArchitectureAdapter:
    blocks: list[Block]
    head: TensorFunction
    """From an utterance's pooled state to the logits."""
    dense: nn.Linear | None
    """The head's hidden layer, unless it is pretrained and has to stay."""
    output: nn.Linear
    project: TensorFunction = lambda embedded: embedded
    first_position: int = 0


def _bert_blocks(encoder: Any) -> list[Block]:
    return [
        Block(
            query=layer.attention.self.query,
            key=layer.attention.self.key,
            value=layer.attention.self.value,
            attention_dropout=layer.attention.self.dropout.p,
            out_proj=layer.attention.output.dense,
            out_dropout=layer.attention.output.dropout.p,
            attention_norm=layer.attention.output.LayerNorm,
            ffn_in=layer.intermediate.dense,
            activation=layer.intermediate.intermediate_act_fn,
            ffn_out=layer.output.dense,
            ffn_dropout=layer.output.dropout.p,
            ffn_norm=layer.output.LayerNorm,
        )
        for layer in encoder.layer
    ]


def _bert(model: Any) -> ArchitectureAdapter:
    def head(pooled: Tensor) -> Any:
        return model.classifier(model.dropout(model.bert.pooler(pooled[:, None])))

    return ArchitectureAdapter(
        _bert_blocks(model.bert.encoder), head, model.bert.pooler.dense, model.classifier
    )


def _roberta(model: Any) -> ArchitectureAdapter:
    return ArchitectureAdapter(
        _bert_blocks(model.roberta.encoder),
        lambda pooled: model.classifier(pooled[:, None]),
        model.classifier.dense,
        model.classifier.out_proj,
        first_position=model.config.pad_token_id + 1,
    )


def _electra(model: Any) -> ArchitectureAdapter:
    return ArchitectureAdapter(
        _bert_blocks(model.electra.encoder),
        lambda pooled: model.classifier(pooled[:, None]),
        model.classifier.dense,
        model.classifier.out_proj,
        project=getattr(model.electra, "embeddings_project", nn.Identity()),
    )


def _modernbert(model: Any) -> ArchitectureAdapter:
    """Its layers are pre-norm and rotary, so `PackedNetwork` runs them in place of blocks."""
    return ArchitectureAdapter(
        [], lambda pooled: model.classifier(model.drop(model.head(pooled))), None, model.classifier
    )


def _distilbert(model: Any) -> ArchitectureAdapter:
    blocks = [
        Block(
            query=layer.attention.q_lin,
            key=layer.attention.k_lin,
            value=layer.attention.v_lin,
            attention_dropout=layer.attention.dropout.p,
            out_proj=layer.attention.out_lin,
            out_dropout=0.0,
            attention_norm=layer.sa_layer_norm,
            ffn_in=layer.ffn.lin1,
            activation=layer.ffn.activation,
            ffn_out=layer.ffn.lin2,
            ffn_dropout=layer.ffn.dropout.p,
            ffn_norm=layer.output_layer_norm,
        )
        for layer in model.distilbert.transformer.layer
    ]
    return ArchitectureAdapter(
        blocks,
        lambda pooled: model.classifier(model.dropout(model.pre_classifier(pooled).relu())),
        model.pre_classifier,
        model.classifier,
    )


def _albert(model: Any) -> ArchitectureAdapter:
    config, encoder = model.config, model.albert.encoder
    repeats = config.num_hidden_layers / config.num_hidden_groups
    groups = [
        encoder.albert_layer_groups[int(i / repeats)] for i in range(config.num_hidden_layers)
    ]
    # ALBERT spells the tanh GELU out in eight operations; torch has the same formula as one.
    fused_gelu = nn.GELU(approximate="tanh") if config.hidden_act == "gelu_new" else None
    blocks = [
        Block(
            query=layer.attention.query,
            key=layer.attention.key,
            value=layer.attention.value,
            attention_dropout=layer.attention.attention_dropout.p,
            out_proj=layer.attention.dense,
            out_dropout=layer.attention.output_dropout.p,
            attention_norm=layer.attention.LayerNorm,
            ffn_in=layer.ffn,
            activation=fused_gelu or layer.activation,
            ffn_out=layer.ffn_output,
            ffn_dropout=0.0,
            ffn_norm=layer.full_layer_layer_norm,
        )
        for group in groups
        for layer in group.albert_layers
    ]
    return ArchitectureAdapter(
        blocks,
        lambda pooled: model.classifier(model.dropout(model.albert.pooler(pooled).tanh())),
        model.albert.pooler,
        model.classifier,
        project=encoder.embedding_hidden_mapping_in,
    )


_ADAPTERS = {
    "bert": _bert,
    "distilbert": _distilbert,
    "albert": _albert,
    "roberta": _roberta,
    "xlm-roberta": _roberta,
    "electra": _electra,
    "modernbert": _modernbert,
}


def adapter_for(model: Any) -> ArchitectureAdapter | None:
    describe = _ADAPTERS.get(model.config.model_type)
    if describe is None or getattr(model.config, "is_decoder", False):
        return None
    return describe(model)


def require_exportable_architecture(config: Any) -> None:
    kind = config.model_type + (" as a decoder" if getattr(config, "is_decoder", False) else "")
    if kind not in _ADAPTERS:
        raise InputError(f"its encoder is {kind}, and export takes {', '.join(_ADAPTERS)}")


def as_array(tensor: torch.Tensor) -> NDArray[np.float32]:
    return np.ascontiguousarray(tensor.detach().cpu().numpy(), dtype=np.float32)


def bias_of(layer: nn.Linear) -> NDArray[np.float32]:
    return as_array(torch.zeros(layer.out_features) if layer.bias is None else layer.bias)


def activation_name(function: Callable[[Any], Any]) -> str:
    """Found by its values, since transformers has several names and classes for each."""
    points = torch.linspace(-4, 4, 33)
    values = as_array(function(points.clone()))
    for name, known in ACTIVATIONS.items():
        if np.allclose(known(as_array(points)), values, rtol=0, atol=1e-5):
            return name
    raise InputError(f"its activation, {type(function).__name__}, isn't supported")
