"""MASSIVE's release format, whose slots are written as `[date : bu hafta]`."""

import re
from collections.abc import Mapping
from typing import Any

from niyet.errors import InputError

COLUMNS = ("annot_utt", "partition")
_SLOT = re.compile(r"\[([^\[\]:]+) : ([^\[\]]*)\]")


def massive_fields(fields: Mapping[str, Any], place: str) -> dict[str, Any]:
    """What a row's 'annot_utt' and 'partition' add to it."""
    annotated = str(fields.get("annot_utt") or fields.get("utt") or "")
    if _SLOT.sub(r"\2", annotated) != (fields.get("utt") or ""):
        raise InputError(f"{place}: 'annot_utt' doesn't spell the same text as 'utt'")
    entities, markup = [], 0
    for slot in _SLOT.finditer(annotated):
        start = slot.start() - markup
        entities.append({"start": start, "end": start + len(slot[2]), "type": slot[1]})
        markup += len(slot[0]) - len(slot[2])
    return {"split": fields.get("partition") or fields.get("split"), "entities": entities}
