"""The description that a built-in family writes beside a saved model's weights."""

import json
from pathlib import Path
from typing import Any

from niyet.errors import InputError
from niyet.inference.compression import read_stored

FORMAT_VERSION = 3
DESCRIPTION = "niyet.json"


class NewerFormatError(InputError):
    """Not damage: a later release can open it."""


def write_description(folder: Path, **fields: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    content = json.dumps({"format_version": FORMAT_VERSION, **fields}, ensure_ascii=False)
    (folder / DESCRIPTION).write_text(content, encoding="utf-8")


def read_description(folder: Path) -> dict[str, Any]:
    fields: dict[str, Any] = json.loads(read_stored(folder / DESCRIPTION))
    require_known_format(fields, FORMAT_VERSION, folder)
    return fields


def require_known_format(fields: dict[str, Any], newest: int, folder: Path) -> None:
    if fields["format_version"] > newest:
        raise NewerFormatError(f"{folder}: saved by a newer release of Niyet; upgrade to open it")
