"""Writes a transformer encoder as the folder that `OnnxEncoder` opens."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from google.protobuf.message import EncodeError
from numpy.typing import NDArray
from torch import nn
from transformers import AutoModelForSequenceClassification

from niyet.errors import InputError
from niyet.exports.graph import RUNTIME, Graph
from niyet.exports.vocabulary import Alphabet, kept_ids, standalone, with_only
from niyet.inference.onnx_encoder import GRAPH, INPUT, TOKENIZER
from niyet.inference.storage import write_description
from niyet.models.nn.adapters import ArchitectureAdapter, adapter_for, as_array
from niyet.models.nn.encoder import TorchEncoder


def write_encoder(
    encoder: TorchEncoder, folder: Path, int8: bool, alphabet: Alphabet | None
) -> None:
    """Without an alphabet, it keeps the whole vocabulary."""
    source, tokenizer = encoder.tokenizer, standalone(encoder.tokenizer)
    ids = kept_ids(tokenizer, source, alphabet)
    try:
        content = _graph(encoder, ids, int8).SerializeToString()
    except EncodeError:
        raise InputError("its encoder would pass ONNX's limit of 2 GB") from None
    write_description(
        folder,
        layers=list(encoder.layers),
        lowercase=source.lowercase,
        prefix=source.prefix,
        pad_id=int(ids.searchsorted(source.pad_id)),
    )
    (folder / TOKENIZER).write_text(with_only(tokenizer, ids), encoding="utf-8")
    (folder / GRAPH).write_bytes(content)


def _adapter(model: Any) -> ArchitectureAdapter:
    """Adapters take a classifier, so the encoder gets a head without weights."""
    with torch.device("meta"):
        classifier = AutoModelForSequenceClassification.from_config(model.config)
    setattr(classifier, classifier.base_model_prefix, model.base_model)
    adapter = adapter_for(classifier)
    assert adapter
    return adapter


@torch.no_grad()
def _graph(encoder: TorchEncoder, tokens: NDArray[np.int64], int8: bool) -> onnx.ModelProto:
    """Its ids are positions in `tokens`, the ids that are kept."""
    graph, model = Graph(int8), encoder.model
    table = as_array(model.get_input_embeddings().weight)
    # A tokenizer may list special tokens that have no embedding, and that no text gives.
    words = graph.lookup(table.take(tokens, axis=0, mode="clip"), INPUT)
    length = graph.add("Shape", INPUT, start=1)
    each = _modernbert_states if model.config.model_type == "modernbert" else _bert_states
    states = list(each(graph, model, words, length, encoder.tokenizer.max_length))
    return graph.model([states[layer] for layer in encoder.layers])


def _bert_states(
    graph: Graph, encoder: Any, words: str, length: str, max_length: int
) -> Iterator[str]:
    """The embeddings, and then each layer's states."""
    adapter, embeddings = _adapter(encoder), encoder.embeddings
    positions = embeddings.position_embeddings.weight[adapter.first_position :][:max_length]
    if hasattr(embeddings, "token_type_embeddings"):
        positions = positions + embeddings.token_type_embeddings.weight[0]
    own = graph.add("Slice", graph.constant(positions), graph.constant([0]), length)
    states = graph.layer_norm(graph.add("Add", words, own), embeddings.LayerNorm)
    if isinstance(adapter.project, nn.Linear):
        states = graph.linear(states, adapter.project)
    yield states
    heads = encoder.config.num_attention_heads
    blocks_a_layer = len(adapter.blocks) // encoder.config.num_hidden_layers
    for number, block in enumerate(adapter.blocks, 1):
        joined = graph.split(graph.linear(states, block.query, block.key, block.value), 3)
        attended = graph.add("MultiHeadAttention", *joined, num_heads=heads, domain=RUNTIME)
        update = graph.linear(attended, block.out_proj, outliers=False)
        states = graph.layer_norm(graph.add("Add", states, update), block.attention_norm)
        hidden = graph.activation(graph.linear(states, block.ffn_in), block.activation)
        update = graph.linear(hidden, block.ffn_out)
        states = graph.layer_norm(graph.add("Add", states, update), block.ffn_norm)
        if number % blocks_a_layer == 0:
            yield states


def _modernbert_states(
    graph: Graph, encoder: Any, words: str, length: str, max_length: int
) -> Iterator[str]:
    config, heads = encoder.config, encoder.config.num_attention_heads
    positions, zero = torch.arange(max_length), graph.constant([0])
    rotations = {
        kind: [
            graph.constant(angles[0].chunk(2, dim=1)[0])
            for angles in encoder.rotary_emb(torch.zeros(1), positions[None], kind)
        ]
        for kind in sorted(set(config.layer_types))
    }
    window = _window_bias(graph, length, max_length, config.sliding_window)
    states = graph.layer_norm(words, encoder.embeddings.norm)
    for layer, kind in zip(encoder.layers, config.layer_types, strict=True):
        yield states
        normed = graph.layer_norm(states, layer.attn_norm)
        query, key, value = graph.split(graph.linear(normed, layer.attn.Wqkv), 3)
        query, key = (
            graph.add("RotaryEmbedding", one, zero, *rotations[kind], domain=RUNTIME)
            for one in (query, key)
        )
        bias = ["", "", window] if kind == "sliding_attention" else []
        attended = graph.add(
            "MultiHeadAttention", query, key, value, *bias, num_heads=heads, domain=RUNTIME
        )
        states = graph.add("Add", states, graph.linear(attended, layer.attn.Wo))
        normed = graph.layer_norm(states, layer.mlp_norm)
        hidden, gate = graph.split(graph.linear(normed, layer.mlp.Wi), 2)
        gated = graph.add("Mul", graph.activation(hidden, layer.mlp.act), gate)
        states = graph.add("Add", states, graph.linear(gated, layer.mlp.Wo))
    yield graph.layer_norm(states, encoder.final_norm)


def _window_bias(graph: Graph, length: str, max_length: int, reach: int) -> str:
    """Of shape (1, 1, tokens, tokens). It keeps a token from attending further than `reach`."""
    own = graph.add("Slice", graph.constant(np.arange(max_length)), graph.constant([0]), length)
    column = graph.add("Reshape", own, graph.constant([1, 1, -1, 1]))
    distances = graph.add("Abs", graph.add("Sub", column, own))
    too_far = graph.add("Greater", distances, graph.constant(reach))
    return graph.add("Where", too_far, *map(graph.constant, np.array([-1e30, 0], np.float32)))
