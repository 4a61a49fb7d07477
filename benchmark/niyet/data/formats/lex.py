"""An Amazon Lex export: V1's JSON or its zip, or V2's zip or folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.archive import Export, has_member
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.formats.trees import dicts_in, items_in, value_at

FILES = (".json",)
_V2 = r"BotLocales/([^/]+)/(Intents|SlotTypes)/([^/]+)/(?:Intent|SlotType|Slots/([^/]+)/Slot)\.json"
_WANTED = re.compile(rf"(?:^|/)((?:[^/]+/)?{_V2}|[^/.][^/]*_Export\.json)$")
_SLOT = re.compile(r"\{([^{}]+)\}")


def matches_folder(folder: Path) -> bool:
    return any(any(folder.glob(f"{bot}BotLocales/*/Intents")) for bot in ("", "*/"))


def matches(file: InputFile) -> bool:
    if Export.holds(file):
        return has_member(file, _WANTED)
    return value_at(file.json, "metadata", "importType") == "LEX" or any(
        "sampleUtterances" in intent for intent in _v1_intents(file.json)
    )


def read(file: InputFile) -> Iterator[RawRow]:
    if not Export.holds(file):
        return _v1(file.document, file)
    export = Export(file, _WANTED)
    if len(export.names) == 1 and not re.search(_V2, name := export.names[0]):
        return _v1(export.parsed(name), export.part(name))
    return _v2(export, file)


def _v1_intents(document: Any) -> list[dict[str, Any]]:
    """The resource is a bot, or one intent."""
    resource = value_at(document, "resource")
    return dicts_in(value_at(resource, "intents") or [resource])


def _v1(document: Any, file: InputFile) -> Iterator[RawRow]:
    resource = value_at(document, "resource")
    alone = value_at(resource, "enumerationValues")
    for place, kind in file.objects({"slotTypes": [resource]} if alone else resource, "slotTypes"):
        name = kind.get("name")
        for _, entry in file.objects(kind, "enumerationValues"):
            file.resources.add_entry(name, entry.get("value"), entry.get("synonyms"), place)
        for _, setting in file.objects(kind, "slotTypeConfigurations"):
            pattern = value_at(setting, "regexConfiguration", "pattern")
            file.resources.add_foreign_regex(name, pattern, place)
    for place, intent in file.objects(
        {"intents": [] if alone else _v1_intents(document)}, "intents"
    ):
        types = {str(s.get("name")): s.get("slotType") for _, s in file.objects(intent, "slots")}
        yield from _raw_rows(intent, types, place)


def _v2(export: Export, file: InputFile) -> Iterator[RawRow]:
    paths = [found for name in export.names if (found := re.search(_V2, name))]
    documents = {path: export.parsed(path.string) for path in paths}
    intents = defaultdict(list)
    for path, document in documents.items():
        if value_at(document, "sampleUtterances") and not path[4]:
            intents[path[1]].append(path[3])
    if not intents:
        raise NoExamples(f"{file.path}: no intent under BotLocales/ has sample utterances")
    locale = file.choose_locale(intents)
    own = {path: found for path, found in documents.items() if path[1] == locale}
    types: dict[str, dict[str, Any]] = defaultdict(dict)
    for path, slot in own.items():
        if path[4]:
            types[path[3]][path[4]] = value_at(slot, "slotTypeName")
    for path, document in own.items():
        part = export.part(path.string)
        if path[2] == "SlotTypes":
            _add_v2_values(path[3], document, part)
        elif not path[4] and isinstance(document, dict):
            yield from _raw_rows({"name": path[3], **document}, types[path[3]], str(part.path))


def _add_v2_values(name: str, document: Any, file: InputFile) -> None:
    for place, entry in file.objects(document, "slotTypeValues"):
        synonyms = [synonym.get("value") for _, synonym in file.objects(entry, "synonyms")]
        file.resources.add_entry(name, value_at(entry, "sampleValue", "value"), synonyms, place)
    pattern = value_at(document, "valueSelectionSetting", "regexFilter", "pattern")
    file.resources.add_foreign_regex(name, pattern, str(file.path))


def _raw_rows(intent: dict[str, Any], types: dict[str, Any], place: str) -> Iterator[RawRow]:
    """An intent without utterances is a skipped row, unless it is one of Lex's own."""
    empty = [] if intent.get("parentIntentSignature") else [None]
    for number, item in enumerate(items_in(intent.get("sampleUtterances")) or empty, 1):
        own = f"{place} (text {number})"
        text = spans.text_of(
            item if isinstance(item, dict) else {"utterance": item}, own, "utterance"
        )
        fields = spans.template(
            text, _SLOT, lambda found: spans.slot(types.get(found[1]), found[1])
        )
        yield RawRow(own, {**fields, "intent": intent.get("name")})
