"""The command that runs one entry again, with all that the rerun needs, and what it says."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, JsonValue, field_validator

from niyet.config import Section, validate
from niyet.data.escaping import quoted
from niyet.errors import InputError
from niyet.report.endpoints import why_not_rerun
from niyet.report.labels import PERTURBATION_LABELS
from niyet.report.leaderboard.columns import header
from niyet.report.privacy import without_paths
from niyet.report.tables import Table
from niyet.report.text import percent, points
from niyet.results.groups import EntryResults
from niyet.results.schema import TYPED
from niyet.runs.suite import DatasetChoice
from niyet.scoring.claims import claimed_scores, headline

_MODEL = "model.yaml"
_MAX_SHOWN_BYTES = 100_000


class PortableEntry(Section):
    """An entry without its predictions, as `niyet reproduce` takes it."""

    format_version: Literal[1]
    model: str
    family: str
    params: dict[str, JsonValue]
    search: dict[str, JsonValue] | None = None
    trials: int | None = None
    data: DatasetChoice
    split: Literal["cv", "official"]
    folds: int = Field(3, ge=2, le=100)
    fold_seed: int = Field(0, ge=0, lt=2**32)
    seeds: list[int]
    retype: list[str]
    identity: str
    """Hashes the parameters with the family's version, so it shows when that has changed."""
    benchmark: str
    """Hashes the rows and the folds."""
    scores: dict[str, float]

    @field_validator("scores")
    @classmethod
    def _can_be_checked(cls, scores: dict[str, float]) -> dict[str, float]:
        if not headline(scores) or not all(0 <= value <= 1 for value in scores.values()):
            raise ValueError("should hold accuracy or an F1, as fractions")
        return scores


@dataclass(frozen=True)
class Recipe:
    files: dict[str, str]
    """The config, to read or adapt, and a submission's own files, which the command needs."""
    command: str | None
    """None for predictions that were made elsewhere, by an endpoint, or on unknown folds."""


@dataclass(frozen=True)
class Rerun:
    """What `reproduce` found.

    Attributes
    ----------
    model, family, dataset : str
        Their names.
    published, scores : dict of str to float
        The entry's scores and the rerun's, as fractions.
    changed : bool
        Whether the family's version, or a file that the model reads, has changed since.
    ok : bool
        Whether accuracy, macro F1, weighted F1 and each perturbed accuracy came within one point.
    """

    model: str
    family: str
    dataset: str
    published: dict[str, float]
    scores: dict[str, float]
    changed: bool
    ok: bool


def recipe_of(loaded: EntryResults) -> Recipe:
    entry = loaded.entry
    if entry.self_reported or entry.settings is None:
        return Recipe({}, None)
    params, search_keys = without_paths(entry.params), without_paths(entry.search_keys)
    model = _yaml({"name": entry.model, "family": entry.family, **search_keys})
    files = {_MODEL: model + (f"params:\n{_yaml(params, '  ')}" if params else "")}
    for path in loaded.credit.included:
        if path.stat().st_size <= _MAX_SHOWN_BYTES:
            files[path.name] = path.read_text(encoding="utf-8", errors="replace")
    if why_not_rerun(entry.family, [entry.params, entry.search]):
        return Recipe(files, None)
    scores = claimed_scores(loaded.runs)
    portable = {
        "format_version": 1,
        "model": entry.model,
        "family": entry.family,
        "params": params,
        **search_keys,
        "data": without_paths({"dataset": entry.dataset, **(entry.data or {})}),
        **entry.settings,
        "seeds": list(entry.jobs),
        "retype": [
            n for n in loaded.typical.perturbed if all(n in r.perturbed for r in loaded.runs)
        ],
        "identity": entry.identity,
        "benchmark": entry.benchmark,
        "scores": headline(scores) | {name: scores[name] for name in scores.keys() & {"span_f1"}},
    }
    # With no apostrophe inside, the argument is one quoted word in PowerShell too.
    text = quoted(portable).replace("'", r"\u0027")
    return Recipe(files, shlex.join(["niyet", "reproduce", text]))


def read_portable(text: str) -> PortableEntry:
    try:
        content = json.loads(text)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise InputError("that is no entry; copy the whole command from a model's view on the page")
    version = content.get("format_version")
    if isinstance(version, int) and version > 1:
        raise InputError("the entry was written by a newer release of Niyet; upgrade to run it")
    return validate(PortableEntry, content, "the entry")


def _yaml(fields: Mapping[str, Any], indent: str = "") -> str:
    """JSON values are YAML too, and no text in them can be taken for anything else."""
    lines = ((key if key.isidentifier() else quoted(key), quoted(v)) for key, v in fields.items())
    return "".join(f"{indent}{key}: {value}\n" for key, value in lines)


def rerun_table(rerun: Rerun) -> Table:
    rows = [
        [
            *(_label(name), percent(stated), percent(rerun.scores.get(name))),
            points(rerun.scores[name] - stated) if name in rerun.scores else "",
        ]
        for name, stated in rerun.published.items()
    ]
    notes = [
        "Reproduced, to within a point." if rerun.ok else "Not reproduced: over a point apart."
    ]
    if rerun.changed:
        notes.append(
            f"The version of the {rerun.family} family, or a file that the model reads, has "
            "changed since the entry was run, so its scores may differ."
        )
    headers = ["Score", "Published", "Rerun", "Difference"]
    return Table(f"{rerun.model} on {rerun.dataset}", headers, rows, notes, (0,))


def _label(name: str) -> str:
    if not name.startswith(TYPED):
        return header(name)
    perturbation, _, metric = name.removeprefix(TYPED).partition(":")
    return f"{header(metric)}, {PERTURBATION_LABELS.get(perturbation, perturbation).lower()}"
