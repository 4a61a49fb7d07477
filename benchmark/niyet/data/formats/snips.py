"""Snips: an engine's dataset, or a file of the nlu-benchmark, whose keys are intents."""

from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.formats.trees import dicts_in


def matches(file: InputFile) -> bool:
    openings = (row for rows in _utterances(file).values() for row in dicts_in(rows)[:1])
    parts = (part for row in openings if "text" not in row for part in dicts_in(row.get("data")))
    return any("text" in part for part in parts)


def read(file: InputFile) -> Iterator[RawRow]:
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
