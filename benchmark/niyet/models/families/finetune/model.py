"""The fine-tuning family."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSequenceClassification

from niyet.collocations.features import mine
from niyet.collocations.lexicon import Lexicon
from niyet.data.dataset import Example
from niyet.inference.description import read_description, write_description
from niyet.models.families.finetune import FinetuneParameters
from niyet.models.interface import Context, Probabilities
from niyet.models.nn.adapters import adapter_for
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.collocation_layer import CollocationLayer, collocation_ids
from niyet.models.nn.networks import Network, PackedNetwork
from niyet.models.nn.pretrained import load_weights, quietly
from niyet.models.nn.tokenization import load_tokenizer
from niyet.models.nn.trainer import train
from niyet.models.nn.vocabulary import compact_embeddings
from niyet.text.normalizer import fit_normalizer, load_normalizer

_COLLOCATIONS = "collocations.safetensors"


class FinetunedEncoder:
    def __init__(self, **params: Any) -> None:
        self.params = FinetuneParameters(**params)
        self.lexicon = Lexicon()

    def prepare(self) -> None:
        self._open(["a", "b"])

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.normalizer = fit_normalizer(self.params.normalize, (e.text for e in examples))
        texts = [self.normalizer(example.text) for example in examples]
        self.lexicon = mine(self.params.collocations, texts, context.warn)
        torch.manual_seed(context.seed)
        self._open(context.labels)
        sequences, side = self.tokenizer(texts), collocation_ids(self.lexicon, texts)
        packed, targets = isinstance(self.network, PackedNetwork), context.targets(examples)
        with compact_embeddings(self.model, sequences) if packed else nullcontext(sequences) as ids:
            self.history = train(self.network, ids, targets, self.params, context, side)
        self.model.to(context.device).eval()
        self.history.warn_if_undertrained(context)

    @torch.inference_mode()
    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        """Always in fp32, so that a prediction doesn't depend on the texts beside it."""
        texts, network = list(map(self.normalizer, texts)), self.network
        logits = network.apply(
            lambda batch: network.with_collocations(network(batch), batch),
            self.tokenizer(texts),
            collocation_ids(self.lexicon, texts),
        )
        return logits.double().softmax(dim=1).cpu().numpy()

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
        with quietly():
            self.model.save_pretrained(folder)
        self.tokenizer.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_description(folder)
        model = cls(checkpoint=str(folder), **description["params"])
        model.normalizer = load_normalizer(description.get("normalizer"))
        model.lexicon = Lexicon.from_saved(description.get("collocations"))
        model._open(description["labels"])
        if model.network.collocations:
            model.network.collocations.load_state_dict(load_file(folder / _COLLOCATIONS))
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
        adapter = adapter_for(self.model) if self.params.tuned_path else None
        self.network = PackedNetwork(self.model, adapter) if adapter else Network(self.model)
        if self.lexicon:
            self.network.collocations = CollocationLayer(len(self.lexicon), len(labels))
