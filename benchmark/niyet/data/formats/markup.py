"""Rasa's inline entities: `[İzmir](şehir)` and `[İzmir]{"entity": "şehir"}`."""

import json
import re
from itertools import groupby
from typing import Any

from niyet.data.dataset import Entity, Example
from niyet.data.formats.rows import ENTITY_DETAILS
from niyet.data.limits import MAX_CHARACTERS

_ENTITY = re.compile(
    r"\[(?P<text>[^\]]++)\]"
    r"(?:\((?P<type>[^:)]++)(?::(?P<value>[^)]++))?\)|(?P<json>\{[^}]++\}|\[\s*\{[^\]\n]*+\]))"
)
_QUOTED = re.compile(r"""\s*["'“‘]([^"'“”‘’]+)["'”’]\s*""")
_SIMPLE_TYPE = re.compile(r"[\w./-]+")


def parse(annotated: str) -> tuple[str, list[dict[str, Any]]]:
    """The plain text and its entities. Raises ValueError for markup that Rasa refuses too."""
    if "]" not in annotated or len(annotated) > 10 * MAX_CHARACTERS:
        return annotated, []
    entities, removed = [], 0
    for found in _ENTITY.finditer(annotated):
        start = found.start() - removed
        removed += len(found[0]) - len(found["text"])
        for details in _details(found):
            entities.append({**details, "start": start, "end": start + len(found["text"])})
    return _ENTITY.sub(r"\g<text>", annotated), entities


def _details(found: re.Match[str]) -> list[dict[str, Any]]:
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


def annotate(example: Example) -> str:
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


def without_brackets(text: str) -> str:
    return text.replace("[", "(").replace("]", ")")
