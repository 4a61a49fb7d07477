"""A LUIS app's export, or a batch test file. Examples of the intent None are out of scope."""

import logging
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import dicts_in

logger = logging.getLogger(__name__)


def matches(file: InputFile) -> bool:
    app = file.as_object()
    if "luis_schema_version" in app or {"culture", "intents", "utterances"} <= app.keys():
        return True
    rows = dicts_in(file.json)
    bare = (row.keys() == {"text", "intent", "entities"} and not row["entities"] for row in rows)
    return spans.have_offset_key("startPos", rows) or (bool(rows) and all(bare))


def read(file: InputFile) -> Iterator[RawRow]:
    app = file.as_object() or {"utterances": file.document}
    for place, entity in file.objects(app, "closedLists"):
        for _, entry in file.objects(entity, "subLists"):
            file.resources.add_entry(
                entity.get("name"), entry.get("canonicalForm"), entry.get("list"), place
            )
    for key, field in (("regex_entities", "regexPattern"), ("regex_features", "pattern")):
        for place, entity in file.objects(app, key):
            file.resources.add_foreign_regex(entity.get("name"), entity.get(field), place)
    if patterns := dicts_in(app.get("patterns")):
        logger.warning("%s: left out the templates under 'patterns' (%d)", file.path, len(patterns))
    in_tokens = str(app.get("luis_schema_version")).startswith("1.")
    for place, row in file.objects(app, "utterances"):
        text, entities = spans.text_of(row, place), []
        for label in _labels(row, "entities", file):
            first, last = spans.offsets(label, place, "startPos", "endPos")
            if in_tokens:
                span = spans.from_tokens(text, first, last, label.get("entity"))
            else:
                span = spans.from_utf16(text, first, last + 1, label.get("entity"))
            entities.append(span and span | {"role": label.get("role")})
        fields = {**row, "entities": spans.in_order(entities, place)}
        yield RawRow(place, fields, out_of_scope=row.get("intent") == "None")


def _labels(parent: dict[str, Any], key: str, file: InputFile) -> Iterator[dict[str, Any]]:
    """Each entity, and then those inside it."""
    for _, label in file.objects(parent, key):
        yield label
        yield from _labels(label, "children", file)
