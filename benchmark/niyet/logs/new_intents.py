"""Groups of messages that may be intents which the model lacks.

Each text and its nearest neighbours are a candidate. One looks like a new intent where the model is
unsure of them, they are close together, and they share n-grams that no training row has. They are
taken by maximal marginal relevance, so that one large intent doesn't fill the list.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import logit

from niyet.inference.encoding import Vectors, unit
from niyet.logs.messages import Messages, Positions
from niyet.logs.similarity import Space, averaging, nearest

# All were chosen on draws from MASSIVE's training part, with 3,000 messages each.
_FEWEST, _MOST = 3, 8
"""Texts in a candidate. It has one more each time that the log's texts per intent double."""
_LEAST_INTENTS = 8  # a log has more topics than a very small bot has intents
_SURROUNDINGS = 4
"""Unseen n-grams are counted among so many times as many texts."""
_DOUBT, _CLOSENESS, _UNSEEN = 1.9, 1.2, 0.75
"""The weights of the three signs, each in its standard deviations."""
_UNRELATED, _REPETITION, _STEPS = 0.4, 9.0, 8
"""Above that cosine with an earlier group, after so many steps of diffusion, a candidate loses."""
_MEMBER, _ROUNDS = 0.7, 3
"""A text joins a group that has this fraction of its neighbours, in at most so many rounds."""


def likely_new_intents(
    messages: Messages, space: Space, trained: NDArray[np.bool_], most: int
) -> list[Positions]:
    """The likeliest first, each with its most typical texts first. None has a `trained` text."""
    if len(messages) < _FEWEST:
        return []
    per_intent = len(messages) / max(messages.probabilities.shape[1], _LEAST_INTENTS)
    size = int(np.clip(round(np.log2(per_intent)) + 2, _FEWEST, _MOST))
    graph = averaging(nearest(space.vectors, size + size // 4))
    smooth = unit(space.vectors + 2 * (graph @ space.vectors))
    neighbours = nearest(smooth, _SURROUNDINGS * size)
    candidates = neighbours[:, :size]
    mean = averaging(candidates)
    doubts = -logit(messages.confidences.astype(np.float64).clip(1e-6, 1 - 1e-6))
    centres = mean @ space.vectors
    closeness = ((centres**2).sum(axis=1) * size - 1) / (size - 1)  # the mean cosine of a pair
    scores = (
        _DOUBT * _standard(mean @ doubts)
        + _CLOSENESS * _standard(np.log(closeness.clip(min=0.01)))
        + _UNSEEN * _standard(_shared(space.unseen, neighbours))
    )
    regions = unit(mean @ _diffused(smooth, graph))
    free, repeated = ~trained, np.full(len(messages), _UNRELATED)
    is_doubted = mean @ doubts >= doubts.mean()
    groups: list[Positions] = []
    while len(groups) < most and (left := is_doubted & free[candidates].all(axis=1)).any():
        best = np.where(left, scores - _REPETITION * repeated, -np.inf).argmax()
        members = _grown(candidates[best], candidates[:, 1:], free)
        typical = space.vectors[members] @ centres[best]
        groups.append(members[np.argsort(-typical, kind="stable")])
        free[members] = False
        repeated = np.maximum(repeated, regions @ regions[best])
    return groups


def _grown(start: Positions, neighbours: Positions, free: NDArray[np.bool_]) -> Positions:
    inside = np.isin(np.arange(len(free)), start)
    for _ in range(_ROUNDS):
        inside |= free & (inside[neighbours].mean(axis=1) >= _MEMBER)
    return np.flatnonzero(inside)


def _standard(values: NDArray[Any]) -> NDArray[np.float64]:
    return np.asarray((values - values.mean()) / max(values.std(), 1e-6))


def _shared(vectors: Any, sets: Positions) -> NDArray[np.float64]:
    """The root of the mean product of a set's pairs, to which a lone text's n-grams add nothing."""
    mean = averaging(sets)
    own = mean @ vectors.power(2).sum(axis=1) / sets.shape[1]
    return np.asarray(np.sqrt(((mean @ vectors).power(2).sum(axis=1) - own).clip(min=0)))


def _diffused(vectors: Vectors, graph: Any) -> Vectors:
    """Spread along the neighbours' links, until the parts of one intent are alike."""
    links = graph + graph.T
    step = sparse.diags_array(1 / links.sum(axis=1)) @ links
    for _ in range(_STEPS):
        vectors = step @ vectors
    return vectors
