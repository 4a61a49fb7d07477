"""Texts that are nearly the same, found in linear time with MinHash."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from niyet.data.audit.findings import Case, Finding, Subject, counted, finding
from niyet.text import turkish

SIMILARITY = 0.75
"""The share of their letter triples that two texts must have in common."""
BANDS, HASHES_A_BAND = 16, 4
TEXTS_AT_A_TIME = 2_000
# A pair whose hashes agree less than this is so unlikely to pass that it isn't compared.
_WORTH_COMPARING = 0.55


def near_duplicates(subject: Subject) -> Finding | None:
    keys = list(subject.by_text)
    texts = [f"^{turkish.ascii_fold(key)}$ " for key in keys]
    pairs = [(a, b) for a, b in _candidates(_signatures(texts)) if _alike(texts[a], texts[b])]
    links = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    graph = sparse.coo_matrix((np.ones(len(pairs)), tuple(links)), shape=(len(keys), len(keys)))
    components = connected_components(graph, directed=False)[1]
    groups: dict[int, list[str]] = {}
    for at in np.unique(links):
        groups.setdefault(components[at], []).append(keys[at])
    cases = [Case([subject.by_text[key][0] for key in group]) for group in groups.values()]
    cases.sort(key=lambda case: (len({row.intent for row in case.rows}) == 1, -len(case.rows)))
    return finding(
        "near_duplicates",
        f"{counted(sum(map(len, groups.values())), 'text')} nearly the same as another",
        "They can fall in different folds, and then flatter the score. Vary the wording; "
        "where the intents differ, check that the difference is meant.",
        cases,
    )


def _signatures(texts: list[str]) -> NDArray[np.uint32]:
    factors = np.random.default_rng(0).integers(2**63, size=BANDS * HASHES_A_BAND, dtype=np.uint64)
    signatures = np.empty((len(texts), len(factors)), dtype=np.uint32)
    for first in range(0, len(texts), TEXTS_AT_A_TIME):
        part = texts[first : first + TEXTS_AT_A_TIME]
        letters = np.frombuffer("".join(part).encode("utf-32-le"), np.uint32).astype(np.uint64)
        triples = letters[:-2] << 42 | letters[1:-1] << 21 | letters[2:]
        lengths = np.array([len(text) for text in part])
        ends = np.cumsum(lengths)
        # Triples that run from one text into the next are dropped.
        triples = np.delete(triples, np.concatenate([ends[:-1] - 2, ends[:-1] - 1]))
        triples *= np.uint64(0x9E3779B97F4A7C15)
        triples ^= triples >> 29
        starts = ends - lengths - 2 * np.arange(len(part))
        for column, factor in enumerate(factors * 2 + 1):
            lowest = np.minimum.reduceat(triples * factor, starts)
            signatures[first : first + len(part), column] = lowest >> 24
    return signatures


def _candidates(signatures: NDArray[np.uint32]) -> list[list[int]]:
    """Of the texts that agree on a band, each is paired with the next alone."""
    found = []
    for band in np.split(signatures, BANDS, axis=1):
        order = np.lexsort(band.T)
        same = (band[order[1:]] == band[order[:-1]]).all(axis=1)
        one, other = order[:-1][same], order[1:][same]
        close = (signatures[one] == signatures[other]).mean(axis=1) >= _WORTH_COMPARING
        found.append(one[close] * len(signatures) + other[close])
    pairs: list[list[int]] = np.column_stack(
        np.divmod(np.unique(np.concatenate(found)), len(signatures))
    ).tolist()
    return pairs


def _alike(one: str, other: str) -> bool:
    ours, theirs = ({text[i : i + 3] for i in range(len(text) - 3)} for text in (one, other))
    return len(ours & theirs) >= SIMILARITY * len(ours | theirs)
