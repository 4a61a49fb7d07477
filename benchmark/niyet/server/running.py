"""Listens, loads the model, and serves it until a signal."""

import asyncio
import errno
import gc
import logging
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from uvicorn.protocols.http.h11_impl import H11Protocol

from niyet.errors import InputError
from niyet.inference.classifier import Classifier
from niyet.inference.exported import ENCODER, is_export
from niyet.inference.manifest import Manifest, read_manifest
from niyet.models.loading import open_model
from niyet.server.admission import TOKEN_VARIABLE, Access, is_loopback
from niyet.server.app import ModelDescription, create_app
from niyet.server.batching import Batcher
from niyet.server.logs import redact_library_logs
from niyet.threads import usual_threads

logger = logging.getLogger(__name__)
# Longer than clients keep an idle connection. Rasa's does for 15 s, and a message that it sends
# just as the server closes one is lost.
IDLE_SECONDS = 75
_SHUTDOWN_SECONDS = 8
_RASA_PORT = 5005


def serve(folder: Path, host: str, port: int, token: str | None, trust_code: bool) -> None:
    access = Access(token, host)
    with (
        _ended_by_sigterm(),
        _listen(host, port, access) as listener,  # first, since a model takes seconds to load
        _loaded(folder, trust_code) as (batcher, description),
    ):
        server = create_server(create_app(batcher, description, access))
        redact_library_logs()
        gc.freeze()  # or each full collection would walk the model, and stall every request
        address, port = listener.getsockname()[:2]
        shown = f"[{address}]" if ":" in address else address
        message = "serving %s on http://%s:%d; try it there in a browser. Ctrl-C stops it"
        logger.info(message, description.name, shown, port)
        server.run([listener])


def create_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_Connection,
        ws="none",
        lifespan="off",
        workers=1,
        log_config=None,
        access_log=False,  # it would show the query's token
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


@contextmanager
def _loaded(folder: Path, trust_code: bool) -> Iterator[tuple[Batcher, ModelDescription]]:
    threads = usual_threads()
    if _runs_in_threads(read_manifest(folder.expanduser())):
        # A short text is too little work to share out, so each core takes texts of its own.
        os.environ["OMP_NUM_THREADS"] = "1"
    model, manifest = open_model(folder, trust_code)  # the folder may have been replaced since
    with (
        Classifier(model, manifest) as classifier,
        closing(Batcher(classifier, threads if _runs_in_threads(manifest) else 1)) as batcher,
    ):
        batcher.warm_up()
        description = ModelDescription(
            name=manifest.name,
            family=manifest.family,
            intents=manifest.labels,
            threshold=classifier.threshold,
            rows=manifest.rows,
        )
        yield batcher, description


def _runs_in_threads(manifest: Manifest) -> bool:
    """Only an export is known to be thread-safe, and only its encoder frees the GIL."""
    return is_export(manifest) and any(name.startswith(f"{ENCODER}/") for name in manifest.files)


def _listen(host: str, port: int, access: Access) -> socket.socket:
    try:
        # IPv4 sorts first, which is what most clients take `localhost` for.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise InputError(f"--host: '{host}' is not an address or a name of this machine") from None
    if not (access.has_token or is_loopback(str(address[0]))):
        raise InputError(
            f"other machines can reach {host}, so it needs a token; set {TOKEN_VARIABLE}"
        )
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            hint = ", perhaps by Rasa, whose default it is too" if port == _RASA_PORT else ""
            raise InputError(f"port {port} is in use{hint}; pass another --port") from None
        cause = os.strerror(error.errno or 0)
        raise InputError(f"can't listen on {host}, port {port}: {cause}") from None


class _Terminated(KeyboardInterrupt):
    """An interrupt, so that nothing on the way out takes it for a failure."""


@contextmanager
def _ended_by_sigterm() -> Iterator[None]:
    """uvicorn finishes its requests first, and then passes the signal on to this handler."""

    def terminate(*_: object) -> None:
        raise _Terminated

    earlier = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except _Terminated:
        pass
    finally:
        signal.signal(signal.SIGTERM, earlier)


class _Connection(H11Protocol):
    """Closes a connection that has stalled. uvicorn would wait for its headers for ever."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # asyncio sets this only on sockets that it made. Without it each answer waits for 40 ms.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._watch()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def _watch(self) -> None:
        self._watchdog = self.loop.call_later(IDLE_SECONDS, self._check, self._progress())

    def _check(self, before: tuple[object, bool]) -> None:
        is_waiting_for_us = self.cycle and not self.cycle.response_complete
        if self._progress() == before and (self.flow.write_paused or not is_waiting_for_us):
            self.transport.abort()
        else:
            self._watch()

    def _progress(self) -> tuple[object, bool]:
        return self.cycle, bool(self.cycle and self.cycle.response_complete)
