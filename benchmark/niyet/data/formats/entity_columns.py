"""Entities that a row holds in a column: spans, BIO tags, or MASSIVE's `[date : bu hafta]`."""

import ast
import json
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from niyet.data.formats.columns import candidates, find_columns
from niyet.data.formats.rows import RawRow, plain_name
from niyet.data.formats.spans import SpanFields, from_bio_tags, from_markup
from niyet.data.formats.trees import dicts_in
from niyet.data.read_options import ReadOptions

logger = logging.getLogger(__name__)

_COLUMN = re.compile(
    r"(?P<tokens>tokens|words)|(?P<tags>tags|labels)|(?P<entities>annot_utt|"
    r"(?:entity|entities|slots?|spans?|ner|bio|iob2?)(?:[ _]?(?:tags?|labels?|spans?))?)"
)
_BIO = re.compile("O$|[BI]-.")
_MASSIVE_SLOT = re.compile(r"\[(?P<type>[^\[\]:]+) : (?P<words>[^\[\]]*)\]")
_TYPES = ("type", "entity", "entity_type", "label", "slot", "slot_name", "name")


@lru_cache(maxsize=1024)
def column_kind(name: str) -> str | None:
    """'entities', 'tokens', or 'tags' for one that may as well hold intents or keywords."""
    return found.lastgroup if (found := _COLUMN.fullmatch(plain_name(name))) else None


def holds_entities(name: str, value: Any) -> bool:
    if column_kind(name) != "tags":
        return column_kind(name) == "entities" and bool(value)
    if not isinstance(value, list):
        return bool(re.search(r"(?<![\w-])[BI]-\w", str(value)))
    return any(not isinstance(tag, str) or tag.isdigit() or _BIO.match(tag) for tag in value)


def find_columns_beside_tags(
    names: Sequence[str], lists: Collection[str], options: ReadOptions, place: object
) -> dict[str, int]:
    """Of the columns in `lists`, tokens stand in for a missing text, and tags are no intents."""
    tokens = next((name for name in lists if column_kind(name) == "tokens"), None)
    if tokens and not options.text_column and not candidates("text", names, options):
        options = options.model_copy(update={"text_column": tokens})
    # Blanked, so that the other columns keep their numbers.
    rest = ["" if name in lists and column_kind(name) == "tags" else name for name in names]
    return find_columns(rest if candidates("intent", rest, options) else names, options, place)


def with_entities(raw_rows: Iterable[RawRow]) -> Iterator[RawRow]:
    """Reads each row's `extra` columns, and warns once of the rows where that fails."""
    unread = []
    for raw in raw_rows:
        if raw.extra and not dicts_in(raw.fields.get("entities")):
            try:
                found = _first_readable(raw.extra, str(raw.fields.get("text") or ""))
                raw = raw.with_fields(entities=found)
            except ValueError as error:
                unread.append(f"{raw.place}: {error}")
        yield raw
    if unread:
        logger.warning("%s; rows whose entities were left out: %d", unread[0], len(unread))


def massive_entities(annotated: str, text: str) -> list[SpanFields]:
    plain, entities = from_markup(annotated, _MASSIVE_SLOT, lambda slot: [{"type": slot["type"]}])
    if plain != text:
        raise ValueError("it doesn't spell the same text as the row")
    return entities


def with_class_names(value: Any, feature: Any) -> Any:
    """Hugging Face stores a class as its number, at any depth. A withheld one is -1."""
    feature = next(iter(dicts_in(feature)), feature)
    if not isinstance(feature, dict):
        return value
    if "_type" in feature and "feature" in feature:  # a list, which may be stored by field
        return with_class_names(value, feature["feature"])
    if isinstance(value, list):
        return [with_class_names(item, feature) for item in value]
    if isinstance(value, dict):
        return {key: with_class_names(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, int) and isinstance(names := feature.get("names"), list) and names:
        return names[value] if 0 <= value < len(names) else None
    return value


def _first_readable(columns: Mapping[str, Any], text: str) -> list[SpanFields]:
    problems = []
    tokens = (_parsed(value) for name, value in columns.items() if column_kind(name) == "tokens")
    words = next((value for value in tokens if value and isinstance(value, list)), text.split())
    for name, value in columns.items():
        try:
            if holds_entities(name, value) and (found := _entities(name, value, text, words)):
                return found
        except ValueError as error:
            problems.append(f"'{name}': {error}")
    if problems:
        raise ValueError(problems[0])
    return []


def _parsed(value: Any) -> Any:
    """A table's cell holds a list as JSON, or as pandas prints it."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                return parse(value)
    return value


def _entities(column: str, value: Any, text: str, tokens: Sequence[Any]) -> list[SpanFields]:
    if plain_name(column) == "annot_utt":
        return massive_entities(str(value), text)
    value = _parsed(value)
    if isinstance(value, Mapping) and all(isinstance(item, list) for item in value.values()):
        # `datasets` stores a sequence of objects as an object of lists.
        value = [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    items: list[Any] = (
        value.split() if isinstance(value, str) else value if isinstance(value, list) else [value]
    )
    if all(isinstance(item, Mapping) for item in items):
        return [_span(item, text) for item in items]
    if not all(isinstance(tag, str) and _BIO.match(tag) for tag in items):
        raise ValueError("it holds neither spans with offsets nor BIO tags")
    if len(items) != len(tokens):
        raise ValueError(f"it has {len(items)} tags for {len(tokens)} tokens")
    try:
        return from_bio_tags(text, zip(map(str, tokens), items, strict=True))
    except ValueError:
        raise ValueError("the tokens don't spell the text") from None


def _span(span: Mapping[str, Any], text: str) -> SpanFields:
    try:
        start, end = int(span["start"]), int(span.get("end", span.get("exclusive_end")))
        kind = next(span[key] for key in _TYPES if span.get(key) not in (None, ""))
    except (KeyError, TypeError, ValueError, OverflowError, StopIteration):
        raise ValueError("a span needs a start, an end and a type") from None
    if not 0 <= start < end <= len(text) or span.get("text") not in (None, text[start:end]):
        raise ValueError("its offsets don't count the text's characters")
    value = None if span.get("value") == text[start:end] else span.get("value")
    structure = {key: span.get(key) for key in ("role", "group")}
    return {"start": start, "end": end, "type": kind, "value": value, **structure}
