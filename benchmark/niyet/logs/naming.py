"""A name for a group of messages, from the collocation that sets it apart from the others."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from niyet.collocations.corpus import sentences_of
from niyet.collocations.measures import Contingency
from niyet.logs.messages import Positions
from niyet.text import turkish


def suggested_names(
    texts: Sequence[str], groups: Iterable[Positions], taken: Iterable[str]
) -> Iterator[str]:
    """No two are alike, and none is `taken`, or its rows would go to an intent that exists."""
    phrases = list(map(_phrases, texts))
    everywhere, used = Counter(chain(*phrases)), set(map(turkish.folded, taken))
    for members in groups:
        own = Counter(chain(*(phrases[at] for at in members)))
        names = sorted(own.keys() - used)
        inside, overall = (np.array([c[name] for name in names], float) for c in (own, everywhere))
        table = Contingency(inside, np.full_like(inside, len(members)), overall, len(texts))
        # A pair that recurs says more than one word, and so wins with half of its evidence.
        words = np.where(inside > 1, [name.count("_") + 1 for name in names], 1)
        scores = table.log_likelihood() * words * (inside >= table.expected)
        name = names[scores.argmax()] if names else ""
        used.add(name)
        yield name


def _phrases(text: str) -> set[str]:
    """Its words and adjacent pairs, spelt as intents usually are. None has a number in it."""
    found: set[str] = set()
    for sentence in sentences_of([text], "surface"):
        words = [turkish.folded(word).partition("'")[0].replace("-", "") for word in sentence.words]
        parts = (*zip(words), *pairwise(words))
        found.update("_".join(part) for part in parts if all(map(str.isalpha, part)))
    return found
