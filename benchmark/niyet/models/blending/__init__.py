"""Fits a `BlendPredictor`, on an encoder that is frozen or was fine-tuned first."""

from typing import Annotated

from pydantic import Field

from niyet.models.families import FamilyParameters
from niyet.models.nn.parameters import EncoderParameters


class BlendingParameters(EncoderParameters, FamilyParameters):
    retired = ("mend_slips",)

    intent_names: bool = True
    slots: bool = True
    ngram_weight: Annotated[float, Field(ge=0, le=1)] | None = None
