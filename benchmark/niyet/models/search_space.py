"""A hyperparameter search space, and the values that its trials take."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from niyet.config import Section
from niyet.files import digest

DEFAULT_TRIALS = 10
MAX_TRIALS = 1000
_DRAWS_PER_TRIAL = 20  # ends the drawing where a space has fewer distinct values than trials
_LIMIT = 10**15  # below 2**53, up to which a float holds every integer


def _number(given: Any) -> Any:
    if type(given) not in (int, float) or not abs(given) < _LIMIT:
        raise ValueError(f"should be a number below {_LIMIT:.0e} in size, not {given!r:.60}")
    return given


Bound = Annotated[int | float, BeforeValidator(_number)]


class SearchKeys(Section):
    """What a model's YAML, a suite and a suite's model all take."""

    search: dict[str, JsonValue] | None = None  #: For each parameter, a list or `{low, high, log}`.
    #: null is 10, or a grid of lists whole.
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] | None = None


class Range(Section):
    """Both ends are included."""

    low: Bound
    high: Bound
    log: bool = False

    @model_validator(mode="after")
    def _can_be_drawn_from(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low:g}) is above high ({self.high:g})")
        if self.log and self.low <= 0:
            raise ValueError(f"with log, low should be above 0, not {self.low:g}")
        return self

    @property
    def of_integers(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)


Space = Mapping[str, list[Any] | Range]


@dataclass(frozen=True)
class SearchChoice:
    """A `search` and `trials`, and where they were written."""

    keys: SearchKeys
    source: Path | None
    key: str = ""
    """With a dot at its end."""
    encoders_only: bool = False


def typed_like(space: Space, defaults: Mapping[str, Any]) -> Space:
    """For a parameter that is a float, {low: 0, high: 1} holds more than two values."""
    return {
        name: Range(low=float(values.low), high=float(values.high), log=values.log)
        if isinstance(values, Range) and isinstance(defaults.get(name), float)
        else values
        for name, values in space.items()
    }


def as_written(space: Space) -> dict[str, Any]:
    return {name: v.model_dump() if isinstance(v, Range) else v for name, v in space.items()}


def values_to_check(values: list[Any] | Range) -> list[Any]:
    return [values.low, values.high] if isinstance(values, Range) else values


def propose(space: Space, trials: int | None, defaults: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Without repeats, and the model's own values first if the space holds them.

    No proposal depends on a score, so trials can run in any order and anywhere.
    """
    grid = [_enumerated(values) for values in space.values()]
    size = math.prod(math.inf if values is None else len(values) for values in grid)
    if trials is None:
        lists_only = all(isinstance(values, list) for values in space.values())
        trials = int(min(size, MAX_TRIALS)) if lists_only else DEFAULT_TRIALS
    own = [
        _own(values, defaults[name]) if name in defaults else [] for name, values in space.items()
    ]
    others = itertools.product(*filter(None, grid)) if size <= trials else _sampled(space)
    unique: dict[str, dict[str, Any]] = {}
    points = itertools.chain(itertools.product(*own), others)
    for point in itertools.islice(points, _DRAWS_PER_TRIAL * trials):
        unique.setdefault(digest(point), dict(zip(space, point, strict=True)))
        if len(unique) == trials:
            break
    return list(unique.values())


def _enumerated(values: list[Any] | Range) -> Sequence[Any] | None:
    if not isinstance(values, Range):
        return values
    return range(int(values.low), int(values.high) + 1) if values.of_integers else None


def _own(values: list[Any] | Range, default: Any) -> list[Any]:
    """The default as the space has it, or nothing."""
    if not isinstance(values, Range):
        return [value for value in values if value == default][:1]
    inside = type(default) in (int, float) and values.low <= default <= values.high
    return [default if values.of_integers else float(default)] if inside else []


def _sampled(space: Space) -> Iterator[tuple[Any, ...]]:
    """A Sobol sequence, which covers the space evenly with the few trials that one can afford."""
    from scipy.stats import qmc

    sequence = qmc.Sobol(len(space), scramble=False).fast_forward(1)  # past the space's corner
    while True:
        yield tuple(map(_value_at, sequence.random()[0].tolist(), space.values()))


def _value_at(fraction: float, values: list[Any] | Range) -> Any:
    if not isinstance(values, Range):
        return values[int(fraction * len(values))]
    margin = 0.5 if values.of_integers else 0  # so that each end gets a whole share
    low, high = values.low - margin, values.high + margin
    if values.log:
        drawn = math.exp(math.log(low) + fraction * (math.log(high) - math.log(low)))
    else:
        drawn = low + fraction * (high - low)
    if values.of_integers:
        return round(drawn) if values.log else math.floor(drawn + margin)
    # Rounded, it is easy to copy, and the same whatever a machine's exp() gives as its last bit.
    return float(min(max(float(f"{drawn:.4g}"), low), high))
