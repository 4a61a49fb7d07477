"""An IBM Watson Assistant skill. Its counterexamples are out of scope."""

from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import dicts_in, items_in


def matches(file: InputFile) -> bool:
    """With no more than texts under intents, it is an ordinary list of intents."""
    skill = _skill(file)
    intents = [intent for intent in dicts_in(skill.get("intents")) if "intent" in intent]
    examples = [example for intent in intents for example in dicts_in(intent.get("examples"))]
    return bool(examples) and (
        not skill.keys().isdisjoint(("counterexamples", "dialog_nodes", "actions"))
        or any({"entity", "values"} <= entity.keys() for entity in dicts_in(skill.get("entities")))
        or any("mentions" in example for example in examples)
    )


def read(file: InputFile) -> Iterator[RawRow]:
    skill, names = _skill(file), set()
    for _, entity in file.objects(skill, "entities"):
        names.add(name := str(entity.get("entity") or ""))
        for place, entry in file.objects(entity, "values"):
            for pattern in (patterns := items_in(entry.get("patterns"))):
                file.resources.add_foreign_regex(name, pattern, place)
            if not patterns:
                file.resources.add_entry(name, entry.get("value"), entry.get("synonyms"), place)
    for outer, intent in file.objects(skill, "intents"):
        for place, example in list(file.objects(intent, "examples")) or [(outer, {})]:
            entities = [_span(mention, place) for _, mention in file.objects(example, "mentions")]
            fields = {"text": spans.text_of(example, place), "intent": intent.get("intent")}
            raw = RawRow(place, {**fields, "entities": spans.in_order(entities, place)})
            yield spans.with_references(raw, names)
    for place, example in file.objects(skill, "counterexamples"):
        yield RawRow(place, {"text": example.get("text")}, out_of_scope=True)


def _skill(file: InputFile) -> dict[str, Any]:
    """The API's second version wraps it."""
    document = file.as_object()
    return inner if isinstance(inner := document.get("workspace"), dict) else document


def _span(mention: dict[str, Any], place: str) -> spans.SpanFields:
    location = dict(zip(("start", "end"), items_in(mention.get("location")), strict=False))
    start, end = spans.offsets(location, place, "start", "end")
    return {"start": start, "end": end, "type": mention.get("entity")}
