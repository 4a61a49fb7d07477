"""Takes a loaded model apart: into its encoder, and the rest, which needs no torch."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from niyet.errors import InputError
from niyet.inference.exported import PREDICTORS, is_export
from niyet.inference.heads import COLLOCATION_WEIGHT, LinearHead
from niyet.inference.manifest import Manifest
from niyet.inference.pooled import Layer, PooledPredictor, Pooler

if TYPE_CHECKING:
    from niyet.export.encoder import EncoderSource

_OBSTACLES = {
    "rasa": "a Rasa pipeline runs only in Rasa",
    "diet": "DIET's network runs only in torch",
}
_HEAD_ACTIVATIONS = {"electra": "GELU", "distilbert": "ReLU"}
_NOT_SAVED: Any = None


class Parts(NamedTuple):
    save: Callable[[Path], None]
    """Writes all but the encoder."""
    encoder: "EncoderSource | None"


def require_exportable(manifest: Manifest) -> None:
    if is_export(manifest):
        raise InputError("it is an export already")
    if manifest.target or manifest.family not in PREDICTORS:
        reason = _OBSTACLES.get(manifest.family, "it runs code of its own")
        raise InputError(f"{reason}; export takes the families {', '.join(PREDICTORS)}")


def parts_of(model: Any, family: str) -> Parts:
    if family == "tfidf-svm":
        return Parts(model.save, None)
    return {"frozen": _frozen, "finetune": _finetune}.get(family, _blend)(model)


def _blend(model: Any) -> Parts:
    own = model.encoder
    return Parts(model.predictor.save, _encoder(own.model, own.tokenizer, own.layers))


def _frozen(model: Any) -> Parts:
    encoder, own = model.encoder, model.encoder.pooler
    pooler = Pooler(own.modes, [*own.layers, Layer("normalize")], own.skipped)
    predictor = PooledPredictor(model.normalizer, _NOT_SAVED, pooler, model.lexicon, model.head)
    return Parts(predictor.save, _encoder(encoder.model, encoder.tokenizer))


def _finetune(model: Any) -> Parts:
    from niyet.export.graph import activation_name, as_array, bias_of
    from niyet.models.nn.adapters import adapter_for

    classifier, config = model.model, model.model.config
    encoder, adapter = _encoder(classifier, model.tokenizer), adapter_for(classifier)
    assert adapter

    def layer(kind: Any, module: Any, **settings: Any) -> Layer:
        return Layer(kind, settings, {name: as_array(t) for name, t in module.named_parameters()})

    mean = "mean" in (model.params.pooling, getattr(config, "classifier_pooling", None))
    if adapter.dense:
        activation = _HEAD_ACTIVATIONS.get(config.model_type, "Tanh")
        layers = [Layer("layer_norm", {"epsilon": 1e-12})] if mean else []
        layers.append(layer("dense", adapter.dense, activation=activation))
    else:
        upper = classifier.head
        layers = [
            layer("dense", upper.dense, activation=activation_name(upper.act)),
            layer("layer_norm", upper.norm, epsilon=upper.norm.eps),
        ]
    weights = as_array(adapter.output.weight.T)
    if joined := model.network.collocations:
        weights = np.vstack([weights, as_array(joined.weight) / COLLOCATION_WEIGHT])
    head = LinearHead(weights, bias_of(adapter.output))
    pooler = Pooler(["mean" if mean else "cls"], layers)
    predictor = PooledPredictor(model.normalizer, _NOT_SAVED, pooler, model.lexicon, head)
    return Parts(predictor.save, encoder)


def _encoder(model: Any, tokenizer: Any, layers: Any = None) -> "EncoderSource":
    """By default, it gives the last layer's states."""
    from niyet.export.encoder import EncoderSource, require_known

    require_known(model.config)
    return EncoderSource(model, tokenizer, layers or [model.config.num_hidden_layers])
