"""What DIET reads of each token, as sparse features, and the entity tag that it learns for it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from niyet.collocations.lexicon import Lexicon, mine
from niyet.data.dataset import Entity, Example
from niyet.inference.entities.patterns import Regex
from niyet.interface import Context
from niyet.models.entities import word_spans
from niyet.models.families.diet import DietParameters
from niyet.text import turkish
from niyet.text.normalizer import fold_words
from niyet.text.suffixes import SUFFIXES
from niyet.text.tokens import Token, special_tokens, tokenize, tokenize_turkish

_NUMBER = re.compile(r"\b[0-9]+\b")
_WORD = re.compile(r"\w+")
_SHAPES = 12  # three for each neighbour, and six for the word itself
# Entities are BILOU tags, one per token. Tag 0 is outside, and each type has these four more.
_BEGIN, _INSIDE, _LAST, _UNIT = range(4)


@dataclass(frozen=True)
class Features:
    """Row 0 is empty, for padding. Each utterance has a row per token, then one for the whole."""

    matrix: sparse.csr_array
    tokens: list[list[Token]]
    rows: list[NDArray[np.int64]]
    words: NDArray[np.int64]
    """For each row, a number that equal tokens share; -1 for padding and for sentence rows."""


@dataclass
class Featurizer:
    vocabulary: dict[str, int]
    patterns: list[str]
    max_ngram: int
    lexicon: Lexicon = field(default_factory=Lexicon)
    special_tokens: list[str] | None = None
    """Of the Turkish tokenizer; None for Rasa's."""
    normalized: bool = False
    """The texts are in lower case, and their n-grams and patterns ignore diacritics."""
    minimal_pairs: list[str] = field(default_factory=list)
    """The words that keep theirs all the same."""
    regexes: int = 0
    """How many of the first patterns are the dataset's own, which may backtrack without end."""

    @classmethod
    def fit(
        cls,
        examples: Sequence[Example],
        context: Context,
        params: DietParameters,
        minimal_pairs: Iterable[str] = (),
    ) -> Self:
        texts = [example.text for example in examples]
        fold = turkish.ascii_fold if params.normalize else str
        values = (fold(x.text[e.start : e.end]) for x in examples for e in x.entities)
        special = special_tokens(values) if params.tokenizer == "turkish" else None
        patterns = [pattern for group in context.regexes.values() for pattern in group]
        regexes = len(patterns)
        # Where an entity can end inside a word, so can a lookup's entry.
        end = r"\b" if params.tokenizer == "whitespace" else f"(?=(?:{SUFFIXES.pattern})\\b)"
        patterns += [
            rf"\b(?:{'|'.join(re.escape(fold(entry)) for entry in table)}){end}"
            for table in context.lookups.values()
            if table
        ]
        lexicon = mine(params.collocations, texts, context.warn)
        pairs = sorted(minimal_pairs)
        blank = cls(
            {}, patterns, params.max_ngram, lexicon, special, params.normalize, pairs, regexes
        )
        words = {token.text for tokens in blank._tokenize(texts) for token in tokens}
        terms = sorted({term for word in words for term in _terms(word, params.max_ngram)})
        return replace(blank, vocabulary={term: column for column, term in enumerate(terms)})

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> Self:
        return replace(cls(**saved), lexicon=Lexicon.from_saved(saved.get("lexicon")))

    @property
    def width(self) -> int:
        return len(self.vocabulary) + len(self.patterns) + len(self.lexicon) + 2 * _SHAPES

    def transform(self, texts: Sequence[str]) -> Features:
        tokens = self._tokenize(texts)
        ends = np.cumsum([1, *(len(utterance) + 1 for utterance in tokens)])
        rows = [np.arange(start, end) for start, end in pairwise(ends)]
        # A word's n-grams are worked out once, however often it occurs.
        numbers: dict[str, int] = {}
        words = np.full(ends[-1], -1)
        for utterance, own in zip(tokens, rows, strict=True):
            words[own[:-1]] = [numbers.setdefault(token.text, len(numbers)) for token in utterance]
        known = self.vocabulary
        per_word = (
            [known[t] for t in _terms(word, self.max_ngram) if t in known] for word in numbers
        )
        members = [[], *(row for own in rows for row in _word_rows(words[own[:-1]].tolist()))]
        counts = _counts(members, len(numbers)) @ _counts(per_word, self.width)
        matrix = counts + _counts(self._indicators(texts, tokens), self.width)
        return Features(matrix, tokens, rows, words)

    def _tokenize(self, texts: Sequence[str]) -> list[list[Token]]:
        kept = set(self.minimal_pairs)
        folded = (fold_words(text, kept) for text in texts) if self.normalized else texts
        if self.special_tokens is None:
            return list(map(tokenize, folded))
        special = set(self.special_tokens)
        return [tokenize_turkish(text, special) for text in folded]

    def _indicators(self, texts: Sequence[str], tokens: list[list[Token]]) -> Iterator[list[int]]:
        """The pattern, collocation and shape columns that are set, row by row."""
        flags = re.IGNORECASE if self.normalized else re.NOFLAG
        regexes = [Regex(pattern, self.normalized) for pattern in self.patterns[: self.regexes]]
        lookups = [re.compile(pattern, flags) for pattern in self.patterns[self.regexes :]]
        first_collocation = len(self.vocabulary) + len(self.patterns)
        first_shape = self.width - 2 * _SHAPES
        yield []
        for text, utterance in zip(texts, tokens, strict=True):
            forms = {text, turkish.ascii_fold(text)} if self.normalized else {text}
            found = [[span for form in forms for span in one.spans(form)] for one in regexes]
            found += [[m.span() for form in forms for m in one.finditer(form)] for one in lookups]
            matches = [
                (c, *span) for c, own in enumerate(found, len(self.vocabulary)) for span in own
            ]
            matches += [
                (first_collocation + column, *span)
                for column, spans in self.lexicon.matches(text)
                for span in spans
            ]
            for position, token in enumerate(utterance):
                hits = {c for c, start, end in matches if token.start < end and start < token.end}
                shapes = _shapes(utterance, position)
                yield [*hits, *(first_shape + 2 * shape + holds for shape, holds in shapes)]
            yield list({column for column, _, _ in matches})


def _terms(word: str, max_ngram: int) -> Iterator[str]:
    """The tab, which no n-gram of a word can hold, marks a whole word."""
    word = turkish.lower(_NUMBER.sub("__number__", word))
    yield from (f"\t{run}" for run in _WORD.findall(word))
    for part in word.split():
        padded = f" {part} "
        for size in range(1, max_ngram + 1):
            yield from (padded[start : start + size] for start in range(len(padded) - size + 1))


def _word_rows(words: list[int]) -> list[list[int]]:
    return [*([word] for word in words), words]


def _shapes(tokens: list[Token], position: int) -> Iterator[tuple[int, bool]]:
    """Each shape's number, and whether it holds. True and False have a column each."""
    for side, neighbour in enumerate(range(position - 1, position + 2)):
        if 0 <= neighbour < len(tokens):
            word = tokens[neighbour].text
            yield from enumerate((word.islower(), word.istitle(), word.isupper()), 3 * side)
    own = (position == 0, position == len(tokens) - 1, tokens[position].text.isdigit())
    yield from enumerate(own, 9)


def _counts(rows: Iterable[list[int]], width: int) -> sparse.csr_array:
    listed = list(rows)
    ends = np.cumsum([0, *map(len, listed)])
    columns = np.fromiter((column for row in listed for column in row), np.int64, ends[-1])
    ones = np.ones(len(columns), dtype=np.float32)
    matrix = sparse.csr_array((ones, columns, ends), shape=(len(listed), width))
    matrix.sum_duplicates()
    return matrix


def tag_count(types: Sequence[str]) -> int:
    return 1 + 4 * len(types)


def to_tags(tokens: Sequence[Token], entities: Sequence[Entity], types: Sequence[str]) -> list[int]:
    tags = [0] * len(tokens)
    for first, last, kind in word_spans(tokens, entities, types):
        roles = [_BEGIN, *[_INSIDE] * (last - first - 1), _LAST] if last > first else [_UNIT]
        tags[first : last + 1] = [1 + 4 * kind + role for role in roles]
    return tags


def to_entities(tokens: Sequence[Token], tags: Sequence[int], types: Sequence[str]) -> list[Entity]:
    """Lenient: a span may start without its B or end without its L."""
    entities: list[Entity] = []
    open_kind = None
    for token, tag in zip(tokens, tags, strict=True):
        kind, role = divmod(tag - 1, 4)
        if tag and kind == open_kind and role in (_INSIDE, _LAST):
            entities[-1] = Entity(entities[-1].start, token.end, types[kind])
        elif tag:
            entities.append(Entity(token.start, token.end, types[kind]))
        open_kind = kind if tag and role in (_BEGIN, _INSIDE) else None
    return entities
