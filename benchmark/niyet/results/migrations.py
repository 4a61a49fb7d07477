"""Reads results of earlier formats as the current one. The stored files stay as they are."""

import re
from typing import Any

import pyarrow as pa

from niyet.results.predictions import REPLY_FIELDS
from niyet.results.schema import FORMAT_VERSION, Entry, JobRecord, StoredRecord

_CROSS_VALIDATION = re.compile(r"(\d{1,3})(?:-fold cv(?:, fold seed (\d{1,10}))?| given folds)")
_RAN_WITHOUT_NORMALIZING = ("tfidf-svm", "frozen", "finetune", "diet")
_DRAWN_FROM = {"bnkd-mini": "bnkd-synth", "massive-tr-dev": "massive-tr"}


def migrate(kind: type[StoredRecord], fields: dict[str, Any]) -> dict[str, Any]:
    """Format 3 only added fields, which have defaults."""
    current = fields | {"format_version": FORMAT_VERSION}
    return _from_format_1(kind, current) if fields["format_version"] == 1 else current


def with_reply_columns(predictions: pa.Table) -> pa.Table:
    """Empty ones, for the predictions of formats 1 and 2."""
    for field in REPLY_FIELDS:
        if field.name not in predictions.schema.names:
            predictions = predictions.append_column(field, pa.nulls(len(predictions), field.type))
    return predictions


def _from_format_1(kind: type[StoredRecord], fields: dict[str, Any]) -> dict[str, Any]:
    if kind is Entry:
        if fields["family"] in _RAN_WITHOUT_NORMALIZING:
            fields["params"] = fields["params"] | {"normalize": False}
        fields["drawn_from"] = _DRAWN_FROM.get(fields["dataset"])
        if fields["family"] == "finetune":
            fields["params"] = fields["params"] | {"pooling": "cls"}
        return fields | _fold_settings(fields["protocol"])
    if kind is JobRecord and fields["costs"]:
        # Its memory was that of a process in which other models had run.
        unknown = {"peak_memory_bytes": None, "peak_gpu_memory_bytes": None}
        return fields | {"costs": fields["costs"] | unknown, "version_1_costs": fields["costs"]}
    return fields


def without_wrong_costs(record: JobRecord, predictions: pa.Table, entry: Entry) -> JobRecord:
    """Format 1 left entities out of latency, and cached embeddings out of training time."""
    if not (record.costs and record.version_1_costs):
        return record
    wrong = []
    if entry.family in ("frozen", "diet") and entry.params.get("checkpoint"):
        wrong += ["fit_seconds"]
    if predictions["entities"].null_count < len(predictions):
        wrong += ["latency_ms", "latency_p95_ms", "texts_per_second"]
    costs = record.costs.model_copy(update=dict.fromkeys(wrong))
    return record.model_copy(update={"costs": costs})


def _fold_settings(protocol: str) -> dict[str, Any]:
    if protocol == "official split":
        return {"split": "official"}
    if found := _CROSS_VALIDATION.fullmatch(protocol):
        return {"split": "cv", "folds": int(found[1]), "fold_seed": int(found[2] or 0)}
    return {"split": None}
