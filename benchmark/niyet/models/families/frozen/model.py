"""The frozen family."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.linear_model import LogisticRegression

from niyet.collocations.lexicon import Lexicon, mine
from niyet.data.dataset import Example
from niyet.inference.heads import LinearHead, fit_linear
from niyet.inference.pooled import PooledPredictor, with_collocations
from niyet.inference.storage import read_description, write_description
from niyet.interface import Context, Probabilities
from niyet.models.families.frozen import FrozenParameters
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.sentence_modules import open_with_modules
from niyet.text.normalizer import fit_normalizer, load_normalizer

# Unit vectors are so small that scikit-learn's usual penalty, c = 1, would underfit them.
_C_SCALE = 20


class FrozenEncoder:
    def __init__(self, **params: Any) -> None:
        self.params = FrozenParameters(**params)

    def prepare(self) -> None:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        open_with_modules(folder, self.params, "cpu")

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        self.encoder, self.modules = open_with_modules(
            folder, self.params, context.device, shared=True
        )
        normalizer = fit_normalizer(self.params.normalize, examples)
        pooler = self.modules.unit_pooler(self.encoder)
        texts = [normalizer(example.text) for example in examples]
        vectors = np.stack(
            self.encoder.cached(texts, pooler, lambda fraction: context.progress(fraction, 1))
        )
        # Some encoders put all texts in one narrow cone; centred, their differences count.
        centre = vectors.mean(axis=0)
        spread = float(np.sqrt(((vectors - centre) ** 2).sum(axis=1).mean())) or 1.0
        regression = LogisticRegression(C=self.params.c * _C_SCALE, max_iter=1000)
        lexicon = mine(self.params.collocations, texts, context.warn)
        features = with_collocations((vectors - centre) / spread, lexicon, texts)
        head = fit_linear(regression, features, context.targets(examples), len(context.labels))
        own, joined = np.split(head.weights, [len(centre)])
        head = LinearHead(np.vstack([own / spread, joined]), head.bias - centre @ own / spread)
        self.predictor = PooledPredictor(normalizer, self.encoder, pooler, lexicon, head)
        self.labels = list(context.labels)

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        predictor = self.predictor
        texts = list(map(predictor.normalizer, texts))
        return predictor.probabilities(texts, self.encoder.cached(texts, predictor.pooler))

    def predict_proba_uncached(self, texts: Sequence[str]) -> Probabilities:
        """What a deployed model would have to do, and so what is timed."""
        return self.predictor.predict_proba(texts)

    def save(self, folder: Path) -> None:
        """As a checkpoint of sentence-transformers, with the head beside it."""
        write_description(
            folder,
            params=self.params.model_dump(exclude={"checkpoint", "revision"}),
            labels=self.labels,
            normalizer=self.predictor.normalizer.state(),
            collocations=asdict(self.predictor.lexicon),
        )
        for part in (self.encoder, self.modules, self.predictor.head):
            part.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_description(folder)
        model = cls(checkpoint=str(folder), **saved["params"])
        model.encoder, model.modules = open_with_modules(folder, model.params, "cpu")
        model.labels = saved["labels"]
        model.predictor = PooledPredictor(
            load_normalizer(saved.get("normalizer")),
            model.encoder,
            model.modules.unit_pooler(model.encoder),
            Lexicon.from_saved(saved.get("collocations")),
            LinearHead.load(folder),
        )
        return model
