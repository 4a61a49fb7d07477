"""What a model has to do, and what it is given."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from niyet.data.dataset import Entity, Example
from niyet.errors import NiyetError

Probabilities = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that a model may know besides its training examples. Later releases may add fields."""

    labels: Sequence[str]
    """Every intent, in the order of the probability columns. Some may have no example."""
    seed: int = 0
    device: str = "cpu"
    dev: Sequence[Example] = ()
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    regexes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lookups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    progress: Callable[[float, int], None] = lambda epochs_done, epochs: None
    warn: Callable[[str], None] = logging.getLogger(__name__).warning
    log: Path | None = None
    """A file for whatever the model wants to keep of its own output. Its folder may not exist."""
    micro_batches: int = 1
    """Doubles each time that the job runs out of memory: cut each batch into this many parts."""

    def targets(self, examples: Sequence[Example]) -> NDArray[np.int64]:
        """Each example's column."""
        column = {label: position for position, label in enumerate(self.labels)}
        return np.array([column[example.intent] for example in examples], dtype=np.int64)


class Model(Protocol):
    """A fresh instance is made for each job, with its YAML's `params` as keyword arguments."""

    def fit(self, examples: Sequence[Example], context: Context) -> object: ...

    def predict_proba(self, texts: Sequence[str]) -> ArrayLike:
        """A row per text and a column per `context.labels`; each row adds up to 1."""
        ...


@runtime_checkable
class ExtractsEntities(Protocol):
    def predict_entities(self, texts: Sequence[str]) -> Sequence[Sequence[Entity]] | None:
        """The entities of each text, or None if this model has learned none."""


@runtime_checkable
class Saveable(Protocol):
    def save(self, folder: Path) -> None: ...

    @classmethod
    def load(cls, folder: Path) -> Self: ...


@runtime_checkable
class Closeable(Protocol):
    def close(self) -> None:
        """Called when the job ends, however it ends."""


def checked_probabilities(model: Model, texts: Sequence[str], labels: int) -> Probabilities:
    if not texts:
        return np.empty((0, labels))
    probabilities = np.asarray(model.predict_proba(list(texts)), dtype=np.float64)
    if probabilities.shape != (len(texts), labels):
        raise NiyetError(
            f"predict_proba gave shape {probabilities.shape}, not {(len(texts), labels)}: "
            "a row per text and a column per context.labels"
        )
    if not ((probabilities >= 0).all() and np.allclose(probabilities.sum(axis=1), 1, atol=0.01)):
        raise NiyetError("predict_proba must give numbers from 0 to 1 that add up to 1 in each row")
    return probabilities
