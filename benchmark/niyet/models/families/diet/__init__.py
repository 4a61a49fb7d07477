"""DIET (Bunk et al., 2020) in PyTorch. docs/rasa.md lists where it differs from Rasa's."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from niyet.models.families import FamilyParameters, FamilySpec, Fraction
from niyet.models.nn.parameters import Casing, PooledParameters, Pooling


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


FAMILY = FamilySpec(
    f"{__name__}.model:Diet",
    DietParameters,
    version=4,
    seconds_per_row=0.0006,
    usual_epochs=100,
    scales_with_encoder=False,
    fp16=False,
)
