"""Checks the texts given to a model, and maps its entities back onto them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import replace

from niyet.data.dataset import Entity
from niyet.data.limits import MAX_CHARACTERS as MAX_CHARACTERS
from niyet.data.limits import characters
from niyet.errors import InputError
from niyet.text import turkish

_SURROGATE = re.compile("[\ud800-\udfff]")


def problem_with(text: object) -> str | None:
    if not isinstance(text, str):
        return f"expected a string, not {text!r:.60}"
    if characters(text) > MAX_CHARACTERS:
        why = " once it is normalised" if len(text) <= MAX_CHARACTERS else ""
        return f"longer than the limit of {MAX_CHARACTERS:,} characters{why}"
    return "not UTF-8 (Turkish Windows saves as cp1254)" if _SURROGATE.search(text) else None


def shortened(text: str) -> str:
    """To the limit, for a row that was made in Python, and so was never checked."""
    if characters(text) <= MAX_CHARACTERS:
        return text
    return unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])[:MAX_CHARACTERS]


def checked_texts(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise InputError("expected a list of texts, not one text")
    # A mapping or a table would give its keys, and bytes their numbers.
    is_table = isinstance(texts, Mapping) or getattr(texts, "ndim", 1) != 1
    if is_table or isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise InputError(f"expected a text or a list of texts, not {type(texts).__name__}")
    listed = list(texts)
    for number, text in enumerate(listed, 1):
        if problem := problem_with(text):
            raise InputError(f"text {number}: {problem}")
    return listed


def located(entity: Entity, text: str) -> Entity:
    """An entity of the composed text, with its value, and its offsets in `text` itself."""
    composed = turkish.compose(text)

    def offset(position: int) -> int:
        ends = range(len(text) + 1)
        return bisect_right(ends, position, key=lambda end: len(turkish.compose(text[:end]))) - 1

    start, end = int(entity.start), int(entity.end)
    value = entity.value or composed[start:end]
    if composed != text:
        start, end = offset(start), offset(end)
    return replace(entity, start=start, end=end, value=value)
