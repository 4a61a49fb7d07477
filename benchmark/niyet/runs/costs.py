"""Measures what a model costs, while it lives."""

import itertools
import os
import platform
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Self

import numpy as np
import psutil

from niyet.errors import summarize
from niyet.threads import chosen_threads

LATENCY_TEXTS = 40
THROUGHPUT_TEXTS = 256
JOBS_PER_GPU = "_NIYET_JOBS_PER_GPU"  # how a worker learns that it shares its card
_SAMPLE_SECONDS = 0.05
_SAMPLES_BETWEEN_CENSUSES = 20  # finding child processes means reading every process
_LIBRARIES = ("niyet-bench", "numpy", "scikit-learn", "torch", "transformers", "accelerate")


class PeakMemory:
    """The most that this process and its children held during a block, and torch on the GPU."""

    def __init__(self, device: str) -> None:
        self._cuda = sys.modules["torch"].cuda if device == "cuda" else None
        self._stop = threading.Event()
        self._sampler = threading.Thread(target=self._watch, daemon=True)
        self.host = 0
        self.gpu: int | None = None

    def __enter__(self) -> Self:
        if self._cuda:
            self._cuda.reset_peak_memory_stats()
        self._sampler.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        self._sampler.join()
        if self._cuda:
            self.gpu = self._cuda.max_memory_allocated()

    def _watch(self) -> None:
        process = psutil.Process()
        family = [process]
        for sample in itertools.count(1):
            stopping = self._stop.wait(_SAMPLE_SECONDS)
            if sample % _SAMPLES_BETWEEN_CENSUSES == 0:
                family = [process, *process.children(recursive=True)]
            with suppress(psutil.Error):
                self.host = max(self.host, sum(member.memory_info().rss for member in family))
            if stopping:
                return


def time_answers(model: Any, texts: Sequence[str]) -> dict[str, float]:
    predict: Callable[[list[str]], object] = getattr(
        model, "predict_proba_uncached", model.predict_proba
    )

    def seconds(batch: list[str]) -> float:
        start = time.perf_counter()
        predict(batch)
        return time.perf_counter() - start

    singles = [1000 * seconds([text]) for text in _spread(texts, LATENCY_TEXTS)]
    many = _spread(texts, THROUGHPUT_TEXTS)
    return {
        "latency_ms": float(np.median(singles)),
        "latency_p95_ms": float(np.percentile(singles, 95)),
        "texts_per_second": len(many) / max(seconds(many), 1e-9),
    }


def size_on_disk(model: Any, warn: Callable[[str], None]) -> int | None:
    if not hasattr(model, "save"):
        return None
    with tempfile.TemporaryDirectory(prefix="niyet-") as folder:
        try:
            model.save(Path(folder))
        except Exception as error:
            warn(f"its size is unknown, because saving it failed: {summarize(error)}")
            return None
        return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())


def usable_cores() -> int:
    """Physical ones, among those that a scheduler or `taskset` has left to this process."""
    logical = psutil.cpu_count() or 1
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else logical
    return min(allowed, psutil.cpu_count(logical=False) or logical)


@cache
def hardware(device: str) -> str:
    """With the job's share of it, since times on different shares can't be compared either."""
    if device == "cuda":
        sharing = int(os.environ.get(JOBS_PER_GPU, 1))
        card = sys.modules["torch"].cuda.get_device_name()
        return f"{card}, shared by {sharing} jobs" if sharing > 1 else str(card)
    cores, threads = psutil.cpu_count(), chosen_threads()
    share = f"{threads} of " if threads and threads < cores else ""
    info = Path("/proc/cpuinfo")
    lines = info.read_text(encoding="utf-8").splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{next(names, platform.processor() or platform.machine())}, {share}{cores} cores"


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[library] = metadata.version(library)
    return found


def _spread(texts: Sequence[str], count: int) -> list[str]:
    """Evenly through the rows, which are often sorted by intent."""
    return list(texts[:: -(-len(texts) // count)])
