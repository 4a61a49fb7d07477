"""Reads YAML configs, and turns each mistake into one line: file, key, nearest valid name."""

import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from niyet.errors import InputError, nearest, suggest, summarize
from niyet.files import read_text

MAX_MEGABYTES = 1
MAX_VALUES = 100_000


class Section(BaseModel):
    """A part of a config. Unknown keys are refused."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _true_is_no_number(cls, given: Any, convert: Callable[[Any], Any]) -> Any:
        value = convert(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError(f"should be a number, not {str(given).lower()}")
        return value


SectionT = TypeVar("SectionT", bound=Section)


def read_yaml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_MEGABYTES)
    try:
        content = YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        raise InputError(f"{path}: {line}not valid YAML: {error.problem}") from None
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {summarize(error)}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: expected lines of the form 'key: value'")
    _refuse_explosion(content, path)
    return content


def validate(
    schema: type[SectionT], content: Mapping[str, Any], source: object, under: str = ""
) -> SectionT:
    """`source` names where the content came from, and `under` the key that held it."""
    try:
        return schema.model_validate(content)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one, and the misspelling is the cause.
        problem = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    location = [part for part in problem["loc"] if part != "[key]"]
    key = under + "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in location)
    if problem["type"] == "extra_forbidden":
        valid = _keys_at(schema, location[:-1])
        is_parameter = "params" in valid and not nearest(location[-1], valid, cutoff=0.7)
        hint = "put it under 'params'" if is_parameter else suggest(location[-1], valid)
        message = f"unknown key; {hint}"
    elif problem["type"] == "missing":
        message = "missing"
    elif problem["type"] == "literal_error":
        choices = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        message = f"unknown value {problem['input']!r}; {suggest(problem['input'], choices)}"
    elif problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "model_type":
        message = f"expected keys and values, not {problem['input']!r:.60}"
    else:
        rule = problem["msg"].replace("Input should", "should")
        message = f"{rule}, not {problem['input']!r:.60}"
    raise InputError(": ".join(filter(None, [str(source), key.lstrip("."), message])))


def find_config(reference: str, folder: Path, kind: str, base: Path) -> Path:
    """The built-in config of that name in `folder`, or the YAML file at that path from `base`."""
    builtin = {path.stem: path for path in folder.glob("*.yaml")}
    if reference in builtin:
        return builtin[reference]
    path = base / Path(reference).expanduser()
    if path.is_file():
        return path
    if path.suffix.lower() in (".yaml", ".yml"):
        raise InputError(f"no such file: {path}")
    raise InputError(f"unknown {kind} '{reference}'; {suggest(reference, builtin)}")


def _keys_at(schema: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    for part in location:
        if isinstance(part, str) and part in schema.model_fields:
            schema = next(_sections_in(schema.model_fields[part].annotation), schema)
    return list(schema.model_fields)


def _sections_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in typing.get_args(annotation):
        yield from _sections_in(argument)


def _refuse_explosion(content: object, path: Path) -> None:
    """A few YAML aliases can stand for billions of values, or for an endless loop."""
    pending, seen = [content], 0
    while pending:
        value = pending.pop()
        if isinstance(value, dict | list | tuple):
            pending.extend(value.values() if isinstance(value, dict) else value)
            seen += len(value)
        if seen > MAX_VALUES:
            raise InputError(f"{path}: holds more than the limit of {MAX_VALUES:,} values")
