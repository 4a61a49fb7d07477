"""Smaller training sets, for learning curves."""

from collections import defaultdict
from collections.abc import Sequence

from niyet.data.dataset import Row
from niyet.files import digest

TrainSize = int | float
"""So many rows of each intent, or that fraction of them."""


def parse_size(given: object) -> TrainSize:
    text = str(given).strip()
    try:
        if text.isdecimal():
            size: TrainSize = int(text)
        else:
            size = float(text.strip("% ").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        size = 0
    if not (size >= 1 if isinstance(size, int) else 0 < size < 1):
        raise ValueError(
            f"should be rows per intent, such as 5, or a fraction, such as 25%, not {given}"
        )
    return size


def describe_size(size: TrainSize) -> str:
    return f"{size} per intent" if isinstance(size, int) else f"{100 * size:g}% of the rows"


def subsample(rows: Sequence[Row], among: Sequence[int], size: TrainSize) -> tuple[int, ...]:
    """Every intent keeps a row, and each size holds all the smaller ones."""
    by_intent = defaultdict(list)
    for position in sorted(among, key=lambda position: digest(["size", rows[position].text])):
        by_intent[rows[position].intent].append(position)
    kept = (
        own[: size if isinstance(size, int) else max(round(size * len(own)), 1)]
        for own in by_intent.values()
    )
    return tuple(sorted(position for own in kept for position in own))
