"""Reads a zip file in memory. Nothing is unpacked to disk, so no name in it is ever a path."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from niyet.data import limits
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.trees import parse_json
from niyet.errors import InputError, summarize
from niyet.files import MEGABYTE


class Export:
    """The JSON files of a tool's export, which is a zip file or the same unpacked.

    `wanted` finds them, and its first group is a file's name without any folders around the export.
    """

    def __init__(self, file: InputFile, wanted: re.Pattern[str]) -> None:
        self._file = file
        self._contents = (_unpacked if file.path.is_dir() else _zipped)(file, wanted)
        self.names = sorted(self._contents)

    def __contains__(self, name: str) -> bool:
        return name in self._contents

    @staticmethod
    def holds(file: InputFile) -> bool:
        return file.path.is_dir() or file.path.suffix.lower() == ".zip"

    def part(self, name: str) -> InputFile:
        """For the places in messages. It is never opened."""
        return replace(self._file, path=Path(f"{self._file.path}/{name}"))

    def parsed(self, name: str) -> Any:
        place = self.part(name).path
        return parse_json(self._file.decoded(self._contents[name], place), place)


def has_member(file: InputFile, wanted: re.Pattern[str]) -> bool:
    return any(members(file.content(), file, wanted))


def _zipped(file: InputFile, wanted: re.Pattern[str]) -> dict[str, bytes]:
    contents = {}
    for full, content in members(file.content(), file, wanted):
        if (found := wanted.search(full)) and not full.startswith("__MACOSX/"):
            if found[1] in contents:
                raise InputError(f"{file.path}: holds more than one export, each with {found[1]}")
            contents[found[1]] = content
    return contents


def _unpacked(file: InputFile, wanted: re.Pattern[str]) -> dict[str, bytes]:
    folder = file.path
    paths = limits.at_most(limits.MAX_FILES, folder.rglob("*.json"), "files", folder)
    named = {path.relative_to(folder).as_posix(): path for path in paths if path.is_file()}
    named = {name: path for name, path in named.items() if wanted.match(name)}
    size = sum(path.stat().st_size for path in named.values()) / MEGABYTE
    limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, size, "MB unpacked", folder)
    return {name: replace(file, path=path).content() for name, path in named.items()}


def members(
    content: bytes, file: InputFile, wanted: re.Pattern[str] | None, kind: str = "a zip file"
) -> Iterator[tuple[str, bytes]]:
    """`kind` says what the file should be."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            entries = archive.infolist()
            size = sum(entry.file_size for entry in entries) / MEGABYTE
            limits.refuse_above(limits.MAX_FILES, len(entries), "files", file.path)
            limits.refuse_above(limits.MAX_UNPACKED_MEGABYTES, size, "MB unpacked", file.path)
            for entry in entries:
                name = entry.filename.replace("\\", "/")
                if wanted and not wanted.search(name):
                    continue
                # zipfile can't bound what the other methods unpack to.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise NotImplementedError("an unusual compression method")
                with archive.open(entry) as member:
                    yield name, member.read(entry.file_size + 1)
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError) as error:
        raise InputError(
            f"{file.path}: not {kind}, or damaged, or locked with a password ({summarize(error)})"
        ) from None
