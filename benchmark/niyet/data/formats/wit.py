"""A Wit.ai app's export, or one file of its utterances. One with no intent is out of scope."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.archive import Export, has_member
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.formats.trees import dicts_in

FILES = (".json",)
_UTTERANCES = r"utterances/utterances-\d+\.json"
_WANTED = re.compile(rf"(?:^|/)({_UTTERANCES}|entities/[^/.][^/]*\.json)$")


def matches_folder(folder: Path) -> bool:
    return any(folder.glob("utterances/utterances-*.json"))


def matches(file: InputFile) -> bool:
    if Export.holds(file):
        return has_member(file, re.compile(_UTTERANCES))
    rows = dicts_in(file.as_object().get("utterances") or file.json)
    labels = (label for row in rows for label in dicts_in(row.get("entities")))
    return any({"text", "entities", "traits"} <= row.keys() for row in rows) or any(
        {"entity", "body"} <= label.keys() for label in labels
    )


def read(file: InputFile) -> Iterator[RawRow]:
    if not Export.holds(file):
        yield from _raw_rows(file.as_object() or {"utterances": file.document}, file)
        return
    export = Export(file, _WANTED)
    if not export.names:
        raise NoExamples(f"{file.path}: no file under utterances/, so it isn't a Wit export")
    for name in export.names:
        part, document = export.part(name), export.parsed(name)
        for place, entry in part.objects(document, "keywords"):
            entity = document.get("name") or Path(name).stem
            file.resources.add_entry(entity, entry.get("keyword"), entry.get("synonyms"), place)
        yield from _raw_rows(document, part)


def _raw_rows(document: Any, file: InputFile) -> Iterator[RawRow]:
    for place, row in file.objects(document, "utterances"):
        text, intent = spans.text_of(row, place), row.get("intent")
        # The API gives an object where an export has the name.
        intent = intent.get("name") if isinstance(intent, dict) else intent
        entities = spans.in_order(_spans(row, 0, text, file), place)
        fields = {"text": text, "intent": intent, "entities": entities}
        yield RawRow(place, fields, out_of_scope=not intent)


def _spans(
    parent: dict[str, Any], base: int, text: str, file: InputFile
) -> Iterator[spans.SpanFields | None]:
    """Each entity, and then those inside it, whose offsets may count from its start."""
    for place, label in file.objects(parent, "entities"):
        start, end = spans.offsets(label, place, "start", "end")
        if base and text[base + start : base + end] == label.get("body"):
            start, end = base + start, base + end
        kind, _, role = str(label.get("entity") or label.get("name") or "").partition(":")
        role = label.get("role") or role
        span = spans.from_quote(text, start, end, kind, label.get("body"))
        # Every entity has a role, which by default repeats its name.
        yield span and span | {"role": None if role == re.sub("^wit[$/]", "", kind) else role}
        yield from _spans(label, span["start"] if span else start, text, file)
