"""The rows that would teach most: unsure between two intents, and spread out."""

import heapq
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from niyet.inference.encoding import Vectors


def most_useful(
    vectors: Vectors,
    needs: NDArray[np.float64],
    last: NDArray[np.bool_],
    first: Sequence[int],
    size: int,
) -> list[int]:
    """Greedy facility location: each row is the one that comes nearest to the most need.

    The list starts with `first`, and takes those marked `last` only once no other is left.
    """
    cosines, weights = vectors @ vectors.T, needs.astype(np.float32)
    chosen = list(first)
    covered = cosines[chosen].max(axis=0, initial=0)
    # A gain only ever falls, so most of them needn't be worked out again.
    queue = [(last[at], -np.inf, at) for at in np.setdiff1d(range(len(vectors)), chosen).tolist()]
    heapq.heapify(queue)
    while queue and len(chosen) < size:
        is_last, _, at = heapq.heappop(queue)
        entry = is_last, -float((cosines[at] - covered).clip(min=0) @ weights), at
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
        else:
            chosen.append(at)
            covered = np.maximum(covered, cosines[at])
    return chosen


def needs_of(margins: NDArray[np.float32], counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """By the margins' ranks, which mean the same for every model."""
    surer = len(margins) - np.searchsorted(np.sort(margins), margins)
    return np.asarray(counts * surer / len(margins))
