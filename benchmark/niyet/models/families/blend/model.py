"""The family `instant`, which fits a `BlendPredictor` on a frozen encoder."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from niyet.collocations.lexicon import mine
from niyet.data.dataset import Entity, Example
from niyet.data.duplicates import Duplicates
from niyet.data.folds import held_out_folds
from niyet.inference.blend import (
    CHARACTER_NGRAMS,
    WORD_NGRAMS,
    BlendPredictor,
    BlendV1Predictor,
    DistancePenalty,
    Embedded,
    load_predictor,
    unit_vectors,
)
from niyet.inference.calibration import Calibration, Floats
from niyet.inference.encoding import Vectors
from niyet.inference.entities.resolver import normalized
from niyet.inference.exported import ENCODER
from niyet.inference.heads import NEVER, LinearHead
from niyet.inference.ngrams import NgramFeatures
from niyet.inference.storage import read_description
from niyet.interface import Context, Probabilities
from niyet.models.entities import fit_tagger
from niyet.models.families.blend import InstantParameters
from niyet.models.families.blend.heads import (
    USUAL_WEIGHTS,
    best_weights,
    fit_heads,
    mixed,
)
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.encoder import TorchEncoder, shared_encoder
from niyet.text.normalizer import Normalizer

Mask = NDArray[np.bool_]
_MOST_ROWS_KEPT = 20_000  # each prediction is compared with them all
_ENOUGH_ROWS = 1000
# Training rows are all in scope, so they can't say what dissimilarity should cost. This is in
# log-odds for a standard deviation, and was chosen on CLINC150's dev part.
_PENALTY, _LEAST_DEVIATION = 1.0, 0.03
_NAME_WORD = re.compile(r"[A-ZÇĞİÖŞÜ]?[^\W\d_A-ZÇĞİÖŞÜ]+|[^\W\d_]+")


class Instant:
    parameters: ClassVar[type[InstantParameters]] = InstantParameters
    frozen: ClassVar[bool] = True
    """If not, the encoder has learned every row, so none is left to weigh the heads on."""
    shrinkage: ClassVar[float] = 1.0
    """Of the covariance within intents, in units of its mean variance."""
    predictor: BlendPredictor | BlendV1Predictor

    def __init__(self, **params: Any) -> None:
        self.params = self.parameters(**params)

    def prepare(self) -> None:
        self._pretrained()

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.labels = list(context.labels)
        normalizer = Normalizer.fit(examples)
        names = intent_names(examples) if self.params.intent_names else []
        rows = [normalized(example, normalizer) for example in (*examples, *names)]
        texts = [row.text for row in rows]
        tagged = self.params.slots and any(row.entities for row in rows)
        self.encoder = self._fit_encoder(rows, tagged, context)

        def report(fraction: float) -> None:
            if self.frozen:  # or the progress would start again after the last epoch
                context.progress(fraction, 1)

        embedded = self.encoder.cached(texts, partial(Embedded.of, tagged=tagged), report)
        vectors, words = np.stack([one.means for one in embedded]), [one.words for one in embedded]
        centres = vectors.mean(axis=0)
        vectors = unit_vectors(vectors, centres)
        lexicon = mine(self.params.collocations, texts, context.warn)
        ngrams = NgramFeatures(WORD_NGRAMS, CHARACTER_NGRAMS, normalizer, lexicon)
        duplicates = Duplicates.of(examples)
        folds = held_out_folds(examples, context.seed, _ENOUGH_ROWS, duplicates)
        folds = [np.pad(held, (0, len(names))) for held in folds if self.frozen]
        dense_head, ngram_head = self._fit_heads(vectors, ngrams, rows, folds, context)
        kept = kept_rows(context.targets(rows), context.seed)
        groups = np.pad(duplicates.numbers(), (0, len(names)), constant_values=-1)
        own = slice(len(examples))
        self.predictor = BlendPredictor(
            self.encoder,
            ngrams,
            centres,
            dense_head,
            ngram_head,
            vectors[kept, -1],
            Calibration(),
            fit_distance_penalty(vectors[kept, -1], groups[kept]),
            fit_tagger(rows[own], words[own], normalizer, context, examples) if tagged else None,
        )

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
        if isinstance(self.predictor, BlendV1Predictor):
            return self.predictor.predict_proba(texts)
        return self.predictor.predict_proba(texts, self.encoder.cached)

    def predict_proba_uncached(self, texts: Sequence[str]) -> Probabilities:
        """What a deployed model would have to do, and so what is timed."""
        return self.predictor.predict_proba(texts)

    def predict_entities(self, texts: Sequence[str]) -> list[list[Entity]] | None:
        return self.predictor.predict_entities(texts)

    def save(self, folder: Path) -> None:
        params = self.params.model_dump(exclude={"checkpoint", "revision"})
        self.predictor.save(folder, params=params, labels=self.labels)
        self.encoder.save(folder / ENCODER)

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = read_description(folder)
        model = cls(checkpoint=str(folder / ENCODER), **saved["params"])
        model.labels, model.encoder = saved["labels"], model._pretrained()
        model.predictor = load_predictor(folder, model.encoder)
        return model

    def _pretrained(self) -> TorchEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        return TorchEncoder.open(folder, self.params, "cpu", lower_layers=True)

    def _fit_encoder(self, rows: Sequence[Example], tagged: bool, context: Context) -> TorchEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        pooling = "layers and words" if tagged else "layers"
        return shared_encoder(folder, self.params, context.device, pooling, lower_layers=True)

    def _fit_heads(
        self,
        vectors: Vectors,
        ngrams: NgramFeatures,
        rows: Sequence[Example],
        folds: list[Mask],
        context: Context,
    ) -> tuple[LinearHead, LinearHead]:
        """The heads learn from every row. Their weights come from the folds."""
        dense, targets = vectors.reshape(len(rows), -1), context.targets(rows)
        sparse = ngrams.transform([row.text for row in rows], fit=True)
        width = len(context.labels)
        fit = partial(fit_heads, width=width, seed=context.seed, shrinkage=self.shrinkage)
        parts = [(np.empty((0, width, 3)), targets[:0])]
        for held in folds:
            heads = fit(dense[~held], sparse[~held], targets[~held])
            inputs = dense[held], dense[held], sparse[held]
            own = np.stack([head.scores(x) for head, x in zip(heads, inputs, strict=True)], axis=-1)
            parts.append((own, targets[held]))
        scores, golds = map(np.concatenate, zip(*parts, strict=True))
        usable = scores[np.arange(len(golds)), golds, 0] > NEVER / 2
        weights = self._weights(scores[usable], golds[usable])
        *for_dense, svm = fit(dense, sparse, targets)
        return mixed(for_dense, weights[:2]), mixed([svm], weights[2:])

    def _weights(self, scores: Floats, golds: NDArray[np.int64]) -> Floats:
        usual, fraction = USUAL_WEIGHTS, self.params.ngram_weight
        if fraction is None:
            return best_weights(scores, golds, usual)
        dense = best_weights(scores[..., :2], golds, usual[:2])
        ngrams = best_weights(scores[..., 2:], golds, usual[2:])
        return np.append((1 - fraction) * dense, fraction * ngrams)


def fit_distance_penalty(rows: Vectors, groups: NDArray[np.int64]) -> DistancePenalty:
    """From each row's nearest neighbour in another group of duplicates. A name's group is -1."""
    sample = np.flatnonzero(groups >= 0)[:: len(rows) // _ENOUGH_ROWS + 1]
    nearest = np.where(groups[sample, None] == groups, -1, rows[sample] @ rows.T).max(axis=1)
    deviation = max(float(nearest.std()), _LEAST_DEVIATION)
    return DistancePenalty(float(nearest.mean()), _PENALTY / deviation)


def kept_rows(targets: NDArray[np.int64], seed: int) -> Mask:
    """Those that a text is compared with. If they are too many, the largest intents lose rows."""
    shuffled = np.random.default_rng(seed).permutation(len(targets))
    by_intent = shuffled[np.argsort(targets[shuffled], kind="stable")]
    ranks = np.arange(len(targets)) - np.searchsorted(targets[by_intent], targets[by_intent])
    kept = np.zeros(len(targets), dtype=bool)
    kept[by_intent[np.argsort(ranks, kind="stable")[:_MOST_ROWS_KEPT]]] = True
    return kept


def intent_names(examples: Sequence[Example]) -> list[Example]:
    """Each intent's name as one more example: kart_iptal and KartIptal say `kart iptal`."""
    intents = sorted({example.intent for example in examples})
    texts = (" ".join(_NAME_WORD.findall(intent)) for intent in intents)
    return [Example(text, intent) for text, intent in zip(texts, intents, strict=True) if text]
