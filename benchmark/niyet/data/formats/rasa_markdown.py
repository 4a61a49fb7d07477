"""The Markdown training data of Rasa 1 and 2."""

import logging
import re
from collections.abc import Iterator

from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rasa import SECTIONS, annotated_row, lookup_file
from niyet.data.formats.rows import NotData, RawRow, plain_name
from niyet.errors import InputError, nearest

logger = logging.getLogger(__name__)

_SKIPPED = "skipped"
_COMMENT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)


def read(file: InputFile) -> Iterator[RawRow]:
    path = file.path
    lines = [line.strip() for line in lines_of(_without_comments(file), path)]
    if not any(_section(line) for line in lines if line.startswith("##")):
        raise NotData(f"{path}: no '## intent:NAME' heading, so this isn't Rasa's NLU Markdown")
    kind = name = None
    for number, line in enumerate(lines, 1):
        place = f"{path}: line {number}"
        if line.startswith("##"):
            kind, name = _section(line) or _unknown_section(line, place)
        elif kind == _SKIPPED:
            continue
        elif line.startswith(("-", "*", "+")) and line.strip("-*"):
            if kind in ("intent", None):
                yield annotated_row(line[1:].strip(), name, place)
            else:
                file.resources.add(str(kind), name, [line[1:]], place)
        elif line and kind == "lookup":
            file.resources.add(kind, name, lookup_file(line, place, file), place)
        elif line.strip("-*") and kind and not line.startswith("#"):
            yield RawRow(place, {})


def _section(line: str) -> tuple[str, str] | None:
    kind, colon, name = line.lstrip("#").partition(":")
    return (plain_name(kind), name) if colon and plain_name(kind) in SECTIONS else None


def _unknown_section(line: str, place: str) -> tuple[str, str]:
    """Skipped, unless it looks like a misspelt one, whose rows would be lost."""
    kind, colon, name = line.lstrip("#").partition(":")
    if not colon or nearest(plain_name(kind), [*SECTIONS, "niyet"], cutoff=0.7):
        raise InputError(f"{place}: expected '## KIND:NAME', of {', '.join(SECTIONS)}")
    logger.warning("%s: left out the section '%.60s', of a kind that Rasa lacks", place, line)
    return _SKIPPED, name


def _without_comments(file: InputFile) -> str:
    def blank(comment: re.Match[str]) -> str:
        if not comment[1]:
            line = comment.string.count("\n", 0, comment.start()) + 1
            raise InputError(f"{file.path}: line {line}: this comment is never closed")
        return re.sub(r"[^\r\n]+", "", comment[0])

    return _COMMENT.sub(blank, file.text)
