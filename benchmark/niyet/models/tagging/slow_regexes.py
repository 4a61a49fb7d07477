"""Finds the regexes whose time doubles with each letter of a text, since `re` has no timeout."""

import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from niyet.data.dataset import Example
from niyet.models.interface import Context

_SECONDS = 0.05
_REPEATS = range(8, 65, 2)
_UNITS = ("a", "1", " ", "a ", "1 ", "a.", "1.", "1,", "a-", "1-")
_LITERAL_START = re.compile(r"(?:\(\?[a-z]+\)|\^|\\b)*([\w#@ -]*)")


def without_slow_regexes(context: Context, examples: Sequence[Example]) -> Context:
    regexes: dict[str, list[str]] = {}
    for name, patterns in context.regexes.items():
        values = (x.text[e.start : e.end] for x in examples for e in x.entities if e.type == name)
        samples = list(islice(values, 2))
        for pattern in patterns:
            if _is_slow(pattern, samples):
                context.warn(
                    f"left out the regex '{pattern}' of '{name}': a text of a few words can keep "
                    "it busy for hours. Rewrite it without one repetition inside another"
                )
            else:
                regexes.setdefault(name, []).append(pattern)
    return replace(context, regexes=regexes)


def _is_slow(pattern: str, samples: Sequence[str]) -> bool:
    """Tries texts that nearly match. They grow slowly, so that no one try takes long."""
    compiled = re.compile(pattern, re.IGNORECASE)
    for start, unit in _near_matches(pattern, samples):
        for repeats in _REPEATS:
            began = time.thread_time()
            compiled.findall(start + unit * repeats + "\0")
            if time.thread_time() - began > _SECONDS:
                return True
    return False


def _near_matches(pattern: str, samples: Sequence[str]) -> Iterator[tuple[str, str]]:
    literal = _LITERAL_START.match(pattern)
    starts = ["", literal[1] if literal else "", *(sample[:12] for sample in samples)]
    letters = re.findall(r"(?<!\\)[^\W\d]", pattern)[:8]
    return product(dict.fromkeys(starts), dict.fromkeys([*_UNITS, *letters]))
