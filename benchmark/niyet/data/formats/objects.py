"""Objects with named fields: one a row, or one an intent, as in a tutorial's intents.json."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from niyet.data.formats import entity_columns
from niyet.data.formats.columns import OPTIONAL, candidates, is_header, reject_row_numbers
from niyet.data.formats.entity_columns import column_kind, holds_entities
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import ANNOTATED_KEY, RawRow, one_intent, plain_name
from niyet.data.formats.trees import place_of
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError

logger = logging.getLogger(__name__)

OBJECTS_SAMPLED = 50
_NAMES_OF_A_GROUP = ("name", "displayname", "ad", "adi", "isim", "title")
_OF_ROWS = re.compile(
    r"(?<![a-z])(?:tests?|testing|train|training|dev|val|valid\w*|eval\w*|oos|out_?of_?scope"
    r"|negatives?|counterexamples|examples|utterances|patterns|samples|e[gğ]itim|[oö]rnekler)(?![a-z])"
)
_plain = lru_cache(maxsize=1024)(plain_name)


def object_rows(objects: Iterable[tuple[str, Any]], file: InputFile) -> Iterator[RawRow]:
    """`objects` have their places."""
    rest = (_checked(place, value) for place, value in objects)
    sample = list(islice(rest, OBJECTS_SAMPLED))
    if not sample:
        return
    names = list({_plain(key): key for _, value in sample for key in value}.values())
    options = _for_groups(sample[0][1], names, file.options)
    lists = _tag_and_token_lists([value for _, value in sample])
    positions = entity_columns.find_columns_beside_tags(names, lists, options, sample[0][0])
    keys = {kind: _plain(names[at]) for kind, at in positions.items()}
    # The first row with entities may come long after the sample.
    keys |= {kind: kind for kind in (*OPTIONAL, ANNOTATED_KEY) if kind not in keys.values()}

    def raw_rows() -> Iterator[RawRow]:
        reported = list(keys.values())
        for place, value in chain(sample, rest):
            named = {_plain(key): item for key, item in value.items()}
            fields = {kind: named.get(key) for kind, key in keys.items()}
            fields["intent"] = one_intent(fields["intent"], names[positions["intent"]], place)
            if keys["text"] == "utt":
                fields |= _massive_fields(named, place)
            if columns["text"] in lists and isinstance(fields["text"], list):
                fields["text"] = " ".join(map(str, fields["text"]))
            if grouped or isinstance(fields["text"], list):
                reported += name_unread_keys(value, reported, file)
            if isinstance(fields["text"], list):
                yield from group_rows(fields, place, file)
            elif value:
                extra = {k: v for k, v in named.items() if k not in taken and column_kind(k)}
                yield RawRow(place, fields, extra=extra)

    columns = {kind: names[at] for kind, at in positions.items()}
    taken = {keys["intent"], None if columns["text"] in lists else keys["text"]}
    grouped = isinstance(sample[0][1].get(columns["text"]), list) and columns["text"] not in lists
    yield from (
        raw_rows() if grouped else reject_row_numbers(raw_rows(), columns, options, file.path)
    )


def group_rows(fields: Mapping[str, Any], place: str, file: InputFile) -> Iterator[RawRow]:
    """An intent with a list of texts. One with an empty list counts as a skipped row."""
    for number, text in enumerate(fields["text"] or [None], 1):
        own = place_of(text, file.path, f"{place} (text {number})")
        shared = {kind: fields.get(kind) for kind in ("intent", "split", "scenario")}
        extra = text if isinstance(text, dict) else None
        yield RawRow(own, {"text": text_in(text), **shared}, extra=extra)


def text_in(item: Any) -> Any:
    """An item of a list of texts is one, or an object that holds one."""
    found = candidates("text", list(item), DEFAULT_READ_OPTIONS) if isinstance(item, dict) else []
    return list(item.values())[found[0]] if found else item


def name_unread_keys(value: Mapping[str, Any], read: Collection[str], file: InputFile) -> list[str]:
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
