"""The files and the command that run an entry again."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from niyet.data.escaping import quoted
from niyet.report.text import printable
from niyet.results.groups import EntryResults

_MODEL, _SUITE = "model.yaml", "suite.yaml"


@dataclass(frozen=True)
class Recipe:
    files: dict[str, str]
    command: str | None
    """None for predictions that were made elsewhere."""


def recipe_of(loaded: EntryResults) -> Recipe:
    entry = loaded.entry
    if entry.self_reported:
        return Recipe({}, None)
    model = _yaml({"name": entry.model, "family": entry.family, **entry.search_keys})
    files = {_MODEL: model + (f"params:\n{_yaml(entry.params, '  ')}" if entry.params else "")}
    if loaded.credit.status:
        return Recipe(files, _command(["verify", "--rerun"], [("model", entry.model)]))
    data = {"dataset": entry.dataset, **(entry.data or {})}
    flags: list[tuple[str, object]] = [("model", _MODEL)]
    if len(data) == 1:
        flags.append(("data", data["dataset"]))
    else:
        files[_SUITE] = _yaml({"datasets": [{**data, "name": entry.dataset}]})
    flags += (entry.settings or {}).items()
    flags += [("seed", seed) for seed in entry.jobs]
    flags += [("retype", name) for name in loaded.typical.perturbed]
    return Recipe(files, _command(["run", *files.keys() & {_SUITE}], flags))


def _yaml(fields: Mapping[str, Any], indent: str = "") -> str:
    """JSON values are YAML too, and no text in them can be taken for anything else."""
    lines = ((key if key.isidentifier() else quoted(key), quoted(v)) for key, v in fields.items())
    return "".join(f"{indent}{key}: {value}\n" for key, value in lines)


def _command(words: list[str], flags: list[tuple[str, object]]) -> str:
    pairs = ((f"--{name.replace('_', '-')}", printable(str(value))) for name, value in flags)
    return shlex.join(["niyet", *words, *(word for pair in pairs for word in pair)])
