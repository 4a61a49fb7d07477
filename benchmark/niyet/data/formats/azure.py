"""Azure's LUIS and CLU: a project, or a bare list of utterances. Their None is out of scope."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import dicts_in
from niyet.errors import InputError

logger = logging.getLogger(__name__)

_CLU_KEYS = {"text", "intent", "language", "dataset", "entities"}


def matches_luis(file: InputFile) -> bool:
    app = file.as_object()
    if "luis_schema_version" in app or {"culture", "intents", "utterances"} <= app.keys():
        return True
    rows = dicts_in(file.json)
    bare = (row.keys() == {"text", "intent", "entities"} and not row["entities"] for row in rows)
    return spans.have_offset_key("startPos", rows) or (bool(rows) and all(bare))


def read_luis(file: InputFile) -> Iterator[RawRow]:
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


def matches_clu(file: InputFile) -> bool:
    if isinstance(assets := file.as_object().get("assets"), dict):
        return "utterances" in assets
    rows = dicts_in(file.json)
    if any(row.get("entities") for row in rows):
        return spans.have_offset_key("offset", rows)
    parts = {str(row.get("dataset")).title() for row in rows}
    return (
        all(row.keys() <= _CLU_KEYS for row in rows)
        and parts <= {"Train", "Test", "None"}
        and any({"text", "intent"} < row.keys() and _is_marked(row) for row in rows)
    )


def _is_marked(row: dict[str, Any]) -> bool:
    """A language alone is a column of many an ordinary list."""
    return "dataset" in row or {"language", "entities"} <= row.keys()


def read_clu(file: InputFile) -> Iterator[RawRow]:
    project = file.as_object()
    assets = project.get("assets") or {"utterances": file.document}
    unit = project.get("stringIndexType") or "Utf16CodeUnit"
    if unit not in ("Utf16CodeUnit", "UnicodeCodePoint"):
        raise InputError(f"{file.path}: export it with the stringIndexType Utf16CodeUnit")
    for place, entity in file.objects(assets, "entities"):
        name = entity.get("category")
        for _, entry in file.objects(entity.get("list"), "sublists"):
            for _, words in _wanted(entry, "synonyms", file):
                file.resources.add_entry(name, entry.get("listKey"), words.get("values"), place)
        for _, regex in _wanted(entity.get("regex"), "expressions", file):
            file.resources.add_foreign_regex(name, regex.get("regexPattern"), place)
    rows = list(file.objects(assets, "utterances"))
    if len(kept := _wanted(assets, "utterances", file)) < len(rows):
        intents = defaultdict(list)
        for _, row in rows:
            intents[_locale(row, file)].append(str(row.get("intent")))
        file.choose_locale(intents)
    for place, row in kept:
        text, entities = spans.text_of(row, place), []
        for _, label in file.objects(row, "entities"):
            start, length = spans.offsets(label, place, "offset", "length")
            span = {"start": start, "end": start + length, "type": label.get("category")}
            if unit == "Utf16CodeUnit":
                span = spans.from_utf16(text, start, start + length, span["type"])
            entities.append(span)
        fields = {**row, "entities": spans.in_order(entities, place), "split": row.get("dataset")}
        yield RawRow(place, fields, out_of_scope=row.get("intent") == "None")


def _wanted(parent: Any, key: str, file: InputFile) -> list[tuple[str, dict[str, Any]]]:
    """The objects in the language to read, or all of them if none is."""
    items = list(file.objects(parent, key))
    own = [(place, item) for place, item in items if _locale(item, file) == file.language]
    return own if any(item.get("language") for _, item in own) else items


def _locale(item: dict[str, Any], file: InputFile) -> str:
    locale = str(item.get("language") or file.language)
    return file.language if file.is_wanted(locale) else locale
