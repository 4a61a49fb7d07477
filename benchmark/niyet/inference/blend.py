"""What the families `instant` and `blend` predict with: an encoder's layers and n-grams, mixed."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from scipy.special import softmax

from niyet.data.dataset import Entity
from niyet.inference.calibration import Calibration
from niyet.inference.encoding import Encoded, Encoder, Pool, Vectors, unit
from niyet.inference.entities.tagger import EntityTagger, WordVectors, word_vectors
from niyet.inference.heads import LinearHead
from niyet.inference.ngrams import NgramFeatures
from niyet.inference.ngrams import load_predictor as load_ngram_predictor
from niyet.inference.storage import load_arrays, read_description, write_description
from niyet.text import turkish
from niyet.text.normalizer import DiacriticRestorer

WORD_NGRAMS, CHARACTER_NGRAMS = (1, 2), (2, 5)
_WEIGHTS, _TAGGER = "blend.safetensors", "entities"
_TEXTS_A_PASS = 1024  # their words' vectors, and their cosines with every row, are held together
# Of format 1.
_PROTOTYPES, _NGRAMS = "encoder/prototypes.safetensors", "ngrams"
_COSINE_SCALE, _UNLIKELIEST = 16, 1e-12


class Embedded(NamedTuple):
    """What is kept of a text's token states."""

    means: Vectors
    """For each layer, over the text's own tokens."""
    words: WordVectors
    """They are empty unless a tagger reads them."""

    @classmethod
    def of(cls, text: str, encoded: Encoded, tagged: bool) -> "Embedded":
        own = encoded.spans[:, 1] > 0
        means = (encoded.states[:, own] if own.any() else encoded.states).mean(axis=1)
        return cls(means, word_vectors(text, encoded) if tagged else np.empty(0, np.float16))


Embed = Callable[[Sequence[str], Pool[str, Embedded]], list[Embedded]]


class DistancePenalty(NamedTuple):
    """Lowers the confidence in a text that is unlike every training row."""

    usual_similarity: float
    penalty: float
    """In log-odds, for each unit by which a similarity is under the usual one."""

    def __call__(self, similarities: NDArray[np.float64]) -> NDArray[np.float64]:
        """From each text's cosine with its nearest training row."""
        return np.asarray(self.penalty * (self.usual_similarity - similarities).clip(min=0))


@dataclass(frozen=True)
class BlendPredictor:
    encoder: Encoder
    ngrams: NgramFeatures
    centres: Vectors
    """The training rows' mean state in each layer."""
    dense_head: LinearHead
    ngram_head: LinearHead
    rows: Vectors
    """The training rows' unit vectors in the last layer."""
    calibration: Calibration
    """It changes nothing unless the model is of format 2, which had its own."""
    distance: DistancePenalty
    tagger: EntityTagger | None
    _last: threading.local = field(default_factory=threading.local, init=False)

    def predict_proba(
        self, texts: Sequence[str], embed: Embed | None = None
    ) -> NDArray[np.float64]:
        """`embed` may stand for the encoder's `pooled`, to answer from a cache."""
        embed, pool = embed or self.encoder.pooled, partial(Embedded.of, tagged=bool(self.tagger))
        probabilities: list[NDArray[np.float64]] = []
        entities: list[list[Entity]] = []
        for start in range(0, len(texts), _TEXTS_A_PASS):
            part = texts[start : start + _TEXTS_A_PASS]
            aligned = list(map(self.ngrams.normalizer.aligned, part))
            normalized = [one.text for one in aligned]
            embedded = embed(normalized, pool)
            vectors = unit_vectors(np.stack([one.means for one in embedded]), self.centres)
            scores = self.dense_head.scores(vectors.reshape(len(part), -1))
            scores += self.ngram_head.scores(self.ngrams.transform(normalized))
            doubt = self.distance((vectors[:, -1] @ self.rows.T).max(axis=1).astype(np.float64))
            probabilities.append(self.calibration(softmax(scores, axis=1), doubt))
            if not self.tagger:
                continue
            for i, intent in enumerate(scores.argmax(axis=1).tolist()):
                entities.append(self.tagger(part[i], aligned[i], embedded[i].words, intent))
        # Callers ask for the entities next, which then need no second pass through the encoder.
        self._last.found = dict(zip(texts, entities, strict=False))
        return np.vstack(probabilities)

    def predict_entities(self, texts: Sequence[str]) -> list[list[Entity]] | None:
        return self.tagger.resolver.symbols.ignoring(self._entities, texts) if self.tagger else None

    def _entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        found: dict[str, list[Entity]] = getattr(self._last, "found", {})
        if new := [text for text in texts if text not in found]:
            self.predict_proba(new)
            found = found | self._last.found
        return [found[text] for text in texts]

    def save(self, folder: Path, **fields: object) -> None:
        write_description(
            folder,
            **fields,
            **self.ngrams.state(),
            calibration=asdict(self.calibration) | self.distance._asdict(),
        )
        arrays = {
            "centres": self.centres,
            "rows": self.rows,
            "dense_weights": self.dense_head.weights,
            "dense_bias": self.dense_head.bias,
        }
        save_file({name: np.ascontiguousarray(a) for name, a in arrays.items()}, folder / _WEIGHTS)
        self.ngram_head.save(folder)
        if self.tagger:
            self.tagger.save(folder / _TAGGER)


class BlendV1Predictor:
    """For a `blend` that was saved in format 1."""

    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self.encoder, self._saved = encoder, read_description(folder)
        self._restore = DiacriticRestorer(self._saved["words"])
        self._prototypes = load_arrays(folder / _PROTOTYPES)["weight"]
        self._ngrams = load_ngram_predictor(folder / _NGRAMS)

    def predict_proba(self, texts: Sequence[str]) -> NDArray[np.float64]:
        cleaned = list(map(self._restore, texts))
        ngrams = self._ngrams.predict_proba(list(map(turkish.ascii_fold, cleaned))) + _UNLIKELIEST
        means = np.stack([one.states[-1].mean(axis=0) for one in self.encoder(cleaned)])
        cosines = _unit(means) @ _unit(self._prototypes).T
        weight = self._saved["params"]["ngram_weight"]
        mixed = weight * np.log(ngrams) + (1 - weight) * _COSINE_SCALE * cosines
        return np.asarray(softmax(mixed, axis=1))

    def predict_entities(self, texts: Sequence[str]) -> None:
        return None

    def save(self, folder: Path, **_: object) -> None:
        write_description(folder, **self._saved)
        self._ngrams.save(folder / _NGRAMS)
        (folder / _PROTOTYPES).parent.mkdir(exist_ok=True)
        save_file({"weight": self._prototypes}, folder / _PROTOTYPES)


def load_predictor(folder: Path, encoder: Encoder) -> BlendPredictor | BlendV1Predictor:
    saved = read_description(folder)
    if saved["format_version"] == 1:
        return BlendV1Predictor(folder, encoder)
    arrays = load_arrays(folder / _WEIGHTS)
    ngrams, tagger = NgramFeatures.load(WORD_NGRAMS, CHARACTER_NGRAMS, saved), folder / _TAGGER
    fields = saved["calibration"]
    distance = DistancePenalty(*map(fields.pop, DistancePenalty._fields))
    return BlendPredictor(
        encoder,
        ngrams,
        arrays["centres"],
        LinearHead(arrays["dense_weights"], arrays["dense_bias"]),
        LinearHead.load(folder),
        arrays["rows"],
        Calibration(**fields),
        distance,
        EntityTagger.load(tagger, ngrams.normalizer) if tagger.is_dir() else None,
    )


def unit_vectors(means: Vectors, centres: Vectors) -> Vectors:
    """Encoders put all texts in one narrow cone; centred, their differences count."""
    return unit(means - centres)


def _unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12))
