"""How much a data file may hold. Each limit is far above real use, and is checked early."""

import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from niyet.errors import InputError

MAX_MEGABYTES = 256
MAX_UNPACKED_MEGABYTES = 512
MAX_FILES = 20_000
MAX_ROWS = 1_000_000
MAX_CHARACTERS = 10_000
MAX_TOTAL_CHARACTERS = 200_000_000
MAX_LINES = 20_000_000
MAX_LINE_CHARACTERS = 1_000_000
MAX_VALUES = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 20_000_000
MAX_DEPTH = 100
MAX_ALIASED_CHARACTERS = 10_000_000

T = TypeVar("T")


def characters(text: str) -> int:
    """As many as a model may read: normalisation spells the one character ﷺ out as 18."""
    if len(text) > MAX_CHARACTERS or unicodedata.is_normalized("NFKC", text):
        return len(text)
    # One by one, since normalising a long run of accents takes quadratic time.
    return sum(len(unicodedata.normalize("NFKC", character)) for character in text)


def shortened(text: str) -> str:
    """To the limit, for a row that was made in Python, and so was never checked."""
    if characters(text) <= MAX_CHARACTERS:
        return text
    return unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])[:MAX_CHARACTERS]


def refuse_above(limit: int, amount: float, unit: str, place: object) -> None:
    if amount > limit:
        raise InputError(f"{place}: more than the limit of {limit:,} {unit}")


def at_most(limit: int, items: Iterable[T], unit: str, place: object) -> list[T]:
    """Reads no further than the first item too many."""
    taken = list(islice(items, limit + 1))
    refuse_above(limit, len(taken), unit, place)
    return taken


def within_row_limit(rows: Iterable[T], place: object) -> list[T]:
    """Counts rows while they are raw, since cleaning them takes most of the time."""
    return at_most(MAX_ROWS, rows, "rows", place)
