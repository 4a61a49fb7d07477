"""Replaces pieces of a text, and leaves every other byte of its file as it was."""

import difflib
import re
from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress

from niyet.data.formats.input_file import InputFile, lines_of
from niyet.errors import InputError

Splice = tuple[int, int, str]
"""The start and end of a piece, and what takes its place."""
_LINE_BREAK = re.compile(r"\r\n?|\n")


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Insertions at one point stay in their order."""
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        pieces += [text[done:start], new]
        done = max(done, end)
    return "".join(pieces) + text[done:]


class TextFile:
    """Lines come and go with the break before them, so a file that ends without one still does."""

    def __init__(self, file: InputFile) -> None:
        self.file, self.path, self.text = file, file.path, file.text
        self.starts = [0, *(found.end() for found in _LINE_BREAK.finditer(self.text))]
        """Of each line, counted from 0."""
        self._splices: list[Splice] = []

    def replace(self, start: int, end: int, new: str) -> None:
        self._splices.append((start, end, new))

    def line_start(self, offset: int) -> int:
        return self.starts[bisect_right(self.starts, offset) - 1]

    def line_end(self, offset: int) -> int:
        """Before its break."""
        return found.start() if (found := _LINE_BREAK.search(self.text, offset)) else len(self.text)

    def lines(self, start: int, end: int) -> list[str]:
        """The whole ones that these offsets lie on, without their breaks."""
        return _LINE_BREAK.split(self.text[self.line_start(start) : self.line_end(end)])

    def insert_lines(self, after: int, lines: Iterable[str]) -> None:
        """Below the line that the offset lies on."""
        end = self.line_end(after)
        found = _LINE_BREAK.match(self.text, end) or _LINE_BREAK.search(self.text)
        self.replace(end, end, "".join((found[0] if found else "\n") + line for line in lines))

    def delete_lines(self, start: int, end: int) -> None:
        first = self.line_start(start)
        before = 2 if self.text.endswith("\r\n", 0, first) else 1
        self.replace(max(first - before, 0), self.line_end(end), "")

    def finish(self) -> None:
        """For the edits that can only be made once all changes are known."""

    def content(self) -> bytes:
        self.finish()
        original, encoding = self.file.content(), self.file.options.encoding or "utf-8"
        # Python writes UTF-16 in the machine's byte order, and a file may have the other.
        for codec, mark in ((encoding, ""), (encoding, "\ufeff"), ("utf-16-be", "\ufeff")):
            with suppress(UnicodeError):
                if (mark + self.text).encode(codec) == original:
                    break
        else:
            codec, mark = encoding, ""
        try:
            return (mark + spliced(self.text, self._splices)).encode(codec)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.path}: {encoding} has no '{error.object[error.start]}', which a label "
                "needs; save the file as UTF-8"
            ) from None

    def diff(self) -> str:
        texts = self.text, spliced(self.text, self._splices)
        old, new = (list(lines_of(text, self.path)) for text in texts)
        return "".join(
            line if line.endswith(("\n", "\r")) else f"{line}\n\\ No newline at end of file\n"
            for line in difflib.unified_diff(old, new, str(self.path), str(self.path))
        )
