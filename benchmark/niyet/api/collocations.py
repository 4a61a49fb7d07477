"""Finds collocations in corpora and datasets, and evaluates the methods that find them."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from niyet.collocations.corpus import (
    SUFFIXES,
    Corpus,
    Sentence,
    corpus_files,
    read_sentences,
    sentences_of,
)
from niyet.collocations.gold import Evaluation, WordPair, evaluate, pool, read_gold
from niyet.collocations.lexicon import with_intents
from niyet.collocations.query import (
    ADJACENT_METHODS,
    DEFAULT_METHOD,
    HYPOTHESIS_TESTS,
    PAPER_ALPHA,
    PAPER_POOL,
    WINDOWS,
    Query,
)
from niyet.collocations.ranking import Collocation, find
from niyet.config import validate
from niyet.data.card import CARD_NAME, builtin_cards
from niyet.data.dataset import Dataset, Row
from niyet.data.formats import known_endings
from niyet.data.loading import load_dataset, supplied_folders
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError
from niyet.files import Location

logger = logging.getLogger(__name__)

CorpusSource = Location | Dataset
_APPLIES_TO = {
    "window": tuple(WINDOWS),
    "alpha": HYPOTHESIS_TESTS,
    "min_strength": ("smadja",),
    "min_spread": ("smadja",),
}


def find_collocations(
    *sources: CorpusSource,
    texts: Iterable[str] = (),
    method: str = DEFAULT_METHOD,
    top: int | None = None,
    by_intent: bool = False,
    **options: Any,
) -> list[Collocation]:
    """Rank the word pairs of a corpus by their association.

    Parameters
    ----------
    *sources : str, path or Dataset
        Corpora (.txt or .conllu files, or folders of them) and intent datasets.
    texts : iterable of str, default=()
        More texts to search.
    method : str, default="log-likelihood"
        Or "frequency", "pmi", "t-test", "chi-square", "mean-variance", "smadja" or "tendency".
    top : int, optional
        Pairs to return: 30 by default, or 3 per intent with `by_intent`. 0 returns all.
    by_intent : bool, default=False
        Return the pairs that are typical of each intent.
    **options
        The flags of ``niyet collocations``: `unit`, `min_count`, `window`, `alpha`, `tendency`,
        `pos`, `min_strength` and `min_spread`; and the reading keywords of `load_dataset`.

    Returns
    -------
    list of Collocation
        Best first. Each has `w1`, `w2`, `count`, `score` and the method's own statistics.

    Examples
    --------
    >>> texts = ["kredi kartı kayıp", "yeni kredi kartı"]
    >>> [best] = niyet.find_collocations(texts=texts, method="frequency", top=1)
    >>> best.w1, best.w2, best.count
    ('kredi', 'kartı', 2)
    """
    default_top = 3 if by_intent else 30
    [query] = _queries([method], default_top if top is None else top, options)
    sentences, rows = _load(sources, texts, options, query.unit)
    if by_intent and not rows:
        raise InputError("by_intent: the input has no intents; name an intent dataset")
    searched = query.model_copy(update={"top": 0}) if by_intent else query
    found = find(Corpus.of(sentences), searched)
    if rows:
        found = with_intents(found, query.unit, [r.text for r in rows], [r.intent for r in rows])
    return _best_per_intent(found, query.top) if by_intent else found


def evaluate_collocations(
    *sources: CorpusSource,
    gold: Location,
    texts: Iterable[str] = (),
    methods: Sequence[str] = (),
    top: int | None = None,
    **options: Any,
) -> Evaluation:
    """Evaluate the methods' rankings of their pooled candidates against a gold list.

    Parameters
    ----------
    *sources : str, path or Dataset
        Corpora (.txt or .conllu files, or folders of them) and intent datasets.
    gold : str or path
        A file of the true collocations, a pair per line, or a labelled pool.
    texts : iterable of str, default=()
        More texts to search.
    methods : sequence of str, default=()
        Methods to add to the five that score adjacent pairs.
    top : int, optional
        Candidates to take from each method: 200 by default, and 0 for all.
    **options
        As for `find_collocations`, but `alpha` is 0.005 by default.

    Returns
    -------
    Evaluation
        Each method's precision, recall and F `curves`, and the random baseline as `base`.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("gold.txt").write_text("kredi kartı", encoding="utf-8")
    >>> texts = ["kredi kartı kayıp", "yeni kredi kartı"]
    >>> niyet.evaluate_collocations(texts=texts, gold="gold.txt").collocations
    1
    """
    queries = _pool_queries(methods, top, options)
    gold_pairs = read_gold(Path(gold).expanduser(), queries[0].unit)
    sentences, _ = _load(sources, texts, options, queries[0].unit)
    return evaluate(Corpus.of(sentences), queries, gold_pairs)


def pool_collocations(
    *sources: CorpusSource,
    texts: Iterable[str] = (),
    methods: Sequence[str] = (),
    top: int | None = None,
    **options: Any,
) -> list[WordPair]:
    """List the candidates that `evaluate_collocations` would judge, to label them.

    Parameters
    ----------
    *sources : str, path or Dataset
        Corpora (.txt or .conllu files, or folders of them) and intent datasets.
    texts : iterable of str, default=()
        More texts to search.
    methods : sequence of str, default=()
        Methods to add to the five that score adjacent pairs.
    top : int, optional
        Candidates to take from each method: 200 by default, and 0 for all.
    **options
        As for `find_collocations`, but `alpha` is 0.005 by default.

    Returns
    -------
    list of (str, str)
        The pairs, in an order that favours no method.

    Examples
    --------
    >>> ("kredi", "kartı") in niyet.pool_collocations(texts=["yeni kredi kartı"])
    True
    """
    queries = _pool_queries(methods, top, options)
    corpus = Corpus.of(_load(sources, texts, options, queries[0].unit)[0])
    return list(map(corpus.words, pool(corpus, queries)[0].tolist()))


def _load(
    sources: Sequence[CorpusSource], texts: Iterable[str], options: dict[str, Any], unit: str
) -> tuple[Iterable[Sentence], list[Row]]:
    """The sentences, which are read as they are used, and the rows of the intent datasets."""
    reading = _reading(options)
    files: dict[Path, Path] = {}
    rows: list[Row] = []
    for source in sources:
        if isinstance(source, Dataset):
            rows += source.rows
        elif found := _corpus_files(source):
            files |= {file.resolve(): file for file in found}
        else:
            rows += _dataset(source, reading).rows
    given = chain((row.text for row in rows), [texts] if isinstance(texts, str) else texts)
    read = read_sentences(list(files.values()), unit, encoding=reading.encoding)
    return chain(read, sentences_of(given, unit)), rows


def _reading(options: dict[str, Any]) -> ReadOptions:
    return ReadOptions.of({k: v for k, v in options.items() if k in ReadOptions.model_fields})


def _dataset(source: Location, reading: ReadOptions) -> Dataset:
    try:
        return load_dataset(source, reading=reading)
    except InputError as error:
        if Path(source).suffix.lower() in (*known_endings(), ".yaml", ".yml"):
            raise
        kinds = " or ".join(SUFFIXES)
        raise InputError(f"{error}; for running text, name a {kinds} file") from None


def _corpus_files(source: Location) -> list[Path]:
    """Empty for an intent dataset."""
    name = os.fspath(source)
    if not name or name in builtin_cards():
        return []
    path = supplied_folders().get(name) or Path(os.path.expanduser(name))  # noqa: PTH111
    if os.path.isfile(path / CARD_NAME):  # noqa: PTH113 (Path's raise on odd names)
        return []
    files = corpus_files(path)
    if files and path.is_dir():
        kinds = " and ".join(SUFFIXES)
        logger.info("Reading the %s files in %s: %d in all.", kinds, path, len(files))
    return files


def _queries(methods: Sequence[str], top: int, options: dict[str, Any]) -> list[Query]:
    given = {
        k: v for k, v in options.items() if v is not None and k not in ReadOptions.model_fields
    }
    queries = [validate(Query, {**given, "method": m, "top": top}, "") for m in methods]
    for key, users in _APPLIES_TO.items():
        if key in given and not set(methods) & set(users):
            logger.warning("%s has no effect here; it applies to %s", key, ", ".join(users))
    return queries


def _pool_queries(extra: Sequence[str], top: int | None, options: dict[str, Any]) -> list[Query]:
    methods = dict.fromkeys([*ADJACENT_METHODS, *([extra] if isinstance(extra, str) else extra)])
    alpha = PAPER_ALPHA if options.get("alpha") is None else options["alpha"]
    return _queries(list(methods), PAPER_POOL if top is None else top, options | {"alpha": alpha})


def _best_per_intent(found: list[Collocation], top: int) -> list[Collocation]:
    taken: Counter[str] = Counter()
    best = []
    for pair in found:
        if pair.intent is not None and (not top or taken[pair.intent] < top):
            taken[pair.intent] += 1
            best.append(pair)
    return sorted(best, key=lambda pair: pair.intent or "")
