"""An Azure CLU project, or its file of utterances. Examples of the intent None are out of scope."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.languages import choose_language, is_wanted
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import dicts_in
from niyet.errors import InputError

_KEYS = {"text", "intent", "language", "dataset", "entities"}
_Placed = list[tuple[str, dict[str, Any]]]


def matches(file: InputFile) -> bool:
    if isinstance(assets := file.as_object().get("assets"), dict):
        return "utterances" in assets
    rows = dicts_in(file.json)
    if any(row.get("entities") for row in rows):
        return spans.have_offset_key("offset", rows)
    parts = {str(row.get("dataset")).title() for row in rows}
    return (
        all(row.keys() <= _KEYS for row in rows)
        and parts <= {"Train", "Test", "None"}
        and any({"text", "intent"} < row.keys() and _is_marked(row) for row in rows)
    )


def _is_marked(row: dict[str, Any]) -> bool:
    """A language alone is a column of many an ordinary list."""
    return "dataset" in row or {"language", "entities"} <= row.keys()


def read(file: InputFile) -> Iterator[RawRow]:
    project = file.as_object()
    assets = project.get("assets") or {"utterances": file.document}
    unit = project.get("stringIndexType") or "Utf16CodeUnit"
    if unit not in ("Utf16CodeUnit", "UnicodeCodePoint"):
        raise InputError(f"{file.path}: export it with the stringIndexType Utf16CodeUnit")
    for place, entity in file.objects(assets, "entities"):
        name = entity.get("category")
        for _, entry in file.objects(entity.get("list"), "sublists"):
            for _, words in _wanted(list(file.objects(entry, "synonyms")), file):
                file.resources.add_entry(name, entry.get("listKey"), words.get("values"), place)
        for _, regex in _wanted(list(file.objects(entity.get("regex"), "expressions")), file):
            file.resources.add_foreign_regex(name, regex.get("regexPattern"), place)
    rows = list(file.objects(assets, "utterances"))
    if len(kept := _wanted(rows, file)) < len(rows):
        intents = defaultdict(list)
        for _, row in rows:
            locale = file.language if _is_wanted(row, file) else str(row["language"])
            intents[locale].append(str(row.get("intent")))
        choose_language(intents, file)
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


def _wanted(items: _Placed, file: InputFile) -> _Placed:
    """All of them, if none is in the language to read."""
    own = [(place, item) for place, item in items if _is_wanted(item, file)]
    return own if any(item.get("language") for _, item in own) else items


def _is_wanted(item: dict[str, Any], file: InputFile) -> bool:
    return is_wanted(item.get("language") or file.language, file)
