"""What a run has spent, in a file that all its workers share."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from niyet.errors import FatalError
from niyet.models.families.llm.cache import locked, open_private, private_path

_WIDTH = 60  # of the file's one line, so that a write replaces all of it


@dataclass
class Charge:
    dollars: float


class Ledger:
    """A request is charged the most that it can cost before it is sent, and then what it did.

    So the limit holds with any number in flight, and after a worker is killed.
    """

    def __init__(self, run: str, limit: float) -> None:
        self._name, self._limit = f"{run}.spent", limit
        self._changed, self._in_flight = threading.Condition(), 0

    def create(self) -> None:
        os.close(open_private(private_path(self._name), 0))

    @contextmanager
    def held(self) -> Iterator[None]:
        """By one job of the run at a time."""
        path = private_path(self._name)
        if not path.exists():
            raise FatalError(
                "a spending_limit needs all workers to share one NIYET_CACHE_DIR; nothing was sent"
            )
        with locked(path, "waiting for another job under the same spending_limit"):
            self._spent, self._margin = map(float, path.read_text().split() or (0, 0))
            self._file = open_private(path, 0)
            try:
                yield
            finally:
                os.close(self._file)

    @contextmanager
    def charging(self, most: float) -> Iterator[Charge]:
        """Lower the charge once the real cost is known."""
        with self._changed:
            while self._spent + (reserved := most + self._margin) > self._limit:
                if not self._in_flight:
                    raise FatalError(
                        f"stopped at ${self._spent:.4g}, since one more request could pass the "
                        f"spending_limit of ${self._limit:g}; run it again to go on, without "
                        "paying for any reply twice"
                    )
                self._changed.wait()
            self._add(reserved)
            self._in_flight += 1
        charge = Charge(reserved)
        try:
            yield charge
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()
                # A server may add tokens of its own to every prompt.
                self._margin = max(self._margin, charge.dollars - most)
                self._add(charge.dollars - reserved)

    def _add(self, dollars: float) -> None:
        self._spent = max(self._spent + dollars, 0)
        os.lseek(self._file, 0, os.SEEK_SET)
        os.write(self._file, f"{self._spent!r} {self._margin!r}".ljust(_WIDTH).encode())
