"""The entity tagger as a model, on stand-in vectors that know a word's letters and no more."""

import re
import zlib
from dataclasses import dataclass

import numpy as np

from niyet import Entity, Example
from niyet.inference.encoding import Encoded
from niyet.inference.entities.resolver import normalized
from niyet.inference.entities.tagger import EntityTagger, word_vectors
from niyet.models.entities import fit_tagger
from niyet.text.normalizer import Normalizer

_MARKED = re.compile(r"\[([^\]]+)\]\((\w+)(?::(\w+))?(?:\.(\w+))?(?:#(\w+))?\)")


def annotated(marked, intent):
    """From Rasa's markup, as [words](type:value.role#group)."""
    entities = []
    for found in _MARKED.finditer(marked):
        start = len(_MARKED.sub(r"\1", marked[: found.start()]))
        entities.append(Entity(start, start + len(found[1]), *found.groups()[1:]))
    return Example(_MARKED.sub(r"\1", marked), intent, tuple(entities))


def stand_in_vectors(text):
    pieces = list(re.finditer(r"\w{1,3}|\S", text))[:60]
    seeds = [0, *(zlib.crc32(piece[0].encode()) for piece in pieces)]
    states = np.stack([np.random.default_rng(seed).normal(size=(2, 16)) for seed in seeds], axis=1)
    spans = np.array([(0, 0), *(piece.span() for piece in pieces)])
    return word_vectors(text, Encoded(spans, states.astype(np.float32)))


@dataclass
class Tagging:
    """A text's intent is that of the training row that shares the most words with it."""

    vectors: object = stand_in_vectors

    def fit(self, examples, context):
        self.normalizer = Normalizer.fit(examples)
        self.rows = [normalized(example, self.normalizer) for example in examples]
        self.targets = context.targets(examples)
        vectors = [self.vectors(row.text) for row in self.rows]
        self.tagger = fit_tagger(self.rows, vectors, self.normalizer, context, examples)

    def predict_entities(self, texts):
        def tag(bare):
            return [self._entities(text, self.normalizer.aligned(text)) for text in bare]

        return self.tagger.resolver.symbols.ignoring(tag, texts)

    def save(self, folder):
        self.tagger.save(folder)

    def load(self, folder):
        self.tagger = EntityTagger.load(folder, self.normalizer)
        return self

    def _entities(self, text, aligned):
        shared = [len({*row.text.split()} & {*aligned.text.split()}) for row in self.rows]
        intent = self.targets[np.argmax(shared)]
        return self.tagger(text, aligned, self.vectors(aligned.text), intent)
