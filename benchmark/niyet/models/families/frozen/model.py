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
from niyet.inference.pooled import with_collocations
from niyet.inference.storage import read_description, write_description
from niyet.interface import Context, Probabilities
from niyet.models.families.frozen import FrozenParameters
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.sentence_encoder import SentenceEncoder
from niyet.text.normalizer import fit_normalizer, load_normalizer

# Unit vectors are so small that scikit-learn's usual penalty, c = 1, would underfit them.
_C_SCALE = 20


class FrozenEncoder:
    def __init__(self, **params: Any) -> None:
        self.params = FrozenParameters(**params)

    def prepare(self) -> None:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        SentenceEncoder(folder, self.params, "cpu")

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        self.encoder = SentenceEncoder.shared(folder, self.params, context.device)
        self.normalizer = fit_normalizer(self.params.normalize, examples)
        texts = [self.normalizer(example.text) for example in examples]
        vectors = np.stack(
            self.encoder.embed_cached(texts, lambda fraction: context.progress(fraction, 1))
        )
        # Some encoders put all texts in one narrow cone; centred, their differences count.
        centre = vectors.mean(axis=0)
        spread = float(np.sqrt(((vectors - centre) ** 2).sum(axis=1).mean())) or 1.0
        regression = LogisticRegression(C=self.params.c * _C_SCALE, max_iter=1000)
        self.lexicon = mine(self.params.collocations, texts, context.warn)
        features = with_collocations((vectors - centre) / spread, self.lexicon, texts)
        head = fit_linear(regression, features, context.targets(examples), len(context.labels))
        own, joined = np.split(head.weights, [len(centre)])
        self.head = LinearHead(np.vstack([own / spread, joined]), head.bias - centre @ own / spread)
        self.labels = list(context.labels)

    def predict_proba(self, texts: Sequence[str], cached: bool = True) -> Probabilities:
        texts = list(map(self.normalizer, texts))
        vectors = self.encoder.embed_cached(texts) if cached else self.encoder.embed(texts)
        return self.head.probabilities(with_collocations(np.stack(vectors), self.lexicon, texts))

    def predict_proba_uncached(self, texts: Sequence[str]) -> Probabilities:
        """What a deployed model would have to do, and so what is timed."""
        return self.predict_proba(texts, cached=False)

    def save(self, folder: Path) -> None:
        params = self.params.model_dump(exclude={"checkpoint", "revision"})
        write_description(
            folder,
            params=params,
            labels=self.labels,
            normalizer=self.normalizer.state(),
            collocations=asdict(self.lexicon),
        )
        self.encoder.save(folder)
        self.head.save(folder)

    @classmethod
    def load(cls, folder: Path) -> Self:
        description = read_description(folder)
        model = cls(checkpoint=str(folder), **description["params"])
        model.encoder = SentenceEncoder(folder, model.params, "cpu")
        model.labels = description["labels"]
        model.normalizer = load_normalizer(description.get("normalizer"))
        model.lexicon = Lexicon.from_saved(description.get("collocations"))
        model.head = LinearHead.load(folder)
        return model
