"""Fits a `BlendPredictor`, on an encoder that is frozen or was fine-tuned first."""

from typing import Annotated

from pydantic import Field

from niyet.models.families import FamilyParameters
from niyet.models.nn.parameters import EncoderParameters


class BlendingParameters(EncoderParameters, FamilyParameters):
    retired = ("mend_slips",)

    intent_names: bool = True  #: Each intent's name is one more example.
    slots: bool = True  #: Learn and predict the rows' entities.
    #: The n-gram SVM's share of the scores. null is fitted by `instant`, and fixed in `blend`.
    ngram_weight: Annotated[float, Field(ge=0, le=1)] | None = None
