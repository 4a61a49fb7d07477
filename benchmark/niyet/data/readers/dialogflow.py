"""An exported Dialogflow agent, ES or CX, as a folder or a zip file."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.readers.archive import members
from niyet.data.readers.source import Source
from niyet.data.readers.trees import parse_json, place_of
from niyet.data.records import Record
from niyet.errors import InputError, first_few
from niyet.files import MEGABYTE

logger = logging.getLogger(__name__)

_WANTED = re.compile(r"(?:^|/)((?:intents|entities|entityTypes)/(?!\.).*\.json)$")
# Each gives the name of the intent's or entity's own file, and the language.
_PHRASES = re.compile(
    r"(intents/[^/]+)_usersays_([\w-]+)\.json|(intents/[^/]+)/trainingPhrases/([\w-]+)\.json"
)
_ENTRIES = re.compile(
    r"(entities/[^/]+)_entries_([\w-]+)\.json|(entityTypes/[^/]+)/entities/([\w-]+)\.json"
)


def is_export(folder: Path) -> bool:
    patterns = ("intents/*_usersays_*.json", "intents/*/trainingPhrases/*.json")
    return any(next(folder.glob(pattern), None) for pattern in patterns)


def read_dialogflow(source: Source) -> Iterator[Record]:
    files = _files(source)
    phrases = _by_language(files, _PHRASES)
    if not phrases:
        raise InputError(
            f"{source.path}: no training phrases under intents/, so it isn't a Dialogflow export; "
            "unpack any other zip file first"
        )
    language = _language(list(phrases), source)

    def parsed(name: str) -> Any:
        place = f"{source.path}/{name}"
        return parse_json(source.decoded(files[name], place), place)

    def about(stem: str) -> dict[str, Any]:
        short = stem.rpartition("/")[2]
        own = [parsed(n) for n in (f"{stem}.json", f"{stem}/{short}.json") if n in files]
        found = own[0] if own and isinstance(own[0], dict) else {}
        return {**found, "name": found.get("displayName") or found.get("name") or short}

    for stem, name in _by_language(files, _ENTRIES).get(language, []):
        place, entity = f"{source.path}/{name}", about(stem)
        for entry in _list(parsed(name), "entities", place):
            _add_entry(entry, entity, place, source)
    for stem, name in phrases[language]:
        file, intent = f"{source.path}/{name}", about(stem)["name"]
        for phrase in _list(parsed(name), "trainingPhrases", file):
            place = place_of(phrase, file, file)
            yield Record(place, {**_phrase(phrase, place), "intent": intent})


def _files(source: Source) -> dict[str, bytes]:
    path = source.path
    if not path.is_dir():
        found = members(source.content(), source, "a zip file", lambda n: bool(_WANTED.search(n)))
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
    return {name: replace(source, path=p).content() for name, p in named.items()}


def _by_language(
    files: dict[str, bytes], kind: re.Pattern[str]
) -> dict[str, list[tuple[str, str]]]:
    found: dict[str, list[tuple[str, str]]] = {}
    for name in sorted(files):
        if match := kind.fullmatch(name):
            stem, language = filter(None, match.groups())
            found.setdefault(language.lower(), []).append((stem, name))
    return found


def _language(languages: list[str], source: Source) -> str:
    turkish = sorted(name for name in languages if name.partition("-")[0] == "tr")
    if len(languages) > 1:
        if not turkish:
            raise InputError(f"{source.path}: has {first_few(languages)}, and none is Turkish")
        logger.info("%s: of the languages %s, reading tr", source.path, first_few(languages))
    return (turkish or languages)[0]


def _list(value: Any, key: str, place: str) -> list[dict[str, Any]]:
    items = value.get(key, []) if isinstance(value, dict) else value
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f"{place}: expected a list of objects, as Dialogflow exports it")
    return items


def _phrase(phrase: dict[str, Any], place: str) -> dict[str, Any]:
    """A template, which names entities in place of words, has no text and is skipped."""
    pieces, entities, length = [], [], 0
    for part in _list(phrase.get("data") or phrase.get("parts") or [], "", place):
        piece = part.get("text") or ""
        if not isinstance(piece, str):
            raise InputError(f"{place}: 'text' should be one piece of text")
        kind = part.get("alias") or part.get("parameterId") or part.get("meta")
        if kind and piece.strip() and part.get("meta") != "@sys.ignore":
            start, end = length + len(piece) - len(piece.lstrip()), length + len(piece.rstrip())
            entities.append({"start": start, "end": end, "type": str(kind).lstrip("@")})
        pieces.append(piece)
        length += len(piece)
    return {} if phrase.get("isTemplate") else {"text": "".join(pieces), "entities": entities}


def _add_entry(entry: dict[str, Any], entity: dict[str, Any], place: str, source: Source) -> None:
    value, synonyms = entry.get("value"), entry.get("synonyms")
    others = [s for s in synonyms if s != value] if isinstance(synonyms, list) else []
    if entity.get("isRegexp") or entity.get("kind") == "KIND_REGEXP":
        try:
            source.hints.add("regex", entity["name"], [value], place)
        except InputError as error:
            # Dialogflow's dialect has forms, such as \p{L}, that Python's lacks.
            logger.warning("left out: %s", error)
    elif "@" not in str(value):
        source.hints.add("lookup", entity["name"], [value, *others], place)
        source.hints.add("synonym", value, others, place)
