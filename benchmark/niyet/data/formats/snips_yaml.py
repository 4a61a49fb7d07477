"""Snips' YAML: a document for each intent and entity, with slots as `[slot:entity](words)`."""

import re
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.templates import template
from niyet.data.formats.trees import items_in, parse_yaml, place_of
from niyet.errors import InputError

_KIND = re.compile(r"""^type: *["']?(?:intent|entity)\b""", re.MULTILINE)
_SLOT = re.compile(r"\[(?P<slot>[^\[\]:]++):?(?P<entity>[^\[\]]*+)\](?:\((?P<words>[^()]*+)\))?")


def matches(file: InputFile) -> bool:
    return bool(_KIND.search(file.text))


def read(file: InputFile) -> Iterator[RawRow]:
    for document in filter(None, parse_yaml(file.text, file.path)):
        place = place_of(document, file.path, str(file.path))
        kind = document.get("type") if isinstance(document, dict) else None
        items = document.get("values" if kind == "entity" else "utterances") if kind else None
        if kind not in ("intent", "entity") or not isinstance(items or [], list):
            raise InputError(f"{place}: expected an intent with utterances, or an entity")
        placed = [(place_of(item, file.path, place), item) for item in items or []]
        if kind == "intent":
            yield from _raw_rows(document, placed, file)
            continue
        for own, item in placed:
            value, *synonyms = items_in(item) or [None]
            used = str(document.get("use_synonyms")).lower() not in ("false", "no")
            file.resources.add_entry(document.get("name"), value, synonyms if used else None, own)


def _raw_rows(
    intent: dict[str, Any], utterances: list[tuple[str, Any]], file: InputFile
) -> Iterator[RawRow]:
    """A slot's entity is named under `slots`, or in any one utterance."""
    texts = [
        (own, spans.text_of({"utterance": item}, own, "utterance")) for own, item in utterances
    ]
    named = (found for _, text in texts for found in _SLOT.finditer(text) if found["entity"])
    types = {found["slot"]: found["entity"] for found in named}
    types |= {
        str(slot.get("name")): slot.get("entity") for _, slot in file.objects(intent, "slots")
    }
    for place, text in texts:
        fields = template(text, _SLOT, lambda found: spans.slot(types.get(found[1]), found[1]))
        yield RawRow(place, {**fields, "intent": intent.get("name")})
