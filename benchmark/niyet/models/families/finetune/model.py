"""The fine-tuning family."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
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
from niyet.models.nn.networks import Network, PackedNetwork, PaddedNetwork
from niyet.models.nn.packing import to_device, with_side_inputs
from niyet.models.nn.pretrained import by_length, load_weights, quietly, try_checkpoint
from niyet.models.nn.tokenization import load_tokenizer
from niyet.models.nn.trainer import train
from niyet.models.nn.vocabulary import compact_embeddings
from niyet.text.normalizer import fit_normalizer, load_normalizer

_PREDICTION_BATCH = 64
_COLLOCATIONS = "collocations.safetensors"


class FinetunedEncoder:
    def __init__(self, **params: Any) -> None:
        self.params = FinetuneParameters(**params)
        self.lexicon = Lexicon()

    def prepare(self) -> None:
        try_checkpoint(AutoModelForSequenceClassification, self.params)

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.normalizer = fit_normalizer(self.params.normalize, (e.text for e in examples))
        texts = [self.normalizer(example.text) for example in examples]
        self.lexicon = mine(self.params.collocations, texts, context.warn)
        torch.manual_seed(context.seed)
        self._open(checkpoint_folder(self.params.checkpoint, self.params.revision), context.labels)
        sequences = self._encode(texts)
        side_inputs = collocation_ids(self.lexicon, texts) if self.collocation_layer else None
        packed = isinstance(self.network, PackedNetwork)
        with (
            compact_embeddings(self.model, sequences)
            if packed
            else nullcontext(sequences) as inputs
        ):
            targets = context.targets(examples)
            self.history = train(
                self.network,
                inputs,
                targets,
                self.params,
                context,
                self.collocation_layer,
                side_inputs,
            )
        self.model.to(context.device).eval()
        self.history.warn_if_undertrained(context)

    @torch.inference_mode()
    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        """Always in fp32, so that an answer doesn't depend on the texts beside it."""
        texts = list(map(self.normalizer, texts))
        sequences = self._encode(texts)
        parts = list(by_length(sequences, _PREDICTION_BATCH))
        batches = [
            self.network.collate([sequences[i] for i in part], [0] * len(part), len(part))
            for part in parts
        ]
        if self.collocation_layer:
            side_inputs = collocation_ids(self.lexicon, texts)
            batches = [
                with_side_inputs(b, side_inputs[part])
                for b, part in zip(batches, parts, strict=True)
            ]
        sent = to_device(batches, self.model.device)
        logits = torch.cat([self.network(batch) for batch in sent])
        if self.collocation_layer:
            logits += torch.cat([self.collocation_layer(batch) for batch in sent])
        probabilities = np.empty(logits.shape)
        probabilities[np.concatenate(parts)] = logits.double().softmax(dim=1).cpu().numpy()
        return probabilities

    def save(self, folder: Path) -> None:
        params = self.params.model_dump(exclude={"checkpoint", "revision"})
        write_description(
            folder,
            params=params,
            labels=self.labels,
            normalizer=self.normalizer.state(),
            collocations=asdict(self.lexicon),
        )
        if self.collocation_layer:
            save_file(self.collocation_layer.state_dict(), folder / _COLLOCATIONS)
        with quietly():
            self.model.save_pretrained(folder)
        self.tokenizer.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_description(folder)
        model = cls(checkpoint=str(folder), **description["params"])
        model.normalizer = load_normalizer(description.get("normalizer"))
        model.lexicon = Lexicon.from_saved(description.get("collocations"))
        model._open(folder, description["labels"])
        if model.collocation_layer:
            model.collocation_layer.load_state_dict(load_file(folder / _COLLOCATIONS))
        return model

    def _open(self, folder: Path, labels: Sequence[str]) -> None:
        self.labels = list(labels)
        self.collocation_layer = (
            CollocationLayer(len(self.lexicon), len(labels)) if self.lexicon else None
        )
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
        self.network: Network = (
            PackedNetwork(self.model, adapter) if adapter else PaddedNetwork(self.model)
        )

    def _encode(self, texts: Sequence[str]) -> list[Any]:
        return [np.array(ids, dtype=np.int64) for ids in self.tokenizer(texts)]
