"""Which intent a collocation is associated with."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from niyet.collocations.lexicon import Lexicon
from niyet.collocations.measures import Contingency, chi_square_p
from niyet.collocations.query import PAPER_ALPHA
from niyet.collocations.ranking import Collocation


def with_intents(
    found: Sequence[Collocation], unit: str, texts: Sequence[str], intents: Sequence[str]
) -> list[Collocation]:
    """A pair gets the intent of most of its rows, if they are several and a G-test agrees."""
    if not found:
        return []
    names = sorted(set(intents))
    column = {name: number for number, name in enumerate(names)}
    targets = np.array([column[intent] for intent in intents])
    membership = sparse.csr_array((np.ones(len(texts)), (np.arange(len(texts)), targets)))
    shared = (Lexicon.of(found, unit).presence(texts).T @ membership).tocsr()
    best, rows = shared.argmax(axis=1), shared.sum(axis=1)
    most = shared.max(axis=1).toarray()
    table = Contingency(most, rows, np.bincount(targets)[best].astype(float), len(texts))
    significant = (chi_square_p(table.log_likelihood()) < PAPER_ALPHA) & (most > table.expected)
    associated = significant & (most > 1) & (2 * most > rows)
    return [
        dataclasses.replace(pair, intent=names[best[i]], intent_share=float(most[i] / rows[i]))
        if associated[i]
        else pair
        for i, pair in enumerate(found)
    ]
