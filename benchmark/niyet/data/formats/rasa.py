"""Rasa's YAML, JSON and Markdown. A retrieval intent keeps its whole name, faq/key."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats import rasa_markup
from niyet.data.formats.input_file import EntityResources, InputFile, lines_of
from niyet.data.formats.rows import NotData, RawRow, plain_name, whole_number
from niyet.data.formats.trees import Scalar, items_in, parse_yaml, place_of, value_at
from niyet.errors import InputError, nearest

logger = logging.getLogger(__name__)

_SECTIONS = ("intent", *EntityResources.KINDS)
_SKIPPED = "skipped"
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


def rasa_yaml_rows(items: Any, file: InputFile) -> Iterator[RawRow]:
    for place, item in _objects(items, "nlu", file):
        kinds = [kind for kind in _SECTIONS if kind in item]
        if len(kinds) != 1:
            raise InputError(f"{place}: each item of 'nlu' needs one of {', '.join(_SECTIONS)}")
        kind, name = kinds[0], item[kinds[0]]
        examples = limits.within_row_limit(
            _examples(item.get("examples") or [], place, file), place
        )
        if kind != "intent":
            for own, text, _ in examples:
                if text is None:
                    logger.warning("%s: skipped a line that doesn't start with '-'", own)
                file.resources.add(kind, name, [text], own)
            continue
        for own, text, metadata in examples or [(place, None, None)]:
            if original := rasa_markup.original(text, metadata):
                yield RawRow(own, {**original, "intent": name})
            else:
                yield _annotated_row(text or "", name, own)


def rasa_json_rows(data: Any, file: InputFile) -> Iterator[RawRow]:
    if not isinstance(data, dict):
        raise InputError(f"{file.path}: 'rasa_nlu_data' should hold 'common_examples'")
    data = {plain_name(key): value for key, value in data.items()}
    for kind, key, name, field in (
        ("synonym", "entity_synonyms", "value", "synonyms"),
        ("regex", "regex_features", "name", "pattern"),
        ("lookup", "lookup_tables", "name", "elements"),
    ):
        for place, item in _objects(data.get(key), key, file):
            items = item.get(field)
            if kind == "lookup" and isinstance(items, str):
                items = _lookup_file(items, place, file)
            file.resources.add(kind, item.get(name), items_in(items), place)
    for key in ("common_examples", "intent_examples", "entity_examples"):
        for place, item in _objects(data.get(key), key, file):
            text = item.get("text")
            spans = [span for _, span in _objects(item.get("entities"), "entities", file)]
            for span in spans:
                # Offsets that make no sense are reported when the row is built.
                with suppress(KeyError, TypeError, ValueError):
                    covered = str(text)[whole_number(span["start"]) : whole_number(span["end"])]
                    if span.get("value") in (covered, covered.strip()):
                        del span["value"]
            yield RawRow(place, {"text": text, "intent": item.get("intent"), "entities": spans})


def read_markdown(file: InputFile) -> Iterator[RawRow]:
    """That of Rasa 1 and 2."""
    path = file.path
    lines = [line.strip() for line in lines_of(_without_comments(file), path)]
    if not any(_section(line) for line in lines if line.startswith("##")):
        raise NotData(f"{path}: no '## intent:NAME' heading, so this isn't Rasa's NLU Markdown")
    kind = name = None
    for number, line in enumerate(lines, 1):
        place = f"{path}: line {number}"
        if line.startswith("##"):
            kind, name = _section(line) or _unknown_section(line, place)
        elif kind == _SKIPPED:
            continue
        elif line.startswith(("-", "*", "+")) and line.strip("-*"):
            if kind in ("intent", None):
                yield _annotated_row(line[1:].strip(), name, place)
            else:
                file.resources.add(str(kind), name, [line[1:]], place)
        elif line and kind == "lookup":
            file.resources.add(kind, name, _lookup_file(line, place, file), place)
        elif line.strip("-*") and kind and not line.startswith("#"):
            yield RawRow(place, {})


def note_value_types(types: Any, file: InputFile) -> None:
    """Those that `niyet convert` wrote beside the synonyms, which may have been edited since."""
    synonyms = file.resources.of("synonym")
    for entity, values in types.items() if isinstance(types, dict) else ():
        for value, others in values.items() if isinstance(values, dict) else ():
            kept = [word for word in items_in(others) if word in synonyms.get(value, ())]
            file.resources.add_value(entity, value, kept, str(file.path))


def note_intents(file: InputFile) -> None:
    """Those that a domain declares, which the audit compares with the examples."""
    for document in _settings(file):
        items = value_at(document, "intents")
        for item in items if isinstance(items, list) else ():
            name = next(iter(item), None) if isinstance(item, dict) else item
            if isinstance(name, str) and name:
                place = place_of(item, file.path, str(file.path))
                file.resources.declared_intents.setdefault(str(name), place)


def imports(config: Path, is_root: bool) -> list[str]:
    """The other projects that a config names. Rasa reads them if the root's has the importer."""
    document = next(iter(_settings(InputFile(config))), None)
    names = [str(name) for name in items_in(value_at(document, "imports"))]
    if names and is_root and "MultiProjectImporter" not in str(value_at(document, "importers")):
        logger.warning(
            "%s: left out its imports, as Rasa does without MultiProjectImporter", config
        )
        return []
    return names


def _settings(file: InputFile) -> list[Any]:
    """A domain's or a config's documents. The project's own rows don't depend on them."""
    try:
        return parse_yaml(file.text, file.path)
    except InputError as error:
        logger.warning("left out %s", error)
        return []


def _annotated_row(annotated: str, intent: Any, place: str) -> RawRow:
    try:
        text, entities = rasa_markup.parse(annotated)
    except ValueError as error:
        raise InputError(f"{place}: {error}") from None
    return RawRow(place, {"text": text, "intent": intent, "entities": entities})


def _lookup_file(name: str, place: str, file: InputFile) -> list[str]:
    """Only from the data's own folder, so that no name in a file can reach another."""
    folder = file.path.parent.resolve()
    for base in (folder, *folder.parents[:2]):
        with suppress(OSError, ValueError, RuntimeError):
            path = (base / name.strip()).resolve()
            if path.is_relative_to(folder) and path.is_file():
                return list(lines_of(InputFile(path, file.options, file.resources).text, path))
    logger.warning("%s: left out the lookup file %.80s, which isn't in %s", place, name, folder)
    return []


def _objects(items: Any, key: str, file: InputFile) -> Iterator[tuple[str, dict[str, Any]]]:
    """Their keys may be in any letter case."""
    for place, item in file.objects({key: items_in(items)}, key):
        yield place, {plain_name(name): value for name, value in item.items()}


def _examples(examples: Any, place: str, file: InputFile) -> Iterator[tuple[str, str | None, Any]]:
    """Each one's place, text and metadata. A line without a dash has no text, as for Rasa."""
    if isinstance(examples, Scalar):
        if examples.style != "|" and " - " in examples and "\n-" not in examples:
            raise InputError(f"{place}: the examples run together; write 'examples: |' above them")
        for offset, line in enumerate(examples.split("\n")):
            own = f"{file.path}: line {examples.line + offset * (examples.style == '|')}"
            if (line := line.strip()) and not line.startswith("#"):
                yield own, line[1:].strip() if line.startswith("-") else None, None
        return
    for example in examples if isinstance(examples, list) else [examples]:
        fields = example if isinstance(example, dict) else {"text": example}
        own = place_of(example, file.path, place)
        if not isinstance(fields.get("text"), str):
            raise InputError(f"{own}: expected an example; write 'examples: |' above the dashes")
        yield own, fields["text"].strip(), fields.get("metadata")


def _section(line: str) -> tuple[str, str] | None:
    kind, colon, name = line.lstrip("#").partition(":")
    return (plain_name(kind), name) if colon and plain_name(kind) in _SECTIONS else None


def _unknown_section(line: str, place: str) -> tuple[str, str]:
    """Skipped, unless it looks like a misspelt one, whose rows would be lost."""
    kind, colon, name = line.lstrip("#").partition(":")
    if not colon or nearest(plain_name(kind), [*_SECTIONS, "niyet"], cutoff=0.7):
        raise InputError(f"{place}: expected '## KIND:NAME', of {', '.join(_SECTIONS)}")
    logger.warning("%s: left out the section '%.60s', of a kind that Rasa lacks", place, line)
    return _SKIPPED, name


def _without_comments(file: InputFile) -> str:
    def blank(comment: re.Match[str]) -> str:
        if not comment[1]:
            line = comment.string.count("\n", 0, comment.start()) + 1
            raise InputError(f"{file.path}: line {line}: this comment is never closed")
        return re.sub(r"[^\r\n]+", "", comment[0])

    return _COMMENT.sub(blank, file.text)
