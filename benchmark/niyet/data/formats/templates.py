"""Utterances that name a slot in place of words. As in Snips, an entity's values take turns."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from itertools import chain, cycle
from typing import Any

from niyet.data import limits
from niyet.data.formats.resources import EntityResources
from niyet.data.formats.rows import RawRow
from niyet.data.formats.spans import SpanFields, from_segments, slot
from niyet.errors import first_few

logger = logging.getLogger(__name__)

REFERENCE = re.compile(r"(?<!\w)@(?P<entity>[\w.-]*\w)(?::(?P<slot>[\w-]+))?")


def template(
    text: str, slots: re.Pattern[str], label_of: Callable[[re.Match[str]], SpanFields | None]
) -> dict[str, Any]:
    """A row's fields. A slot may have its own `words`, and one without a label is plain text."""
    segments, done = [], 0
    for found in slots.finditer(text):
        if label := label_of(found):
            segments += [
                (text[done : found.start()], None),
                (found.groupdict().get("words"), label),
            ]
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
