"""The built-in families' parameters, apart from the families so that checking them is quick."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt, model_validator

from niyet.collocations.query import FeatureQuery
from niyet.config import Section

Casing = Literal["auto", "keep", "lower"]
Pooling = Literal["auto", "mean", "cls"]
Fraction = Annotated[float, Field(ge=0, lt=1)]


def _ascending(span: tuple[int, int]) -> tuple[int, int]:
    if span[0] > span[1]:
        raise ValueError(f"should be [shortest, longest], not {list(span)}")
    return span


NgramRange = Annotated[tuple[PositiveInt, PositiveInt], AfterValidator(_ascending)]


class FamilyParameters(Section):
    """What every built-in family takes."""

    collocations: FeatureQuery | None = None


class TfidfParameters(FamilyParameters):
    normalize: bool = True
    word_ngrams: NgramRange | None = (1, 2)
    char_ngrams: NgramRange | None = (2, 5)
    c: PositiveFloat = 1.0

    @model_validator(mode="after")
    def _has_features(self) -> "TfidfParameters":
        if not (self.word_ngrams or self.char_ngrams):
            raise ValueError("needs word_ngrams, char_ngrams or both")
        return self


class EncoderParameters(Section):
    checkpoint: str
    revision: str | None = None
    casing: Casing = "auto"
    strip_accents: bool | None = None
    prefix: str = ""
    max_length: Annotated[int, Field(ge=4)] = 128


class PooledParameters(EncoderParameters):
    pooling: Pooling = "auto"


class FrozenParameters(PooledParameters, FamilyParameters):
    normalize: bool = True
    c: PositiveFloat = 1.0


PRESETS: dict[str, dict[str, Any]] = {
    "thesis": {
        "normalize": False,
        "epochs": 50,
        "batch_size": 32,
        "learning_rate": 2e-5,
        "head_learning_rate": 2e-5,
        "warmup_steps": 100,
        "adam_epsilon": 1e-5,
        "weight_decay": 0.0,
        "label_smoothing": 0.0,
    }
}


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


class FinetuneParameters(TrainingParameters):
    preset: Literal["thesis"] | None = Field(default=None, exclude=True)
    normalize: bool = True
    tuned_path: bool = True

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return PRESETS.get(str(given.get("preset")), {}) | given


class BlendParameters(TrainingParameters):
    epochs: PositiveInt | None = 7
    word_dropout: Fraction = 0.15
    word_noise: Annotated[float, Field(ge=0)] = 0.15
    slots: bool = True
    intent_names: bool = True
    mend_slips: bool = True
    ngram_weight: Annotated[float, Field(ge=0, le=1)] = 0.25


class RasaParameters(FamilyParameters):
    config: str | None = None
    epochs: PositiveInt | None = None
    entity_recognition: bool | None = None


class DietParameters(FamilyParameters):
    """The names and defaults are those of Rasa's default pipeline, down to the marked line."""

    epochs: PositiveInt = 100
    batch_size: PositiveInt | tuple[PositiveInt, PositiveInt] = (64, 256)
    batch_strategy: Literal["balanced", "sequence"] = "balanced"
    learning_rate: PositiveFloat = 0.001
    transformer_size: PositiveInt = 256
    number_of_transformer_layers: PositiveInt = 2
    number_of_attention_heads: PositiveInt = 4
    embedding_dimension: PositiveInt = 20
    dense_dimension: PositiveInt = 128
    drop_rate: Fraction = 0.2
    drop_rate_attention: Fraction = 0.0
    use_sparse_input_dropout: bool = True
    use_dense_input_dropout: bool = True
    connection_density: Annotated[float, Field(gt=0, le=1)] = 0.2
    regularization_constant: Annotated[float, Field(ge=0)] = 0.002
    number_of_negative_examples: PositiveInt | None = 20
    constrain_similarities: bool = True
    entity_recognition: bool = True
    use_masked_language_model: bool = False
    max_ngram: PositiveInt = 4
    # Niyet's own.
    normalize: bool = False
    tokenizer: Literal["whitespace", "turkish"] = "whitespace"
    share_sparse_layer: bool = False
    sparse_drop_rate: Fraction | None = None
    feed_forward_size: PositiveInt | None = None
    decay_learning_rate: bool = False
    label_smoothing: Fraction = 0.0
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    checkpoint: str | None = None
    revision: str | None = None
    casing: Casing = "auto"
    strip_accents: bool | None = None
    prefix: str = ""
    pooling: Pooling = "cls"

    @model_validator(mode="after")
    def _heads_divide_the_width(self) -> "DietParameters":
        if self.transformer_size % self.number_of_attention_heads:
            raise ValueError("transformer_size must be a multiple of number_of_attention_heads")
        return self

    def encoder(self) -> PooledParameters | None:
        """Where the dense features come from, if there are any."""
        own = self.model_dump(include=set(PooledParameters.model_fields))
        return PooledParameters(**own) if self.checkpoint else None
