"""The bodies of Niyet's own routes. Their docstrings are the OpenAPI document's descriptions."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, model_validator
from pydantic_core import PydanticCustomError

from niyet.data.dataset import Entity
from niyet.inference.classifier import Prediction
from niyet.inference.fallback import Reason
from niyet.inference.inputs import MAX_CHARACTERS

MAX_TEXTS = 256
Text = Annotated[str, Field(max_length=MAX_CHARACTERS)]
# An annotated function would replace the entity's schema with that of its result.
FoundEntity = Annotated[Entity, PlainSerializer(lambda entity: entity.fields())]


class PredictRequest(BaseModel):
    """Either `text` or `texts`."""

    model_config = ConfigDict(strict=True, extra="forbid")

    text: Text | None = None
    texts: Annotated[list[Text], Field(max_length=MAX_TEXTS, fail_fast=True)] | None = None
    top: int = Field(3, ge=1, description="Intents to list for each text.")
    threshold: float | None = Field(None, ge=0, le=1, description="In place of the saved one.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.text is None) == (self.texts is None):
            raise PydanticCustomError("text_or_texts", 'give either "text" or "texts"')
        return self


class ScoredIntent(BaseModel):
    intent: str
    confidence: float


class PredictResponse(BaseModel):
    """What `niyet predict --format json` gives for the text."""

    text: str
    intent: str = Field(description="The most probable intent, even when the model falls back.")
    confidence: float
    fallback: bool = Field(description="The model abstains, so `intent` shouldn't be acted on.")
    top: list[ScoredIntent]
    entities: list[FoundEntity] = Field(
        description="With a role and a group only if they have one."
    )
    reason: Reason | None = Field(description="Why it falls back.")

    @classmethod
    def of(cls, prediction: Prediction) -> Self:
        top = [{"intent": intent, "confidence": value} for intent, value in prediction.top]
        return cls.model_validate(vars(prediction) | {"top": top})


class BatchResponse(BaseModel):
    """In the order of `texts`."""

    predictions: list[PredictResponse]


class ModelDescription(BaseModel):
    name: str
    family: str
    intents: list[str]
    threshold: float = Field(description="The confidence below which it falls back.")
    rows: int = Field(description="How many rows it was trained on.")


class Health(BaseModel):
    status: Literal["ok"]


class ErrorResponse(BaseModel):
    detail: str
