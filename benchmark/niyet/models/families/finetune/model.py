"""The fine-tuning family."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load, save_file
from transformers import AutoModelForSequenceClassification

from niyet.collocations.lexicon import Lexicon, mine
from niyet.data.dataset import Example
from niyet.errors import InputError
from niyet.inference.pooled import PooledPredictor
from niyet.inference.storage import read_description, write_description
from niyet.interface import Context, Probabilities
from niyet.models.families.finetune import FinetuneParameters
from niyet.models.families.finetune.head import as_arrays, fit_head, with_pooling_layer
from niyet.models.nn.adapters import adapter_for
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.encoder import TorchEncoder, load_weights, quietly
from niyet.models.nn.networks import (
    CollocationLayer,
    Network,
    PackedNetwork,
    SideInputs,
    collocation_ids,
)
from niyet.models.nn.packing import Sequences
from niyet.models.nn.tokenization import load_tokenizer
from niyet.models.nn.trainer import compact_embeddings, default_epochs, train
from niyet.text.normalizer import fit_normalizer, load_normalizer

_COLLOCATIONS = "collocations.safetensors"
# Chosen on MASSIVE's dev part, and on small draws from the train parts of it and BANKING77.
_ENOUGH_EPOCHS, _ENOUGH_STEPS = 10, 100
_FEW_ROWS = 2000
_ALBERT_DROPOUT = 0.1


class FinetunedEncoder:
    def __init__(self, **params: Any) -> None:
        self.params = FinetuneParameters(**params)
        self.lexicon = Lexicon()

    def prepare(self) -> None:
        self._open(["a", "b"])

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.normalizer = fit_normalizer(self.params.normalize, examples)
        texts = [self.normalizer(example.text) for example in examples]
        self.lexicon = mine(self.params.collocations, texts, context.warn)
        torch.manual_seed(context.seed)
        self._open(context.labels)
        sequences, side = self.tokenizer(texts), collocation_ids(self.lexicon, texts)
        packed = isinstance(self.network, PackedNetwork)
        with compact_embeddings(self.model, sequences) if packed else nullcontext(sequences) as ids:
            self._train(examples, ids, side, context)
        self.model.to(context.device).eval()
        self.history.warn_if_undertrained(context)

    def _train(
        self, examples: Sequence[Example], ids: Sequences, side: SideInputs, context: Context
    ) -> None:
        network, targets = self.network, context.targets(examples)
        size, epochs = _schedule(self.params, len(ids), len(set(targets)))
        if isinstance(network, PackedNetwork) and self.params.pooling == "mean":
            self.model.to(context.device)
            fit_head(network, ids, targets)
            # Trained embeddings learn the rows by heart, and leave unseen words behind.
            self.model.get_input_embeddings().requires_grad_(False)
        params = self.params.model_copy(update={"batch_size": size, "epochs": epochs})
        self.history = train(network, ids, targets, params, context, side)

    @torch.inference_mode()
    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        """Always in fp32, so that a prediction doesn't depend on the texts beside it."""
        texts = list(map(self.normalizer, texts))
        logits = self.network.logits(self.tokenizer(texts), collocation_ids(self.lexicon, texts))
        return logits.double().softmax(dim=1).cpu().numpy()

    @property
    def predictor(self) -> PooledPredictor:
        """For an export. `predict_proba` keeps to the network, which takes any architecture."""
        pooler, head = as_arrays(self.network, self.params.pooling == "mean")
        return PooledPredictor(self.normalizer, self.encoder, pooler, self.lexicon, head)

    @property
    def encoder(self) -> TorchEncoder:
        return TorchEncoder(self.model.base_model, self.tokenizer)

    def save(self, folder: Path) -> None:
        params = self.params.model_dump(exclude={"checkpoint", "revision"})
        write_description(
            folder,
            params=params,
            labels=self.labels,
            normalizer=self.normalizer.state(),
            collocations=asdict(self.lexicon),
        )
        if self.network.collocations:
            save_file(self.network.collocations.state_dict(), folder / _COLLOCATIONS)
        model = with_pooling_layer(self.model) if self.params.pooling == "mean" else self.model
        with quietly():
            model.save_pretrained(folder)
        self.tokenizer.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_description(folder)
        model = cls(checkpoint=str(folder), **{"pooling": "cls"} | description["params"])
        model.normalizer = load_normalizer(description.get("normalizer"))
        model.lexicon = Lexicon.from_saved(description.get("collocations"))
        model._open(description["labels"])
        if model.network.collocations:
            model.network.collocations.load_state_dict(load((folder / _COLLOCATIONS).read_bytes()))
        return model

    def _open(self, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        self.tokenizer = load_tokenizer(folder, self.params)
        self.model = load_weights(
            AutoModelForSequenceClassification,
            folder,
            id2label=dict(enumerate(labels)),
            label2id={label: column for column, label in enumerate(labels)},
            problem_type="single_label_classification",
        )
        if getattr(self.model.config, "pad_token_id", None) is None:
            self.model.config.pad_token_id = self.tokenizer.pad_id
        if self.params.tuned_path and self.params.pooling != "cls":
            _give_albert_dropout(self.model)
        adapter = adapter_for(self.model) if self.params.tuned_path else None
        mean = self.params.pooling == "mean" or (self.params.pooling == "auto" and bool(adapter))
        if mean and not adapter:
            raise InputError("pooling: mean needs sequence packing; leave it at auto")
        self.params = self.params.model_copy(update={"pooling": "mean" if mean else "cls"})
        if mean and hasattr(self.model.config, "classifier_pooling"):
            self.model.config.classifier_pooling = "mean"
        self.network = PackedNetwork(self.model, adapter, mean) if adapter else Network(self.model)
        if self.lexicon:
            self.network.collocations = CollocationLayer(len(self.lexicon), len(labels))


def _give_albert_dropout(model: Any) -> None:
    """It ships with none, so a fitted head gets every row right and leaves it little to learn."""
    if model.config.model_type == "albert":
        for module in model.base_model.modules():
            if isinstance(module, torch.nn.Dropout):
                module.p = module.p or _ALBERT_DROPOUT


def _schedule(params: FinetuneParameters, rows: int, intents: int) -> tuple[int, int]:
    """The batch size and epochs. A fitted head needs few epochs, and few rows small batches."""
    fitted = params.pooling == "mean"
    size = params.batch_size or (16 if fitted and rows < _FEW_ROWS else 32)
    usual = default_epochs(rows, intents, size)
    enough = max(_ENOUGH_EPOCHS, math.ceil(_ENOUGH_STEPS / math.ceil(rows / size)))
    return size, params.epochs or (min(usual, enough) if fitted else usual)
