"""From a log's messages to the rows to label: likely new intents, and then the most useful rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from niyet.data.dataset import Entity
from niyet.inference.classifier import Classifier, encoder_of
from niyet.inference.manifest import Manifest
from niyet.inference.refusals import GibberishDetector, row_hash
from niyet.logs.choosing import most_useful, needs_of
from niyet.logs.messages import Messages, Positions, counted, gibberish
from niyet.logs.naming import suggested_names
from niyet.logs.new_intents import likely_new_intents
from niyet.logs.similarity import Space

MOST_COMPARED = 4000
"""Every pair of them is compared, which takes a few seconds and 64 MB a matrix."""
_ROWS_A_GROUP, _TYPICAL = 10, 3
"""A group is listed for every ten rows asked for, with at least its three most typical texts."""


@dataclass(frozen=True)
class Group:
    number: int
    messages: int
    suggested_name: str
    nearest_intent: str
    confidence: float
    typical_texts: tuple[str, ...]


@dataclass(frozen=True)
class ReviewRow:
    text: str
    count: int
    predicted_intent: str
    confidence: float
    second_intent: str | None
    entities: tuple[Entity, ...]
    group: int | None


@dataclass(frozen=True)
class Review:
    """What `review` found in a log.

    Attributes
    ----------
    rows : tuple
        The rows to label, those of the groups first. Each has a `text`, a `count`, a
        `predicted_intent` with its `confidence`, a `second_intent`, `entities`, and the number of
        its `group` or None.
    groups : tuple
        The groups that may be new intents, the likeliest first. Each has a `number`, its size in
        `messages`, a `suggested_name`, the `nearest_intent`, the model's mean `confidence`, and
        `typical_texts`.
    intents : tuple of str
        Those that the model knows.
    messages : int
        How many were read.
    distinct : int
        How many are left without repeats, near copies and gibberish.
    compared : int
        How many of those were grouped. Where it is fewer, the groups' sizes are estimates.
    masked : int
        How many messages had a number masked.
    set_aside : dict of str to int
        The texts that are gibberish or empty, each with its count.
    unreadable : int
        How many messages were too long, or not UTF-8.

    Examples
    --------
    >>> found = niyet.review("bank-model", ["Kartımı kaybettim!", "kartimi kaybettim", "asdfgh"])
    >>> found.messages, found.distinct, found.set_aside
    (3, 1, {'asdfgh': 1})
    """

    rows: tuple[ReviewRow, ...]
    groups: tuple[Group, ...]
    intents: tuple[str, ...]
    messages: int
    distinct: int
    compared: int
    masked: int
    set_aside: dict[str, int]
    unreadable: int


def review_log(
    model: Any, manifest: Manifest, placed: Sequence[tuple[str, str]], size: int, mask: bool
) -> Review:
    """`placed` has each message after its place in the log, and `size` is the number of rows."""
    classifier = Classifier(model, manifest)
    detector = GibberishDetector(manifest.letter_runs, manifest.row_hashes or ())
    typed, masked, unreadable = counted(placed, mask)
    aside = gibberish(typed, detector)
    messages = Messages.of(typed - aside, classifier)
    rows: Iterable[ReviewRow] = ()
    groups: Iterable[Group] = ()
    compared = min(len(messages), MOST_COMPARED)
    if compared:
        sampled, weights = _sample(messages)
        sample = messages.at(sampled)
        space = Space.of(sample, encoder_of(model), detector.letter_runs)
        trained = np.array([row_hash(text) in detector.row_hashes for text in sample.texts])
        members = likely_new_intents(sample, space, trained, -(-size // _ROWS_A_GROUP))
        groups = _described(sample, weights, members, manifest)
        typical = [at for own in members for at in own[:_TYPICAL]][:size]
        needs = needs_of(sample.margins, weights)
        chosen = most_useful(space.vectors, needs, trained, typical, size)
        numbers = {at: number for number, own in enumerate(members, 1) for at in own}
        chosen.sort(key=lambda at: numbers.get(at, len(members) + 1))
        listed = [(sampled[at], numbers.get(at)) for at in chosen]
        others = np.setdiff1d(np.arange(len(messages)), sampled)
        more = others[np.argsort(messages.margins[others], kind="stable")][: size - len(listed)]
        rows = _rows(messages, [*listed, *((at, None) for at in more)], classifier)
    return Review(
        *(tuple(rows), tuple(groups), classifier.labels, len(placed), len(messages), compared),
        *(masked, dict(aside.most_common()), unreadable),
    )


def _sample(messages: Messages) -> tuple[Positions, NDArray[np.float64]]:
    """Priority sampling, by which a text's chance grows with its count.

    Also gives how many of the log's messages each one stands for.
    """
    if len(messages) <= MOST_COMPARED:
        return np.arange(len(messages)), messages.counts.astype(np.float64)
    priorities = messages.counts / (1 - np.random.default_rng(0).random(len(messages)))
    order = np.argsort(-priorities)
    sampled = np.sort(order[:MOST_COMPARED])
    return sampled, np.maximum(messages.counts[sampled], priorities[order[MOST_COMPARED]])


def _described(
    sample: Messages, weights: NDArray[np.float64], groups: list[Positions], manifest: Manifest
) -> list[Group]:
    names = suggested_names(sample.openings, groups, manifest.labels, manifest.letter_runs)
    return [
        Group(
            number,
            round(weights[members].sum()),
            name,
            manifest.labels[sample.probabilities[members].mean(axis=0).argmax()],
            float(sample.at(members).confidences.mean()),
            tuple(sample.texts[at] for at in members[:_TYPICAL]),
        )
        for number, (members, name) in enumerate(zip(groups, names, strict=True), 1)
    ]


def _rows(
    messages: Messages, listed: Sequence[tuple[int, int | None]], classifier: Classifier
) -> list[ReviewRow]:
    """Only these texts' entities are looked for."""
    predictions = classifier.predict([messages.texts[at] for at, _ in listed], top=2)
    return [
        ReviewRow(
            *(one.text, int(messages.counts[at]), one.intent, one.confidence),
            *(one.top[1][0] if len(one.top) > 1 else None, one.entities, group),
        )
        for one, (at, group) in zip(predictions, listed, strict=True)
    ]
