"""Entity spans as a BILOU tag per token, and back. Tag 0 is outside; each type has four more."""

from collections.abc import Sequence

from niyet.data.dataset import Entity
from niyet.text.tokens import Token

_BEGIN, _INSIDE, _LAST, _UNIT = range(4)


def tag_count(types: Sequence[str]) -> int:
    return 1 + 4 * len(types)


def to_tags(tokens: Sequence[Token], entities: Sequence[Entity], types: Sequence[str]) -> list[int]:
    """A span claims every token that it touches, unless an earlier span has one of them."""
    tags = [0] * len(tokens)
    for entity in entities:
        inside = [i for i, t in enumerate(tokens) if t.start < entity.end and entity.start < t.end]
        if inside and not any(tags[i] for i in inside):
            roles = [_BEGIN, *[_INSIDE] * (len(inside) - 2), _LAST] if inside[1:] else [_UNIT]
            for position, role in zip(inside, roles, strict=True):
                tags[position] = 1 + 4 * types.index(entity.type) + role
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
