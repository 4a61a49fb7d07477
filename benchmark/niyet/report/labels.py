"""What perturbations and costs are called, and how a cost is written."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from niyet.report.text import dollars, duration, points
from niyet.results.schema import TURKISH
from niyet.scoring.verdicts import Gain, LeaderboardRow

MODEL_WRITTEN = "model-written"
SHARED = "*"
SHARED_NOTE = f"A cost with {SHARED} was measured while other jobs shared the machine."
TRAINED_ON = "trained on this dataset's text"
USAGE_NOTE = "Price/1,000 is that of 1,000 messages, and tokens are the mean for one message."
CREDITS = {"status": "Status", "author": "Author", "pretraining": "Pretrained on"}
PERTURBATION_LABELS = {
    "plain": "No diacritics",
    "upper": "Upper case",
    "slips": "Typos",
    "chat": "Chat spelling",
    "bare": "No punctuation",
}


def dataset_marks(model_written: bool, language: str) -> list[str]:
    """What sets a dataset apart from Turkish text that people wrote."""
    control = f"{'English' if language == 'en' else language} control"
    return [control] * (language != TURKISH) + [MODEL_WRITTEN] * model_written


def search_columns(rows: Sequence[LeaderboardRow]) -> list[tuple[str, list[str]]]:
    """Only where some model searched."""
    times = ["" if row.search_seconds is None else duration(row.search_seconds) for row in rows]
    trials = [str(row.trials or "") for row in rows]
    return [("Trials", trials), ("Search time", times)] if any(times) else []


class Cost(NamedTuple):
    header: str
    noun: str
    written: Callable[[float], str]


def _milliseconds(value: float) -> str:
    return f"{value:,.{2 if value < 1 else 1 if value < 100 else 0}f} ms"


def _bytes(value: float) -> str:
    units = ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"))
    number, unit = next(((value / n, unit) for n, unit in units if value >= n), (value, "B"))
    return f"{number:.{1 if number < 10 else 0}f} {unit}"


COSTS = {
    "fit_seconds": Cost("Training", "training time", duration),
    "latency_ms": Cost("Latency", "latency", _milliseconds),
    "latency_p95_ms": Cost("Latency p95", "p95 latency", _milliseconds),
    "texts_per_second": Cost("Throughput", "throughput", "{:,.0f}/s".format),
    "size_bytes": Cost("Size", "size", _bytes),
    "peak_memory_bytes": Cost("Memory", "peak memory", _bytes),
}
USAGE = {
    "price_per_1000": Cost("Price/1,000", "price of 1,000 messages", dollars),
    "input_tokens": Cost("Tokens in", "tokens in", "{:,.0f}".format),
    "output_tokens": Cost("Tokens out", "tokens out", "{:,.0f}".format),
}
"""The costs that only a model behind an endpoint has."""


def cost_cell(row: LeaderboardRow, name: str) -> str:
    value = row.costs[name] if name in COSTS else getattr(row.usage, name, None)
    written = (COSTS | USAGE)[name].written
    return "" if value is None else written(value) + SHARED * (name in row.shared_costs)


def gain_cell(gain: Gain) -> str:
    low, high = map(points, gain.interval)
    return f"{points(gain.value)} ({low} to {high})"
