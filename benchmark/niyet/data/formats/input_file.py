"""A reader's input: a file, its read options, and a place for what it holds beside rows."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats.rows import clean_texts
from niyet.data.formats.trees import SeveralDocuments, parse_json, place_of, value_at
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, first_few
from niyet.files import decode, read_bytes, real_path

logger = logging.getLogger(__name__)

_Table = dict[str, dict[str, None]]
"""Lists by name, in their order and without repeats."""
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_OPENINGS = {
    ".json": re.compile(r'\s*(?:\[\s*)?\{\s*"[^"]*"\s*:'),
    ".yml": re.compile(r"(?s:.*[\r\n])?nlu: *[\r\n]"),
    ".md": re.compile(r"(?s:.*[\r\n])?## *intent:"),
}
_ADVICE = (
    "name its encoding: --encoding cp1254 for a file from Turkish Windows, "
    "or utf-16 for Excel's 'Unicode Text'"
)
_DRAFTS: ContextVar[Mapping[Path, bytes] | None] = ContextVar("drafts", default=None)


@contextmanager
def reading_drafts(drafts: Mapping[Path, bytes]) -> Iterator[None]:
    """Readers get these contents in place of the files at those real paths, to check an edit."""
    token = _DRAFTS.set(drafts)
    try:
        yield
    finally:
        _DRAFTS.reset(token)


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
        for pattern in texts if kind == "regex" else ():
            if problem := regex_problem(pattern):
                raise InputError(f"{place}: {problem}")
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


def regex_problem(pattern: str) -> str | None:
    try:
        re.compile(pattern)
    except (re.error, ValueError, RecursionError, OverflowError) as error:
        return f"'{pattern}' is no regular expression: {error}"
    return None


def _listed(table: _Table) -> dict[str, list[str]]:
    return {name: list(items) for name, items in table.items()}


@dataclass(frozen=True)
class InputFile:
    path: Path
    options: ReadOptions = DEFAULT_READ_OPTIONS
    resources: EntityResources = field(default_factory=EntityResources)
    together: frozenset[Path] = frozenset()
    """All the files that are read as one dataset."""
    language: str = "tr"
    """The one to read, of an export that has several."""

    def content(self) -> bytes:
        self.resources.files.append(self.path)
        if (drafts := _DRAFTS.get()) and real_path(self.path) in drafts:
            return drafts[real_path(self.path)]
        return read_bytes(self.path, limits.MAX_MEGABYTES)

    @cached_property
    def text(self) -> str:
        return self.decoded(self.content(), self.path)

    @cached_property
    def ending(self) -> str:
        """Editors and mail add .txt to any text, so there the content tells the kind."""
        if (suffix := self.path.suffix.lower()) == ".txt":
            found = (end for end, opening in _OPENINGS.items() if opening.match(self.text, 0, 2000))
            return next(found, suffix)
        return suffix

    @cached_property
    def document(self) -> Any:
        """The file as JSON, parsed once for all the formats that look at it."""
        return parse_json(self.text, self.path)

    @cached_property
    def json(self) -> Any:
        """The document, or None for JSON Lines."""
        try:
            return self.document
        except SeveralDocuments:
            return None

    def as_object(self) -> dict[str, Any]:
        return self.json if isinstance(self.json, dict) else {}

    def objects(self, parent: Any, key: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """The list of objects under a key, each with its place. A missing key has none."""
        items = value_at(parent, key) or []
        place = place_of(parent, self.path, str(self.path))
        for item in items if isinstance(items, list) else [None]:
            if not isinstance(item, dict):
                own = place_of(item, self.path, place)
                raise InputError(f"{own}: '{key:.60}' should be a list of objects")
        return ((place_of(item, self.path, place), item) for item in items)

    def is_wanted(self, locale: object) -> bool:
        """As tr, tr-TR and tr_TR are by default."""
        return re.split("[-_]", str(locale).lower())[0] == self.language

    def choose_locale(self, intents: Mapping[str, Collection[str]]) -> str:
        """`intents` has, for each locale, those with examples in it. Names what is left out."""
        if len(intents) == 1:
            return next(iter(intents))
        chosen = min(filter(self.is_wanted, intents), default=None)
        others = first_few(sorted(intents.keys() - {chosen}))
        advice = "a card's `language` chooses another"
        if chosen is None:
            raise InputError(f"{self.path}: has {others}, and no {self.language}; {advice}")
        if lost := sorted(set().union(*intents.values()) - set(intents[chosen])):
            others += f", with the intents that have no example in {chosen}: {first_few(lost, 30)}"
        logger.warning("%s: reading %s, and left out %s; %s", self.path, chosen, others, advice)
        return chosen

    def decoded(self, content: bytes, place: object) -> str:
        text = decode(content, place, self.options.encoding, _ADVICE)
        if "\0" in text[:2]:
            raise InputError(f"{place}: not {self.options.encoding or 'UTF-8'}; {_ADVICE}")
        return text


def lines_of(text: str, place: object) -> Iterator[str]:
    """With their endings, and without a second copy of the text."""
    if len(text) > limits.MAX_LINES:
        limits.refuse_above(limits.MAX_LINES, max(map(text.count, "\n\r")), "lines", place)
    for number, line in enumerate(_LINE.finditer(text), 1):
        if (length := line.end() - line.start()) > limits.MAX_LINE_CHARACTERS:
            limit = limits.MAX_LINE_CHARACTERS
            limits.refuse_above(limit, length, "characters a line", f"{place}: line {number}")
        yield line[0]
