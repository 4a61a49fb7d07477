"""Reads a zip file in memory. Nothing is unpacked to disk, so no name in it is ever a path."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator

from niyet.data import limits
from niyet.data.formats.input_file import InputFile
from niyet.errors import InputError, summarize
from niyet.files import MEGABYTE


def members(
    content: bytes, file: InputFile, kind: str, wanted: Callable[[str], bool]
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
                if not wanted(name):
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
