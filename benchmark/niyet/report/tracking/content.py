"""What a tracker is told. It is names and numbers, and no text that a user gave a model."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from niyet.files import digest
from niyet.models.registry import builtin_family
from niyet.report.file_names import name_part
from niyet.report.privacy import leaks, without_folders
from niyet.report.tracking.writers import TrackedRun
from niyet.results.groups import EntryResults
from niyet.results.predictions import read_predictions
from niyet.results.schema import Entry, JobResult
from niyet.scoring.metrics import median_scores, score_run

HIDDEN = "(not logged)"
_NAMING_A_MODEL = ("checkpoint", "revision", "model")
_LONGEST_KEY = 200  # MLflow takes 250


def job_run(entry: Entry, fold: int, result: JobResult) -> TrackedRun:
    """One job, with its scores on its own fold, which is numbered from 1."""
    record = result.record
    chosen = record.search.chosen if record.search else {}
    scores = score_run(read_predictions(record.seed, [result.predictions]))
    costs = record.costs.model_dump(exclude_none=True) if record.costs else {}
    return _run(
        entry,
        f"fold{fold}-seed{record.seed}",
        [record.key],
        params=_params(entry, {"fold": fold, "seed": record.seed}, entry.params | chosen),
        series={
            _key(name): [math.nan if value is None else value for value in values]
            for name, values in record.history.items()
        },
        scores=_prefixed("test", scores) | _prefixed("cost", costs),
    )


def pooled_run(loaded: EntryResults) -> TrackedRun:
    """All of a model's jobs on a dataset, with the scores that the leaderboard has."""
    entry = loaded.entry
    searched = {name.partition(".")[0] for name in entry.search or ()}  # each job chose its own
    params = {name: value for name, value in entry.params.items() if name not in searched}
    return _run(
        entry,
        "all",
        [job.key for job in loaded.jobs],
        params=_params(entry, {"fold": "all", "seed": ",".join(map(str, entry.jobs))}, params),
        series={},
        scores=_prefixed("test", median_scores(map(score_run, loaded.runs))),
    )


def _run(
    entry: Entry,
    part: str,
    keys: list[str],
    *,
    params: dict[str, Any],
    series: dict[str, list[float]],
    scores: dict[str, float],
) -> TrackedRun:
    group = f"{name_part(entry.dataset + entry.split_mark)}/{name_part(entry.model)}"
    size = "" if entry.train_size is None else f"size{entry.train_size}-"
    run_id = digest([entry.dataset, entry.model, part, keys])
    name = f"{group}/{size}{part}-{run_id[:6]}"
    return TrackedRun(
        id=run_id, name=name, group=group, params=params, series=series, scores=scores
    )


def _params(entry: Entry, job: Mapping[str, Any], params: Mapping[str, Any]) -> dict[str, Any]:
    facts = {
        "model": entry.model,
        "family": without_folders(entry.family),
        "dataset": entry.dataset,
        "protocol": entry.protocol,
        "train_size": entry.train_size or "all",
        **job,
    }
    own = _without_texts(params, _vocabulary(entry.family))
    return facts | {_key(f"params.{name}" if name in facts else name): value for name, value in own}


def _without_texts(
    params: Mapping[str, Any], vocabulary: frozenset[str], above: str = ""
) -> Iterator[tuple[str, Any]]:
    """Any text may be an utterance, a prompt or a key, unless it is one of the family's words."""
    for name, value in params.items():
        items = value if isinstance(value, list) else [value]
        if any(leaks({name: HIDDEN})):  # by its name alone, since a password may be a number
            yield above + name, HIDDEN
        elif isinstance(value, dict) and value and vocabulary.issuperset(value):
            yield from _without_texts(value, vocabulary, f"{above}{name}.")
        elif isinstance(value, str) and name in _NAMING_A_MODEL and name in vocabulary:
            yield above + name, without_folders(value)
        elif all(_is_plain(item, vocabulary) for item in items):
            yield above + name, value if isinstance(value, int | float | str) else json.dumps(value)
        else:
            yield above + name, HIDDEN


def _is_plain(value: Any, vocabulary: frozenset[str]) -> bool:
    if isinstance(value, str):
        return value in vocabulary
    return value is None or isinstance(value, int | float)


@cache
def _vocabulary(family: str) -> frozenset[str]:
    """The names of a built-in family's parameters, and their choices. A user's class has none."""
    builtin = builtin_family(family)
    return frozenset(["", *_words(builtin.parameters.model_json_schema() if builtin else {})])


def _words(schema: Any) -> Iterator[str]:
    if isinstance(schema, dict):
        found = [*schema.get("properties", ()), *schema.get("enum", ()), schema.get("const")]
        yield from (word for word in found if isinstance(word, str))
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from _words(part)


def _prefixed(section: str, values: Mapping[str, float]) -> dict[str, float]:
    return {f"{section}/{name}": value for name, value in values.items()}


def _key(name: str) -> str:
    """MLflow takes the fewest characters, and refuses what could lead out of a folder."""
    parts = (re.sub(r"[^\w.\- ]", "_", part).strip(". ") for part in name[:_LONGEST_KEY].split("/"))
    return "/".join(filter(None, parts)) or "_"
