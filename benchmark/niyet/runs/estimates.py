"""How long the pending jobs of a run will take to train."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from niyet.models.families import FamilySpec
from niyet.models.nn.checkpoints import local_config
from niyet.models.registry import BUILTINS, builtin_family
from niyet.results.schema import JobRecord
from niyet.results.store import Store
from niyet.runs import costs
from niyet.runs.jobs import Job

_MINILM_SIZE = 12 * 384**2


@dataclass(frozen=True)
class TimeEstimate:
    """For all of one model's pending jobs, one after another."""

    model: str
    seconds: float | None
    basis: Literal["stored jobs", "family rate"] | None
    """None for a custom class that hasn't run on this hardware."""


def rough_seconds(job: Job) -> float:
    """On a CPU, before anything has been measured."""
    model = job.model
    return _at_family_rate(model.family, model.params, job.training_rows) * _encoder_size(job)


def _encoder_size(job: Job) -> float:
    """As a multiple of MiniLM's. The time goes to matrix products: layers x width squared."""
    family, params = builtin_family(job.model.family), job.model.params
    if not (family and family.scales_with_encoder and params.get("checkpoint")):
        return 1.0
    match local_config(params["checkpoint"], params.get("revision")):
        case {"num_hidden_layers": int(layers), "hidden_size": int(width)} | {
            "n_layers": int(layers),
            "dim": int(width),
        }:
            return layers * width**2 / _MINILM_SIZE
    return 1.0


def _at_family_rate(family: str, params: Mapping[str, Any], rows: int) -> float:
    spec = builtin_family(family) or FamilySpec  # its defaults, for a custom class
    epochs = params.get("epochs")
    return spec.seconds_per_row * (epochs if isinstance(epochs, int) else spec.usual_epochs) * rows


def estimate_times(
    pending: Sequence[Job], trials: Sequence[Job], store: Store, runs_here: bool
) -> list[TimeEstimate]:
    """The family's rough rate, scaled to what the model's stored jobs and `trials` really took."""
    estimates = []
    for name, model in {job.model.name: job.model for job in pending}.items():
        own = [job for job in pending if job.model.name == name]
        hardware = costs.hardware(model.device) if runs_here else None
        taken = expected = 0.0
        for params, record in _stored(name, model.family, trials, store):
            seconds = record.costs.fit_seconds if record.costs else None
            if seconds is not None and record.training_rows and record.hardware == hardware:
                taken += seconds
                expected += _at_family_rate(model.family, params, record.training_rows)
        if expected:
            # The stored jobs' times already reflect the encoder's size.
            rough = sum(_at_family_rate(model.family, j.model.params, j.training_rows) for j in own)
            estimates.append(TimeEstimate(name, rough * taken / expected, "stored jobs"))
        elif model.family in BUILTINS:
            estimates.append(TimeEstimate(name, sum(map(rough_seconds, own)), "family rate"))
        else:
            estimates.append(TimeEstimate(name, None, None))
    return estimates


def _stored(
    name: str, family: str, trials: Sequence[Job], store: Store
) -> Iterator[tuple[Mapping[str, Any], JobRecord]]:
    params_of = {trial.key: trial.model.params for trial in trials if trial.model.name == name}
    for entry in store.entries():
        if (entry.model, entry.family) == (name, family):
            params_of |= {key: entry.params for keys in entry.jobs.values() for key in keys}
    for key, params in params_of.items():
        if result := store.job(key):
            search = result.record.search
            yield {**params, **(search.chosen if search else {})}, result.record
