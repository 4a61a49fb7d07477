"""A reader's input: a file, its read options, and a place for what it holds beside rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats.resources import EntityResources
from niyet.data.formats.trees import SeveralDocuments, parse_json, place_of
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError
from niyet.files import decode, read_bytes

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
        items = (parent.get(key) if isinstance(parent, dict) else None) or []
        place = place_of(parent, self.path, str(self.path))
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise InputError(f"{place}: '{key:.60}' should be a list of objects")
        return ((place_of(item, self.path, place), item) for item in items)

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
