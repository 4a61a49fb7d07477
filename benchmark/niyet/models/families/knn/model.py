"""The knn family."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from niyet.data.dataset import Example
from niyet.inference.encoding import Encoder
from niyet.inference.storage import read_description, write_description
from niyet.interface import Context, Probabilities
from niyet.models.families.knn import KnnParameters
from niyet.models.neighbours import Neighbours, nearest

_TEMPERATURE = 0.07  # of the weighted vote in Wu et al. (2018), arXiv 1805.01978
_TEXTS_A_BATCH = 256  # each has a similarity to every training row


class NearestNeighbours:
    def __init__(self, **params: Any) -> None:
        self.params = KnnParameters(**params)

    @property
    def encoder(self) -> Encoder | None:
        return self.neighbours.encoder

    def prepare(self) -> None:
        Neighbours.prepare(self.params)

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.labels, self.targets = list(context.labels), context.targets(examples)
        self.neighbours = Neighbours.fit(self.params, examples, context)

    def predict_proba(self, texts: Sequence[str], cached: bool = True) -> Probabilities:
        # One vote of no similarity is spread over all intents, so a text near no row is unsure.
        votes = np.full((len(texts), len(self.labels)), 1 / len(self.labels))
        for start in range(0, len(texts), _TEXTS_A_BATCH):
            batch = self.neighbours.similarities(texts[start : start + _TEXTS_A_BATCH], cached)
            for own, similarities in zip(votes[start:], batch, strict=False):
                rows = nearest(similarities, self.params.examples)
                weights = np.expm1(similarities[rows].clip(0).astype(float) / _TEMPERATURE)
                np.add.at(own, self.targets[rows], weights)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predict_proba_uncached(self, texts: Sequence[str]) -> Probabilities:
        """What a deployed model would have to do, and so what is timed."""
        return self.predict_proba(texts, cached=False)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_description(
            folder,
            params=self.params.model_dump(exclude={"checkpoint", "revision"}),
            labels=self.labels,
            targets=self.targets.tolist(),
            **self.neighbours.save(folder),
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_description(folder)
        model = cls(**saved["params"])
        model.labels, model.targets = saved["labels"], np.array(saved["targets"])
        model.neighbours = Neighbours.load(folder, model.params, saved)
        return model
