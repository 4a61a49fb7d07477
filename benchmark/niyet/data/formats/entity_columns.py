"""A Hub row's entities, in the shapes that publishers give them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from niyet.data.formats.massive import massive_fields
from niyet.data.formats.rows import plain_name
from niyet.data.formats.spans import tagged
from niyet.errors import InputError

TOKENS = ("tokens", "words")
_ENTITY_COLUMN = re.compile(
    r"(?:entity|entities|slots?|spans?|ner|bio|iob2?)(?:[ _]?(?:tags?|labels?|spans?))?|annot_utt"
)
_TAGS = ("tags", "labels")
_TYPES = ("type", "entity", "entity_type", "label", "slot", "slot_name", "name")


def slot_columns(names: Sequence[str], lists: Sequence[str]) -> list[str]:
    """`lists` hold a list a row. Only as such are `tags` and `labels` no intents."""
    found = [name for name in names if _ENTITY_COLUMN.fullmatch(plain_name(name))]
    return found + [name for name in lists if plain_name(name) in _TAGS]


def entities_of(slots: Mapping[str, Any], text: str, tokens: Sequence[str]) -> list[dict[str, Any]]:
    """From the first column that can be read. Raises ValueError if none can."""
    problems = []
    for column, value in slots.items():
        try:
            return _entities(column, value, text, tokens)
        except InputError as error:
            problems.append(str(error))
        except ValueError as error:
            problems.append(f"'{column}': {error}")
    if problems:
        raise ValueError(problems[0])
    return []


def _entities(column: str, value: Any, text: str, tokens: Sequence[str]) -> list[dict[str, Any]]:
    if not value:
        return []
    if plain_name(column) == "annot_utt":
        return list(massive_fields({"utt": text, "annot_utt": value}, column)["entities"])
    if isinstance(value, Mapping) and all(isinstance(item, list) for item in value.values()):
        # `datasets` stores a sequence of objects as an object of lists.
        value = [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    items: list[Any] = (
        value.split() if isinstance(value, str) else value if isinstance(value, list) else [value]
    )
    if all(isinstance(item, Mapping) for item in items):
        return [_span(item, text) for item in items]
    if not all(isinstance(tag, str) and re.match("O$|[BI]-.", tag) for tag in items):
        raise ValueError("it holds neither spans with offsets nor BIO tags")
    if len(items) != len(tokens):
        raise ValueError(f"it has {len(items)} tags for {len(tokens)} tokens")
    try:
        return tagged(text, zip(map(str, tokens), items, strict=True))
    except ValueError:
        raise ValueError("the tokens don't spell the text") from None


def _span(span: Mapping[str, Any], text: str) -> dict[str, Any]:
    start, end = span.get("start"), span.get("end", span.get("exclusive_end"))
    kind = next((span[key] for key in _TYPES if span.get(key) is not None), None)
    if not (isinstance(start, int) and isinstance(end, int) and kind is not None):
        raise ValueError("a span needs a start, an end and a type")
    if not 0 <= start < end <= len(text) or span.get("text") not in (None, text[start:end]):
        raise ValueError("its offsets don't count the text's characters")
    value = None if span.get("value") == text[start:end] else span.get("value")
    return {"start": start, "end": end, "type": kind, "value": value}
