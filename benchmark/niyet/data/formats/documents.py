"""JSON, JSON Lines and YAML: tells which of the usual shapes a file has."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats import trees
from niyet.data.formats.columns import candidates, is_header
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.objects import group_rows, name_unread_keys, object_rows
from niyet.data.formats.rasa import note_value_types, rasa_json_rows, rasa_yaml_rows
from niyet.data.formats.rasa_markup import VALUE_TYPES
from niyet.data.formats.rows import SPLITS, NoExamples, NotData, RawRow, plain_name
from niyet.errors import InputError, first_few

_REST_OF_A_RASA_PROJECT = {"version", "stories", "rules", "responses", "pipeline", "policies"}
_USUAL_WRAPPERS = ("intents", "niyetler", "data")


class OtherYaml(NoExamples):
    """Neither examples nor a part of a Rasa project, so perhaps a card."""


def read_jsonl(file: InputFile) -> Iterator[RawRow]:
    text = file.text
    if text[:100].lstrip().startswith("["):
        return _rows_of(trees.parse_json(text, file.path), file)
    return object_rows(json_lines(text, file), file)


def json_lines(text: str, file: InputFile) -> Iterator[tuple[str, Any]]:
    filled = (pair for pair in enumerate(lines_of(text, file.path), 1) if pair[1].strip())
    for number, line in limits.within_row_limit(filled, file.path):
        place = f"{file.path}: line {number}"
        yield place, trees.parse_json_line(line, place)


def keyed_lines(path: Path, *needed: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a JSON Lines file that isn't a dataset. Its first must have the keys."""
    file = InputFile(path)
    for number, (place, value) in enumerate(json_lines(file.text, file)):
        fields = {plain_name(k): v for k, v in value.items()} if isinstance(value, dict) else None
        if fields is None or not (number or fields.keys() >= set(needed)):
            raise InputError(f"{place}: expected an object with {' and '.join(map(repr, needed))}")
        yield place, fields


def read_json(file: InputFile) -> Iterator[RawRow]:
    text = file.text
    try:
        return _rows_of(file.document, file)
    except trees.SeveralDocuments:
        # pandas and Hugging Face write JSON Lines to .json files.
        if not text.lstrip().partition("\n")[0].rstrip().endswith("}"):
            raise
        return object_rows(json_lines(text, file), file)


def read_yaml(file: InputFile) -> Iterator[RawRow]:
    documents = [document for document in trees.parse_yaml(file.text, file.path) if document]
    for document in documents or [{}]:
        keys = {plain_name(key): key for key in document} if isinstance(document, dict) else {}
        if "nlu" in keys:
            yield from rasa_yaml_rows(document[keys["nlu"]], file)
            note_value_types(document.get(VALUE_TYPES), file)
        elif keys.keys() & _REST_OF_A_RASA_PROJECT:
            raise NotData(
                f"{file.path}: no 'nlu' key; name Rasa's NLU file, or the project's folder"
            )
        elif isinstance(document, list) or keys.keys() & _USUAL_WRAPPERS:
            yield from _rows_of(document, file)
        else:
            raise OtherYaml(f"{file.path}: no 'nlu' key, and no list of examples")


def _rows_of(document: Any, file: InputFile) -> Iterator[RawRow]:
    path, options = file.path, file.options
    if _holds_objects(document) or document == []:
        limits.refuse_above(limits.MAX_ROWS, len(document), "rows", path)
        places = (
            trees.place_of(item, path, f"{path}: item {n}") for n, item in enumerate(document, 1)
        )
        return object_rows(zip(places, document, strict=True), file)
    if not isinstance(document, dict) or not document:
        raise NoExamples(f"{path}: expected a list of objects, each with a text and an intent")
    named = {plain_name(key): value for key, value in document.items()}
    if "rasa_nlu_data" in named:
        return rasa_json_rows(named["rasa_nlu_data"], file)
    if columns := _columns(document, file):
        return object_rows(columns, file)
    intents = [list(document.values())[at] for at in candidates("intent", list(document), options)]
    if is_header(list(document), options) and isinstance(intents[0], str):
        return _rows_of([document], file)
    lists = [name for name, value in named.items() if _holds_objects(value)]
    if lists and all(name in SPLITS for name in lists):
        name_unread_keys(document, lists, file)
        return (
            raw.with_fields(split=name) for name in lists for raw in _rows_of(named[name], file)
        )
    usual = [name for name in _USUAL_WRAPPERS if isinstance(named.get(name), list | dict)]
    if usual or len(lists) == 1:
        name_unread_keys(document, (usual or lists)[:1], file)
        return _rows_of(named[(usual or lists)[0]], file)
    if len(document) > 1 and (groups := _groups(document, file)):
        return groups
    raise NoExamples(
        f"{path}: can't tell which key holds the examples: {first_few(list(document))}"
    )


def _holds_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value[:10])


def _columns(document: dict[str, Any], file: InputFile) -> Iterator[tuple[str, Any]] | None:
    """{"text": [...], "intent": [...]}, or the same with row numbers as keys, as pandas writes."""
    if not all(isinstance(column, list | dict) for column in document.values()):
        return None
    columns = [list(c.values()) if isinstance(c, dict) else c for c in document.values()]
    names = list(document)
    texts = candidates("text", names, file.options)
    if not texts or any(isinstance(cell, list | dict) for cell in columns[texts[0]][:1]):
        return None
    if len(set(map(len, columns))) > 1:
        if is_header(names, file.options):
            raise InputError(f"{file.path}: the lists {first_few(names)} differ in length")
        return None
    return (
        (f"{file.path}: item {number}", dict(zip(names, cells, strict=True)))
        for number, cells in enumerate(zip(*columns, strict=True), 1)
    )


def _groups(document: dict[str, Any], file: InputFile) -> Iterator[RawRow] | None:
    """{"selam": ["merhaba", ...]} or {"selam": {"patterns": [...]}}."""
    texts = {}
    reported: list[str] = []
    for intent, value in document.items():
        if (
            isinstance(value, dict)
            and len(at := candidates("text", list(value), file.options)) == 1
        ):
            reported += name_unread_keys(value, [*reported, plain_name(list(value)[at[0]])], file)
            value = list(value.values())[at[0]]
        if not isinstance(value, list) or any(isinstance(item, list) for item in value[:1]):
            return None
        texts[intent] = value
    return (
        raw
        for intent, value in texts.items()
        for raw in group_rows({"text": value, "intent": intent}, f"{file.path}: {intent:.60}", file)
    )
