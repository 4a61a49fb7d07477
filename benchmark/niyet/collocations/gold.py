"""The paper's evaluation against a gold list: pool each method's best pairs, and see how each
method orders the pool. The list has a pair on each line, or is a pool that somebody has marked.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from niyet.collocations.corpus import Corpus, Integers
from niyet.collocations.measures import Numbers
from niyet.collocations.query import Query
from niyet.collocations.ranking import rank
from niyet.data.formats import delimited
from niyet.data.formats.grid import Table
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples
from niyet.errors import InputError, first_few
from niyet.files import read_text
from niyet.text import turkish

logger = logging.getLogger(__name__)

WordPair = tuple[str, str]
POOL_HEADER = ("w1", "w2", "collocation")
MAX_MEGABYTES = 64
_YES = ("1", "x", "yes", "y", "true", "evet", "e", "doğru")
_NO = ("", "0", "no", "n", "false", "hayır", "h", "yanlış")
_DECIMALS = re.compile(r"(?<=\d)[.,]0+$")
_BETWEEN_WORDS = re.compile(r'[\s;|"]+|,(?!\d)|(?<!\d),')


@dataclass(frozen=True)
class Gold:
    pairs: set[WordPair]
    judged: set[WordPair] | None = None
    """For a marked pool, all its pairs."""


def read_gold(path: Path, unit: str) -> Gold:
    lines = re.split(r"\r\n?|\n", read_text(path, MAX_MEGABYTES))
    try:
        return _from_table(delimited.read_table(InputFile(path), POOL_HEADER), path)
    except NoExamples:
        return _from_list(lines, unit, path)


def _from_list(lines: list[str], unit: str, path: Path) -> Gold:
    """A dictionary's entry, such as imdada koşmak, is also taken as imdada koş and imdat koş."""
    pairs, others = set(), []
    for number, line in enumerate(lines, 1):
        words = [turkish.surface_form(word) for word in _BETWEEN_WORDS.split(line) if word]
        if not words or words[0].startswith("#"):
            continue
        if "w1" in words and (missing := [name for name in POOL_HEADER if name not in words]):
            raise InputError(f"{path}: no column '{missing[0]}'; needs {', '.join(POOL_HEADER)}")
        if len(words) != 2:
            others.append(number)
            continue
        first, second = words
        pairs |= {(first, second), (first, turkish.without_infinitive(second))}
        if unit == "lemma":
            pairs.add((turkish.lemma(first), turkish.lemma(second)))
    if not pairs:
        raise InputError(
            f"{path}: expected two words on each line, or the columns {', '.join(POOL_HEADER)}"
        )
    if others:
        logger.warning("%s: left out lines that aren't two words: %s", path, first_few(others))
    return Gold(pairs)


def _from_table(table: Table, path: Path) -> Gold:
    meanings = {turkish.ascii_fold(label): label in _YES for label in (*_YES, *_NO)}
    judged: dict[WordPair, bool] = {}
    for raw in table.raw_rows():
        # The apostrophe is the one that keeps a spreadsheet from running a cell.
        cells = (raw.fields.get(name, "").strip() for name in POOL_HEADER)
        first, second, label = (turkish.surface_form(cell).removeprefix("'") for cell in cells)
        if not (first or second or label):
            continue
        if not (first and second):
            raise InputError(f"{raw.place}: needs both w1 and w2")
        if (positive := meanings.get(_DECIMALS.sub("", turkish.ascii_fold(label)))) is None:
            raise InputError(f"{raw.place}: mark a pair with 1 or 0, not '{label:.40}'")
        if judged.setdefault((first, second), positive) != positive:
            raise InputError(f"{raw.place}: '{first} {second}' is marked both ways")
    if not any(judged.values()):
        raise InputError(f"{path}: nothing is marked; put 1 in the column 'collocation'")
    return Gold({pair for pair, positive in judged.items() if positive}, set(judged))


@dataclass(frozen=True)
class Curve:
    """Entry i is for the first i + 1 pairs of the pool. Recall is of the pool's collocations."""

    method: str
    precision: list[float]
    recall: list[float]
    f: list[float]

    @property
    def mean_f(self) -> float:
        """The area under the F-curve."""
        return float(np.mean(self.f))


@dataclass(frozen=True)
class Evaluation:
    unit: str
    pooled: int
    """Before the tendency filter."""
    candidates: int
    collocations: int
    curves: list[Curve]
    base: Curve
    """What a random order gives on average."""

    @property
    def precision(self) -> float:
        return self.collocations / self.candidates

    @property
    def base_f(self) -> float:
        """Where every curve ends."""
        return self.base.f[-1]


def pool(corpus: Corpus, queries: Sequence[Query]) -> tuple[Integers, int]:
    """The pool's keys, and its size before the tendency filter, which the paper applies last."""
    keys = np.unique(np.concatenate(_ranked_keys(corpus, queries, None, tendency=None)))
    pooled = len(keys)
    if queries[0].tendency is not None:
        keys = np.unique(np.concatenate(_ranked_keys(corpus, queries, keys, top=0)))
    if not len(keys):
        cause = "none passes the tendency filter; lower it" if pooled else "the input has none"
        raise InputError(f"no pairs to pool: {cause}")
    return keys, pooled


def evaluate(corpus: Corpus, queries: Sequence[Query], gold: Gold) -> Evaluation:
    keys, pooled = pool(corpus, queries)
    pairs = list(map(corpus.words, keys.tolist()))
    if gold.judged is not None and (unjudged := set(pairs) - gold.judged):
        logger.warning(
            "%d of the pool's %d pairs aren't in the marked file, and count as wrong; "
            "use the input and options that it was written with",
            *(len(unjudged), len(pairs)),
        )
    right = np.array([pair in gold.pairs for pair in pairs])
    total = int(right.sum())
    if not total:
        raise InputError(f"none of the pool's {len(pairs)} pairs is in the gold list")
    chance = np.full(len(keys), total / len(keys))
    orders = _ranked_keys(corpus, queries, keys, top=0, alpha=None, tendency=None, pos=())
    curves = [
        curve(query.method, _in_order(right, np.searchsorted(keys, order)), total)
        for query, order in zip(queries, orders, strict=True)
    ]
    base = curve("base", chance, total)
    return Evaluation(queries[0].unit, pooled, len(keys), total, curves, base)


def curve(method: str, right: Numbers, total: int) -> Curve:
    hits, taken = np.cumsum(right), np.arange(1, len(right) + 1)
    scores = hits / taken, hits / total, 2 * hits / (taken + total)
    return Curve(method, *(column.tolist() for column in scores))


def _ranked_keys(
    corpus: Corpus, queries: Sequence[Query], among: Integers | None, **changes: object
) -> list[Integers]:
    changed = [query.model_copy(update=changes) for query in queries]
    return [columns["key"] for columns in rank(corpus, changed, among)]


def _in_order(right: Numbers, order: Integers) -> Numbers:
    """Pairs that the method rejects come last, and count as they would in a random order."""
    rest = np.delete(right, order)
    return np.concatenate([right[order], np.full(len(rest), rest.sum() / max(len(rest), 1))])
