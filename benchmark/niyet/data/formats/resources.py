"""What a dataset's files hold beside rows."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from niyet.data.formats.rows import clean_texts
from niyet.errors import InputError

logger = logging.getLogger(__name__)

_Table = dict[str, dict[str, None]]
"""Lists by name, in their order and without repeats."""


class EntityResources:
    """The synonyms, regexes and lookups beside the rows, from all files."""

    KINDS = ("synonym", "regex", "lookup")

    def __init__(self) -> None:
        self.declared_intents: dict[str, str] = {}
        """Each with its place."""
        self.files: list[Path] = []
        """Every file that was opened."""
        self._found: dict[str, _Table] = {kind: {} for kind in self.KINDS}
        self._values: dict[str, _Table] = defaultdict(dict)

    def add(self, kind: str, name: Any, items: Iterable[Any], place: object) -> None:
        names, texts = clean_texts([name], kind, place), clean_texts(items, kind, place)
        try:
            for pattern in texts if kind == "regex" else ():
                re.compile(pattern)
        except (re.error, ValueError, RecursionError, OverflowError) as error:
            raise InputError(f"{place}: '{pattern}' is no regular expression: {error}") from None
        if names and texts:
            self._found[kind].setdefault(names[0], {}).update(dict.fromkeys(texts))

    def add_entry(self, entity: Any, value: Any, synonyms: Any, place: str) -> None:
        """One value of a list entity, with the other ways to say it."""
        others = [s for s in synonyms if s != value] if isinstance(synonyms, list) else []
        self.add("lookup", entity, [value, *others], place)
        self.add("synonym", value, others, place)
        self.add_value(entity, value, others, place)

    def add_value(self, entity: Any, value: Any, synonyms: list[Any], place: str) -> None:
        """Confines the value and its synonyms to the entity type."""
        if len(names := clean_texts([entity, value], "entity", place)) == 2:
            own = self._values[names[0]].setdefault(names[1], {})
            own.update(dict.fromkeys(clean_texts(synonyms, "synonym", place)))

    def add_foreign_regex(self, name: Any, pattern: Any, place: str) -> None:
        r"""Other dialects have forms, such as \p{L}, that Python's lacks."""
        try:
            self.add("regex", name, [pattern], place)
        except InputError as error:
            logger.warning("left out: %s", error)

    def of(self, kind: str) -> dict[str, list[str]]:
        return _listed(self._found[kind])

    def values_by_type(self) -> dict[str, dict[str, list[str]]]:
        return {entity: _listed(values) for entity, values in self._values.items()}


def _listed(table: _Table) -> dict[str, list[str]]:
    return {name: list(items) for name, items in table.items()}
