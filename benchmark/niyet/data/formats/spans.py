"""The ways in which formats annotate an entity, each turned into offsets in characters.

A template names a slot in place of words. As in Snips, the entity's values then take turns.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain, cycle
from typing import Any

from niyet.data import limits
from niyet.data.formats.input_file import EntityResources
from niyet.data.formats.rows import RawRow, whole_number
from niyet.data.formats.trees import dicts_in
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

SpanFields = dict[str, Any]
_BUILT_IN = ("sys.", "snips/", "AMAZON.")
_TOKEN = re.compile(r"(\w+)|\S")
REFERENCE = re.compile(r"(?<!\w)@(?P<entity>[\w.-]*\w)(?::(?P<slot>[\w-]+))?")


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


def from_markup(
    annotated: str, marks: re.Pattern[str], labels_of: Callable[[re.Match[str]], list[SpanFields]]
) -> tuple[str, list[SpanFields]]:
    """The plain text and its entities. Each mark has the group `words`, which the text keeps."""
    pieces, entities, removed, done = [], [], 0, 0
    for mark in marks.finditer(annotated):
        start, length = mark.start() - removed, len(mark["words"])
        entities += [{**label, "start": start, "end": start + length} for label in labels_of(mark)]
        pieces += [annotated[done : mark.start()], mark["words"]]
        removed, done = removed + len(mark[0]) - length, mark.end()
    return "".join(pieces) + annotated[done:], entities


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


def template(
    text: str, slots: re.Pattern[str], label_of: Callable[[re.Match[str]], SpanFields | None]
) -> dict[str, Any]:
    """A row's fields. A slot may have its own `words`, and one without a label is plain text."""
    segments: list[tuple[str | None, SpanFields | None]] = []
    done = 0
    for found in slots.finditer(text):
        if label := label_of(found):
            segments.append((text[done : found.start()], None))
            segments.append((found.groupdict().get("words"), label))
            done = found.end()
    return {"segments": [*segments, (text[done:], None)]} if segments else {"text": text}


def with_references(raw: RawRow, entities: Container[str]) -> RawRow:
    """For formats in which `@city` stands for any value of that entity, if there is one."""

    def label_of(found: re.Match[str]) -> SpanFields | None:
        return slot(found["entity"], found["slot"]) if found["entity"] in entities else None

    if raw.fields.get("entities") or not isinstance(text := raw.fields.get("text"), str):
        return raw
    return raw.with_fields(**template(text, REFERENCE, label_of))


def filled(raw_rows: Iterable[RawRow], resources: EntityResources) -> Iterator[RawRow]:
    rest = iter(raw_rows)
    for raw in rest:
        if "segments" in raw.fields:
            # The values may be in a later file.
            yield from _filled(limits.within_row_limit(chain([raw], rest), raw.place), resources)
        else:
            yield raw


def _filled(raw_rows: list[RawRow], resources: EntityResources) -> Iterator[RawRow]:
    known: dict[str, list[str]] = defaultdict(list)
    for entity, values in resources.values_by_type().items():
        known[entity] += [words for value, others in values.items() for words in (value, *others)]
    for words, label in (each for raw in raw_rows for each in raw.fields.get("segments", ())):
        if words and label:
            known[label["type"]].append(words)
    turns = {entity: cycle(dict.fromkeys(words)) for entity, words in known.items()}
    unfilled: dict[str, None] = {}
    for raw in raw_rows:
        segments = raw.fields.get("segments", ())
        empty = [label["type"] for words, label in segments if label and not words]
        if lacking := [entity for entity in empty if entity not in turns]:
            unfilled |= dict.fromkeys(lacking)
            yield raw.with_fields(text=None)
        elif segments:
            whole = (
                (next(turns[label["type"]]) if label and not words else words, label)
                for words, label in segments
            )
            yield raw.with_fields(**from_segments(whole))
        else:
            yield raw
    if unfilled:
        logger.warning("no values to fill the templates that name %s", first_few(list(unfilled)))
