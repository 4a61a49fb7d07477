"""What a results folder holds. docs/reference/outputs.md describes the files."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import BaseModel

if TYPE_CHECKING:  # the light install scores without it
    import pyarrow as pa

FORMAT_VERSION = 3
TOP_LABELS = 5
TURKISH = "tr"
TYPED = "typed:"
"""With the name of a perturbation after it, names the prediction set of the perturbed test rows."""
OUT_OF_SCOPE = "oos"
CONTRAST = "contrast"
"""The set of the contrast pairs: each text, and then its edit."""
NONE = "(none)"
"""The stored label of an answer that no intent fits."""
NO_PREDICTION = "(no answer)"
"""The stored label of an answer that is missing, or is no intent."""
LOSS = "loss"
TIMES = ("fit_seconds", "latency_ms", "latency_p95_ms", "texts_per_second")
"""The costs that other jobs on the machine can change."""


class StoredRecord(BaseModel):
    format_version: int = FORMAT_VERSION


class Costs(BaseModel):
    """None for what this job couldn't measure rightly."""

    fit_seconds: float | None
    latency_ms: float | None
    latency_p95_ms: float | None
    texts_per_second: float | None
    size_bytes: int | None
    peak_memory_bytes: int | None
    peak_gpu_memory_bytes: int | None


class TrialRecord(BaseModel):
    params: dict[str, Any]
    """The searched ones."""
    score: float | None
    """None if it failed."""
    seconds: float | None


class SearchRecord(BaseModel):
    metric: str
    scored_on: Literal["dev", "train"]
    """The dev part, or a held-out part of the fold's training rows."""
    trials: list[TrialRecord]
    chosen: dict[str, Any]


class JobRecord(StoredRecord):
    key: str
    seed: int
    precision: str | None
    device: str | None
    hardware: str | None
    versions: dict[str, str]
    costs: Costs | None
    """None, like the device and the hardware, for predictions that were made elsewhere."""
    warnings: list[str]
    micro_batches: int = 1
    """Into how many parts each training batch was cut, to fit in memory."""
    training_rows: int | None = None
    extra_sets: dict[str, str] = {}
    """The prediction sets beside `test`, each with a stamp that changes with its texts."""
    version_1_costs: Costs | None = None
    """All that a job of format 1 recorded, some of which isn't its model's."""
    search: SearchRecord | None = None
    history: dict[str, list[float | None]] = {}
    """What the model logged, in order, such as `loss` by epoch. None wasn't a finite number."""
    shared_costs: list[str] = []
    """The costs that were measured while other jobs shared the machine."""

    def shared(self, costs: Collection[str] = TIMES) -> Self:
        """With those of the costs that it has marked as shared."""
        known = self.costs.model_dump(exclude_none=True) if self.costs else {}
        marked = [name for name in known if name in costs or name in self.shared_costs]
        return self.model_copy(update={"shared_costs": marked})


@dataclass(frozen=True)
class JobResult:
    record: JobRecord
    predictions: "pa.Table"


class FoldRecord(BaseModel):
    """Positions in `row_ids`. The fold trained on every row that isn't listed."""

    test: list[int]
    dev: list[int]
    unused: list[int]


class BenchmarkRecord(StoredRecord):
    fingerprint: str
    row_ids: list[str]
    groups: list[int]
    folds: list[FoldRecord]
    unscored_intents: list[str]
    leaked_rows: int


class Entry(StoredRecord):
    """One model on one benchmark: its names, and the jobs that make it complete."""

    model: str
    family: str
    params: dict[str, Any]
    search: dict[str, Any] | None = None
    """The searched space. With one, `params` are those of the first trial."""
    trials: int | None = None
    identity: str
    dataset: str
    model_written: bool
    language: str = TURKISH
    drawn_from: str | None = None
    """The dataset that this one is a part or a sample of."""
    protocol: str
    """The folds, in words."""
    split: Literal["cv", "official"] | None
    """None for a protocol of format 1 that isn't known."""
    folds: int | None = None
    fold_seed: int | None = None
    benchmark: str
    jobs: dict[int, list[str]]
    """For each seed, a key per fold."""
    requested_at: str
    extra_metrics: dict[str, dict[int, float]] = {}
    """For each metric from `evaluate`, a value per seed."""
    self_reported: bool = False
    """The predictions were made elsewhere and imported, so their costs are unknown."""
    data: dict[str, Any] | None = None
    """The dataset as the suite chose it, such as {"dataset": "xsid-tr"}."""
    train_size: int | float | None = None
    """The training rows: so many per intent, or a fraction of them; None is all of them."""

    @property
    def search_keys(self) -> dict[str, Any]:
        """As the model's YAML has them."""
        return {"search": self.search, "trials": self.trials} if self.search else {}

    @property
    def split_mark(self) -> str:
        """After a dataset's name, it tells the official split from cross-validation."""
        return "+official" if self.split == "official" else ""

    @property
    def settings(self) -> dict[str, Any] | None:
        """The suite settings that give these folds, where they are known."""
        if self.split == "official":
            return {"split": self.split}
        settings = {"split": self.split, "folds": self.folds, "fold_seed": self.fold_seed}
        return None if None in settings.values() else settings
