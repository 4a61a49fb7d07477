"""Keeps the memory of one training step for the next."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # of glibc's malloc.h
_USUAL_BYTES = 2**25  # the most to which glibc raises the latter by itself
_MOST_BYTES = 2**30


@contextmanager
def reusing_memory() -> Iterator[None]:
    """glibc hands large freed tensors back to the system, so that each step faults their pages in
    again, which was a quarter of DIET's time. Within this it keeps them."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_THRESHOLD, _MOST_BYTES)
    libc.mallopt(_TRIM_THRESHOLD, _MOST_BYTES)
    try:
        yield
    finally:
        libc.mallopt(_MMAP_THRESHOLD, _USUAL_BYTES)
        libc.mallopt(_TRIM_THRESHOLD, 2 * _USUAL_BYTES)
        libc.malloc_trim(0)
