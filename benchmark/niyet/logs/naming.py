"""A name for a group of messages, from the collocation that sets it apart from the others."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from niyet.collocations.corpus import sentences_of
from niyet.collocations.measures import Contingency
from niyet.inference.refusals import letter_runs
from niyet.logs.messages import Positions
from niyet.text import turkish

_KNOWN_WORD = 0.2  # its weight; a wholly new word has 1 more


def suggested_names(
    texts: Sequence[str], groups: Iterable[Positions], taken: Iterable[str], trained: Container[str]
) -> Iterator[str]:
    """No two are alike, and none is `taken`, or its rows would go to an intent that exists.

    `trained` has the training rows' n-grams. A word made of those, such as `istiyorum`, is unlikely
    to be what a new intent is about.
    """
    phrases = list(map(_phrases, texts))
    everywhere, used = Counter(chain(*phrases)), set(map(turkish.folded, taken))
    for members in groups:
        own = Counter(chain(*(phrases[at] for at in members)))
        names = sorted(own.keys() - used)
        inside, overall = (np.array([c[name] for name in names], float) for c in (own, everywhere))
        table = Contingency(inside, np.full_like(inside, len(members)), overall, len(texts))
        weights = np.where(inside > 1, [_weight(name, trained) for name in names], _KNOWN_WORD)
        scores = table.log_likelihood() * weights * (inside >= table.expected)
        name = names[scores.argmax()] if names else ""
        used.add(name)
        yield name


def _weight(name: str, trained: Container[str]) -> float:
    """The sum over its words, so that a pair outweighs either of them."""
    words = (letter_runs(word) for word in name.split("_"))
    return sum(
        _KNOWN_WORD + sum(run not in trained for run in own) / len(own) for own in words if own
    )


def _phrases(text: str) -> set[str]:
    """Its words and adjacent pairs, spelt as intents usually are. None has a number in it."""
    found: set[str] = set()
    for sentence in sentences_of([text], "surface"):
        words = [turkish.folded(word).partition("'")[0].replace("-", "") for word in sentence.words]
        parts = (*zip(words), *pairwise(words))
        found.update("_".join(part) for part in parts if all(map(str.isalpha, part)))
    return found
