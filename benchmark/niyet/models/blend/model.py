"""The blend family."""

import dataclasses
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax

from niyet import turkish
from niyet.data.dataset import Example
from niyet.models.blend.encoder import PrototypeEncoder
from niyet.models.blend.letters import LetterRestorer, word_counts
from niyet.models.blend.slips import SlipMender
from niyet.models.checkpoints import checkpoint_folder
from niyet.models.interface import Context, Probabilities
from niyet.models.parameters import BlendParameters
from niyet.models.storage import read_description, write_description
from niyet.models.tfidf_svm import TfidfSvm

_ENCODER, _NGRAMS = "encoder", "ngrams"
_NAME_WORD = re.compile(r"[A-ZÇĞİÖŞÜ]?[^\W\d_A-ZÇĞİÖŞÜ]+|[^\W\d_]+")
_UNLIKELIEST = 1e-12


class Blend:
    def __init__(self, **params: Any) -> None:
        self.params = BlendParameters(**params)

    def prepare(self) -> None:
        self._open(labels=2, slots=[])

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.labels = list(context.labels)
        self.restore = LetterRestorer.fit(example.text for example in examples)
        given = [*examples, *(_names(examples) if self.params.intent_names else ())]
        restored = [dataclasses.replace(e, text=self.restore(e.text)) for e in given]
        known = word_counts(example.text for example in restored)
        self.mend = SlipMender(known if self.params.mend_slips else {})
        self.ngrams = TfidfSvm(collocations=self.params.collocations)
        self.ngrams.fit(
            [Example(turkish.fold_letters(e.text), e.intent) for e in restored], context
        )
        slots = sorted({span.type for e in examples for span in e.entities if self.params.slots})
        torch.manual_seed(context.seed)
        self.encoder = self._open(len(self.labels), slots)
        self.encoder.fit(restored, context)

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        restored = [self.mend(self.restore(text)) for text in texts]
        folded = list(map(turkish.fold_letters, restored))
        counted = np.log(self.ngrams.predict_proba(folded) + _UNLIKELIEST)
        share = self.params.ngram_weight
        mixed = share * counted + (1 - share) * self.encoder.log_probabilities(restored)
        return np.asarray(softmax(mixed, axis=1))

    def save(self, folder: Path) -> None:
        params = self.params.model_dump(exclude={"checkpoint", "revision"})
        words = {"words": self.restore.counts, "known_words": self.mend.counts}
        write_description(folder, params=params, labels=self.labels, **words)
        self.encoder.save(folder / _ENCODER)
        self.ngrams.save(folder / _NGRAMS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_description(folder)
        model = cls(checkpoint=str(folder / _ENCODER), **saved["params"])
        model.labels, model.restore = saved["labels"], LetterRestorer(saved["words"])
        model.mend = SlipMender(saved.get("known_words", {}))
        model.encoder = model._open(len(model.labels), slots=[])
        model.encoder.load_prototypes(folder / _ENCODER)
        model.ngrams = TfidfSvm.load(folder / _NGRAMS)
        return model

    def _open(self, labels: int, slots: list[str]) -> PrototypeEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        return PrototypeEncoder(folder, self.params, labels, slots)


def _names(examples: Sequence[Example]) -> list[Example]:
    """Each intent's name as one more example: kart_iptal and KartIptal say `kart iptal`."""
    intents = sorted({example.intent for example in examples})
    texts = (" ".join(_NAME_WORD.findall(intent)) for intent in intents)
    return [Example(text, intent) for text, intent in zip(texts, intents, strict=True) if text]
