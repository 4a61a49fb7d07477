"""Metrics from Hugging Face's `evaluate`.

Loading one runs its script. So they are computed by the run whose suite names them and stored as
numbers: reading someone's results never runs code.
"""

import math
from collections.abc import Sequence
from dataclasses import fields
from numbers import Real
from pathlib import Path

from niyet.errors import InputError, error_context, suggest, summarize
from niyet.results.groups import EntryResults
from niyet.results.loading import read_entry
from niyet.results.schema import Costs, Entry
from niyet.results.store import Store
from niyet.runs.suite import MetricChoice, Origin
from niyet.scoring.costs import Usage
from niyet.scoring.metrics import METRICS
from niyet.scoring.rows import Result

# A metric becomes a field of a result, beside these.
RESERVED_NAMES = {*METRICS, *Costs.model_fields, *(f.name for f in fields(Result) + fields(Usage))}


class ExtraMetric:
    def __init__(self, choice: MetricChoice, origin: Origin) -> None:
        import evaluate
        from huggingface_hub import constants

        # evaluate has a switch of its own, without which it would send requests.
        evaluate.config.HF_EVALUATE_OFFLINE |= constants.HF_HUB_OFFLINE
        self.name = choice.name or Path(choice.metric).stem
        self._params = choice.params
        local = origin.folder / choice.metric
        with error_context(origin.file, origin.key):
            if self.name in RESERVED_NAMES:
                raise InputError(
                    f"'{self.name}' is a name that Niyet uses; give this metric another 'name'"
                )
            try:
                self._module = evaluate.load(str(local) if local.exists() else choice.metric)
            except Exception as error:
                raise InputError(
                    f"evaluate can't load '{choice.metric}' ({summarize(error)}); "
                    f"of the built-in metrics, {suggest(choice.metric, METRICS)}"
                ) from None
            # A trial, so that a missing argument shows before the training and not after it.
            self.compute(["a", "b", "c", "a"], ["a", "b", "c", "b"])

    def compute(self, gold: list[str], predicted: list[str]) -> dict[str, float]:
        numbers = {name: number for number, name in enumerate(sorted({*gold, *predicted}))}
        try:
            values = self._module.compute(
                references=[numbers[name] for name in gold],
                predictions=[numbers[name] for name in predicted],
                **self._params,
            )
        except Exception as error:
            raise InputError(f"the metric {self.name} failed: {summarize(error)}") from None
        scalars = {key: float(v) for key, v in values.items() if isinstance(v, Real)}
        if not scalars:
            raise InputError(f"the metric {self.name} gives no single number")
        return {
            self.name if len(scalars) == 1 else f"{self.name}.{key}": value
            for key, value in scalars.items()
            if math.isfinite(value)
        }


def load_metrics(choices: Sequence[tuple[MetricChoice, Origin]]) -> list[ExtraMetric]:
    """Naming a built-in metric is allowed, and adds nothing."""
    return [ExtraMetric(c, origin) for c, origin in choices if c.metric not in METRICS]


def add_metrics(metrics: Sequence[ExtraMetric], entries: Sequence[Entry], store: Store) -> None:
    for entry in entries if metrics else ():
        loaded = read_entry(entry, store)
        if not isinstance(loaded, EntryResults):
            continue
        found: dict[str, dict[int, float]] = {}
        for run in loaded.runs:
            gold, predicted = ([run.labels[i] for i in side] for side in (run.gold, run.predicted))
            for metric in metrics:
                for name, value in metric.compute(gold, predicted).items():
                    found.setdefault(name, {})[run.seed] = value
        store.save_entry(entry.model_copy(update={"extra_metrics": entry.extra_metrics | found}))
