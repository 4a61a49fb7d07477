"""Niyet's own models: an encoder's layers and n-grams, mixed. `blend` fine-tunes it first."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from niyet.models.families import FamilyParameters, FamilySpec, Fraction
from niyet.models.nn.parameters import EncoderParameters, TrainingParameters


class InstantParameters(EncoderParameters, FamilyParameters):
    retired = ("mend_slips",)

    intent_names: bool = True  #: Each intent's name is one more example.
    slots: bool = True  #: Learn and predict the rows' entities.
    #: The n-gram SVM's share of the scores. null is fitted by `instant`, and fixed in `blend`.
    ngram_weight: Annotated[float, Field(ge=0, le=1)] | None = None


class BlendParameters(TrainingParameters, InstantParameters):
    epochs: PositiveInt | None = None  #: null is 7, or fewer with over 100 rows an intent.
    learning_rate: PositiveFloat = 1e-4  #: The encoder's peak rate.
    word_dropout: Fraction = 0.15  #: The fraction of tokens blanked in training.
    word_noise: Annotated[float, Field(ge=0)] = 0.15  #: Noise on the token embeddings.


INSTANT = FamilySpec(
    f"{__name__}.model:Instant",
    InstantParameters,
    version=3,
    seconds_per_row=0.004,
    usual_epochs=1,
    exportable=True,
)
FAMILY = FamilySpec(
    f"{__name__}.tuned:Blend", BlendParameters, version=6, usual_epochs=7, exportable=True
)
