"""Measures what a model costs, while it lives."""

import itertools
import math
import platform
import re
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
import psutil

from niyet.errors import summarize
from niyet.threads import allowed_cores, chosen_threads

T = TypeVar("T")
LATENCY_TEXTS = 40
THROUGHPUT_TEXTS = 256
_SAMPLE_SECONDS = 0.05  # often enough to see a child process's peak, and no load on a fit
_SAMPLES_BETWEEN_SCANS = 20  # finding child processes means reading every process
_CPU_INFO = "/proc/cpuinfo"
_LIBRARIES = ("niyet-bench", "numpy", "scikit-learn", "torch", "transformers", "accelerate")


class PeakMemory:
    """The most that this process and its children held during a block, and torch on the GPU."""

    def __init__(self, device: str) -> None:
        self._cuda = sys.modules["torch"].cuda if device == "cuda" else None
        self._stop = threading.Event()
        self._sampler = threading.Thread(target=self._watch, daemon=True)
        self.host: int | None = None
        self.gpu: int | None = None

    def __enter__(self) -> Self:
        if self._cuda:
            self._cuda.synchronize()  # starts CUDA, which is no part of a fit
            self._cuda.reset_peak_memory_stats()
        with suppress(OSError):  # forgets the peak of an attempt that ran out of memory
            Path("/proc/self/clear_refs").write_bytes(b"5")
        self._sampler.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._sampler.join()
        # Linux also knows a peak that fell between two samples.
        if kilobytes := _system_fact("/proc/self/status", r"VmHWM:\s*(\d+)"):
            self.host = max(self.host or 0, 1024 * int(kilobytes))
        if self._cuda:
            self.gpu = self._cuda.max_memory_allocated()

    def _watch(self) -> None:
        process = psutil.Process()
        processes = [process]
        for sample in itertools.count(1):
            stopping = self._stop.wait(_SAMPLE_SECONDS)
            if stopping or sample % _SAMPLES_BETWEEN_SCANS == 0:
                processes = [process, *process.children(recursive=True)]
            self.host = max(self.host or 0, sum(map(_resident_bytes, processes)))
            if stopping:
                return


def seconds_taken(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_predictions(model: Any, texts: Sequence[str], entities: bool = False) -> dict[str, float]:
    """All that a deployed model does for texts that it hasn't seen."""
    names = ["predict_proba", *(["predict_entities"] if entities else [])]
    steps = [getattr(model, f"{name}_uncached", getattr(model, name)) for name in names]

    def seconds(batch: list[str]) -> float:
        return seconds_taken(lambda: [step(batch) for step in steps])

    singles = [1000 * seconds([text]) for text in spread(texts, LATENCY_TEXTS)]
    many = spread(texts, THROUGHPUT_TEXTS)
    return {
        "latency_ms": float(np.median(singles)),
        "latency_p95_ms": float(np.percentile(singles, 95)),
        "texts_per_second": len(many) / max(seconds(many), 1e-9),
    }


def size_on_disk(model: Any, warn: Callable[[str], None]) -> int | None:
    if not hasattr(model, "save"):  # not Saveable, since a size needs no `load`
        return None
    with tempfile.TemporaryDirectory(prefix="niyet-") as folder:
        try:
            model.save(Path(folder))
        except Exception as error:
            warn(f"its size is unknown, because saving it failed: {summarize(error)}")
            return None
        return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def usable_cores() -> int:
    """Physical ones, among those that are left to this process."""
    return min(allowed_cores(), psutil.cpu_count(logical=False) or psutil.cpu_count() or 1)


@cache
def hardware(device: str, threads: int | None = None) -> str:
    """With the job's allocation, since times on different allocations can't be compared."""
    if device == "cuda":
        return str(sys.modules["torch"].cuda.get_device_name())
    cores, allowed = psutil.cpu_count() or 1, allowed_cores()
    threads = min(threads or chosen_threads() or allowed, allowed)
    whole = allowed == cores and threads >= usable_cores()
    part = "" if whole else f"{threads} of "
    return f"{_processor()}, {part}{cores} cores"


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def _processor() -> str:
    name, family, model = (
        _system_fact(_CPU_INFO, rf"{key}\s*:\s*(.*\S)")
        for key in ("model name", "cpu family", "model")
    )
    # Clouds hide the model number, so that several generations are all "AMD EPYC".
    if name and family and model and not re.search(r"\d{3}", name):
        return f"{name} (CPUID {family}:{model})"
    return name or platform.processor() or platform.machine()


def _system_fact(path: str, pattern: str) -> str | None:
    """From a line of one of Linux's files. None elsewhere."""
    try:
        text = Path(path).read_text(encoding="utf-8", errors="replace")
    except OSError:
        return None
    found = re.search(f"^{pattern}", text, re.MULTILINE)
    return found[1] if found else None


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:  # it has ended
        return 0


def spread(rows: Sequence[T], count: int) -> list[T]:
    """At most `count`, taken evenly, since rows are often sorted by intent."""
    return list(rows[:: math.ceil(len(rows) / count)])
