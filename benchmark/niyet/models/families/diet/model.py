"""The DIET family."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import torch
from safetensors.torch import load, save_file

from niyet.data.dataset import Entity, Example
from niyet.inference.encoding import Encoder
from niyet.inference.entities.resolver import EntityResolver, normalized
from niyet.inference.storage import read_description, write_description
from niyet.interface import Context, Probabilities
from niyet.models.entities import without_overlaps
from niyet.models.entities.resolving import fit_resolver, without_slow_regexes
from niyet.models.families.diet import DietParameters
from niyet.models.families.diet.batching import Collator, Inputs
from niyet.models.families.diet.features import (
    Features,
    Featurizer,
    tag_count,
    to_entities,
    to_tags,
)
from niyet.models.families.diet.network import DietNetwork, Sizes
from niyet.models.families.diet.training import train
from niyet.models.hardware import resolve_precision
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.text import turkish
from niyet.text.normalizer import fit_normalizer, load_normalizer

if TYPE_CHECKING:
    from niyet.models.families.diet.dense import DenseFeaturizer

_PREDICTION_BATCH = 128
_WEIGHTS = "diet.safetensors"
_ENCODER = "encoder"


class Diet:
    def __init__(self, **params: Any) -> None:
        self.params = DietParameters(**params)
        self.dense: DenseFeaturizer | None = None

    @property
    def encoder(self) -> Encoder | None:
        return self.dense.encoder if self.dense else None

    def prepare(self) -> None:
        self._open_encoder("cpu")

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        precision = resolve_precision(self.params.precision, context.device, fp16=False)
        params = self.params.model_copy(update={"precision": precision})
        self.normalizer = fit_normalizer(params.normalize, examples)
        typed = without_overlaps(examples, context) if params.entity_recognition else examples
        examples = [normalized(example, self.normalizer) for example in typed]
        texts = [example.text for example in examples]
        self._open_encoder(context.device)
        self.labels = list(context.labels)
        self.types = sorted(
            {e.type for x in examples for e in x.entities if params.entity_recognition}
        )
        as_rasa = params.tokenizer == "whitespace"
        context = context if as_rasa else without_slow_regexes(context, examples)
        self.resolve = fit_resolver(examples, self.normalizer, context, as_rasa, typed)
        self.featurizer = Featurizer.fit(examples, context, params, self.normalizer.minimal_pairs)
        dense = self.dense.width if self.dense else 0
        tags = tag_count(self.types) if self.types else 0
        torch.manual_seed(context.seed)
        sizes = Sizes(self.featurizer.width, dense, len(self.labels), tags)
        self.network = DietNetwork(sizes, params).to(context.device)
        collate = self._collator(texts)
        if self.types:
            collate = dataclasses.replace(collate, tags=self._tags(collate.features, examples))
        self.history = train(self.network, collate, context.targets(examples), context)
        self.history.warn_if_undertrained(context)

    @torch.inference_mode()
    def predict_proba(self, texts: Sequence[str], cached: bool = True) -> Probabilities:
        collate = self._collator(list(map(self.normalizer, texts)), cached)
        scores = torch.cat([self.network.intent_scores(inputs) for inputs in _batches(collate)])
        return scores.double().softmax(dim=1).cpu().numpy()

    def predict_proba_uncached(self, texts: Sequence[str]) -> Probabilities:
        return self.predict_proba(texts, cached=False)

    def predict_entities_uncached(self, texts: Sequence[str]) -> list[list[Entity]] | None:
        return self.predict_entities(texts, cached=False)

    def predict_entities(
        self, texts: Sequence[str], cached: bool = True
    ) -> list[list[Entity]] | None:
        tag = partial(self._entities, cached=cached)
        return self.resolve.symbols.ignoring(tag, texts) if self.types else None

    @torch.inference_mode()
    def _entities(self, texts: Sequence[str], cached: bool) -> list[list[Entity]]:
        # Without a normaliser, offsets are those of the composed text, which the tokens come from.
        typed = texts if self.params.normalize else list(map(turkish.compose, texts))
        aligned = list(map(self.normalizer.aligned, typed))
        collate = self._collator([one.text for one in aligned], cached)
        tags = [path for inputs in _batches(collate) for path in self.network.entity_tags(inputs)]
        spans = map(to_entities, collate.features.tokens, tags, repeat(self.types))
        # Only roles depend on the intent.
        asks = texts and self.resolve.roles
        intents = self.predict_proba(texts, cached).argmax(axis=1).tolist() if asks else repeat(0)
        return list(map(self.resolve, spans, aligned, typed, intents))

    def save(self, folder: Path) -> None:
        write_description(
            folder,
            params=self.params.model_dump(),
            labels=self.labels,
            types=self.types,
            normalizer=self.normalizer.state(),
            **self.resolve.state(),
            featurizer=dataclasses.asdict(self.featurizer),
            sizes=self.network.sizes,
        )
        save_file(self.network.state_dict(), folder / _WEIGHTS)
        if self.dense:
            self.dense.save(folder / _ENCODER)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_description(folder)
        own_encoder = (
            {"checkpoint": str(folder / _ENCODER)} if saved["params"]["checkpoint"] else {}
        )
        model = cls(**saved["params"] | own_encoder)
        model._open_encoder("cpu")
        model.labels, model.types = saved["labels"], saved["types"]
        model.normalizer = load_normalizer(saved.get("normalizer"))
        model.resolve = EntityResolver.load(saved, model.normalizer)
        model.featurizer = Featurizer.from_saved(saved["featurizer"])
        model.network = DietNetwork(Sizes(*saved["sizes"]), model.params).eval()
        model.network.load_state_dict(load((folder / _WEIGHTS).read_bytes()))
        return model

    def _open_encoder(self, device: str) -> None:
        if settings := self.params.encoder():
            # Imported here, since transformers takes longer to load than diet-fast to train.
            from niyet.models.families.diet.dense import DenseFeaturizer

            folder = checkpoint_folder(settings.checkpoint, settings.revision)
            self.dense = DenseFeaturizer(folder, settings, device)

    def _collator(self, texts: Sequence[str], cached: bool = True) -> Collator:
        composed = [turkish.compose(text) for text in texts]
        features = self.featurizer.transform(composed)
        dense = None
        if self.dense:
            words = [
                tuple(text[token.start : token.end] for token in tokens)
                for text, tokens in zip(composed, features.tokens, strict=True)
            ]
            vectors = self.dense.transform(words, cached)
            dense = np.vstack([np.zeros_like(vectors[0][:1]), *vectors])
        shift = 0 if self.params.share_sparse_layer else self.featurizer.width
        return Collator(features, self.network.sparse_weight.device, shift, dense)

    def _tags(self, features: Features, examples: Sequence[Example]) -> Any:
        tags = np.zeros(len(features.words), dtype=np.int64)
        for tokens, rows, example in zip(features.tokens, features.rows, examples, strict=True):
            tags[rows[:-1]] = (
                to_tags(tokens, example.entities, self.types) if example.annotated else -1
            )
        return tags


def _batches(collate: Collator) -> Iterator[Inputs]:
    everything = range(len(collate.features.rows))
    for start in everything[::_PREDICTION_BATCH]:
        part = everything[start : start + _PREDICTION_BATCH]
        yield collate(part, [0] * len(part))
