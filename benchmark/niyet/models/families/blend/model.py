"""The blend family."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from scipy.special import softmax

from niyet.data.dataset import Example
from niyet.inference.description import read_description, write_description
from niyet.inference.entities import normalized
from niyet.models.families.blend import BlendParameters
from niyet.models.families.blend.encoder import PrototypeEncoder
from niyet.models.families.tfidf_svm import TfidfSvm
from niyet.models.interface import Context, Probabilities
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.text import turkish
from niyet.text.diacritics import DiacriticRestorer, word_counts
from niyet.text.normalizer import Normalizer
from niyet.text.typos import TypoCorrector

_ENCODER, _NGRAMS = "encoder", "ngrams"
_NAME_WORD = re.compile(r"[A-ZÇĞİÖŞÜ]?[^\W\d_A-ZÇĞİÖŞÜ]+|[^\W\d_]+")
_UNLIKELIEST = 1e-12


class Blend:
    normalize: Callable[[str], str]

    def __init__(self, **params: Any) -> None:
        self.params = BlendParameters(**params)
        self._for_ngrams: Callable[[str], str] = str

    def prepare(self) -> None:
        self._open(labels=2, types=[])

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.labels = list(context.labels)
        self.normalize = self.normalizer = Normalizer.fit(example.text for example in examples)
        given = [*examples, *(_names(examples) if self.params.intent_names else ())]
        cleaned = [normalized(example, self.normalizer) for example in given]
        known = word_counts(example.text for example in cleaned)
        self.correct = TypoCorrector(known if self.params.mend_slips else {})
        self.ngrams = TfidfSvm(collocations=self.params.collocations)
        self.ngrams.fit(cleaned, context)
        types = sorted({span.type for e in examples for span in e.entities if self.params.slots})
        torch.manual_seed(context.seed)
        self.encoder = self._open(len(self.labels), types)
        self.encoder.fit(cleaned, context)

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        cleaned = [self.correct(self.normalize(text)) for text in texts]
        ngrams = self.ngrams.predict_proba(list(map(self._for_ngrams, cleaned))) + _UNLIKELIEST
        weight = self.params.ngram_weight
        mixed = weight * np.log(ngrams) + (1 - weight) * self.encoder.log_probabilities(cleaned)
        return np.asarray(softmax(mixed, axis=1))

    def save(self, folder: Path) -> None:
        params = self.params.model_dump(exclude={"checkpoint", "revision"})
        words = {"normalizer": self.normalizer.state(), "known_words": self.correct.counts}
        write_description(folder, params=params, labels=self.labels, **words)
        self.encoder.save(folder / _ENCODER)
        self.ngrams.save(folder / _NGRAMS)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_description(folder)
        model = cls(checkpoint=str(folder / _ENCODER), **saved["params"])
        model.labels = saved["labels"]
        if "normalizer" in saved:
            model.normalize = model.normalizer = Normalizer(**saved["normalizer"])
        else:  # format 1 only restored diacritics, and folded them again for its SVM
            model.normalize = DiacriticRestorer(saved["words"])
            model._for_ngrams = turkish.ascii_fold
        model.correct = TypoCorrector(saved.get("known_words", {}))
        model.encoder = model._open(len(model.labels), types=[])
        model.encoder.load_prototypes(folder / _ENCODER)
        model.ngrams = TfidfSvm.load(folder / _NGRAMS)
        return model

    def _open(self, labels: int, types: list[str]) -> PrototypeEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        return PrototypeEncoder(folder, self.params, labels, types)


def _names(examples: Sequence[Example]) -> list[Example]:
    """Each intent's name as one more example: kart_iptal and KartIptal say `kart iptal`."""
    intents = sorted({example.intent for example in examples})
    texts = (" ".join(_NAME_WORD.findall(intent)) for intent in intents)
    return [Example(text, intent) for text, intent in zip(texts, intents, strict=True) if text]
