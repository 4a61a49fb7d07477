"""Niyet's own model: a fine-tuned sentence encoder and an n-gram SVM, predicting together."""

from typing import Annotated

from pydantic import Field, PositiveInt

from niyet.models.families import FamilySpec, Fraction
from niyet.models.nn.parameters import TrainingParameters


class BlendParameters(TrainingParameters):
    epochs: PositiveInt | None = 7
    word_dropout: Fraction = 0.15
    word_noise: Annotated[float, Field(ge=0)] = 0.15
    slots: bool = True
    intent_names: bool = True
    mend_slips: bool = True
    ngram_weight: Annotated[float, Field(ge=0, le=1)] = 0.25


FAMILY = FamilySpec(f"{__name__}.model:Blend", BlendParameters, version=3)
