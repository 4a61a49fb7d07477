"""The ways in which formats annotate an entity, each turned into offsets in characters."""

import logging
import re
from collections.abc import Callable, Iterable
from typing import Any

from niyet.data import limits
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.trees import dicts_in
from niyet.errors import InputError

logger = logging.getLogger(__name__)

SpanFields = dict[str, Any]
_TOKEN = re.compile(r"(\w+)|\S")


def from_segments(
    parts: Iterable[dict[str, Any]], type_of: Callable[[dict[str, Any]], Any], place: str
) -> dict[str, Any]:
    """The text and entities of a row that is written as a list of segments."""
    segments, entities, length = [], [], 0
    for part in parts:
        segment = text_of(part, place)
        if (kind := type_of(part)) and segment.strip():
            start, end = (
                length + len(segment) - len(segment.lstrip()),
                length + len(segment.rstrip()),
            )
            entities.append({"start": start, "end": end, "type": kind})
        segments.append(segment)
        length += len(segment)
    return {"text": "".join(segments), "entities": entities}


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


def from_tokens(
    text: str, first: int, last: int, kind: Any, words: Any = None
) -> SpanFields | None:
    """None where it depends on how punctuation was split, and the entity's `words` don't say."""
    tokens = list(_TOKEN.finditer(text))
    if isinstance(words, str) and words.strip():
        pattern = r"\s*".join(map(re.escape, words.split()))
        near = tokens[first].start() if 0 <= first < len(tokens) else len(text)
        found = re.finditer(pattern, text, re.IGNORECASE)
        best = min(found, key=lambda match: abs(match.start() - near), default=None)
        return {"start": best.start(), "end": best.end(), "type": kind} if best else None
    if 0 <= first <= last < len(tokens) and all(token[1] for token in tokens[: last + 1]):
        return {"start": tokens[first].start(), "end": tokens[last].end(), "type": kind}
    return None


def in_order(spans: Iterable[SpanFields | None], place: str) -> list[SpanFields]:
    """In the text's order, outer ones first, less those that `from_tokens` couldn't place."""
    if None in (listed := list(spans)):
        logger.warning("%s: left out an entity whose tokens can't be found in the text", place)
    return sorted(filter(None, listed), key=lambda span: (span["start"], -span["end"]))


def offsets(span: dict[str, Any], place: str, *keys: str) -> list[int]:
    try:
        return [int(span[key]) for key in keys]
    except (KeyError, TypeError, ValueError):
        raise InputError(
            f"{place}: an entity needs whole numbers as {' and '.join(keys)}"
        ) from None


def text_of(item: dict[str, Any], place: str, key: str = "text") -> str:
    if not isinstance(text := item.get(key) or "", str):
        raise InputError(f"{place}: '{key}' should be one piece of text")
    limits.refuse_above(limits.MAX_CHARACTERS, len(text), "characters a text", place)
    return text


def have_offset_key(key: str, rows: Any) -> bool:
    """Whether the entities of a list of rows have this key in place of Niyet's own offsets."""
    labels = (label for row in dicts_in(rows) for label in dicts_in(row.get("entities")))
    return any(key in label and "end" not in label for label in labels)


def note_role(span: dict[str, Any], place: str, file: InputFile) -> None:
    if (span.get("role") or span.get("group")) and not file.resources.roles_dropped:
        file.resources.roles_dropped = True
        logger.warning("%s: entities keep their type and value, but no role or group", place)
