"""A Dialogflow agent (v1, ES or CX) or one intent. Fallback phrases are out of scope."""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.archive import Export
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.formats.trees import dicts_in

logger = logging.getLogger(__name__)

FILES = (".json",)
_WANTED = re.compile(r"(?:^|/)((?:intents|entities|entityTypes)/(?!\.).*\.json)$")
# Each gives the name of the intent's or entity's own file, and the language.
_PHRASES = re.compile(
    r"(intents/[^/]+)_usersays_([\w-]+)\.json|(intents/[^/]+)/trainingPhrases/([\w-]+)\.json"
)
_ENTRIES = re.compile(
    r"(entities/[^/]+)_entries_([\w-]+)\.json|(entityTypes/[^/]+)/entities/([\w-]+)\.json"
)


def matches_folder(folder: Path) -> bool:
    patterns: tuple[str, ...] = ("intents/*_usersays_*.json", "intents/*/trainingPhrases/*.json")
    if (folder / "agent.json").is_file():
        patterns += ("intents/*.json",)
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def read(file: InputFile) -> Iterator[RawRow]:
    files = Export(file, _WANTED)
    phrases, parsed = _by_language(files.names, _PHRASES), files.parsed

    def about(stem: str) -> dict[str, Any]:
        short = stem.rpartition("/")[2]
        own = [parsed(n) for n in (f"{stem}.json", f"{stem}/{short}.json") if n in files]
        found = own[0] if own and isinstance(own[0], dict) else {}
        return {**found, "name": found.get("displayName") or found.get("name") or short}

    if phrases:
        taught = {
            language: [str(about(stem)["name"]) for stem, name in own if _has_phrases(parsed(name))]
            for language, own in phrases.items()
        }
        language = file.choose_locale(taught)
        entries, intents = _by_language(files.names, _ENTRIES).get(language, []), phrases[language]
        entries_key, phrases_key = "entities", "trainingPhrases"
    else:
        # In v1 an intent's or entity's own file holds its list.
        entries, intents = (
            [(name.removesuffix(".json"), name) for name in files.names if name.startswith(kind)]
            for kind in ("entities/", "intents/")
        )
        entries_key, phrases_key = "entries", "userSays"
        if not any(about(stem).get(phrases_key) for stem, _ in intents):
            raise NoExamples(
                f"{file.path}: no training phrases under intents/, so it isn't a Dialogflow "
                "export; unpack any other zip file first"
            )
    for stem, name in entries:
        entity = about(stem)
        for place, entry in _items(parsed(name), entries_key, files.part(name)):
            if entity.get("isRegexp") or entity.get("kind") == "KIND_REGEXP":
                file.resources.add_foreign_regex(entity["name"], entry.get("value"), place)
            elif "@" not in str(value := entry.get("value")):
                file.resources.add_entry(entity["name"], value, entry.get("synonyms"), place)
    for stem, name in intents:
        yield from _phrase_rows(about(stem), parsed(name), phrases_key, files.part(name))


def matches_intent(file: InputFile) -> bool:
    return any("data" in phrase for phrase in dicts_in(file.as_object().get("userSays")))


def read_intent(file: InputFile) -> Iterator[RawRow]:
    """As the console downloads it."""
    intent = {"name": file.path.stem, **file.as_object()}
    return _phrase_rows(intent, intent, "userSays", file)


def _phrase_rows(
    intent: dict[str, Any], document: Any, key: str, file: InputFile
) -> Iterator[RawRow]:
    if str(intent.get("priority")).startswith("-"):
        logger.warning(
            "%s: left out the intent '%.60s', which Dialogflow ignores for its negative priority",
            *(file.path, intent["name"]),
        )
        return
    fallback = intent.get("fallbackIntent") is True or intent.get("isFallback") is True
    # In CX a part names a parameter, and the intent has that one's entity.
    types = {
        str(one.get("id")): one.get("entityType") for one in dicts_in(intent.get("parameters"))
    }
    for place, phrase in _items(document, key, file):
        parts = (p for _, p in file.objects(phrase, "data" if phrase.get("data") else "parts"))
        fields = spans.from_segments((spans.text_of(p, place), _label(p, types)) for p in parts)
        if phrase.get("isTemplate"):
            fields = spans.template(
                fields["text"], spans.REFERENCE, lambda found: spans.slot(*found.groups())
            )
        yield RawRow(place, {**fields, "intent": intent["name"]}, out_of_scope=fallback)


def _label(part: dict[str, Any], types: dict[str, Any]) -> spans.SpanFields | None:
    name = part.get("alias") or part.get("parameterId")
    entity = str(part.get("meta") or types.get(str(name)) or "")
    if entity == "@sys.ignore":
        return None
    # The API gives an entity's address in place of its name.
    return spans.slot(None if "/" in entity else entity.lstrip("@"), name)


def _has_phrases(document: Any) -> bool:
    return bool(document.get("trainingPhrases") if isinstance(document, dict) else document)


def _by_language(names: list[str], kind: re.Pattern[str]) -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    for name in names:
        if match := kind.fullmatch(name):
            stem, language = filter(None, match.groups())
            found.setdefault(language.lower(), []).append((stem, name))
    return found


def _items(document: Any, key: str, file: InputFile) -> Iterator[tuple[str, dict[str, Any]]]:
    """In ES the document is the list itself."""
    return file.objects(document if isinstance(document, dict) else {key: document}, key)
