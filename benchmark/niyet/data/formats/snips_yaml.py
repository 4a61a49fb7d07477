"""Snips' YAML: a document for each intent and entity, with slots as `[slot:entity](words)`."""

import re
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import parse_yaml, place_of
from niyet.errors import InputError

_KIND = re.compile(r"""^type: *["']?(?:intent|entity)\b""", re.MULTILINE)
_SLOT = re.compile(r"\[([^\[\]:]++)[^\[\]]*+\](?:\(([^()]*+)\))?")


def matches(file: InputFile) -> bool:
    return bool(_KIND.search(file.text))


def read(file: InputFile) -> Iterator[RawRow]:
    for document in filter(None, parse_yaml(file.text, file.path)):
        place = place_of(document, file.path, str(file.path))
        kind = document.get("type") if isinstance(document, dict) else None
        items = document.get("values" if kind == "entity" else "utterances") if kind else None
        if kind not in ("intent", "entity") or not isinstance(items or [], list):
            raise InputError(f"{place}: expected an intent with utterances, or an entity")
        for item in items or []:
            own = place_of(item, file.path, place)
            if kind == "intent":
                yield RawRow(own, {**_utterance(item, own), "intent": document.get("name")})
            else:
                value, *synonyms = item if item and isinstance(item, list) else [item]
                file.resources.add_entry(document.get("name"), value, synonyms, own)


def _utterance(item: Any, place: str) -> dict[str, Any]:
    """One that names a slot without words is a template, and is skipped."""
    before, *groups = _SLOT.split(spans.text_of({"utterance": item}, place, "utterance"))
    parts = [{"text": before}]
    for slot, words, after in zip(groups[::3], groups[1::3], groups[2::3], strict=True):
        if not words:
            return {}
        parts += [{"text": words, "slot": slot}, {"text": after}]
    return spans.from_segments(parts, lambda part: part.get("slot"), place)
