"""Texts that are nearly the same, found in linear time with MinHash."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from niyet.data.audit.findings import Case, Finding, IndexedDataset, counted
from niyet.text import turkish

SIMILARITY = 0.75
"""The least Jaccard similarity of two texts' character trigrams."""
BANDS, HASHES_PER_BAND = 16, 4
BATCH_TEXTS = 2_000
# A pair whose hashes agree less than this is so unlikely to pass that it isn't compared.
_MIN_AGREEMENT = 0.55


def near_duplicates(data: IndexedDataset) -> Finding:
    keys = list(data.by_text)
    texts = [f"^{turkish.ascii_fold(key)}$ " for key in keys]
    pairs = [(a, b) for a, b in _candidates(_signatures(texts)) if _alike(texts[a], texts[b])]
    links = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    graph = sparse.coo_matrix((np.ones(len(pairs)), tuple(links)), shape=(len(keys), len(keys)))
    components = connected_components(graph, directed=False)[1]
    groups: dict[int, list[str]] = {}
    for at in np.unique(links):
        groups.setdefault(components[at], []).append(keys[at])
    cases = [Case([data.by_text[key][0] for key in group]) for group in groups.values()]
    cases.sort(key=lambda case: (len({row.intent for row in case.rows}) == 1, -len(case.rows)))
    return Finding(
        "near_duplicates",
        f"{counted(sum(map(len, groups.values())), 'text')} nearly the same as another",
        "They can fall in different folds, and then flatter the score. Vary the wording; "
        "where the intents differ, check that the difference is meant.",
        cases,
    )


def _signatures(texts: list[str]) -> NDArray[np.uint32]:
    factors = np.random.default_rng(0).integers(
        2**63, size=BANDS * HASHES_PER_BAND, dtype=np.uint64
    )
    signatures = np.empty((len(texts), len(factors)), dtype=np.uint32)
    for first in range(0, len(texts), BATCH_TEXTS):
        part = texts[first : first + BATCH_TEXTS]
        letters = np.frombuffer("".join(part).encode("utf-32-le"), np.uint32).astype(np.uint64)
        trigrams = letters[:-2] << 42 | letters[1:-1] << 21 | letters[2:]
        lengths = np.array([len(text) for text in part])
        ends = np.cumsum(lengths)
        # Trigrams that run from one text into the next are dropped.
        trigrams = np.delete(trigrams, np.concatenate([ends[:-1] - 2, ends[:-1] - 1]))
        trigrams *= np.uint64(0x9E3779B97F4A7C15)
        trigrams ^= trigrams >> 29
        starts = ends - lengths - 2 * np.arange(len(part))
        for column, factor in enumerate(factors * 2 + 1):
            lowest = np.minimum.reduceat(trigrams * factor, starts)
            signatures[first : first + len(part), column] = lowest >> 24
    return signatures


def _candidates(signatures: NDArray[np.uint32]) -> list[list[int]]:
    """Of the texts that agree on a band, each is paired with the next alone."""
    found = []
    for band in np.split(signatures, BANDS, axis=1):
        order = np.lexsort(band.T)
        same = (band[order[1:]] == band[order[:-1]]).all(axis=1)
        one, other = order[:-1][same], order[1:][same]
        close = (signatures[one] == signatures[other]).mean(axis=1) >= _MIN_AGREEMENT
        found.append(one[close] * len(signatures) + other[close])
    pairs: list[list[int]] = np.column_stack(
        np.divmod(np.unique(np.concatenate(found)), len(signatures))
    ).tolist()
    return pairs


def _alike(one: str, other: str) -> bool:
    ours, theirs = ({text[i : i + 3] for i in range(len(text) - 3)} for text in (one, other))
    return len(ours & theirs) >= SIMILARITY * len(ours | theirs)
