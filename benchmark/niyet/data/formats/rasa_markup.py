"""Rasa's inline entities: `[İzmir](şehir)` and `[İzmir]{"entity": "şehir"}`."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

from niyet.data.dataset import Entity, Example
from niyet.data.formats.rows import ENTITY_DETAILS
from niyet.data.formats.spans import SpanFields, from_markup
from niyet.data.limits import MAX_CHARACTERS

ORIGINAL = "niyet_original"
"""The metadata of an example that Rasa's markup can't spell."""
VALUE_TYPES = "niyet_entity_values"
"""A key beside `nlu`, which Rasa ignores. Its own synonyms have no entity type."""
_ENTITY = re.compile(
    r"\[(?P<words>[^\]]++)\]"
    r"(?:\((?P<type>[^:)]++)(?::(?P<value>[^)]++))?\)|(?P<json>\{[^}]++\}|\[\s*\{[^\]\n]*+\]))"
)
_QUOTED = re.compile(r"""\s*["'“‘]([^"'“”‘’]+)["'”’]\s*""")
_SIMPLE_TYPE = re.compile(r"[\w./-]+")


def parse(annotated: str) -> tuple[str, list[SpanFields]]:
    """The plain text and its entities. Raises ValueError for markup that Rasa refuses too."""
    if "]" not in annotated or len(annotated) > 10 * MAX_CHARACTERS:
        return annotated, []
    return from_markup(annotated, _ENTITY, _details)


def _details(found: re.Match[str]) -> list[SpanFields]:
    if found["type"]:
        # Quotes belong to the JSON form, and are an easy slip in this one.
        return [
            {"entity": _unquoted(found["type"]), "value": _unquoted(found["value"] or "") or None}
        ]
    try:
        details = json.loads(found["json"], parse_int=str, parse_float=str)
    except (ValueError, RecursionError):
        details = None
    listed = details if isinstance(details, list) else [details]
    if not listed or not all(isinstance(item, dict) and item.get("entity") for item in listed):
        raise ValueError(
            f'{found[0]:.80} is no entity; write [text](type) or [text]{{"entity": "type"}}'
        )
    return listed


def _unquoted(name: str) -> str:
    return quoted[1] if (quoted := _QUOTED.fullmatch(name)) else name


def annotate(row: Example) -> tuple[str, bool]:
    """The annotated text, and whether it spells the row exactly."""
    annotated = _marked(row)
    with suppress(ValueError):
        text, spans = parse(annotated)
        is_same = (text, _entities(spans, "entity")) == (row.text, row.entities)
        after_bracket = any(row.text[: span.start].endswith("]") for span in row.entities)
        if is_same and "][" not in row.text and not after_bracket:
            return annotated, True
    return _approximation(row), False


def original(annotated: str | None, metadata: Any) -> dict[str, Any] | None:
    """The row that `annotate` couldn't spell, unless its example was edited since."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        text, spans = metadata[ORIGINAL]["text"], metadata[ORIGINAL]["entities"]
        if _approximation(Example(text, "", _entities(spans, "type"))) == annotated:
            return {"text": text, "entities": spans}
    return None


def _entities(spans: Iterable[SpanFields], type_key: str) -> tuple[Entity, ...]:
    return tuple(
        Entity(int(span["start"]), int(span["end"]), span[type_key], *map(span.get, ENTITY_DETAILS))
        for span in spans
    )


def _approximation(example: Example) -> str:
    """The nearest thing that Rasa can read: square brackets become round ones."""
    spans = tuple(sorted(example.entities, key=lambda span: (span.start, span.end)))
    text = example.text.replace("[", "(").replace("]", ")")
    return _marked(replace(example, text=text, entities=spans))


def _marked(example: Example) -> str:
    """Leaves out an entity that partly overlaps the one before it."""
    text, segments, done = example.text, [], 0
    for (start, end), same in groupby(example.entities, key=lambda span: (span.start, span.end)):
        if start < done or start == end:
            continue
        spans = list(same)
        if spans == [Entity(start, end, spans[0].type)] and _SIMPLE_TYPE.fullmatch(spans[0].type):
            details = f"({spans[0].type})"
        else:
            objects = ", ".join(map(_object, spans))
            details = objects if len(spans) == 1 else f"[{objects}]"
        segments += [text[done:start], f"[{text[start:end]}]{details}"]
        done = end
    return "".join([*segments, text[done:]])


def _object(span: Entity) -> str:
    details = {key: text for key, text in span.fields().items() if key in ENTITY_DETAILS}
    fields = {"entity": span.type} | details
    inside = json.dumps(fields, ensure_ascii=False)[1:-1]
    return "{" + inside.replace("}", r"\u007d").replace("]", r"\u005d") + "}"
