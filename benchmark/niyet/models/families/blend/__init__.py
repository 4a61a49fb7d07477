"""Niyet's own model: the family `instant`, on an encoder that is fine-tuned first."""

from typing import Annotated

from pydantic import Field, PositiveInt

from niyet.models.blending import BlendingParameters
from niyet.models.families import FamilySpec, Fraction
from niyet.models.nn.parameters import TrainingParameters


class BlendParameters(TrainingParameters, BlendingParameters):
    epochs: PositiveInt | None = 7  #: null is as for `finetune` with `pooling: cls`.
    word_dropout: Fraction = 0.15  #: The fraction of tokens blanked in training.
    word_noise: Annotated[float, Field(ge=0)] = 0.15  #: On embeddings, in standard deviations.


FAMILY = FamilySpec(f"{__name__}.model:Blend", BlendParameters, version=5)
