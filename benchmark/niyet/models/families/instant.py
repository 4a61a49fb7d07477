"""Niyet's quickest good model: a frozen encoder's layers and n-grams, predicting together."""

from niyet.models.blending import BlendingParameters
from niyet.models.families import FamilySpec

FAMILY = FamilySpec(
    "niyet.models.blending.model:BlendingModel",
    BlendingParameters,
    version=2,
    seconds_per_row=0.004,
    usual_epochs=1,
)
