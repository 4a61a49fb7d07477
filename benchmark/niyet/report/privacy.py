"""Keeps a user's folders and secrets out of what is passed on: a page, or a submission."""

import re
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

_ABSOLUTE_PATH = re.compile(r"/[^/\s]+/|~[/\\]|[A-Za-z]:[/\\]|\\\\\w")
_PATH_KEYS = ("checkpoint", "config", "corpus", "dataset")
# A folder's name may hold spaces. The look-behind spares URLs, fractions and relative paths.
_FOLDERS = re.compile(
    r"""(?<![\w./\\)\]])(?:(?:file://|~)?/|[A-Za-z]:[/\\]+|\\\\)"""
    r"""(?:(?![\s/\\])[^/\\\n"]*[^\s/\\"'`:=(~][/\\]+)+"""
)
_SECRET_KEY = re.compile(
    r"api_?key|secret|password|^(?:(?:access|api|auth|hf)_)?token$|^authorization$", re.IGNORECASE
)


def last_part(path: str) -> str:
    return PureWindowsPath(path).name  # which splits at either kind of slash


def without_paths(value: Any, key: str = "") -> Any:
    """Each absolute path becomes one beside the config, where a rerun puts included files."""
    if isinstance(value, dict):
        return {name: without_paths(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [without_paths(item, key) for item in value]
    if not isinstance(value, str):
        return value
    if _ABSOLUTE_PATH.match(value) or (key in _PATH_KEYS and value.startswith("/")):
        return f"./{last_part(value)}"
    return without_folders(value) if key in _PATH_KEYS else value  # such as hf:/home/ada/rows


def without_folders(text: str) -> str:
    """A message, with only the last part of each absolute path in it."""
    return _FOLDERS.sub("./", text)


def texts_in(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Every string in a config, with the key that it stands under."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from texts_in(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, key)
    elif isinstance(value, str) and value:
        yield key, value


def leaks(config: Any) -> Iterator[str]:
    for key, text in texts_in(config):
        if _SECRET_KEY.search(key.replace("-", "_")):
            yield f"'{key}' looks like a secret; have the model read it from the environment"
        elif _ABSOLUTE_PATH.match(text):
            yield f"'{key}' is an absolute path"
