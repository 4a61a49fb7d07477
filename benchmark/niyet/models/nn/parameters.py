"""The parameters of every family that has an encoder. Checking them imports no torch."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from niyet.config import Section
from niyet.models.families import FamilyParameters, Fraction

Casing = Literal["auto", "keep", "lower"]
Pooling = Literal["auto", "mean", "cls"]


class EncoderParameters(Section):
    checkpoint: str  #: A name on the Hugging Face Hub, or a folder.
    revision: str | None = None  #: A branch, tag or commit; null is the latest.
    #: The tokenizer's; `lower` is Turkish, and `auto` follows the vocabulary.
    casing: Casing = "auto"
    strip_accents: bool | None = None  #: Read `çocuk` as `cocuk`; null is as in pretraining.
    prefix: str = ""  #: Put before each text, such as `"query: "` for E5.
    max_length: Annotated[int, Field(ge=4)] = 128  #: In tokens; longer texts are cut.


class PooledParameters(EncoderParameters):
    pooling: Pooling = "auto"  #: `auto` follows sentence-transformers' modules, or takes the mean.


class TrainingParameters(EncoderParameters, FamilyParameters):
    #: null is 70 / √(rows per intent), and enough for 150 steps, from 3 to 30. With `pooling: mean`
    #: it is at most 10 epochs or 100 steps, whichever is more.
    epochs: PositiveInt | None = None
    batch_size: PositiveInt = 32  #: Rows in a step.
    learning_rate: PositiveFloat = 5e-5  #: The encoder's peak rate.
    head_learning_rate: PositiveFloat = 5e-3  #: The output layer's peak rate.
    warmup_steps: Annotated[int, Field(ge=0)] | None = None  #: null is a tenth of the steps.
    adam_epsilon: PositiveFloat = 1e-8  #: AdamW's epsilon.
    weight_decay: Fraction = 0.01  #: AdamW's, on matrices other than the token embeddings.
    label_smoothing: Fraction = 0.1  #: The share of the target that is spread over all intents.
    #: `auto` is bf16 where a GPU or CPU has it natively, fp16 on an older GPU, and otherwise fp32.
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
