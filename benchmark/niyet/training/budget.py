"""The time that `auto` may take."""

import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager

from niyet.errors import InputError

_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_DURATION = re.compile(rf"(?:{_NUMBER}h)?(?:{_NUMBER}m(?:in)?)?(?:{_NUMBER}s)?|{_NUMBER}")
_UNIT_SECONDS = (3600, 60, 1, 1)


def parse_duration(given: str | float) -> float:
    """In seconds, which is also what a bare number means."""
    found = _DURATION.fullmatch("".join(str(given).lower().replace(",", ".").split()))
    parts = zip(found.groups("0"), _UNIT_SECONDS, strict=True) if found else ()
    seconds = sum(float(number) * unit for number, unit in parts)
    if not 0 < seconds < math.inf:
        raise InputError(f"--budget: should be a time, such as 90s, 5m, 1m30s or 1h, not '{given}'")
    return seconds


class Budget:
    """It runs from when it is made."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.end = time.monotonic() + seconds

    @property
    def left(self) -> float:
        return self.end - time.monotonic()

    @property
    def spent(self) -> float:
        return self.seconds - self.left

    def refund(self, seconds: float) -> None:
        self.end += seconds

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = time.monotonic()
        try:
            yield
        finally:
            self.refund(time.monotonic() - start)
