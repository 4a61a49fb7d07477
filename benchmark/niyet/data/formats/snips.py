"""Snips: an engine's dataset, or a file of the nlu-benchmark, whose keys are intents."""

from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.formats.trees import dicts_in


def matches(source: InputFile) -> bool:
    openings = (row for rows in _utterances(source).values() for row in dicts_in(rows)[:1])
    parts = (part for row in openings if "text" not in row for part in dicts_in(row.get("data")))
    return any("text" in part for part in parts)


def read(source: InputFile) -> Iterator[RawRow]:
    path, intents = source.path, _utterances(source)
    if (whole := path.with_stem(f"{path.stem}_full")) in source.together:
        raise NoExamples(f"{path}: it is a sample of {whole.name}")
    entities = source.as_object().get("entities")
    for name, entity in entities.items() if isinstance(entities, dict) else ():
        for place, entry in source.objects(entity, "data"):
            synonyms = entry.get("synonyms") if entity.get("use_synonyms", True) else None
            source.hints.add_entry(name, entry.get("value"), synonyms, place)
    for intent in intents:
        split = _split(intent, source)
        for place, row in source.objects(intents, intent):
            parts = (part for _, part in source.objects(row, "data"))
            fields = spans.joined(parts, lambda p: p.get("slot_name") or p.get("entity"), place)
            yield RawRow(place, {**fields, "intent": intent, "split": split})


def _utterances(source: InputFile) -> dict[str, Any]:
    document = source.as_object()
    if not isinstance(intents := document.get("intents"), dict):
        return {} if "userSays" in document else document
    return {k: v.get("utterances") if isinstance(v, dict) else v for k, v in intents.items()}


def _split(intent: str, source: InputFile) -> str | None:
    """The benchmark trains on train_X.json, and scores on validate_X.json."""
    if source.path.parent / f"validate_{intent}.json" not in source.together:
        return None
    return {"train": "train", "validate": "test"}.get(source.path.name.partition("_")[0])
