"""Folds out, predictions in: for a model that runs elsewhere, such as an LLM or a vendor's API."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa

from niyet.config import Section
from niyet.data.card import builtin_cards
from niyet.data.dataset import Dataset, Row
from niyet.data.formats.writers import to_jsonl
from niyet.data.loading import load_dataset, storable, supplied_folders
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, error_context
from niyet.files import digest, real_path, write_files
from niyet.models.spec import ModelSpec
from niyet.results.predictions import PREDICTIONS, stored_spans
from niyet.results.schema import JobRecord, JobResult
from niyet.results.store import Store
from niyet.runs.entries import register
from niyet.runs.jobs import Job, benchmark_for
from niyet.submissions.answers import Answer, identity_of, read_answers
from niyet.submissions.references import stored_benchmark
from niyet.submissions.submission import IMPORTED, json_text, read_json

MANIFEST = "folds.json"


class ExportedFolds(Section):
    format_version: Literal[1, 2] = 2
    data: str
    reading: ReadOptions = DEFAULT_READ_OPTIONS
    """New in version 2."""
    split: Literal["cv", "official"]
    folds: int
    fold_seed: int
    benchmark: str
    intents: list[str]


def export_folds(
    data: str, reading: ReadOptions, settings: Mapping[str, Any], out: Path
) -> list[Path]:
    """Returns the files of test rows."""
    benchmark = benchmark_for(load_dataset(data, reading=reading), settings)
    if real_path(out).is_file() or any(real_path(out).glob("*")):
        raise InputError(f"{out} is in use; pass an empty or new folder to --out")
    dataset, tests, files = benchmark.dataset, [], {}
    for number, fold in enumerate(benchmark.partition.folds, 1):
        folder = out / f"fold-{number}"
        for name, positions in (("train", fold.train), ("dev", fold.dev)):
            if rows := tuple(dataset.rows[i] for i in positions):
                files[folder / f"{name}.jsonl"] = to_jsonl(Dataset(name=name, rows=rows))
        # Datasets are often sorted by intent, and that order would give the labels away.
        test = sorted((dataset.rows[i] for i in fold.test), key=lambda row: digest(row.id))
        lines = (json.dumps({"id": r.id, "text": r.text}, ensure_ascii=False) + "\n" for r in test)
        tests.append(folder / "test.jsonl")
        files[tests[-1]] = "".join(lines)
    path, is_name = Path(data).expanduser(), data in {*builtin_cards(), *supplied_folders()}
    source = data if is_name or not path.exists() else str(path.resolve())
    manifest = ExportedFolds(
        data=storable(source),
        reading=reading,
        benchmark=benchmark.id,
        intents=dataset.intents,
        **{**settings, "split": benchmark.settings["split"]},
    )
    write_files({out / MANIFEST: json_text(manifest), **files})
    return tests


def import_answers(
    folds: Path, files: Sequence[Path], model: str, store: Store, reading: ReadOptions
) -> None:
    manifest = read_json(ExportedFolds, folds / MANIFEST)
    reading = reading.over(manifest.reading)
    choice = {"dataset": manifest.data, **reading.settings()}
    with error_context(folds / MANIFEST):
        dataset = load_dataset(manifest.data, reading=reading)
        found, _ = stored_benchmark(
            dataset, manifest.model_dump(), lambda found: found.id == manifest.benchmark
        )
    benchmark = dataclasses.replace(found, choice=choice)
    if benchmark.id != manifest.benchmark:
        raise InputError(f"{manifest.data} has changed since {folds} was exported from it")
    tests = [[benchmark.dataset.rows[i] for i in fold.test] for fold in benchmark.partition.folds]
    predictions = read_answers(files, [row.id for rows in tests for row in rows], manifest.intents)
    spec = ModelSpec(model, IMPORTED, "", {}, identity=identity_of(predictions))
    jobs = [Job(spec, benchmark, fold, seed=0) for fold in range(len(tests))]
    with store.writing():
        [entry] = register(jobs, store)
        store.save_entry(entry.model_copy(update={"self_reported": True}))
        for job, rows in zip(jobs, tests, strict=True):
            unknown = dict.fromkeys(["precision", "device", "hardware", "costs"])
            record = JobRecord(key=job.key, seed=job.seed, versions={}, warnings=[], **unknown)
            stored = [_prediction(row, predictions[row.id]) for row in rows]
            store.save_job(JobResult(record, pa.Table.from_pylist(stored, PREDICTIONS)))


def _prediction(row: Row, answer: Answer) -> dict[str, Any]:
    intent, confidence, costs = answer
    return {
        "set": "test",
        "row_id": row.id,
        "gold": row.intent,
        "gold_probability": confidence if intent == row.intent else None,
        "labels": [intent],
        "probabilities": None if confidence is None else [confidence],
        "gold_entities": stored_spans(row.entities),
        "entities": None,
        **costs,
    }
