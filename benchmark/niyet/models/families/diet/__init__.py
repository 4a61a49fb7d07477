"""DIET (Bunk et al., 2020) in PyTorch. docs/reference/models.md compares it with Rasa's."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from niyet.models.families import FamilyParameters, FamilySpec, Fraction
from niyet.models.nn.parameters import Casing, PooledParameters, Pooling


class DietParameters(FamilyParameters):
    """The names and defaults are those of Rasa's default pipeline, down to the marked line."""

    epochs: PositiveInt = 100  #: Passes over the training rows.
    #: A size, or a growing one.
    batch_size: PositiveInt | tuple[PositiveInt, PositiveInt] = (64, 256)
    batch_strategy: Literal["balanced", "sequence"] = "balanced"  #: `balanced` mixes intents.
    learning_rate: PositiveFloat = 0.001  #: Adam's learning rate.
    transformer_size: PositiveInt = 256  #: The transformer's width.
    number_of_transformer_layers: PositiveInt = 2  #: The transformer's depth.
    number_of_attention_heads: PositiveInt = 4  #: Must divide the width.
    embedding_dimension: PositiveInt = 20  #: The size of texts' and intents' vectors.
    dense_dimension: PositiveInt = 128  #: What the sparse features are projected to.
    drop_rate: Fraction = 0.2  #: Dropout.
    drop_rate_attention: Fraction = 0.0  #: Dropout on the attention weights.
    use_sparse_input_dropout: bool = True  #: Drop sparse features too.
    use_dense_input_dropout: bool = True  #: Drop their projections too.
    connection_density: Annotated[float, Field(gt=0, le=1)] = 0.2  #: The share of weights kept.
    regularization_constant: Annotated[float, Field(ge=0)] = 0.002  #: The L2 penalty.
    number_of_negative_examples: PositiveInt | None = 20  #: null scores all intents at once.
    constrain_similarities: bool = True  #: Add a sigmoid loss on the similarities.
    entity_recognition: bool = True  #: Learn the rows' entities; false trains sooner.
    use_masked_language_model: bool = False  #: Also predict masked tokens.
    max_ngram: PositiveInt = 4  #: The longest character n-gram.
    # Niyet's own.
    normalize: bool = False  #: Apply the normaliser.
    #: Rasa's, or one that splits at symbols and turns on the rules for suffixes and lookups.
    tokenizer: Literal["whitespace", "turkish"] = "whitespace"
    share_sparse_layer: bool = False  #: Tokens and the sentence use one sparse layer.
    sparse_drop_rate: Fraction | None = None  #: The sparse features' dropout; null is `drop_rate`.
    feed_forward_size: PositiveInt | None = None  #: null is four times `transformer_size`.
    decay_learning_rate: bool = False  #: Warm up for a tenth of training, then decay linearly.
    label_smoothing: Fraction = 0.0  #: For `number_of_negative_examples: null`.
    precision: Literal["auto", "fp32", "bf16"] = "auto"  #: The transformer's, in training.
    checkpoint: str | None = None  #: An encoder for dense features. A word is its subwords' mean.
    revision: str | None = None  #: As in `frozen`.
    casing: Casing = "auto"  #: As in `frozen`.
    strip_accents: bool | None = None  #: As in `frozen`.
    prefix: str = ""  #: As in `frozen`.
    pooling: Pooling = "cls"  #: For the sentence's dense features.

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
