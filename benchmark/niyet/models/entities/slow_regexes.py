"""Leaves out the regexes that time out, since each text would wait for them."""

from collections.abc import Sequence
from dataclasses import replace

from niyet.data.dataset import Example
from niyet.inference.entities.regexes import Regex
from niyet.interface import Context

_UNITS = ("a", "1", " ", "a ", "1 ", "a.", "1.", "1,", "a-", "1-")


def without_slow_regexes(context: Context, examples: Sequence[Example]) -> Context:
    regexes: dict[str, list[str]] = {}
    for name, patterns in context.regexes.items():
        for pattern in patterns:
            compiled = Regex(pattern, any_case=True)
            # Near matches. They end in the pattern, or its missing literals would rule them out.
            probes = [f"{unit * 40}\0{pattern}" for unit in _UNITS]
            try:
                for text in [*probes, *(example.text for example in examples)]:
                    compiled.spans_or_timeout(text)
                regexes.setdefault(name, []).append(pattern)
            except TimeoutError:
                context.warn(
                    f"left out the regex '{pattern}' of '{name}': a text of a few words can keep "
                    "it busy for hours. Rewrite it without one repetition inside another"
                )
    return replace(context, regexes=regexes)
