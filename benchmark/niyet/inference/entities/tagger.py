"""Finds entities from an encoder's word vectors: a small convolutional network, and a
semi-Markov CRF (Sarawagi and Cohen, 2004), which scores whole spans. `models.entities` fits it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from niyet.data.dataset import Entity
from niyet.inference.encoding import Encoded
from niyet.inference.entities.patterns import Gazetteer, Match
from niyet.inference.entities.resolver import EntityResolver
from niyet.inference.storage import load_arrays
from niyet.text.cleaning import Aligned
from niyet.text.normalizer import Normalizer
from niyet.text.tokens import Token, folded_words

SOURCES = VALUE, INFLECTED_VALUE, MATCH, SURE_MATCH = range(4)
STEM_TERMS = 4
"""A word's first terms are of its stem; the others are of its ending and its shape."""
_RUNS = re.compile(r"(.)\1+")
_SHAPE = str.maketrans("abcdefghijklmnopqrstuvwxyz0123456789", "a" * 26 + "0" * 10)
WordVectors = NDArray[np.float16]
Floats = NDArray[np.float32]
_WEIGHTS = "tagger.safetensors"
_DESCRIPTION = "tagger.json"


class Candidate(NamedTuple):
    """Words that a training value, a lookup or a regex suggests for an entity."""

    first: int
    last: int
    type: int
    source: int


def matched(matches: Iterable[Match], types: Sequence[str]) -> set[Candidate]:
    return {
        Candidate(match.first, match.last, types.index(kind), SURE_MATCH if match.sure else MATCH)
        for match in matches
        for kind in match.pattern.types
    }


def terms(word: str) -> tuple[str, ...]:
    """Turkish adds suffixes only, so a word's first letters stand in for its stem."""
    shape = (word.partition("'")[0] or word)[:32].translate(_SHAPE)
    short = _RUNS.sub(r"\1", shape)
    # People leave the apostrophe out as often as not.
    word = word.replace("'", "") or word
    stems = (f"={word}", f"3{word[:3]}", f"4{word[:4]}", f"5{word[:5]}")
    return (*stems, f"-{word[-2:]}", f"~{word[-3:]}", f"#{short}", f"%{shape}")


class TaggerFeatures:
    """What the tagger knows of a text besides the encoder's vectors."""

    def __init__(self, vocabulary: Sequence[str], values: Mapping[str, Sequence[int]]) -> None:
        """`values` has the types that each phrase had in training."""
        self.vocabulary, self.values = vocabulary, values
        self._rows = {term: row for row, term in enumerate(vocabulary, 1)}
        self.gazetteer = Gazetteer(values)

    def rows(self, words: Sequence[Token]) -> NDArray[np.int64]:
        """Each word's rows of the embeddings. Row 0 is for unknown terms."""
        return np.array([[self._rows.get(term, 0) for term in terms(w.text)] for w in words])

    def candidates(self, words: Sequence[Token]) -> Iterator[tuple[str, Candidate]]:
        for first, last, phrase, suffix in self.gazetteer.find(words):
            for kind in self.values[phrase]:
                yield phrase, Candidate(first, last, kind, INFLECTED_VALUE if suffix else VALUE)


def word_vectors(text: str, encoded: Encoded) -> WordVectors:
    """A row per word: its tokens' mean in each layer, side by side. Zeros where it has none."""
    words = np.array([(word.start, word.end) for word in folded_words(text)])
    starts, ends = encoded.spans.T
    inside = ((starts < words[:, 1:]) & (words[:, :1] < ends)).astype(np.float32)
    means = inside / inside.sum(axis=1, keepdims=True).clip(min=1) @ encoded.states
    limit = np.finfo(np.float16).max
    return np.asarray(np.concatenate(means, axis=1).clip(-limit, limit), dtype=np.float16)


class EntityTagger:
    def __init__(
        self,
        types: Sequence[str],
        features: TaggerFeatures,
        weights: Mapping[str, NDArray[Any]],
        resolver: EntityResolver,
    ) -> None:
        self.types, self.features, self.resolver = types, features, resolver
        self._stored = weights
        self._weights = {name: array.astype(np.float32) for name, array in weights.items()}

    def __call__(
        self, typed: str, aligned: Aligned, vectors: WordVectors, intent: int
    ) -> list[Entity]:
        """`aligned` was made from `typed`, and `vectors` from its text. `intent` is a column."""
        if not aligned.text.strip():
            return []
        words = folded_words(aligned.text)
        matches = self.resolver.matches(aligned, typed, words)
        candidates = {one for _, one in self.features.candidates(words)}
        candidates |= matched(matches, self.types)
        scores = self.span_scores(self.features.rows(words), vectors, intent, candidates)
        _rule_out_unread(scores, vectors, candidates)
        spans = [
            Entity(words[first].start, words[last].end, self.types[scores[first, last].argmax()])
            for first, last in best_spans(scores.max(axis=2).tolist())
        ]
        return self.resolver(spans, aligned, typed, intent, matches)

    def span_scores(
        self,
        rows: NDArray[np.int64],
        vectors: WordVectors,
        intent: int,
        candidates: Iterable[Candidate],
    ) -> Floats:
        """By first word, last word and type. A word outside any entity scores 0."""
        w = self._weights
        embedded = vectors.any(axis=1, keepdims=True)  # a word without a token stays at zero
        standardized = (vectors.astype(np.float32) - w["mean"]) * w["scale"] * embedded
        hidden = standardized @ w["projection"]
        hidden += w["embeddings"][rows].sum(axis=1) + w["intents"][intent]
        padded = np.zeros((len(rows) + 2, hidden.shape[1]), np.float32)
        padded[1:-1] = np.maximum(hidden, 0)
        for kernel, bias in zip(w["kernels"], w["biases"], strict=True):
            window = np.concatenate([padded[:-2], padded[1:-1], padded[2:]], axis=1)
            padded[1:-1] += np.maximum(window @ kernel + bias, 0)
        roles = (padded[1:-1] @ w["output"] + w["output_bias"]).reshape(len(rows), 3, -1)
        first, inside, last = roles.transpose(1, 0, 2)
        total = inside.cumsum(axis=0)
        scores: Floats = (first + inside - total + w["priors"][intent])[:, None] + (last + total)
        for one in sorted(candidates):
            scores[one.first, one.last, one.type] += w["sources"][one.source]
        return scores

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file(dict(self._stored), folder / _WEIGHTS)
        description = {
            "types": self.types,
            "vocabulary": self.features.vocabulary,
            "values": self.features.values,
            **self.resolver.state(),
        }
        content = json.dumps(description, ensure_ascii=False)
        (folder / _DESCRIPTION).write_text(content, encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, normalizer: Normalizer) -> Self:
        saved = json.loads((folder / _DESCRIPTION).read_text(encoding="utf-8"))
        features = TaggerFeatures(saved["vocabulary"], saved["values"])
        resolver = EntityResolver.load(saved, normalizer)
        return cls(saved["types"], features, load_arrays(folder / _WEIGHTS), resolver)


def _rule_out_unread(scores: Floats, vectors: WordVectors, candidates: Iterable[Candidate]) -> None:
    """Past the encoder's length words have no vectors, and only a candidate can be an entity."""
    read = np.flatnonzero(vectors.any(axis=1))
    if len(read) and (end := read[-1] + 1) < len(vectors):
        unread = np.zeros(scores.shape, dtype=bool)
        unread[:, end:] = True
        for one in candidates:
            unread[one.first, one.last, one.type] = False
        scores[unread] = -np.inf


def best_spans(scores: Sequence[Sequence[float]]) -> list[tuple[int, int]]:
    """Viterbi: the first and last words of the disjoint spans whose scores have the best sum."""
    best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])]
    for last in range(len(scores)):
        total, first = max((best[i][0] + scores[i][last], i) for i in range(last + 1))
        best.append((total, [*best[first][1], (first, last)]) if total > best[-1][0] else best[-1])
    return best[-1][1]
