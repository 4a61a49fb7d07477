"""Fetches a card's file once, checks it and keeps it."""

import http.client
import logging
import shutil
import tarfile
import tempfile
import urllib.request
from pathlib import Path

from niyet.data.sources.card import DataFile
from niyet.errors import UnavailableError, summarize
from niyet.files import cache_folder, digest, replacing, sha256_of

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 30


def download(file: DataFile) -> Path:
    target = cache_folder() / "datasets" / digest([file.sha256, file.member]) / Path(file.path).name
    if target.is_file():
        return target
    logger.info("downloading %s", file.url)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            fetched = Path(scratch) / "download"
            with (
                urllib.request.urlopen(str(file.url), timeout=TIMEOUT_SECONDS) as response,
                fetched.open("wb") as output,
            ):
                shutil.copyfileobj(response, output)
            if (found := sha256_of(fetched)) != file.sha256:
                raise UnavailableError(f"its sha256 is {found}, and the card expects {file.sha256}")
            with replacing(target) as draft:
                _unpack(fetched, file.member, draft)
    except (OSError, ValueError, http.client.HTTPException, tarfile.TarError) as error:
        raise UnavailableError(summarize(error)) from None
    return target


def _unpack(fetched: Path, member: str | None, target: Path) -> None:
    if member is None:
        shutil.copyfile(fetched, target)
        return
    with tarfile.open(fetched) as archive:
        found = next((entry for entry in archive if Path(entry.name) == Path(member)), None)
        content = archive.extractfile(found) if found else None
        if content is None:
            raise UnavailableError(f"the archive has no file {member}")
        with target.open("wb") as output:
            shutil.copyfileobj(content, output)
