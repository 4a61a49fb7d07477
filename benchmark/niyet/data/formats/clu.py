"""An Azure CLU project, or its file of utterances. Examples of the intent None are out of scope."""

import logging
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)


def matches(file: InputFile) -> bool:
    if isinstance(assets := file.as_object().get("assets"), dict):
        return "utterances" in assets
    return spans.have_offset_key("offset", file.json)


def read(file: InputFile) -> Iterator[RawRow]:
    project = file.as_object()
    assets = project.get("assets") or {"utterances": file.document}
    unit = project.get("stringIndexType") or "Utf16CodeUnit"
    if unit not in ("Utf16CodeUnit", "UnicodeCodePoint"):
        raise InputError(f"{file.path}: export it with the stringIndexType Utf16CodeUnit")
    for place, entity in file.objects(assets, "entities"):
        name = entity.get("category")
        for _, entry in file.objects(entity.get("list"), "sublists"):
            for _, words in _turkish(list(file.objects(entry, "synonyms"))):
                file.resources.add_entry(name, entry.get("listKey"), words.get("values"), place)
        for _, regex in _turkish(list(file.objects(entity.get("regex"), "expressions"))):
            file.resources.add_foreign_regex(name, regex.get("regexPattern"), place)
    rows = list(file.objects(assets, "utterances"))
    if len(kept := _turkish(rows)) < len(rows):
        others = sorted({str(row["language"]) for _, row in rows if _is_foreign(row)})
        logger.warning("%s: reading Turkish, and left out %s", file.path, first_few(others))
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


def _turkish(items: list[tuple[str, dict[str, Any]]]) -> list[tuple[str, dict[str, Any]]]:
    """All of them, if none is Turkish."""
    own = [(place, item) for place, item in items if not _is_foreign(item)]
    return own if any(item.get("language") for _, item in own) else items


def _is_foreign(item: dict[str, Any]) -> bool:
    return str(item.get("language") or "tr").lower().partition("-")[0] != "tr"
