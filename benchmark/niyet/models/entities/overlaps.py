"""A tagger's entities don't overlap, though a source's may."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from niyet.data.dataset import Entity, Example
from niyet.errors import first_few
from niyet.interface import Context


def without_overlaps(examples: Sequence[Example], context: Context) -> list[Example]:
    """Of spans that overlap the shortest stays, such as the city inside an address."""
    flat = []
    dropped: Counter[str] = Counter()
    for example in examples:
        kept: list[Entity] = []
        for one in sorted(dict.fromkeys(example.entities), key=lambda one: one.end - one.start):
            if any(one.start < other.end and other.start < one.end for other in kept):
                dropped[one.label] += 1
            else:
                kept.append(one)
        flat.append(replace(example, entities=tuple(sorted(kept, key=example.entities.index))))
    if dropped:
        counts = first_few([f"{count:,} of '{label}'" for label, count in dropped.most_common()])
        context.warn(f"where entities overlap, only the shortest is learned; left out: {counts}")
    return flat
