"""Snips: an engine's dataset as JSON or YAML, or a file of the nlu-benchmark, keyed by intent."""

import re
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.formats.trees import dicts_in, items_in, parse_yaml, place_of
from niyet.errors import InputError

_KIND = re.compile(r"""^type: *["']?(?:intent|entity)\b""", re.MULTILINE)
_SLOT = re.compile(r"\[(?P<slot>[^\[\]:]++):?(?P<entity>[^\[\]]*+)\](?:\((?P<words>[^()]*+)\))?")


def matches_json(file: InputFile) -> bool:
    openings = (row for rows in _utterances(file).values() for row in dicts_in(rows)[:1])
    parts = (part for row in openings if "text" not in row for part in dicts_in(row.get("data")))
    return any("text" in part for part in parts)


def read_json(file: InputFile) -> Iterator[RawRow]:
    path, intents = file.path, _utterances(file)
    if (whole := path.with_stem(f"{path.stem}_full")) in file.together:
        raise NoExamples(f"{path}: it is a sample of {whole.name}")
    entities = file.as_object().get("entities")
    for name, entity in entities.items() if isinstance(entities, dict) else ():
        for place, entry in file.objects(entity, "data"):
            synonyms = entry.get("synonyms") if entity.get("use_synonyms", True) else None
            file.resources.add_entry(name, entry.get("value"), synonyms, place)
    for intent in intents:
        split = _split(intent, file)
        for place, row in file.objects(intents, intent):
            fields = spans.from_segments(
                (spans.text_of(part, place), spans.slot(part.get("entity"), part.get("slot_name")))
                for _, part in file.objects(row, "data")
            )
            yield RawRow(place, {**fields, "intent": intent, "split": split})


def _utterances(file: InputFile) -> dict[str, Any]:
    document = file.as_object()
    if not isinstance(intents := document.get("intents"), dict):
        return {} if "userSays" in document else document
    return {k: v.get("utterances") if isinstance(v, dict) else v for k, v in intents.items()}


def _split(intent: str, file: InputFile) -> str | None:
    """The benchmark trains on train_X.json, and scores on validate_X.json."""
    if file.path.parent / f"validate_{intent}.json" not in file.together:
        return None
    return {"train": "train", "validate": "test"}.get(file.path.name.partition("_")[0])


def matches_yaml(file: InputFile) -> bool:
    return bool(_KIND.search(file.text))


def read_yaml(file: InputFile) -> Iterator[RawRow]:
    """A document for each intent and entity, with slots as `[slot:entity](words)`."""
    for document in filter(None, parse_yaml(file.text, file.path)):
        place = place_of(document, file.path, str(file.path))
        kind = document.get("type") if isinstance(document, dict) else None
        items = document.get("values" if kind == "entity" else "utterances") if kind else None
        if kind not in ("intent", "entity") or not isinstance(items or [], list):
            raise InputError(f"{place}: expected an intent with utterances, or an entity")
        placed = [(place_of(item, file.path, place), item) for item in items or []]
        if kind == "intent":
            yield from _yaml_rows(document, placed, file)
            continue
        for own, item in placed:
            value, *synonyms = items_in(item) or [None]
            used = str(document.get("use_synonyms")).lower() not in ("false", "no")
            file.resources.add_entry(document.get("name"), value, synonyms if used else None, own)


def _yaml_rows(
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
        fields = spans.template(
            text, _SLOT, lambda found: spans.slot(types.get(found[1]), found[1])
        )
        yield RawRow(place, {**fields, "intent": intent.get("name")})
