"""Reads a gold list: a pair on each line, or a pool that somebody has marked."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from niyet.data.formats import delimited
from niyet.data.formats.grid import Table
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import NoExamples
from niyet.errors import InputError, first_few
from niyet.files import read_text
from niyet.text import turkish

logger = logging.getLogger(__name__)

WordPair = tuple[str, str]
POOL_HEADER = ("w1", "w2", "collocation")
MAX_MEGABYTES = 64
_YES = ("1", "x", "yes", "y", "true", "evet", "e", "doğru")
_NO = ("", "0", "no", "n", "false", "hayır", "h", "yanlış")
_DECIMALS = re.compile(r"(?<=\d)[.,]0+$")
_BETWEEN_WORDS = re.compile(r'[\s;|"]+|,(?!\d)|(?<!\d),')


@dataclass(frozen=True)
class Gold:
    pairs: set[WordPair]
    judged: set[WordPair] | None = None
    """For a marked pool, all its pairs."""


def read_gold(path: Path, unit: str) -> Gold:
    lines = re.split(r"\r\n?|\n", read_text(path, MAX_MEGABYTES))
    try:
        return _from_table(delimited.read_table(InputFile(path), POOL_HEADER), path)
    except NoExamples:
        return _from_list(lines, unit, path)


def _from_list(lines: list[str], unit: str, path: Path) -> Gold:
    """A dictionary's entry, such as imdada koşmak, is also taken as imdada koş and imdat koş."""
    pairs, others = set(), []
    for number, line in enumerate(lines, 1):
        words = [turkish.surface_form(word) for word in _BETWEEN_WORDS.split(line) if word]
        if not words or words[0].startswith("#"):
            continue
        if "w1" in words and (missing := [name for name in POOL_HEADER if name not in words]):
            raise InputError(f"{path}: no column '{missing[0]}'; needs {', '.join(POOL_HEADER)}")
        if len(words) != 2:
            others.append(number)
            continue
        first, second = words
        pairs |= {(first, second), (first, turkish.without_infinitive(second))}
        if unit == "lemma":
            pairs.add((turkish.lemma(first), turkish.lemma(second)))
    if not pairs:
        raise InputError(
            f"{path}: expected two words on each line, or the columns {', '.join(POOL_HEADER)}"
        )
    if others:
        logger.warning("%s: left out lines that aren't two words: %s", path, first_few(others))
    return Gold(pairs)


def _from_table(table: Table, path: Path) -> Gold:
    meanings = {turkish.ascii_fold(label): label in _YES for label in (*_YES, *_NO)}
    judged: dict[WordPair, bool] = {}
    for raw in table.raw_rows():
        # The apostrophe is the one that keeps a spreadsheet from running a cell.
        cells = (raw.fields.get(name, "").strip() for name in POOL_HEADER)
        first, second, label = (turkish.surface_form(cell).removeprefix("'") for cell in cells)
        if not (first or second or label):
            continue
        if not (first and second):
            raise InputError(f"{raw.place}: needs both w1 and w2")
        if (positive := meanings.get(_DECIMALS.sub("", turkish.ascii_fold(label)))) is None:
            raise InputError(f"{raw.place}: mark a pair with 1 or 0, not '{label:.40}'")
        if judged.setdefault((first, second), positive) != positive:
            raise InputError(f"{raw.place}: '{first} {second}' is marked both ways")
    if not any(judged.values()):
        raise InputError(f"{path}: nothing is marked; put 1 in the column 'collocation'")
    return Gold({pair for pair, positive in judged.items() if positive}, set(judged))
