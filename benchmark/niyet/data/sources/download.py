"""Fetches a card's file once, checks it and keeps it."""

import hashlib
import http.client
import logging
import shutil
import tarfile
import tempfile
import urllib.request
from pathlib import Path
from typing import IO

from niyet.data.sources.card import DataFile
from niyet.errors import UnavailableError, summarize
from niyet.files import cache_folder, digest, replacing

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30


def download(file: DataFile) -> Path:
    content = [file.sha256, file.member, *(other.sha256 for other in file.companions)]
    folder = cache_folder() / "datasets" / digest(content)
    for other in file.companions:
        _fetch(other, folder)
    return _fetch(file, folder)


def _fetch(file: DataFile, folder: Path) -> Path:
    target = folder / Path(file.path).name
    if target.is_file():
        return target
    logger.info("downloading %s", file.url)
    try:
        with tempfile.TemporaryFile() as fetched:
            with urllib.request.urlopen(str(file.url), timeout=TIMEOUT_SECONDS) as response:
                shutil.copyfileobj(response, fetched)
            fetched.seek(0)
            if (found := hashlib.file_digest(fetched, "sha256").hexdigest()) != file.sha256:
                raise UnavailableError(f"its sha256 is {found}, and the card expects {file.sha256}")
            fetched.seek(0)
            content = fetched if file.member is None else _member(fetched, file.member)
            with replacing(target) as draft, draft.open("wb") as output:
                shutil.copyfileobj(content, output)
    except (OSError, ValueError, http.client.HTTPException, tarfile.TarError) as error:
        raise UnavailableError(summarize(error)) from None
    return target


def _member(fetched: IO[bytes], name: str) -> IO[bytes]:
    archive = tarfile.open(fileobj=fetched)  # noqa: SIM115 - the caller closes `fetched`
    for entry in archive:
        if Path(entry.name) == Path(name) and (content := archive.extractfile(entry)):
            return content
    raise UnavailableError(f"the archive has no file {name}")
