"""Answers from a trained model's folder."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, overload

import numpy as np

from niyet.data.dataset import Entity
from niyet.errors import InputError, NiyetError, summarize
from niyet.inference.fallback import Reason, refusal
from niyet.inference.gibberish import GibberishDetector
from niyet.inference.inputs import checked_texts, located
from niyet.models.interface import Probabilities, checked_probabilities
from niyet.models.own_code.saved import saved_class
from niyet.serving.manifest import Manifest, read_manifest
from niyet.text import turkish

_TEXTS_AT_A_TIME = 2048


@dataclass(frozen=True)
class Prediction:
    text: str
    intent: str
    """The best one, also when the model falls back."""
    confidence: float
    fallback: bool
    top: tuple[tuple[str, float], ...]
    entities: tuple[Entity, ...]
    reason: Reason | None = None
    """Why it falls back."""


class Classifier:
    def __init__(self, model: Any, manifest: Manifest) -> None:
        self._model, self._name = model, manifest.name
        self._detector = GibberishDetector(manifest.letter_runs, manifest.row_hashes or ())
        self.labels = tuple(manifest.labels)
        self.threshold = manifest.threshold

    def predict_proba(self, texts: Iterable[str]) -> Probabilities:
        """A row per text and a column per `labels`."""
        composed = list(map(turkish.compose, checked_texts(texts)))
        with self._asking():
            return checked_probabilities(self._model, composed, len(self.labels))

    @overload
    def predict(  # type: ignore[overload-overlap]  # a str is an iterable of them too
        self, texts: str, *, top: int = ..., threshold: float | None = ...
    ) -> Prediction: ...

    @overload
    def predict(
        self, texts: Iterable[str], *, top: int = ..., threshold: float | None = ...
    ) -> list[Prediction]: ...

    def predict(
        self, texts: str | Iterable[str], *, top: int = 3, threshold: float | None = None
    ) -> Prediction | list[Prediction]:
        """One answer for one text, and a list for any iterable of texts."""
        if top < 1:
            raise InputError(f"top: should be at least 1, not {top}")
        cutoff = self.threshold if threshold is None else checked_fraction("threshold", threshold)
        several = checked_texts([texts] if isinstance(texts, str) else texts)
        answers = [
            answer
            for start in range(0, len(several), _TEXTS_AT_A_TIME)
            for answer in self._answers(several[start : start + _TEXTS_AT_A_TIME], top, cutoff)
        ]
        return answers[0] if isinstance(texts, str) else answers

    def close(self) -> None:
        """Ends a Rasa pipeline's process. Other families hold nothing."""
        getattr(self._model, "close", lambda: None)()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _answers(self, texts: list[str], top: int, threshold: float) -> list[Prediction]:
        probabilities = self.predict_proba(texts)
        answers = []
        for text, row, entities in zip(texts, probabilities, self._entities(texts), strict=True):
            best = tuple(
                (self.labels[column], float(row[column]))
                for column in np.argsort(-row, kind="stable")[:top]
            )
            reason = refusal(self._detector, text, best[0][0])
            # In float32 as stored predictions are, since the threshold is one of those.
            if not reason and np.float32(best[0][1]) < np.float32(threshold):
                reason = "low_confidence"
            answers.append(Prediction(text, *best[0], bool(reason), best, entities, reason))
        return answers

    def _entities(self, texts: list[str]) -> list[tuple[Entity, ...]]:
        extract = getattr(self._model, "predict_entities", lambda _: None)
        with self._asking():
            found = extract(list(map(turkish.compose, texts))) or [()] * len(texts)
            return [
                tuple(located(entity, text) for entity in entities)
                for text, entities in zip(texts, found, strict=True)
            ]

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except NiyetError:
            raise
        except (Exception, SystemExit) as error:
            raise NiyetError(f"{self._name} failed to predict: {summarize(error)}") from error


def load_model(folder: str | os.PathLike[str], *, trust_code: bool = False) -> Classifier:
    """Opens what `train` saved, on the CPU. A class of one's own runs only with `trust_code`."""
    path = Path(os.path.realpath(Path(folder).expanduser()))
    manifest = read_manifest(path)
    manifest.verify(path)
    model_class = saved_class(path, manifest.family, manifest.target, trust_code)
    try:
        return Classifier(model_class.load(path), manifest)
    except NiyetError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{folder} can't be opened, and may be damaged: {summarize(error)}"
        ) from None


def checked_fraction(name: str, value: float) -> float:
    if not 0 <= value <= 1:
        raise InputError(f"{name}: should be from 0 to 1, such as 0.9, not {value}")
    return value
