"""What a model has to do, and what it is given."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from niyet.data.dataset import Entity, Example
from niyet.errors import NiyetError

Probabilities = NDArray[np.float64]


@dataclass(frozen=True, kw_only=True)
class Context:
    """All that `Model.fit` is given besides its examples. Later releases may add fields.

    Attributes
    ----------
    labels : sequence of str
        Every intent, in the order of the probability columns. Some may have no example.
    seed : int
        The seed for all of the model's randomness.
    device : {"cpu", "cuda"}
        Where to train.
    dev : sequence of Example
        Validation rows, where the dataset's own split has them.
    synonyms, regexes, lookups : mapping of str to sequence of str
        The dataset's entity resources.
    entity_values : mapping of str to mapping of str to sequence of str
        Each entity type's values, each with its synonyms, where the dataset lists them by type.
    intent_descriptions : mapping of str to str
        What each intent means, where the dataset's card says so.
    progress : callable
        Call ``progress(epochs_done, epochs)`` to update the progress display.
    warn : callable
        Call ``warn(message)`` to show a warning, which is stored with the result.
    log_metric : callable
        Call ``log_metric("loss", value)`` after each epoch, or with a name of your own. The numbers
        are stored with the result, for figures and trackers.
    log : Path or None
        A file for the model's own output. Its folder may not exist yet.
    micro_batches : int
        Split each batch into this many parts. It doubles each time the job runs out of memory.

    Examples
    --------
    >>> niyet.Context(labels=["balance", "lost_card"]).seed
    0
    """

    labels: Sequence[str]
    seed: int = 0
    device: str = "cpu"
    dev: Sequence[Example] = ()
    synonyms: Mapping[str, Sequence[str]] = field(default_factory=dict)
    regexes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    lookups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    entity_values: Mapping[str, Mapping[str, Sequence[str]]] = field(default_factory=dict)
    intent_descriptions: Mapping[str, str] = field(default_factory=dict)
    progress: Callable[[float, int], None] = lambda epochs_done, epochs: None
    warn: Callable[[str], None] = logging.getLogger(__name__).warning
    log_metric: Callable[[str, float], None] = lambda name, value: None
    log: Path | None = None
    micro_batches: int = 1

    def targets(self, examples: Sequence[Example]) -> NDArray[np.int64]:
        """Encode the examples' intents as integers.

        Parameters
        ----------
        examples : sequence of Example
            The examples to encode.

        Returns
        -------
        ndarray of shape (n_examples,)
            The position of each one's intent in `labels`.

        Examples
        --------
        >>> context = niyet.Context(labels=["balance", "lost_card"])
        >>> context.targets([niyet.Example("kartımı kaybettim", "lost_card")]).tolist()
        [1]
        """
        column = {label: position for position, label in enumerate(self.labels)}
        return np.array([column[example.intent] for example in examples], dtype=np.int64)


class Model(Protocol):
    """The protocol of a model: any class with `fit` and `predict_proba`.

    Each job makes a fresh instance, with the `params` of the model's YAML as keyword arguments.
    A model may also implement `ExtractsEntities`, `ReportsReplies`, `Saveable` and `Closeable`.

    Examples
    --------
    >>> class Uniform:
    ...     def fit(self, examples, context):
    ...         self.n_labels = len(context.labels)
    ...
    ...     def predict_proba(self, texts):
    ...         return [[1 / self.n_labels] * self.n_labels for _ in texts]
    """

    def fit(self, examples: Sequence[Example], context: Context) -> object:
        """Train the model. What it returns is ignored.

        Parameters
        ----------
        examples : sequence of Example
            The training rows.
        context : Context
            The labels, the seed, the device and the rest of what a model may know.
        """

    def predict_proba(self, texts: Sequence[str]) -> ArrayLike:
        """Predict the probability of each intent.

        Parameters
        ----------
        texts : sequence of str
            The texts to classify.

        Returns
        -------
        array-like of shape (n_texts, n_labels)
            A column per intent of `Context.labels`. Each row sums to 1.
        """


@runtime_checkable
class ExtractsEntities(Protocol):
    """A model that also extracts entities, and so is scored on span F1."""

    def predict_entities(self, texts: Sequence[str]) -> Sequence[Sequence[Entity]] | None:
        """Find the entities in texts.

        Parameters
        ----------
        texts : sequence of str
            The texts to tag.

        Returns
        -------
        sequence of sequence of Entity, or None
            Each text's entities, or None if the model has learned none.
        """


@dataclass(frozen=True, kw_only=True)
class Reply:
    """What a model behind an endpoint answered for one text, and what that cost.

    Attributes
    ----------
    answer : {"intent", "none", "invalid"}
        Whether it gave an intent, said that none fits, or gave something else. "none" falls back
        at any threshold, and "invalid" counts as wrong. Their probabilities aren't read.
    latency_ms : float or None
        How long the request took when it was sent, even if a cache has answered since.
    input_tokens, output_tokens : int or None
        As the endpoint counted them.
    price : float or None
        Of this request, in dollars.
    shortlist : sequence of str, or None
        The intents that the model could choose from, if it wasn't offered all of them.

    Examples
    --------
    >>> niyet.Reply(latency_ms=420.0, input_tokens=812, output_tokens=6).answer
    'intent'
    """

    answer: Literal["intent", "none", "invalid"] = "intent"
    latency_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    price: float | None = None
    shortlist: Sequence[str] | None = None


@runtime_checkable
class ReportsReplies(Protocol):
    """A model behind an endpoint. It reports its own costs, so no text is sent again to time it."""

    def replies(self, texts: Sequence[str]) -> Sequence[Reply]:
        """Describe the answers that `predict_proba` has just given, without asking again.

        Parameters
        ----------
        texts : sequence of str
            The texts of the last call to `predict_proba`.

        Returns
        -------
        sequence of Reply
            One for each text.
        """


@runtime_checkable
class Saveable(Protocol):
    """A model that `train` can save."""

    def save(self, folder: Path) -> None:
        """Write all that `load` needs.

        Parameters
        ----------
        folder : Path
            An existing folder to write in.
        """

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Load a saved model. This is a class method.

        Parameters
        ----------
        folder : Path
            The folder that `save` wrote in.

        Returns
        -------
        Model
            The fitted model.
        """


@runtime_checkable
class Closeable(Protocol):
    """A model that holds a resource, such as a process."""

    def close(self) -> None:
        """Release it. This is called when the job ends, however it ends."""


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


def checked_replies(model: object, texts: Sequence[str]) -> list[Reply]:
    """Of the texts that were just predicted. They say nothing if the model reports none."""
    if not (texts and isinstance(model, ReportsReplies)):
        return [Reply()] * len(texts)
    replies = list(model.replies(list(texts)))
    if len(replies) != len(texts) or not all(isinstance(reply, Reply) for reply in replies):
        raise NiyetError("replies must give a niyet.Reply for each text")
    for reply in replies:
        if reply.answer not in ("intent", "none", "invalid"):
            raise NiyetError("a reply's answer must be 'intent', 'none' or 'invalid'")
        costs = (reply.latency_ms, reply.input_tokens, reply.output_tokens, reply.price)
        if not all(0 <= (cost or 0) < math.inf for cost in costs):
            raise NiyetError("a reply's latency, tokens and price must be numbers from 0 up")
    return replies
