"""Entities between a text as it was typed and as a model reads it."""

from dataclasses import replace

from niyet.data.dataset import Example
from niyet.text.normalizer import Normalizer


def normalized(example: Example, normalizer: Normalizer) -> Example:
    """With its entities' offsets in the normalised text."""
    aligned = normalizer.aligned(example.text)
    spans = (
        (entity, aligned.from_original(entity.start, entity.end)) for entity in example.entities
    )
    moved = tuple(replace(entity, start=span[0], end=span[1]) for entity, span in spans if span)
    return Example(aligned.text, example.intent, moved)
