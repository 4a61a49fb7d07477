"""Results folders of simulated answers, written without training anything."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from niyet.files import digest
from niyet.results.predictions import PREDICTIONS
from niyet.results.schema import (
    OUT_OF_SCOPE,
    TYPED,
    BenchmarkRecord,
    Costs,
    Entry,
    FoldRecord,
    JobRecord,
    JobResult,
)
from niyet.results.store import Store

FOLDS = 3


class Simulated:
    """One dataset in a results folder, to which models are added."""

    def __init__(self, name="d", rows=600, intents=6, folder="results", model_written=False):
        self.name, self.store, self.model_written = name, Store(Path(folder)), model_written
        listed = (
            [f"banking_intent_{n}" for n in range(intents)] if type(intents) is int else intents
        )
        self.intents = pa.array(listed)
        self.gold = np.arange(rows) // FOLDS % len(listed)
        self.folds = [np.arange(fold, rows, FOLDS) for fold in range(FOLDS)]
        self.id, self.added = digest([name, rows, listed]), 0
        record = BenchmarkRecord(
            fingerprint=self.id,
            row_ids=list(map(str, range(rows))),
            groups=list(range(rows)),
            folds=[FoldRecord(test=test.tolist(), dev=[], unused=[]) for test in self.folds],
            unscored_intents=[],
            leaked_rows=0,
        )
        self.store.save_benchmark(self.id, record)

    def add(
        self,
        model,
        skill,
        *,
        like=None,
        latency=1.0,
        hardware="CPU",
        typed=(),
        out_of_scope=0,
        span_skill=None,
        seeds=(),
        **fields,
    ):
        """Returns the predictions. `like` names a model whose luck it shares, and `typed` holds
        pairs of a style and the skill on it. With no hardware, it has no costs or confidences.
        With `span_skill`, it finds that fraction of the rows' entities. `seeds` has the skills of
        further seeds.
        """
        for seed, level in enumerate(seeds, 1):
            self.add(model, level, like=like, latency=latency, hardware=hardware)
            keys = [digest([model, level, self.id, None, fold]) for fold in range(FOLDS)]
            fields["jobs"] = fields.get("jobs", {}) | {seed: keys}
        size = fields.get("train_size")
        random = np.random.default_rng(int(digest([like or model, self.id, size])[:8], 16))
        keys, tables = [], []
        for fold, rows in enumerate(self.folds):
            luck = random.random(len(rows))
            sets = [self._answers("test", rows, luck < skill, random)]
            if span_skill is not None:
                span = [{"start": 0, "end": 3, "type": "city"}]
                found = [span if hit else [] for hit in luck < span_skill]
                sets[0] |= {"gold_entities": [span] * len(rows), "entities": found}
            sets += [self._answers(TYPED + s, rows, luck < level, random) for s, level in typed]
            if out_of_scope:
                lost = self._answers(
                    OUT_OF_SCOPE, rows[:out_of_scope], np.zeros(out_of_scope, bool), random
                )
                sets.append(lost | {"gold": pa.nulls(out_of_scope)})
            unknown = {"probabilities"} if hardware is None else set()
            tables.append(pa.concat_tables(_table(columns, unknown) for columns in sets))
            keys.append(digest([model, skill, self.id, size, fold]))
            record = _record(keys[-1], latency, hardware, size and size * len(self.intents))
            self.store.save_job(JobResult(record, tables[-1]))
        self.added += 1
        entry = {
            "model": model,
            "family": "simulated",
            "params": {},
            "identity": digest(model),
            "dataset": self.name,
            "model_written": self.model_written,
            "protocol": f"{FOLDS}-fold cv",
            "split": "cv",
            "folds": FOLDS,
            "fold_seed": 0,
            "benchmark": self.id,
            "jobs": {0: keys},
            "requested_at": f"{self.added:05}",
            "self_reported": hardware is None,
        }
        if seeds:
            fields["jobs"] = {0: keys} | fields["jobs"]
        self.store.save_entry(Entry(**(entry | fields)))
        return pa.concat_tables(tables)

    def _answers(self, name, rows, right, random):
        gold, count = self.gold[rows], len(self.intents)
        first = gold + ~right * (1 + (random.geometric(0.15, len(rows)) - 1) % (count - 1))
        labels = (first[:, None] + np.arange(5)) % count
        sure = np.where(right, random.beta(6, 1, len(rows)), random.beta(2, 2, len(rows)))
        rest = np.outer(np.minimum(sure, 1 - sure), [0.5, 0.2, 0.1, 0.05])
        ends = pa.array(np.arange(len(rows) + 1) * 5, pa.int32())
        return {
            "set": [name] * len(rows),
            "row_id": rows.astype(str),
            "gold": self.intents.take(gold),
            "labels": pa.ListArray.from_arrays(ends, self.intents.take(labels.ravel())),
            "probabilities": pa.ListArray.from_arrays(
                ends, np.column_stack([sure, rest]).astype(np.float32).ravel()
            ),
        }


def _table(columns, unknown):
    nothing = pa.nulls(len(columns["set"]))
    arrays = [nothing if n in unknown else columns.get(n, nothing) for n in PREDICTIONS.names]
    return pa.table(arrays, schema=PREDICTIONS)


def _record(key, latency, hardware, training_rows):
    costs = Costs(
        fit_seconds=100 / latency,
        latency_ms=latency,
        latency_p95_ms=2 * latency,
        texts_per_second=5000 / latency,
        size_bytes=int(3e6 * latency),
        peak_memory_bytes=int(4e8 + 1e7 * latency),
        peak_gpu_memory_bytes=None,
    )
    return JobRecord(
        key=key,
        seed=0,
        precision=None,
        device=hardware and "cpu",
        hardware=hardware,
        versions={},
        costs=costs if hardware else None,
        warnings=[],
        training_rows=training_rows,
    )


def first_choices(predictions, name="test"):
    """The gold labels, the answers and their confidences in one set."""
    rows = [row for row in predictions.to_pylist() if row["set"] == name]
    columns = [(r["gold"], r["labels"][0], (r["probabilities"] or [None])[0]) for r in rows]
    return [np.array(column) for column in zip(*columns, strict=True)]
