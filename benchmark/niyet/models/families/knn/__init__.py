"""A vote of the nearest training rows: the control for an LLM that is shown those rows."""

from pydantic import PositiveInt

from niyet.models.families import FamilySpec, NeighbourParameters


class KnnParameters(NeighbourParameters):
    examples: PositiveInt = 10  #: How many of the nearest training rows vote.


FAMILY = FamilySpec(
    f"{__name__}.model:NearestNeighbours",
    KnnParameters,
    version=1,
    seconds_per_row=0.0001,
    usual_epochs=1,
    one_worker=True,
    uses_device=False,
)
