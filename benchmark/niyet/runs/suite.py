"""A suite, models x datasets x folds x seeds: its YAML file, and the one `niyet init` writes."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, JsonValue, field_validator

from niyet.config import Section, find_config, read_yaml, validate
from niyet.data.card import builtin_cards
from niyet.data.dataset import Dataset
from niyet.data.escaping import quoted
from niyet.data.hub import PREFIX
from niyet.data.loading import supplied_folders
from niyet.data.perturbations import PERTURBATIONS
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, suggest
from niyet.files import BUILTIN
from niyet.models.search_space import SearchKeys
from niyet.results.schema import CONTRAST
from niyet.runs.train_sizes import TrainSize, parse_size

SUITES_FOLDER = BUILTIN / "configs"
Seed = Annotated[int, Field(ge=0, lt=2**32)]


class ModelChoice(SearchKeys):
    model: str  #: A built-in name, a model's YAML, `module:Class` or a Rasa `config.yml`.
    name: str | None = None  #: Shown in tables. Needed where one model appears twice.
    optional: bool = False  #: Exit with 0 even if its checkpoint can't be had.
    params: dict[str, JsonValue] = {}  #: Replace these of the model's own.


class DatasetChoice(ReadOptions):
    dataset: str  #: A built-in name, a file, a folder, a card or `hf:NAME`.
    name: str | None = None  #: Shown in tables.
    optional: bool = False  #: Exit with 0 even if it can't be had.


class MetricChoice(Section):
    metric: str  #: A name or a path, for Hugging Face's `evaluate`.
    name: str | None = None  #: Shown in tables.
    params: dict[str, JsonValue] = {}  #: Passed to the metric, such as `{average: micro}`.


def _list_of(key: str | None) -> Callable[[Any], Any]:
    """Lets one item stand for a list, and a bare name for `{key: name}`."""

    def expand(value: Any) -> Any:
        several = isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)
        items = value if several else [] if value is None else [value]
        return [{key: item} if key and isinstance(item, str | int) else item for item in items]

    return expand


def _sizes(given: Any) -> list[TrainSize]:
    return list(dict.fromkeys(map(parse_size, _list_of(None)(given))))


class SuiteFile(SearchKeys):
    description: str = ""  #: Free text.
    #: Each is a name, a path or a set of keys.
    models: Annotated[list[ModelChoice], BeforeValidator(_list_of("model"))] = []
    #: Each is a name, a path or a set of keys.
    datasets: Annotated[list[DatasetChoice], BeforeValidator(_list_of("dataset"))] = []
    #: Further scores. Each is a name, a path or a set of keys.
    metrics: Annotated[list[MetricChoice], BeforeValidator(_list_of("metric"))] = []
    split: Literal["cv", "official"] = "cv"  #: Cross-validate, or train on train and score test.
    folds: Annotated[int, Field(ge=2, le=100)] = 3  #: The number of folds.
    fold_seed: Seed = 0  #: Sets the folds.
    #: They seed the models, and never the folds.
    seeds: Annotated[list[Seed], BeforeValidator(_list_of(None)), Field(min_length=1)] = [0]
    retype: list[str] = []  #: The perturbations to score too, `contrast`, or `all`.
    #: For a learning curve: rows per intent, or percentages such as `25%`. Each holds the smaller.
    train_sizes: Annotated[list[TrainSize], BeforeValidator(_sizes)] = []

    @field_validator("retype", mode="before")
    @classmethod
    def _perturbations(cls, given: Any) -> list[str]:
        """`true` and `all` stand for every one."""
        names = {str(name).lower() for name in _list_of(None)(given)}
        known = [*PERTURBATIONS, CONTRAST]
        if unknown := sorted(names - {*known, "all", "true", "false"}):
            raise ValueError(f"unknown perturbation '{unknown[0]}'; {suggest(unknown[0], known)}")
        return [name for name in known if {name, "all", "true"} & names]


@dataclass(frozen=True)
class Origin:
    """Where a choice was made: for messages, and for the paths in it."""

    file: Path | None = None
    key: str = ""

    @property
    def folder(self) -> Path:
        return self.file.parent if self.file else Path()


@dataclass(frozen=True)
class Suite:
    settings: SuiteFile
    models: list[tuple[ModelChoice, Origin]]
    datasets: list[tuple[DatasetChoice, Origin]]
    metrics: list[tuple[MetricChoice, Origin]]
    file: Path | None = None


def read_suite(
    reference: str | os.PathLike[str] | None,
    models: Sequence[str] = (),
    datasets: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    reading: ReadOptions = DEFAULT_READ_OPTIONS,
) -> Suite:
    """All but `reference` come from the caller, and replace the file's."""
    path = find_config(os.fspath(reference), SUITES_FOLDER, "suite", Path()) if reference else None
    file = validate(SuiteFile, read_yaml(path), path) if path else SuiteFile()
    given = {key: value for key, value in (settings or {}).items() if value is not None}
    file = validate(SuiteFile, dict(file) | given, "")

    def numbered(key: str) -> list[tuple[Any, Origin]]:
        return [(item, Origin(path, f"{key}[{i}]")) for i, item in enumerate(getattr(file, key))]

    chosen_models = numbered("models")
    if models:
        # Naming one of the suite's own models keeps what the suite says about it.
        own = {
            choice.name or choice.model: (choice.model_copy(update={"optional": False}), origin)
            for choice, origin in chosen_models
        }
        chosen_models = [own.get(name) or (ModelChoice(model=name), Origin()) for name in models]
    named = [(DatasetChoice(dataset=name), Origin()) for name in datasets]
    chosen_datasets = [
        (choice.model_copy(update=reading.settings()), origin)
        for choice, origin in named or numbered("datasets")
    ]
    suite = Suite(file, chosen_models, chosen_datasets, numbered("metrics"), path)
    for key, flag in (("models", "--model"), ("datasets", "--data")):
        if not getattr(suite, key):
            if path:
                raise InputError(f"{path}: {key}: missing; list some there, or pass {flag}")
            raise InputError(f"no {key} to run: name a suite, such as quick, or pass {flag}")
    return suite


_TEMPLATE = """\
# {rows:,} rows and {intents:,} intents. `niyet audit` checks them, and `niyet run` takes this file.
description: {description}

datasets:
  - dataset: {reference}  # a path starts from this file's folder
{reading}
models:  # `niyet list models` shows them all
  - tfidf-svm                               # seconds on a CPU: the baseline to beat
  - {{model: minilm-frozen, optional: true}}  # optional: skipped if it can't be downloaded
  # - diet-fast                             # Rasa's DIET, which learns entities too
  # - {{model: minilm, params: {{epochs: 8}}}}  # fine-tuned; minutes on a CPU
  # - bert                                  # fine-tuned; wants a GPU

split: {split}
folds: 3  # for cv; an intent with fewer distinct texts is trained on, but not scored
seeds: [0]  # with several, scores allow for the luck of training
"""


def starter_suite(dataset: Dataset, reference: str, reading: ReadOptions, path: Path) -> str:
    splits = {row.split for row in dataset.rows}
    official = {"train", "test"} <= splits and None not in splits
    given = reading.settings()
    examples = {
        "text_column": "Cümle",
        "intent_column": "Niyet",
        "sheet": "Sayfa1",
        "encoding": "cp1254",
        "out_of_scope_label": "kapsam_dışı",
    }
    return _TEMPLATE.format(
        rows=len(dataset),
        intents=len(dataset.intents),
        description=quoted(f"Which model suits {dataset.name}?"),
        reference=quoted(_seen_from(path.parent, reference)),
        reading="".join(
            f"    {key}: {quoted(given[key])}\n" if key in given else f"    # {key}: {example}\n"
            for key, example in examples.items()
        ),
        split="official  # the data's own train and test parts; or cv"
        if official
        else "cv  # or official, for data with train and test parts",
    )


def _seen_from(folder: Path, reference: str) -> str:
    names = {*builtin_cards(), *supplied_folders()}
    path = Path(reference).expanduser()
    if reference in names or reference.startswith(PREFIX) or path.is_absolute():
        return reference
    relative = Path(os.path.relpath(path, folder.resolve())).as_posix()
    return f"./{relative}" if relative in names or relative.startswith(PREFIX) else relative
