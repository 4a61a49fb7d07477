"""The parameters of every family that has an encoder. Checking them imports no torch."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from niyet.config import Section
from niyet.models.families import FamilyParameters, Fraction

Casing = Literal["auto", "keep", "lower"]
Pooling = Literal["auto", "mean", "cls"]


class EncoderParameters(Section):
    checkpoint: str
    revision: str | None = None
    casing: Casing = "auto"
    strip_accents: bool | None = None
    prefix: str = ""
    max_length: Annotated[int, Field(ge=4)] = 128


class PooledParameters(EncoderParameters):
    pooling: Pooling = "auto"


class TrainingParameters(EncoderParameters, FamilyParameters):
    epochs: PositiveInt | None = None
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-5
    head_learning_rate: PositiveFloat = 5e-3
    warmup_steps: Annotated[int, Field(ge=0)] | None = None
    adam_epsilon: PositiveFloat = 1e-8
    weight_decay: Fraction = 0.01
    label_smoothing: Fraction = 0.1
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
