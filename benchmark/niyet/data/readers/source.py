"""What a reader is given."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.reading import UNSAID, Reading
from niyet.data.records import cleaned
from niyet.errors import InputError
from niyet.files import decode, read_bytes

_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
_ADVICE = (
    "name its encoding: --encoding cp1254 for a file from Turkish Windows, "
    "or utf-16 for Excel's 'Unicode Text'"
)


class Hints:
    """The synonyms, regexes, lookups and out-of-scope texts beside the rows, from all files."""

    KINDS = ("synonym", "regex", "lookup")

    def __init__(self) -> None:
        self.roles_dropped = False
        self.out_of_scope: list[str] = []
        self.declared_intents: dict[str, str] = {}
        """Each with its place."""
        self.files: list[Path] = []
        """Every file that was opened."""
        self._found: dict[str, dict[str, dict[str, None]]] = {kind: {} for kind in self.KINDS}

    def add(self, kind: str, name: Any, items: Iterable[Any], place: object) -> None:
        try:
            name, texts = cleaned(name, kind), [cleaned(item, kind) for item in items]
            for pattern in texts if kind == "regex" else ():
                re.compile(pattern)
        except (re.error, RecursionError, OverflowError) as error:
            raise InputError(f"{place}: '{pattern}' is no regular expression: {error}") from None
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        if name and any(texts):
            self._found[kind].setdefault(name, {}).update(dict.fromkeys(filter(None, texts)))

    def of(self, kind: str) -> dict[str, list[str]]:
        return {name: list(items) for name, items in self._found[kind].items()}


@dataclass(frozen=True)
class Source:
    path: Path
    reading: Reading = UNSAID
    hints: Hints = field(default_factory=Hints)
    together: frozenset[Path] = frozenset()
    """All the files that are read as one dataset."""

    def content(self) -> bytes:
        self.hints.files.append(self.path)
        return read_bytes(self.path, limits.MAX_MEGABYTES)

    def text(self) -> str:
        return self.decoded(self.content(), self.path)

    def decoded(self, content: bytes, place: object) -> str:
        text = decode(content, place, self.reading.encoding, _ADVICE)
        if "\0" in text[:2]:
            raise InputError(f"{place}: not {self.reading.encoding or 'UTF-8'}; {_ADVICE}")
        return text


def lines_of(text: str, place: object) -> Iterator[str]:
    """With their endings, and without a second copy of the text."""
    limits.refuse_above(limits.MAX_LINES, max(text.count("\n"), text.count("\r")), "lines", place)
    for number, line in enumerate(_LINE.finditer(text), 1):
        if (length := line.end() - line.start()) > limits.MAX_LINE_CHARACTERS:
            limit = limits.MAX_LINE_CHARACTERS
            limits.refuse_above(limit, length, "characters a line", f"{place}: line {number}")
        yield line[0]
