"""An NLP.js corpus. Its `tests` are its test part, and the intent None is out of scope."""

import logging
import re
from collections.abc import Iterator
from typing import Any

from niyet.data.formats import spans
from niyet.data.formats.documents import group_rows
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import dicts_in, items_in, place_of, value_at

logger = logging.getLogger(__name__)

_REGEX = re.compile("/(.*)/([a-z]*)", re.DOTALL)


def matches(file: InputFile) -> bool:
    """With no locale, entities or tests it is an ordinary list of intents."""
    corpus = file.as_object()
    groups = [group for group in dicts_in(corpus.get("data")) if "intent" in group]
    return any("utterances" in group for group in groups) and (
        "locale" in corpus or bool(_entities(file)) or _has_tests(file)
    )


def read(file: InputFile) -> Iterator[RawRow]:
    for name, entity in (entities := _entities(file)).items():
        _add_entity(name, entity if isinstance(entity, dict) else {"regex": entity}, file)
    train = "train" if _has_tests(file) else None
    for place, group in file.objects(file.as_object(), "data"):
        intent = group.get("intent")
        parts = {train: group.get("utterances"), "test": group.get("tests")}
        for split, texts in parts.items():
            # An intent with no text at all is reported as a skipped row.
            if texts or (split == train and not parts["test"]):
                fields = {"text": items_in(texts), "intent": intent, "split": split}
                for raw in group_rows(fields, place, file):
                    yield spans.with_references(raw, entities)._replace(
                        out_of_scope=intent == "None"
                    )


def _has_tests(file: InputFile) -> bool:
    return any(group.get("tests") for group in dicts_in(file.as_object().get("data")))


def _entities(file: InputFile) -> dict[str, Any]:
    return found if isinstance(found := value_at(file.json, "entities"), dict) else {}


def _add_entity(name: str, entity: dict[str, Any], file: InputFile) -> None:
    place, options = place_of(entity, file.path, str(file.path)), entity.get("options")
    for value, synonyms in options.items() if isinstance(options, dict) else ():
        file.resources.add_entry(name, value, synonyms, place)
    for regex in items_in(entity.get("regex")):
        if literal := _REGEX.fullmatch(str(regex)):
            regex = f"(?i:{literal[1]})" if "i" in literal[2] else literal[1]
        file.resources.add_foreign_regex(name, regex, place)
    if entity.get("trim"):
        logger.warning("%s: left out the trim rules of the entity '%.60s'", place, name)
