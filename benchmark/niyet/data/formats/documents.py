"""JSON, JSON Lines and YAML in the usual shapes: an object a row, or an object an intent."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats import entity_columns, trees
from niyet.data.formats.columns import OPTIONAL, candidates, is_header, reject_row_numbers
from niyet.data.formats.entity_columns import column_kind, holds_entities
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rasa import note_value_types, rasa_json_rows, rasa_yaml_rows
from niyet.data.formats.rasa_markup import VALUE_TYPES
from niyet.data.formats.rows import (
    ANNOTATED_KEY,
    SPLITS,
    NoExamples,
    NotData,
    RawRow,
    one_intent,
    plain_name,
)
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

_REST_OF_A_RASA_PROJECT = {"version", "stories", "rules", "responses", "pipeline", "policies"}
_USUAL_WRAPPERS = ("intents", "niyetler", "data")
OBJECTS_SAMPLED = 50
"""The columns are chosen from these, so that the rest can be read one by one."""
_NAMES_OF_A_GROUP = ("name", "displayname", "ad", "adi", "isim", "title")
_OF_ROWS = re.compile(
    r"(?<![a-z])(?:tests?|testing|train|training|dev|val|valid\w*|eval\w*|oos|out_?of_?scope"
    r"|negatives?|counterexamples|examples|utterances|patterns|samples|e[gğ]itim|[oö]rnekler)(?![a-z])"
)
_plain = lru_cache(maxsize=1024)(plain_name)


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
        _name_unread_keys(document, lists, file)
        return (
            raw.with_fields(split=name) for name in lists for raw in _rows_of(named[name], file)
        )
    usual = [name for name in _USUAL_WRAPPERS if isinstance(named.get(name), list | dict)]
    if usual or len(lists) == 1:
        _name_unread_keys(document, (usual or lists)[:1], file)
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
            reported += _name_unread_keys(value, [*reported, plain_name(list(value)[at[0]])], file)
            value = list(value.values())[at[0]]
        if not isinstance(value, list) or any(isinstance(item, list) for item in value[:1]):
            return None
        texts[intent] = value
    return (
        raw
        for intent, value in texts.items()
        for raw in group_rows({"text": value, "intent": intent}, f"{file.path}: {intent:.60}", file)
    )


def object_rows(objects: Iterable[tuple[str, Any]], file: InputFile) -> Iterator[RawRow]:
    """`objects` have their places."""
    rest = (_checked(place, value) for place, value in objects)
    sample = list(islice(rest, OBJECTS_SAMPLED))
    if not sample:
        return
    columns, options, lists = find_keys(sample, file.options)
    keys = {kind: _plain(name) for kind, name in columns.items()}
    # The first row with entities may come long after the sample.
    keys |= {kind: kind for kind in (*OPTIONAL, ANNOTATED_KEY) if kind not in keys.values()}

    def raw_rows() -> Iterator[RawRow]:
        reported = list(keys.values())
        for place, value in chain(sample, rest):
            named = {_plain(key): item for key, item in value.items()}
            fields = {kind: named.get(key) for kind, key in keys.items()}
            fields["intent"] = one_intent(fields["intent"], columns["intent"], place)
            if keys["text"] == "utt":
                fields |= _massive_fields(named, place)
            if columns["text"] in lists and isinstance(fields["text"], list):
                fields["text"] = " ".join(map(str, fields["text"]))
            if grouped or isinstance(fields["text"], list):
                reported += _name_unread_keys(value, reported, file)
            if isinstance(fields["text"], list):
                yield from group_rows(fields, place, file)
            elif value:
                extra = {k: v for k, v in named.items() if k not in taken and column_kind(k)}
                yield RawRow(place, fields, extra=extra)

    taken = {keys["intent"], None if columns["text"] in lists else keys["text"]}
    grouped = isinstance(sample[0][1].get(columns["text"]), list) and columns["text"] not in lists
    yield from (
        raw_rows() if grouped else reject_row_numbers(raw_rows(), columns, options, file.path)
    )


def find_keys(
    sample: list[tuple[str, dict[str, Any]]], options: ReadOptions
) -> tuple[dict[str, str], ReadOptions, list[str]]:
    """The key of each of a row's fields, the options that found them, and the keys of any tags."""
    names = list({_plain(key): key for _, value in sample for key in value}.values())
    options = _for_groups(sample[0][1], names, options)
    lists = _tag_and_token_lists([value for _, value in sample])
    positions = entity_columns.find_columns_beside_tags(names, lists, options, sample[0][0])
    return {kind: names[at] for kind, at in positions.items()}, options, lists


def group_rows(fields: Mapping[str, Any], place: str, file: InputFile) -> Iterator[RawRow]:
    """An intent with a list of texts. One with an empty list counts as a skipped row."""
    for number, text in enumerate(fields["text"] or [None], 1):
        own = trees.place_of(text, file.path, f"{place} (text {number})")
        shared = {kind: fields.get(kind) for kind in ("intent", "split", "scenario")}
        extra = text if isinstance(text, dict) else None
        yield RawRow(own, {"text": text_in(text), **shared}, extra=extra)


def text_in(item: Any) -> Any:
    """An item of a list of texts is one, or an object that holds one."""
    found = candidates("text", list(item), DEFAULT_READ_OPTIONS) if isinstance(item, dict) else []
    return list(item.values())[found[0]] if found else item


def _name_unread_keys(
    value: Mapping[str, Any], read: Collection[str], file: InputFile
) -> list[str]:
    """Warns of the other keys that seem to hold rows, and returns their plain names."""
    unread = [k for k, items in value.items() if _plain(k) not in read and _holds_rows(k, items)]
    for key in unread:
        logger.warning("%s: left out the texts under '%.60s'", file.path, key)
    return [_plain(key) for key in unread]


def _holds_rows(key: str, items: Any) -> bool:
    if not items or not isinstance(items, list | dict):
        return False
    if _OF_ROWS.search(_plain(re.sub("(?<=[a-z])(?=[A-Z])", "_", key))):
        return True
    if isinstance(items, list) and isinstance(items[0], dict):
        names = list(items[0])
        texts = [items[0][names[at]] for at in candidates("text", names, DEFAULT_READ_OPTIONS)]
        return is_header(names, DEFAULT_READ_OPTIONS) or any(
            isinstance(text, list) for text in texts
        )
    return bool(candidates("text", [key], DEFAULT_READ_OPTIONS))


def _tag_and_token_lists(sample: list[dict[str, Any]]) -> list[str]:
    """Without entities beside it, a list of 'words' may as well be an intent's examples."""
    cells = [cell for row in sample for cell in row.items()]
    tags = {key for key, value in cells if holds_entities(key, value)}
    lists = dict.fromkeys(key for key, value in cells if tags and isinstance(value, list))
    return [key for key in lists if key in tags or column_kind(key) == "tokens"]


def _massive_fields(row: Mapping[str, Any], place: str) -> dict[str, Any]:
    fields = {"split": row.get("partition") or row.get("split")}
    if annotated := row.get("annot_utt"):
        try:
            fields["entities"] = entity_columns.massive_entities(str(annotated), row["utt"])
        except (KeyError, ValueError):
            raise InputError(f"{place}: 'annot_utt' doesn't spell the same text as 'utt'") from None
    return fields


def _checked(place: str, value: Any) -> tuple[str, dict[str, Any]]:
    if not isinstance(value, dict):
        raise InputError(f"{place}: expected an object with a text and an intent")
    return place, value


def _for_groups(first: Mapping[str, Any], names: list[str], options: ReadOptions) -> ReadOptions:
    """Beside a list of texts, 'name' is the intent's. Beside one text, it is a person's."""
    texts = candidates("text", names, options)
    lists = [names[at] for at in texts if isinstance(first.get(names[at]), list)]
    if len(lists) != 1 or options.intent_column or candidates("intent", names, options):
        return options
    name = next((n for n in _NAMES_OF_A_GROUP if n in map(_plain, names)), None)
    return options.model_copy(update={"intent_column": name})
