"""JSON and YAML as lists, mappings and strings that know their lines.

Numbers stay as they were written, so that the intent 1.10 is not 1.1, and `no` is not false.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from niyet.data import limits
from niyet.errors import InputError

_AS_WRITTEN: dict[str, Any] = {
    "parse_int": str,
    "parse_float": str,
    "parse_constant": lambda _: None,
}
_LINE_DECODER = json.JSONDecoder(**_AS_WRITTEN)
_TO_NEXT_BRACKET = re.compile(r'(?:[^"{}\[\]]++|"(?:[^"\\]++|\\.)*+"?)*+(.?)', re.DOTALL)


class Object(dict[str, Any]):
    __slots__ = ("line",)
    line: int


class Scalar(str):
    line: int
    """Of its first character."""
    style: str | None


class SeveralDocuments(InputError):
    """More JSON follows the first value."""


def place_of(value: object, path: object, otherwise: str) -> str:
    return f"{path}: line {value.line}" if isinstance(value, Object | Scalar) else otherwise


def dicts_in(value: Any) -> list[dict[str, Any]]:
    """The objects of a list, for telling formats apart. Anything else has none."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def items_in(value: Any) -> list[Any]:
    """One item stands for a list of it."""
    return value if isinstance(value, list) else [value] if value else []


def value_at(value: Any, *keys: str) -> Any:
    """None where the path of keys ends early."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def parse_json_line(line: str, place: str) -> Any:
    if line.count("[") + line.count("{") > limits.MAX_DEPTH:
        _object_lines(line, place)
    try:
        return _LINE_DECODER.decode(line)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not one whole JSON object: {error.msg}") from None


def parse_json(text: str, path: object) -> Any:
    limits.refuse_above(limits.MAX_VALUES, sum(map(text.count, ",[{")), "values", path)
    lines = iter(_object_lines(text, path))

    def build(pairs: list[tuple[str, Any]]) -> Object:
        built = Object(pairs)
        built.line = next(lines)
        if len(built) < len(pairs):
            seen: set[str] = set()
            for key, _ in pairs:
                _refuse_repeat(key, seen, f"{path}: line {built.line}")
                seen.add(key)
        return built

    try:
        return json.loads(text, object_pairs_hook=build, **_AS_WRITTEN)
    except json.JSONDecodeError as error:
        kind = SeveralDocuments if error.msg == "Extra data" else InputError
        raise kind(f"{path}: line {error.lineno}: not valid JSON: {error.msg}") from None


def _object_lines(text: str, place: object) -> list[int]:
    """The line that each object opens on, in the order in which they close."""
    lines, opened, line = [], [], 1
    for found in _TO_NEXT_BRACKET.finditer(text):
        line += text.count("\n", found.start(), found.end())
        if found[1] in ("{", "["):
            opened.append(line)
            limits.refuse_above(limits.MAX_DEPTH, len(opened), "levels of nesting", place)
        elif found[1] and opened:
            start = opened.pop()
            if found[1] == "}":
                lines.append(start)
        elif found[1]:
            break
    return lines


def _refuse_repeat(key: str, seen: Any, place: str) -> None:
    if key in seen:
        raise InputError(f"{place}: the key '{key:.60}' occurs twice, and one would be lost")


def parse_yaml(text: str, path: object) -> list[Any]:
    """A value for each of the file's documents."""
    import yaml

    events = yaml.parse(text, Loader=getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    builder = _YamlBuilder(events, path)
    try:
        starts = (event for event in events if isinstance(event, yaml.DocumentStartEvent))
        return [builder.build(next(events), 1) for _ in starts]
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}not valid YAML: {error.problem}") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


class _YamlBuilder:
    """Builds from the parser's events, since its own loader has no limits and drops lines."""

    def __init__(self, events: Iterator[Any], path: object) -> None:
        self.events, self.path = events, path
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = self.size = self.aliased = 0

    def build(self, event: Any, depth: int) -> Any:
        kind, line, size_before = type(event).__name__, event.start_mark.line + 1, self.size
        self.values += 1
        self.size += 1
        limits.refuse_above(limits.MAX_VALUES, self.values, "values", self.path)
        if kind == "AliasEvent":
            return self._aliased(event.anchor, line)
        value: Any
        if kind == "ScalarEvent":
            self.size += len(event.value)
            value = Scalar(event.value)
            value.style = event.style
            value.line = line + (event.style in ("|", ">"))
        elif kind == "SequenceStartEvent":
            value = list(self._children(depth))
        else:
            value, children = Object(), self._children(depth)
            value.line = line
            for key in children:
                if not isinstance(key, Scalar):
                    raise InputError(f"{self.path}: line {line}: a key should be a name")
                _refuse_repeat(key, value, f"{self.path}: line {key.line}")
                value[str(key)] = next(children)
        if event.anchor:
            self.anchors[event.anchor] = value, self.size - size_before
        return value

    def _children(self, depth: int) -> Iterator[Any]:
        limits.refuse_above(limits.MAX_DEPTH, depth, "levels of nesting", self.path)
        for event in self.events:
            if type(event).__name__.endswith("EndEvent"):
                return
            yield self.build(event, depth + 1)

    def _aliased(self, anchor: str, line: int) -> Any:
        if anchor not in self.anchors:
            raise InputError(f"{self.path}: line {line}: no anchor '&{anchor}' ends before here")
        value, size = self.anchors[anchor]
        self.size += size
        self.aliased += size
        limit = limits.MAX_ALIASED_CHARACTERS
        limits.refuse_above(limit, self.aliased, "characters repeated by aliases", self.path)
        return value
