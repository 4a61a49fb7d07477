"""Entity scores. A span counts when its row, both ends and its type are all right."""

from niyet.results.arrays import Array
from niyet.scoring.metrics import ratio


def span_f1(counts: Array) -> float:
    """Micro-averaged."""
    return float(ratio(*counts.sum(axis=1)))
