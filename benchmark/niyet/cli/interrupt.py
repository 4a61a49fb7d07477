"""Makes Ctrl-C end a run within seconds, even inside a library call that Python can't interrupt."""

import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from niyet.cli.output import say
from niyet.installation import is_light

_GRACE_SECONDS = 3
_INTERRUPTED = 128 + signal.SIGINT


@contextmanager
def stoppable(message: str) -> Iterator[None]:
    left, said = threading.Event(), threading.Lock()

    def say_once() -> None:
        if said.acquire(blocking=False):
            say(message)

    def watch(signals: socket.socket) -> None:
        with signals:
            while (received := signals.recv(1)) and received[0] != signal.SIGINT:
                pass
        if received and not left.wait(_GRACE_SECONDS):
            if not is_light():  # which starts no process
                from niyet.runs.backends.worker import kill_children

                kill_children(os.getpid())
            say_once()
            os._exit(_INTERRUPTED)  # safe, since every result is written whole or not at all

    # Python writes each signal's number here at once, whatever the main thread is doing.
    signals, alarm = socket.socketpair()
    alarm.setblocking(False)
    threading.Thread(target=watch, args=(signals,), daemon=True).start()
    earlier = signal.set_wakeup_fd(alarm.fileno())
    try:
        yield
    except KeyboardInterrupt:
        say_once()
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        left.set()
        signal.set_wakeup_fd(earlier)
        alarm.close()
