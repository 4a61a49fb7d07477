"""A model that predicts with a `BlendPredictor`. A family says where its encoder comes from."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from niyet.collocations.features import mine
from niyet.data.dataset import Entity, Example
from niyet.inference.blend import (
    CHARACTER_NGRAMS,
    WORD_NGRAMS,
    BlendPredictor,
    in_passes,
    mean_states,
    similarities,
    unit_vectors,
)
from niyet.inference.blend_v1 import BlendV1Predictor
from niyet.inference.calibration import Calibration, Floats
from niyet.inference.description import read_description
from niyet.inference.entities import normalized
from niyet.inference.heads import NEVER, LinearHead
from niyet.inference.ngrams import NgramFeatures
from niyet.inference.pooling import Vectors
from niyet.inference.tagger import WordVectors, word_vectors
from niyet.models.blending import BlendingParameters
from niyet.models.blending.calibrating import fit_calibration
from niyet.models.blending.heads import (
    USUAL_WEIGHTS,
    best_weights,
    fit_heads,
    mixed,
    mixed_scores,
)
from niyet.models.interface import Context, Probabilities
from niyet.models.linear import held_out_folds
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.nn.layer_encoder import LayerEncoder
from niyet.models.tagging import fit_tagger
from niyet.text.diacritics import word_counts
from niyet.text.normalizer import Normalizer
from niyet.text.typos import TypoCorrector

Mask = NDArray[np.bool_]
ENCODER = "encoder"
_MOST_ROWS_KEPT = 20_000  # each prediction is compared with them all
_NAME_WORD = re.compile(r"[A-ZÇĞİÖŞÜ]?[^\W\d_A-ZÇĞİÖŞÜ]+|[^\W\d_]+")


class BlendingModel:
    parameters: ClassVar[type[BlendingParameters]] = BlendingParameters
    reports_encoding: ClassVar[bool] = True
    """As its progress, where that is most of its time."""
    predictor: BlendPredictor | BlendV1Predictor

    def __init__(self, **params: Any) -> None:
        self.params = self.parameters(**params)

    def prepare(self) -> None:
        self._pretrained("cpu")

    def fit(self, examples: Sequence[Example], context: Context) -> None:
        self.labels = list(context.labels)
        normalizer = Normalizer.fit(example.text for example in examples)
        names = intent_names(examples) if self.params.intent_names else []
        rows = [normalized(example, normalizer) for example in (*examples, *names)]
        texts = [row.text for row in rows]
        folds = [np.pad(held, (0, len(names))) for held in held_out_folds(examples, context.seed)]
        self.encoder, folds = self._fit_encoder(rows, folds, context)

        tagged = self.params.slots and any(row.entities for row in rows)
        vectors, words = self._encode(texts, tagged, context)
        centres = vectors.mean(axis=0)
        vectors = unit_vectors(vectors, centres)
        lexicon = mine(self.params.collocations, texts, context.warn)
        ngrams = NgramFeatures(WORD_NGRAMS, CHARACTER_NGRAMS, normalizer, lexicon)
        kept = kept_rows(context.targets(rows), context.seed)
        dense_head, ngram_head, calibration = self._fit_heads(
            vectors, ngrams, rows, folds, kept, context
        )
        own = slice(len(examples))
        self.predictor = BlendPredictor(
            self.encoder,
            TypoCorrector(word_counts(texts) if self.params.mend_slips else {}),
            ngrams,
            centres,
            dense_head,
            ngram_head,
            vectors[kept, -1],
            calibration,
            fit_tagger(rows[own], words[own], normalizer, context) if tagged else None,
        )

    def predict_proba(self, texts: Sequence[str]) -> Probabilities:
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
        model.labels, model.encoder = saved["labels"], model._pretrained("cpu")
        model.predictor = BlendPredictor.load(folder, model.encoder)
        return model

    def _pretrained(self, device: str) -> LayerEncoder:
        folder = checkpoint_folder(self.params.checkpoint, self.params.revision)
        return LayerEncoder.open(folder, self.params, device)

    def _fit_encoder(
        self, rows: Sequence[Example], folds: list[Mask], context: Context
    ) -> tuple[LayerEncoder, list[Mask]]:
        """The encoder, and those of the folds whose rows it hasn't learned."""
        return self._pretrained(context.device), folds

    def _encode(
        self, texts: Sequence[str], tagged: bool, context: Context
    ) -> tuple[Vectors, list[WordVectors]]:
        """The texts' mean states, and for a tagger their words' vectors."""
        means: list[Vectors] = []
        words: list[WordVectors] = []

        def report(done: int) -> None:
            if self.reports_encoding:
                context.progress((len(means) + done) / len(texts), 1)

        for part in in_passes(texts):
            encoded = self.encoder(part, report)
            means += map(mean_states, encoded)
            words += map(word_vectors, part, encoded) if tagged else ()
        return np.stack(means), words

    def _fit_heads(
        self,
        vectors: Vectors,
        ngrams: NgramFeatures,
        rows: Sequence[Example],
        folds: list[Mask],
        kept: Mask,
        context: Context,
    ) -> tuple[LinearHead, LinearHead, Calibration]:
        """The heads learn from every row. Their weights and the calibration come from the folds."""
        dense, targets = vectors.reshape(len(rows), -1), context.targets(rows)
        sparse = ngrams.transform([row.text for row in rows], fit=True)
        width, seed = len(context.labels), context.seed
        parts = [(np.empty((0, width, 3)), np.empty(0), targets[:0])]
        for held in folds:
            heads = fit_heads(dense[~held], sparse[~held], targets[~held], width, seed)
            inputs = dense[held], dense[held], ngrams.as_new(sparse[held], sparse[~held])
            own = np.stack([head.scores(x) for head, x in zip(heads, inputs, strict=True)], axis=-1)
            known = vectors[kept & ~held, -1]
            parts.append((own, similarities(vectors[held], known), targets[held]))
        scores, nearest, golds = map(np.concatenate, zip(*parts, strict=True))
        usable = scores[np.arange(len(golds)), golds, 0] > NEVER / 2
        scores, nearest, golds = scores[usable], nearest[usable], golds[usable]
        weights = self._weights(scores, golds)
        *for_dense, svm = fit_heads(dense, sparse, targets, width, seed)
        calibration = fit_calibration(mixed_scores(scores, weights), nearest, golds)
        return mixed(for_dense, weights[:2]), mixed([svm], weights[2:]), calibration

    def _weights(self, scores: Floats, golds: NDArray[np.int64]) -> Floats:
        usual, fraction = USUAL_WEIGHTS, self.params.ngram_weight
        if fraction is None:
            return best_weights(scores, golds, usual)
        dense = best_weights(scores[..., :2], golds, usual[:2])
        ngrams = best_weights(scores[..., 2:], golds, usual[2:])
        return np.append((1 - fraction) * dense, fraction * ngrams)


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
