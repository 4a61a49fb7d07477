"""An exported Dialogflow agent, v1, ES or CX. A fallback intent's phrases are out of scope."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats.archive import members
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples, RawRow
from niyet.data.formats.spans import from_segments
from niyet.data.formats.trees import parse_json, place_of
from niyet.errors import InputError, first_few
from niyet.files import MEGABYTE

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
    files = _files(file)
    phrases = _by_language(files, _PHRASES)

    def parsed(name: str) -> Any:
        place = f"{file.path}/{name}"
        return parse_json(file.decoded(files[name], place), place)

    def about(stem: str) -> dict[str, Any]:
        short = stem.rpartition("/")[2]
        own = [parsed(n) for n in (f"{stem}.json", f"{stem}/{short}.json") if n in files]
        found = own[0] if own and isinstance(own[0], dict) else {}
        return {**found, "name": found.get("displayName") or found.get("name") or short}

    if phrases:
        language = _language(list(phrases), file)
        entries, intents = _by_language(files, _ENTRIES).get(language, []), phrases[language]
        entries_key, phrases_key = "entities", "trainingPhrases"
    else:
        # In v1 an intent's or entity's own file holds its list.
        entries, intents = (
            [(name.removesuffix(".json"), name) for name in sorted(files) if name.startswith(kind)]
            for kind in ("entities/", "intents/")
        )
        entries_key, phrases_key = "entries", "userSays"
        if not any(about(stem).get(phrases_key) for stem, _ in intents):
            raise NoExamples(
                f"{file.path}: no training phrases under intents/, so it isn't a Dialogflow "
                "export; unpack any other zip file first"
            )
    for stem, name in entries:
        place, entity = f"{file.path}/{name}", about(stem)
        for entry in _list(parsed(name), entries_key, place):
            if entity.get("isRegexp") or entity.get("kind") == "KIND_REGEXP":
                file.resources.add_foreign_regex(entity["name"], entry.get("value"), place)
            elif "@" not in str(value := entry.get("value")):
                file.resources.add_entry(entity["name"], value, entry.get("synonyms"), place)
    for stem, name in intents:
        yield from phrase_rows(about(stem), parsed(name), phrases_key, f"{file.path}/{name}")


def phrase_rows(intent: dict[str, Any], document: Any, key: str, path: str) -> Iterator[RawRow]:
    """A template, which names entities in place of words, has no text and is skipped."""
    fallback = intent.get("fallbackIntent") is True or intent.get("isFallback") is True
    for phrase in _list(document, key, path):
        place = place_of(phrase, path, path)
        parts = _list(phrase.get("data") or phrase.get("parts") or [], "", place)
        fields = {} if phrase.get("isTemplate") else from_segments(parts, _entity_type, place)
        yield RawRow(place, {**fields, "intent": intent["name"]}, out_of_scope=fallback)


def _entity_type(part: dict[str, Any]) -> str | None:
    kind = part.get("alias") or part.get("parameterId") or part.get("meta")
    return str(kind).lstrip("@") if kind and part.get("meta") != "@sys.ignore" else None


def _files(file: InputFile) -> dict[str, bytes]:
    path = file.path
    if not path.is_dir():
        found = members(file.content(), file, "a zip file", lambda n: bool(_WANTED.search(n)))
        files = {}
        for full, content in found:
            name = _WANTED.findall(full)[0]
            if name in files:
                raise InputError(f"{path}: holds more than one agent, each with {name}")
            if not full.startswith("__MACOSX/"):
                files[name] = content
        return files
    paths = list(islice(path.rglob("*.json"), limits.MAX_FILES + 1))
    limits.refuse_above(limits.MAX_FILES, len(paths), "files", path)
    named = {p.relative_to(path).as_posix(): p for p in paths if p.is_file()}
    named = {name: p for name, p in named.items() if _WANTED.match(name)}
    size = sum(p.stat().st_size for p in named.values()) / MEGABYTE
    limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, size, "MB unpacked", path)
    return {name: replace(file, path=p).content() for name, p in named.items()}


def _by_language(
    files: dict[str, bytes], kind: re.Pattern[str]
) -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    for name in sorted(files):
        if match := kind.fullmatch(name):
            stem, language = filter(None, match.groups())
            found.setdefault(language.lower(), []).append((stem, name))
    return found


def _language(languages: list[str], file: InputFile) -> str:
    turkish = sorted(name for name in languages if name.partition("-")[0] == "tr")
    if len(languages) > 1:
        if not turkish:
            raise InputError(f"{file.path}: has {first_few(languages)}, and none is Turkish")
        logger.info("%s: of the languages %s, reading tr", file.path, first_few(languages))
    return (turkish or languages)[0]


def _list(value: Any, key: str, place: str) -> list[dict[str, Any]]:
    items = value.get(key, []) if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{place}: expected a list of objects, as Dialogflow exports it")
    return items
