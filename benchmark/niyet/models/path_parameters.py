"""Finds the parameters that name a file or a folder, whose content is then part of a key."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

_PATH_KEYS = ("checkpoint", "config")
CORPUS_KEY = ("collocations", "corpus")


def corpus_of(params: Mapping[str, Any]) -> str | None:
    return (params.get("collocations") or {}).get("corpus")


def names_content(path: Path, keys: tuple[str, ...] = ()) -> bool:
    """Whether it is a file, or the folder of a checkpoint or a corpus. `keys` lead to it."""
    try:
        if keys[-2:] == CORPUS_KEY and path.is_dir():
            return True
        return path.is_file() or (path / "config.json").is_file()
    except (OSError, ValueError):
        return False


def with_absolute_paths(value: Any, base: Path, keys: tuple[str, ...] = ("",)) -> Any:
    """With each path made absolute. A plain word is no path, whatever files lie nearby."""
    if isinstance(value, Mapping):
        return {key: with_absolute_paths(item, base, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_absolute_paths(item, base) for item in value]
    is_path = keys[-1] in _PATH_KEYS or keys[-2:] == CORPUS_KEY
    if isinstance(value, str) and (is_path or "." in value or "/" in value):
        path = base / os.path.expanduser(value)  # noqa: PTH111 (Path's raises on unknown users)
        if value.strip("./") and names_content(path, keys):
            return str(path.resolve())
    return value


def with_paths(value: Any, change: Callable[[Path], str], keys: tuple[str, ...] = ()) -> Any:
    """Parameters, with each file or folder that they name passed through `change`."""
    if isinstance(value, Mapping):
        return {name: with_paths(item, change, (*keys, name)) for name, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, change) for item in value]
    if isinstance(value, str) and Path(value).is_absolute() and names_content(Path(value), keys):
        return change(Path(value))
    return value
