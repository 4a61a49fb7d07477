"""Fine-tunes any Hugging Face encoder, with sequence packing where its architecture is known."""

from typing import Any, Literal

from pydantic import Field, PositiveInt, model_validator

from niyet.models.families import FamilySpec
from niyet.models.nn.parameters import Pooling, TrainingParameters

PRESETS: dict[str, dict[str, Any]] = {
    "thesis": {
        "normalize": False,
        "pooling": "cls",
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


class FinetuneParameters(TrainingParameters):
    retired = ("calibrate",)

    #: Starts from the thesis's recipe. Parameters beside it replace its values.
    preset: Literal["thesis"] | None = Field(default=None, exclude=True)
    normalize: bool = True  #: Apply the normaliser.
    tuned_path: bool = True  #: Use sequence packing, where the architecture has it.
    pooling: Pooling = "auto"  #: `auto` is `mean` with sequence packing, and otherwise `cls`.
    #: null is 32, or 16 with `pooling: mean` on under 2,000 rows.
    batch_size: PositiveInt | None = None  # type: ignore[assignment]  # settled before training

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, given: dict[str, Any]) -> dict[str, Any]:
        return PRESETS.get(str(given.get("preset")), {}) | given


FAMILY = FamilySpec(
    f"{__name__}.model:FinetunedEncoder", FinetuneParameters, version=6, exportable=True
)
