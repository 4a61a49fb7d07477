"""Predicts with a saved model."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self, overload

import numpy as np

from niyet.data.dataset import Entity
from niyet.data.limits import MAX_CHARACTERS, characters
from niyet.errors import InputError, NiyetError, checked_fraction, summarize
from niyet.inference.encoding import Encoder
from niyet.inference.manifest import Manifest
from niyet.inference.negation import NegationDetector
from niyet.inference.refusals import GibberishDetector, Reason, is_fallback_intent
from niyet.interface import Closeable, ExtractsEntities, Probabilities, checked_probabilities
from niyet.text import turkish

_BATCH_SIZE = 2048
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Prediction:
    """What a `Classifier` predicts for one text.

    Attributes
    ----------
    text : str
        The text as it was given.
    intent : str
        The most probable intent, even when the model falls back.
    confidence : float
        The calibrated probability that this intent is right.
    fallback : bool
        The model abstains, so `intent` shouldn't be acted on.
    top : tuple of (str, float)
        The most probable intents with their probabilities, best first.
    entities : tuple of Entity
        Empty for a model that extracts none.
    reason : str or None
        Why it falls back, such as "low_confidence" or "out_of_scope".

    Examples
    --------
    >>> prediction = niyet.load_model("bank-model").predict("kartımı kaybettim", threshold=1)
    >>> prediction.fallback, prediction.reason
    (True, 'low_confidence')
    """

    text: str
    intent: str
    confidence: float
    fallback: bool
    top: tuple[tuple[str, float], ...]
    entities: tuple[Entity, ...]
    reason: Reason | None = None


class Classifier:
    """A saved model, as `load_model` returns it. As a context manager, it closes itself.

    Attributes
    ----------
    labels : tuple of str
        The intents, in the order of the columns of `predict_proba`.
    threshold : float
        The confidence below which it falls back.

    Examples
    --------
    >>> with niyet.load_model("bank-model") as classifier:
    ...     classifier.predict("kartımı kaybettim").intent in classifier.labels
    True
    """

    def __init__(self, model: Any, manifest: Manifest) -> None:
        self._model, self._name = model, manifest.name
        self._detector = GibberishDetector(manifest.letter_runs, manifest.row_hashes or ())
        self._negation = NegationDetector(manifest.affirmed_stems)
        self._calibration = manifest.calibration
        self.labels = tuple(manifest.labels)
        self.threshold = manifest.threshold

    def predict_proba(self, texts: Iterable[str]) -> Probabilities:
        """Predict the calibrated probability of each intent, with no fallback.

        Parameters
        ----------
        texts : iterable of str
            The texts to classify.

        Returns
        -------
        ndarray of shape (n_texts, n_labels)
            A row per text, and a column per intent of `labels`.

        Examples
        --------
        >>> classifier = niyet.load_model("bank-model")
        >>> classifier.predict_proba(["kartımı kaybettim"]).shape == (1, len(classifier.labels))
        True
        """
        composed = list(map(turkish.compose, checked_texts(texts)))
        with self._model_errors():
            own = checked_probabilities(self._model, composed, len(self.labels))
        return self._calibration(own) if self._calibration else own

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
        """Predict intents and entities, and whether to fall back.

        Parameters
        ----------
        texts : str or iterable of str
            One text, or several.
        top : int, default=3
            Intents to list in each `Prediction.top`.
        threshold : float, optional
            From 0 to 1, in place of the saved fallback threshold.

        Returns
        -------
        Prediction or list of Prediction
            One for a str, and a list for any other iterable.

        Examples
        --------
        >>> [prediction] = niyet.load_model("bank-model").predict(["kartımı kaybettim"], top=2)
        >>> len(prediction.top)
        2
        """
        if top < 1:
            raise InputError(f"top: should be at least 1, not {top}")
        cutoff = self.threshold if threshold is None else checked_fraction("threshold", threshold)
        given = checked_texts([texts] if isinstance(texts, str) else texts)
        predictions = []
        for start in range(0, len(given), _BATCH_SIZE):
            predictions += self._predict_batch(given[start : start + _BATCH_SIZE], top, cutoff)
        return predictions[0] if isinstance(texts, str) else predictions

    def close(self) -> None:
        """Release what the model holds, such as a Rasa pipeline's process.

        Examples
        --------
        >>> niyet.load_model("bank-model").close()
        """
        if isinstance(self._model, Closeable):
            self._model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _predict_batch(self, texts: list[str], top: int, threshold: float) -> list[Prediction]:
        probabilities = self.predict_proba(texts)
        predictions = []
        for text, row, entities in zip(texts, probabilities, self._entities(texts), strict=True):
            best = tuple(
                (self.labels[column], float(row[column]))
                for column in np.argsort(-row, kind="stable")[:top]
            )
            reason: Reason | None = self._detector.refusal(text)
            if not reason and is_fallback_intent(best[0][0]):
                reason = "out_of_scope"
            if not reason and self._negation.refuses(text, best[0][0]):
                reason = "negated"
            # In float32, as the thresholds of formats 1 and 2 were.
            if not reason and np.float32(best[0][1]) < np.float32(threshold):
                reason = "low_confidence"
            predictions.append(Prediction(text, *best[0], bool(reason), best, entities, reason))
        return predictions

    def _entities(self, texts: list[str]) -> list[tuple[Entity, ...]]:
        if not isinstance(self._model, ExtractsEntities):
            return [()] * len(texts)
        with self._model_errors():
            composed = list(map(turkish.compose, texts))
            found = self._model.predict_entities(composed) or [()] * len(texts)
            return [
                tuple(_located(entity, text) for entity in entities)
                for text, entities in zip(texts, found, strict=True)
            ]

    @contextmanager
    def _model_errors(self) -> Iterator[None]:
        try:
            yield
        except NiyetError:
            raise
        except (Exception, SystemExit) as error:
            raise NiyetError(f"{self._name} failed to predict: {summarize(error)}") from error


def encoder_of(model: object) -> Encoder | None:
    """A user's class may keep anything under that name, such as a `LabelEncoder`."""
    encoder = getattr(model, "encoder", None)
    return encoder if isinstance(encoder, Encoder) else None


def problem_with(text: object) -> str | None:
    if not isinstance(text, str):
        return f"expected a string, not {text!r:.60}"
    if characters(text) > MAX_CHARACTERS:
        why = " once it is normalised" if len(text) <= MAX_CHARACTERS else ""
        return f"longer than the limit of {MAX_CHARACTERS:,} characters{why}"
    return "not UTF-8 (Turkish Windows saves as cp1254)" if _SURROGATE.search(text) else None


def checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise InputError("expected a list of texts, not one text")
    # A mapping or a table would give its keys, and bytes their numbers.
    is_table = isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1
    if is_table or isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise InputError(f"expected a text or a list of texts, not {type(texts).__name__}")
    listed = list(texts)
    for number, text in enumerate(listed, 1):
        if problem := problem_with(text):
            raise InputError(f"text {number}: {problem}")
    return listed


def _located(entity: Entity, text: str) -> Entity:
    """An entity of the composed text, with its value, and its offsets in `text` itself."""
    composed = turkish.compose(text)

    def offset(position: int) -> int:
        ends = range(len(text) + 1)
        return bisect_right(ends, position, key=lambda end: len(turkish.compose(text[:end]))) - 1

    start, end = int(entity.start), int(entity.end)
    value = entity.value or composed[start:end]
    if composed != text:
        start, end = offset(start), offset(end)
    return replace(entity, start=start, end=end, value=value)
