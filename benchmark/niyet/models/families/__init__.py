"""The built-in families. Each module has a `FAMILY`, and keeps torch out of its own imports."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, NonNegativeInt, model_validator

from niyet.collocations.query import FeatureQuery
from niyet.config import Section

Fraction = Annotated[float, Field(ge=0, lt=1)]


class FamilyParameters(Section):
    """What every built-in family takes."""

    retired: ClassVar[tuple[str, ...]] = ()
    """Parameters that no longer do anything, which stored results and saved models still name."""
    access: ClassVar[tuple[str, ...]] = ()
    """Parameters that say how to reach an endpoint. They are in no job's key, and in no result."""
    unkeyed: ClassVar[tuple[str, ...]] = ()
    """Parameters that results give, but that change no prediction, and so are in no job's key."""

    collocations: FeatureQuery | None = None  #: Collocations as features; `{}` for the defaults.

    @model_validator(mode="before")
    @classmethod
    def _without_retired(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in given.items() if name not in cls.retired}


class NeighbourParameters(FamilyParameters):
    """What the families take that look up the training rows nearest to a text."""

    examples: NonNegativeInt = 10  #: How many of the nearest training rows to use.
    #: A sentence encoder that finds them; null compares TF-IDF vectors of character trigrams.
    checkpoint: str | None = None
    revision: str | None = None  #: As in `frozen`.
    prefix: str = ""  #: As in `frozen`.

    @model_validator(mode="after")
    def _has_no_collocations(self) -> Self:
        if self.collocations:
            raise ValueError("this family takes no collocations")
        return self


@dataclass(frozen=True)
class FamilySpec:
    target: str
    """The model's class, as `module:Class`."""
    parameters: type[FamilyParameters]
    version: int
    """Part of every job's key: raise it with any change that alters the family's predictions."""
    seconds_per_row: float = 0.01
    """For one epoch on a CPU, roughly. With `usual_epochs`, it tells which jobs to start first."""
    usual_epochs: int = 15
    scales_with_encoder: bool = True
    """Whether that rate is MiniLM's, and grows with the size of the model's `checkpoint`."""
    uses_device: bool = True
    fp16: bool = True
    exportable: bool = False
    """Whether its model has a `predictor`, as `niyet.inference.exported.Predictor` describes it."""
    engine_version: Callable[[], str] | None = None
    """For a family that runs another program: that program's version, also part of the key."""
    one_worker: bool = False
    """Whether a dataset's folds take turns in one process, to share its cache of vectors."""
    remote: bool = False
    """Whether it prompts a model at an endpoint. Its jobs take no core, and run one at a time."""
