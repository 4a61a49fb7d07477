"""Turns what a reader found into clean rows, the same way for every format."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from niyet.data import limits, out_of_scope
from niyet.data.dataset import Entity, Row, mark_unannotated
from niyet.errors import InputError, first_few, suggest
from niyet.text import turkish

logger = logging.getLogger(__name__)

SPLITS = {
    "train": "train",
    "training": "train",
    "eğitim": "train",
    "egitim": "train",
    "dev": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "doğrulama": "dev",
    "dogrulama": "dev",
    "test": "test",
}
OUT_OF_SCOPE_COLUMN = "niyet_out_of_scope"
"""True in the out-of-scope rows of a file that `convert` wrote."""
ANNOTATED_KEY = "niyet_annotated"
"""False in the rows that `convert` took from a source that marks no entities."""
ENTITY_DETAILS = ("value", "role", "group")
PLACES_IN_A_WARNING = 30
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class NoExamples(InputError):
    """The file is sound, but is something else: a README, a config, another kind of table."""


class NotData(NoExamples):
    """Known to hold no rows, as a README or Rasa's stories, so a folder passes over it silently."""


class RawRow(NamedTuple):
    """What a reader yields. `fields` has text and intent, and may have entities, id, split,
    fold and scenario. A template has segments in place of a text.
    """

    place: str
    """File and line, for messages."""
    fields: Mapping[str, Any]
    split_is_guessed: bool = False
    out_of_scope: bool = False
    """The file itself says that the text belongs to no intent."""
    extra: Mapping[str, Any] | None = None
    """The row's other columns, by name, in which `with_entities` looks for entities."""
    source: Path | None = None
    """Its file, where that may mark no entities though the dataset's other files do."""

    def with_fields(self, **fields: Any) -> "RawRow":
        return self._replace(fields={**self.fields, **fields})


def plain_name(name: str) -> str:
    """A column's name, whether it was typed INTENT, İntent or with spaces around it."""
    return turkish.lower(name).strip().replace("ı", "i")


def build_rows(
    raw_rows: Iterable[RawRow], place: object
) -> tuple[tuple[Row, ...], tuple[str, ...]]:
    """The rows, and the places of those that lack a text or an intent."""
    kept: list[dict[str, Any]] = []
    sources: list[Path | None] = []
    skipped: list[str] = []
    characters = 0
    for raw in raw_rows:
        row = _row(raw)
        if row["text"] and row["intent"]:
            kept.append(row)
            sources.append(raw.source)
        else:
            skipped.append(raw.place)
        characters += len(row["text"]) + len(row["intent"])
        limits.refuse_above(limits.MAX_ROWS, len(kept) + len(skipped), "rows", place)
        limits.refuse_above(limits.MAX_TOTAL_CHARACTERS, characters, "characters", place)
    if not kept:
        raise InputError(f"{place}: no row has both a text and an intent")
    if skipped:
        count = f"{len(skipped):,} row{'s' * (len(skipped) > 1)}"
        logger.warning("skipped %s without a text or an intent: %s", count, _listed(skipped))
    if len({row["id"] for row in kept} - {""}) < len(kept):
        for number, row in enumerate(kept, 1):
            row["id"] = str(number)
    return tuple(mark_unannotated([Row(**row) for row in kept], sources)), tuple(skipped)


def in_scope(raw_rows: Iterable[RawRow], aside: list[Row]) -> Iterator[RawRow]:
    """Adds those that the file itself marks as out of scope to `aside`, and passes on the rest."""
    for raw in raw_rows:
        if not (raw.out_of_scope or is_marked(raw.fields.get(OUT_OF_SCOPE_COLUMN))):
            yield raw
            continue
        # CLINC150's parts are oos_train, oos_val and oos_test.
        split = SPLITS.get(plain_name(str(raw.fields.get("split"))).removeprefix("oos_"))
        row = _row(raw.with_fields(split=split, entities=None))
        if row["text"]:
            row["intent"] = row["intent"] or out_of_scope.INTENT
            aside.append(Row(**row))


def is_marked(cell: object) -> bool:
    """A Turkish Excel saves true as DOĞRU, and pandas as 1.0 in a column with gaps."""
    return str(cell).strip().lower() in ("true", "doğru", "1", "1.0")


def clean_texts(values: Iterable[Any], name: str, place: object) -> list[str]:
    """Less the empty ones."""
    return [text for value in values if (text := _cleaned(value, name, place))]


def whole_number(value: Any) -> int:
    """pandas writes the offset 3 as 3.0 in a column with gaps."""
    return int(value.removesuffix(".0") if isinstance(value, str) else value)


def one_intent(value: Any, name: str, place: str) -> Any:
    """A list of one intent stands for it. Label Studio writes several as {"choices": [...]}."""
    if isinstance(value, str) and value.startswith('{"choices"'):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict) and isinstance(value.get("choices"), list):
        value = value["choices"]
    if not isinstance(value, list):
        return value
    if len(value) > 1:
        raise InputError(
            f"{place}: '{name}' has several intents ({first_few(value, 3):.120}); "
            "this is multi-label data, and Niyet takes one intent a row"
        )
    return value[0] if value else None


def _listed(places: Sequence[str]) -> str:
    split = (place.rpartition(": ") for place in places[:PLACES_IN_A_WARNING])
    listed = "; ".join(
        f"{file}: {', '.join(line for _, _, line in lines)}"
        for file, lines in groupby(split, key=lambda parts: parts[0])
    )
    more = len(places) - PLACES_IN_A_WARNING
    return listed + (f" and {more:,} more, which niyet audit lists" if more > 0 else "")


def _row(raw: RawRow) -> dict[str, Any]:
    get, place = raw.fields.get, raw.place
    text = _string(get("text"), "text", place)
    split = _string(get("split"), "split", place)
    if split and split not in SPLITS and (split := plain_name(split)) and split not in SPLITS:
        raise InputError(f"{place}: unknown split '{split}'; {suggest(split, SPLITS)}")
    intent = one_intent(get("intent"), "intent", place)
    scenario = None if isinstance(get("scenario"), list | dict) else get("scenario")
    return {
        "text": _clean(text),
        "intent": turkish.visible(_cleaned(intent, "intent", place)),
        "scenario": turkish.visible(_cleaned(scenario, "scenario", place)) if scenario else "",
        "entities": _entities(spans, text, place) if text and (spans := get("entities")) else (),
        "annotated": get(ANNOTATED_KEY) is not False or bool(get("entities")),
        "id": _cleaned(get("id"), "id", place),
        "split": SPLITS.get(split),
        "fold": _cleaned(get("fold"), "fold", place) or None,
        "place": place,
        "split_is_guessed": raw.split_is_guessed,
    }


def _cleaned(value: Any, name: str, place: object) -> str:
    return _clean(_string(value, name, place))


def _string(value: Any, name: str, place: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        if isinstance(value, bool | int | float):
            return json.dumps(value)
        kind = "mapping" if isinstance(value, dict) else type(value).__name__
        raise InputError(f"{place}: '{name}' should be one piece of text, not a {kind}")
    if limits.characters(value) > (most := limits.MAX_CHARACTERS):
        raise InputError(f"{place}: '{name}' is longer than the limit of {most:,} characters")
    if _HALF_A_CHARACTER.search(value):
        raise InputError(f"{place}: '{name}' holds half of a character, such as a cut-off emoji")
    return str(value)


def _clean(text: str) -> str:
    return text and turkish.compose(text).replace("\r\n", "\n").replace("\xa0", " ").strip()


def _entities(spans: Any, text: str, place: str) -> tuple[Entity, ...]:
    """Without the spaces at their ends, which no tagger would find."""
    clean = _clean(text)

    def moved(offset: int) -> int:
        if clean == text:
            return offset
        # Cleaning shortens the text; the marker keeps the spaces just before the offset.
        return min(len(_clean(text[:offset] + "|")) - 1, len(clean))

    entities = []
    try:
        for span in spans:
            start, end = whole_number(span["start"]), whole_number(span["end"])
            kind = _cleaned(span.get("type") or span.get("entity"), "type", place)
            if not (kind and 0 <= start < end <= len(text)):
                raise ValueError
            words = text[start:end]
            start, end = end - len(words.lstrip()), start + len(words.rstrip())
            if start < end:
                details = (_cleaned(span.get(key), key, place) or None for key in ENTITY_DETAILS)
                entities.append(Entity(moved(start), moved(end), kind, *details))
            else:
                logger.warning("%s: left out an entity that is only spaces", place)
    except (KeyError, TypeError, ValueError, OverflowError):
        raise InputError(
            f"{place}: 'entities' should be a list of {{start, end, type}}, "
            "with offsets inside the text"
        ) from None
    return tuple(entities)
