"""The ways in which formats annotate an entity, each turned into offsets in characters."""

import logging
import re
from collections.abc import Iterable
from typing import Any

from niyet.data import limits
from niyet.data.formats.rows import whole_number
from niyet.data.formats.trees import dicts_in
from niyet.errors import InputError

logger = logging.getLogger(__name__)

SpanFields = dict[str, Any]
_BUILT_IN = ("sys.", "snips/", "AMAZON.")
_TOKEN = re.compile(r"(\w+)|\S")


def slot(entity: Any, name: Any) -> SpanFields | None:
    """A slot is a role of its entity. That of a tool's built-in entity is a type of its own."""
    entity, name = str(entity or name or ""), str(name or entity or "")
    if entity.startswith(_BUILT_IN):
        return {"type": name}
    role = None if name.lower() == entity.lower() else name
    return {"type": entity, "role": role} if entity else None


def from_segments(segments: Iterable[tuple[str, SpanFields | None]]) -> dict[str, Any]:
    """The text and entities of a row that is written as pieces of text, some with a label."""
    pieces, entities, length = [], [], 0
    for piece, label in segments:
        if label and piece:
            entities.append({**label, "start": length, "end": length + len(piece)})
        pieces.append(piece)
        length += len(piece)
    return {"text": "".join(pieces), "entities": entities}


def from_bio_tags(text: str, tokens: Iterable[tuple[str, str]]) -> list[SpanFields]:
    """`tokens` are the text's, in order, each with its BIO tag."""
    entities: list[SpanFields] = []
    end, open_type = 0, None
    for token, tag in tokens:
        start = text.index(token, end)
        end = start + len(token)
        position, _, kind = tag.partition("-")
        if position == "I" and kind == open_type:
            entities[-1]["end"] = end
        elif kind:
            entities.append({"start": start, "end": end, "type": kind})
        open_type = kind or None
    return entities


def from_utf16(text: str, start: int, end: int, kind: Any) -> SpanFields:
    """.NET and JavaScript count an emoji as two. An offset outside the text stays outside."""

    def moved(offset: int) -> int:
        before = text.encode("utf-16-le", "surrogatepass")[: 2 * max(offset, 0)]
        return offset - len(before) // 2 + len(before.decode("utf-16-le", "surrogatepass"))

    return {"start": moved(start), "end": moved(end), "type": kind}


def from_quote(text: str, start: int, end: int, kind: Any, words: Any) -> SpanFields | None:
    """The quoted words give away a tool that counts UTF-16 units, or a line break as one."""
    if not isinstance(words, str) or not words.strip() or text[start:end] == words == words.strip():
        return {"start": start, "end": end, "type": kind}
    return _nearest(text, words, from_utf16(text, start, end, kind)["start"], kind)


def _nearest(text: str, words: str, near: int, kind: Any) -> SpanFields | None:
    found = re.finditer(r"\s*".join(map(re.escape, words.split())), text, re.IGNORECASE)
    best = min(found, key=lambda match: abs(match.start() - near), default=None)
    return {"start": best.start(), "end": best.end(), "type": kind} if best else None


def from_tokens(
    text: str, first: int, last: int, kind: Any, words: Any = None
) -> SpanFields | None:
    """None where it depends on how punctuation was split, and the entity's `words` don't say."""
    tokens = list(_TOKEN.finditer(text))
    if isinstance(words, str) and words.strip():
        near = tokens[first].start() if 0 <= first < len(tokens) else len(text)
        return _nearest(text, words, near, kind)
    if 0 <= first <= last < len(tokens) and all(token[1] for token in tokens[: last + 1]):
        return {"start": tokens[first].start(), "end": tokens[last].end(), "type": kind}
    return None


def in_order(spans: Iterable[SpanFields | None], place: str) -> list[SpanFields]:
    """In the text's order, outer ones first, less those that couldn't be placed."""
    if None in (listed := list(spans)):
        logger.warning("%s: left out an entity whose words can't be found in the text", place)
    return sorted(filter(None, listed), key=lambda span: (span["start"], -span["end"]))


def offsets(span: dict[str, Any], place: str, *keys: str) -> list[int]:
    try:
        return [whole_number(span[key]) for key in keys]
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{place}: an entity needs whole numbers as {' and '.join(keys)}"
        ) from None


def text_of(item: dict[str, Any], place: str, key: str = "text") -> str:
    if not isinstance(text := item.get(key) or "", str):
        raise InputError(f"{place}: '{key}' should be one piece of text")
    limits.refuse_above(limits.MAX_CHARACTERS, limits.characters(text), "characters a text", place)
    return text


def have_offset_key(key: str, rows: Any) -> bool:
    """Whether the entities of a list of rows have this key in place of Niyet's own offsets."""
    labels = (label for row in dicts_in(rows) for label in dicts_in(row.get("entities")))
    return any(key in label and "end" not in label for label in labels)
