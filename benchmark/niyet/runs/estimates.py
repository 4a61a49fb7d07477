"""How long the pending jobs of a run will take."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from niyet.models.families import FamilySpec
from niyet.models.nn.checkpoints import local_config
from niyet.models.registry import builtin_family
from niyet.models.spec import ModelSpec
from niyet.results.schema import JobRecord
from niyet.results.store import Store
from niyet.runs.jobs import Job

_MINILM_LAYERS, _MINILM_WIDTH, _BERT_WIDTH = 12, 384, 768
# Seconds a step with 12 layers, since on a card a step's rows hardly matter. These are the fits in
# docs/gpus.md, heads and all: BERT's on scld-synth, and the others' on MASSIVE.
_H100_RATES = {"finetune": 15 / 2500, "blend": 102 / 2520, "instant": 84 / 360, "diet": 60 / 3840}
_USUAL_BATCH = 32
# On that machine, a model's first job took 12 s more than the others, and each 1 s beside its fit.
_H100_START_SECONDS, _H100_JOB_SECONDS = 12, 1


@dataclass(frozen=True)
class TimeEstimate:
    """For all of one model's pending jobs, one after another."""

    model: str
    seconds: float | None
    basis: Literal["stored jobs", "family rate", "H100 rate"] | None
    """None for a custom class that hasn't run on this hardware."""
    other_seconds: float = 0
    """Beside training: starting processes, predicting and saving. Known only for a GPU."""


def rough_seconds(job: Job) -> float:
    """On a CPU or an H100, before anything has been measured."""
    model, family = job.model, builtin_family(job.model.family)
    shape = encoder_shape(model) if family and family.scales_with_encoder else None
    layers, width = shape or (_MINILM_LAYERS, _MINILM_WIDTH)
    # The time goes to matrix products, but on a card narrow ones take as long as BERT's.
    wider = max(width / _BERT_WIDTH, 1) if _has_h100_rate(model) else width / _MINILM_WIDTH
    size = layers / _MINILM_LAYERS * wider**2
    return _at_family_rate(model, model.params, job.training_rows) * size


def encoder_shape(model: ModelSpec) -> tuple[int, int] | None:
    """The layers and the width of a built-in family's checkpoint, where its config has them."""
    if not model.params.get("checkpoint"):
        return None
    match local_config(model.params["checkpoint"], model.params.get("revision")):
        case {"num_hidden_layers": int(layers), "hidden_size": int(width)} | {
            "n_layers": int(layers),
            "dim": int(width),
        }:
            return layers, width
    return None


def _has_h100_rate(model: ModelSpec) -> bool:
    return model.device == "cuda" and model.family in _H100_RATES


def _at_family_rate(model: ModelSpec, params: Mapping[str, Any], rows: int) -> float:
    spec = builtin_family(model.family) or FamilySpec  # its defaults, for a custom class
    rate, epochs = spec.seconds_per_row, params.get("epochs")
    if _has_h100_rate(model):  # DIET's batches grow, from one size to another
        rate = _H100_RATES[model.family] / float(np.mean(params.get("batch_size") or _USUAL_BATCH))
    return rate * (epochs if isinstance(epochs, int) else spec.usual_epochs) * rows


def estimate_times(
    pending: Sequence[Job],
    trials: Sequence[Job],
    store: Store,
    ran_alike: Callable[[Job, JobRecord], bool],
) -> list[TimeEstimate]:
    """The family's rough rate, scaled to what the model's stored jobs and `trials` really took.

    `ran_alike` says whether a stored job had the hardware that a pending one will get.
    """
    estimates = []
    for name, model in {job.model.name: job.model for job in pending}.items():
        family = builtin_family(model.family)
        if family and family.remote:
            continue
        own = [job for job in pending if job.model.name == name]
        starts = len({(job.model.identity, job.benchmark) for job in own})
        other = starts * _H100_START_SECONDS + len(own) * _H100_JOB_SECONDS
        other *= model.device == "cuda"
        stored = [one for one in _timed(model, trials, store) if ran_alike(own[0], one[0])]
        # A time that was taken beside other jobs is too long, but better than none.
        if stored := [one for one in stored if not one[0].shared_costs] or stored:
            _, taken, expected = zip(*stored, strict=True)
            # The stored jobs' times already reflect the encoder's size.
            rough = sum(_at_family_rate(model, j.model.params, j.training_rows) for j in own)
            seconds = rough * sum(taken) / sum(expected)
            estimates.append(TimeEstimate(name, seconds, "stored jobs", other))
        elif family:
            basis: Any = "H100 rate" if _has_h100_rate(model) else "family rate"
            estimates.append(TimeEstimate(name, sum(map(rough_seconds, own)), basis, other))
        else:
            estimates.append(TimeEstimate(name, None, None))
    return estimates


def _timed(
    model: ModelSpec, trials: Sequence[Job], store: Store
) -> Iterator[tuple[JobRecord, float, float]]:
    """Each stored job of that name whose fit was timed: that time, and the family's rough one."""
    params_of = {one.key: one.model.params for one in trials if one.model.name == model.name}
    for entry in store.entries():
        if (entry.model, entry.family) == (model.name, model.family):
            params_of |= {key: entry.params for keys in entry.jobs.values() for key in keys}
    for key, params in params_of.items():
        record = result.record if (result := store.job(key)) else None
        if record and record.costs and record.costs.fit_seconds and record.training_rows:
            used = {**params, **(record.search.chosen if record.search else {})}
            rough = _at_family_rate(model, used, record.training_rows)
            yield record, record.costs.fit_seconds, rough
