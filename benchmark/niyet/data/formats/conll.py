"""CoNLL as xSID writes it: `# text` and `# intent` comments, then a token and a tag a line."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rows import RawRow, plain_name
from niyet.data.formats.spans import from_bio_tags
from niyet.errors import InputError
from niyet.text import turkish

_COMMENT = re.compile(r"#([^=:]*)[=:]?(.*)", re.DOTALL)


def read(file: InputFile) -> Iterator[RawRow]:
    text = turkish.compose(file.text)
    lines = enumerate((line.strip() for line in lines_of(text, file.path)), 1)
    for filled, block in groupby(lines, key=lambda numbered: bool(numbered[1])):
        if filled:
            sentence = limits.at_most(limits.MAX_CHARACTERS, block, "lines a row", file.path)
            yield _sentence(sentence, file.path)


def _sentence(lines: list[tuple[int, str]], path: Path) -> RawRow:
    fields: dict[str, Any] = {}
    tokens = []
    for number, line in lines:
        if comment := _COMMENT.match(line):
            name = plain_name(comment[1])
            if name in ("text", "intent") and name in fields:
                raise InputError(f"{path}: line {number}: expected an empty line between two rows")
            fields[name] = comment[2].strip()
        else:
            tokens.append((number, line.split("\t") if "\t" in line else line.split()))
    text = fields.get("text") or " ".join(cells[1] for _, cells in tokens if len(cells) > 1)
    end = 0
    for number, columns in tokens:
        start = text.find(columns[1], end) if len(columns) >= 3 else -1
        if start < 0:
            raise InputError(
                f"{path}: line {number}: expected a number, the next token of '# text' and a tag, "
                "with tabs between them"
            )
        end = start + len(columns[1])
    entities = from_bio_tags(text, ((columns[1], columns[-1]) for _, columns in tokens))
    return RawRow(f"{path}: line {lines[0][0]}", {**fields, "text": text, "entities": entities})
