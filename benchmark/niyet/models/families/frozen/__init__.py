"""A frozen sentence encoder under a linear head."""

from pydantic import PositiveFloat

from niyet.models.families import FamilyParameters, FamilySpec
from niyet.models.nn.parameters import PooledParameters


class FrozenParameters(PooledParameters, FamilyParameters):
    normalize: bool = True  #: Apply the normaliser.
    c: PositiveFloat = 1.0  #: Higher fits the training rows more closely.


FAMILY = FamilySpec(
    f"{__name__}.model:FrozenEncoder",
    FrozenParameters,
    version=3,
    seconds_per_row=0.002,
    usual_epochs=1,
    one_worker=True,
    exportable=True,
)
