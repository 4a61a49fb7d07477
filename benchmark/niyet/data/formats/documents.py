"""JSON, JSON Lines and YAML: tells which of the usual shapes a file has."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats.columns import candidates, is_header
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.objects import group_records, name_unread_keys, object_records
from niyet.data.formats.rasa import rasa_json_records, rasa_yaml_records
from niyet.data.formats.rows import SPLITS, NoExamples, NotData, RawRow, plain_name
from niyet.data.formats.trees import (
    SeveralDocuments,
    parse_json,
    parse_json_line,
    parse_yaml,
    place_of,
)
from niyet.errors import InputError, first_few

_REST_OF_A_RASA_PROJECT = {"version", "stories", "rules", "responses", "pipeline", "policies"}
_USUAL_WRAPPERS = ("intents", "niyetler", "data")


class OtherYaml(NoExamples):
    """Neither examples nor a part of a Rasa project, so perhaps a card."""


def read_jsonl(source: InputFile) -> Iterator[RawRow]:
    text = source.text()
    if text[:100].lstrip().startswith("["):
        return _shaped(parse_json(text, source.path), source)
    return object_records(json_lines(text, source), source)


def json_lines(text: str, source: InputFile) -> Iterator[tuple[str, Any]]:
    filled = (pair for pair in enumerate(lines_of(text, source.path), 1) if pair[1].strip())
    for number, line in limits.within_row_limit(filled, source.path):
        place = f"{source.path}: line {number}"
        yield place, parse_json_line(line, place)


def keyed_lines(path: Path, *needed: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a JSON Lines file that isn't a dataset. Its first must have the keys."""
    source = InputFile(path)
    for number, (place, value) in enumerate(json_lines(source.text(), source)):
        fields = {plain_name(k): v for k, v in value.items()} if isinstance(value, dict) else None
        if fields is None or not (number or fields.keys() >= set(needed)):
            raise InputError(f"{place}: expected an object with {' and '.join(map(repr, needed))}")
        yield place, fields


def read_json(source: InputFile) -> Iterator[RawRow]:
    text = source.text()
    try:
        return _shaped(source.document, source)
    except SeveralDocuments:
        # pandas and Hugging Face write JSON Lines to .json files.
        if not text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            raise
        return object_records(json_lines(text, source), source)


def read_yaml(source: InputFile) -> Iterator[RawRow]:
    documents = [document for document in parse_yaml(source.text(), source.path) if document]
    for document in documents or [{}]:
        keys = {plain_name(key): key for key in document} if isinstance(document, dict) else {}
        if "nlu" in keys:
            yield from rasa_yaml_records(document[keys["nlu"]], source)
        elif keys.keys() & _REST_OF_A_RASA_PROJECT:
            raise NotData(
                f"{source.path}: no 'nlu' key; name Rasa's NLU file, or the project's folder"
            )
        elif isinstance(document, list) or keys.keys() & _USUAL_WRAPPERS:
            yield from _shaped(document, source)
        else:
            raise OtherYaml(f"{source.path}: no 'nlu' key, and no list of examples")


def _shaped(document: Any, source: InputFile) -> Iterator[RawRow]:
    path, reading = source.path, source.reading
    if _holds_objects(document) or document == []:
        limits.refuse_above(limits.MAX_ROWS, len(document), "rows", path)
        places = (place_of(item, path, f"{path}: item {n}") for n, item in enumerate(document, 1))
        return object_records(zip(places, document, strict=True), source)
    if not isinstance(document, dict) or not document:
        raise NoExamples(f"{path}: expected a list of objects, each with a text and an intent")
    named = {plain_name(key): value for key, value in document.items()}
    if "rasa_nlu_data" in named:
        return rasa_json_records(named["rasa_nlu_data"], source)
    if columns := _columns(document, source):
        return object_records(columns, source)
    intents = [list(document.values())[at] for at in candidates("intent", list(document), reading)]
    if is_header(list(document), reading) and isinstance(intents[0], str):
        return _shaped([document], source)
    lists = [name for name, value in named.items() if _holds_objects(value)]
    if lists and all(name in SPLITS for name in lists):
        name_unread_keys(document, lists, source)
        return (
            RawRow(record.place, {**record.fields, "split": name})
            for name in lists
            for record in _shaped(named[name], source)
        )
    usual = [name for name in _USUAL_WRAPPERS if isinstance(named.get(name), list | dict)]
    if usual or len(lists) == 1:
        name_unread_keys(document, (usual or lists)[:1], source)
        return _shaped(named[(usual or lists)[0]], source)
    if len(document) > 1 and (groups := _groups(document, source)):
        return groups
    raise NoExamples(
        f"{path}: can't tell which key holds the examples: {first_few(list(document))}"
    )


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:10])


def _columns(document: dict[str, Any], source: InputFile) -> Iterator[tuple[str, Any]] | None:
    """{"text": [...], "intent": [...]}, or the same with row numbers as keys, as pandas writes."""
    if not all(isinstance(column, list | dict) for column in document.values()):
        return None
    columns = [list(c.values()) if isinstance(c, dict) else c for c in document.values()]
    names = list(document)
    texts = candidates("text", names, source.reading)
    if not texts or any(isinstance(cell, list | dict) for cell in columns[texts[0]][:1]):
        return None
    if len(set(map(len, columns))) > 1:
        if is_header(names, source.reading):
            raise InputError(f"{source.path}: the lists {first_few(names)} differ in length")
        return None
    return (
        (f"{source.path}: item {number}", dict(zip(names, cells, strict=True)))
        for number, cells in enumerate(zip(*columns, strict=True), 1)
    )


def _groups(document: dict[str, Any], source: InputFile) -> Iterator[RawRow] | None:
    """{"selam": ["merhaba", ...]} or {"selam": {"patterns": [...]}}."""
    texts = {}
    said: list[str] = []
    for intent, value in document.items():
        if (
            isinstance(value, dict)
            and len(at := candidates("text", list(value), source.reading)) == 1
        ):
            said += name_unread_keys(value, [*said, plain_name(list(value)[at[0]])], source)
            value = list(value.values())[at[0]]
        if not isinstance(value, list) or any(isinstance(item, list) for item in value[:1]):
            return None
        texts[intent] = value
    return (
        record
        for intent, value in texts.items()
        for record in group_records(
            {"text": value, "intent": intent}, f"{source.path}: {intent:.60}", source
        )
    )
