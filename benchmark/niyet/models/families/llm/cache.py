"""Replies on disk, by request, so that none is paid for twice."""

import hashlib
import json
import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from pydantic_core import to_json

from niyet.files import cache_folder, digest, write_errors
from niyet.models.families.llm import LlmParameters, Price

logger = logging.getLogger(__name__)
_QUIET_WAIT_SECONDS = 30


class Completion(NamedTuple):
    """What is kept of a reply."""

    content: str
    logprobs: Sequence[tuple[str, float]]
    """For each token, with its UTF-8 bytes as Latin-1, since a token may be half a letter."""
    was_cut: bool
    input_tokens: int | None
    output_tokens: int | None
    latency_ms: float

    def cost(self, price: Price | None) -> float | None:
        if price is None or self.input_tokens is None or self.output_tokens is None:
            return None
        return price.of(self.input_tokens, self.output_tokens)


def private_path(name: str) -> Path:
    """Replies may repeat utterances, so only their owner can open the folder."""
    folder = cache_folder() / "llm"
    with write_errors(folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    return folder / name


def open_private(path: Path, flags: int) -> int:
    with write_errors(path):
        return os.open(path, flags | os.O_CREAT | os.O_WRONLY, 0o600)


@contextmanager
def locked(path: Path, waiting: str) -> Iterator[None]:
    """Against other processes. The system releases it if its holder is killed."""
    lock = FileLock(path.with_suffix(".lock"), mode=0o600)
    try:
        lock.acquire(_QUIET_WAIT_SECONDS)
    except Timeout:
        logger.info("%s", waiting)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class ReplyCache:
    """A file for each model at each address, with a line for each reply.

    The address counts, since two servers may give one name to different models.
    """

    def __init__(self, params: LlmParameters) -> None:
        self._name = f"{digest([params.base_url, params.model, params.model_version])}.replies"
        self._lines: dict[bytes, bytes] = {}
        self._writing = threading.Lock()

    @staticmethod
    def key(body: Mapping[str, Any]) -> bytes:
        return hashlib.sha256(to_json(body)).hexdigest().encode()

    def read(self) -> None:
        """A reply is parsed only when it is asked for."""
        with suppress(FileNotFoundError):
            lines = (cache_folder() / "llm" / self._name).read_bytes().split(b"\n")
            self._lines = dict(line.partition(b" ")[::2] for line in lines)

    @contextmanager
    def held(self) -> Iterator[None]:
        """By one job at a time, so that workers repeat no request and add no concurrency."""
        path = private_path(self._name)
        with locked(path, "waiting for another job that is asking the same model"):
            self._file = open_private(path, os.O_APPEND)
            try:
                self.read()
                yield
            finally:
                os.close(self._file)

    def get(self, key: bytes) -> Completion | None:
        try:
            return Completion(*json.loads(self._lines[key]))
        except (KeyError, ValueError, TypeError):  # absent, or half written by a killed process
            return None

    def add(self, key: bytes, completion: Completion) -> None:
        line = self._lines[key] = json.dumps(completion).encode()
        with self._writing, write_errors(cache_folder() / "llm"):
            os.write(self._file, b"\n%s %s" % (key, line))  # the break first ends any half line
