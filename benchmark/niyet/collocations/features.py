"""Chooses the collocations that a model takes as features."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from niyet.collocations.corpus import Corpus, sentences_of
from niyet.collocations.corpus_files import corpus_files, read_sentences
from niyet.collocations.lexicon import Lexicon
from niyet.collocations.query import FeatureQuery
from niyet.collocations.ranking import find


def mine(query: FeatureQuery | None, texts: Sequence[str], warn: Callable[[str], None]) -> Lexicon:
    """From the query's outside corpus, or else from `texts`, which are the training rows."""
    if query is None:
        return Lexicon()
    if query.corpus:
        # Nothing can be learned about one that no training row has.
        lexicon = mine_outside(query).occurring_in(texts)
    else:
        lexicon = Lexicon.of(find(Corpus.of(sentences_of(texts, query.unit)), query), query.unit)
    if not lexicon:
        warn(f"{query.method} found no collocation that a training row has, so they add nothing")
    return lexicon


def mine_outside(query: FeatureQuery) -> Lexicon:
    assert query.corpus
    files = tuple(corpus_files(Path(query.corpus)))
    return _mine_files(query, files, tuple(file.stat().st_ctime_ns for file in files))


@lru_cache(maxsize=8)
def _mine_files(query: FeatureQuery, files: tuple[Path, ...], changed: tuple[int, ...]) -> Lexicon:
    """Once for all folds; `changed` only dates the cache's entry."""
    # A treebank's own lemmas wouldn't be the ones that utterances get.
    sentences = read_sentences(files, query.unit, own_lemmas=False)
    return Lexicon.of(find(Corpus.of(sentences), query), query.unit)
