"""What is wrong with a submission: in its files, and against its dataset."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import pyarrow as pa

from niyet.data.contrast import scored_pairs
from niyet.data.dataset import Dataset
from niyet.data.out_of_scope import scored_texts
from niyet.errors import InputError, first_few
from niyet.report.endpoints import credentials_in
from niyet.report.privacy import leaks
from niyet.results.predictions import REPLY_FIELDS, stored_spans
from niyet.results.schema import (
    CONTRAST,
    NO_PREDICTION,
    NONE,
    OUT_OF_SCOPE,
    TOP_LABELS,
    Entry,
    JobResult,
    SearchRecord,
)
from niyet.runs.entries import describe
from niyet.runs.jobs import Benchmark
from niyet.scoring.claims import DIGITS, headline
from niyet.submissions.references import Reference, References
from niyet.submissions.submission import (
    IMPORTED,
    SETS,
    SUBMISSION,
    TEST,
    Submission,
    names_in,
    place_of,
    rows_of,
    scores_of,
)

_ROWS_SHOWN = 5
GoldLabels = dict[str, str | None]
"""Each row's id and intent, in the order of the predictions."""


def problems_of(submission: Submission, references: References) -> list[str]:
    """Each stage counts on those before it, so the first that finds something is the last."""
    try:
        if found := [*_entry_problems(submission), *_fold_shape_problems(submission)]:
            return found
        reference = references.find(submission.entry, submission.benchmark.fingerprint)
        if found := list(_dataset_problems(submission, reference)):
            return found
        benchmark = references.benchmark(reference, submission.entry, submission.benchmark)
        if benchmark and (found := list(_fold_problems(submission, benchmark))):
            return found
        return [*_job_problems(submission, reference.dataset)] or [*_score_problems(submission)]
    except InputError as error:
        return [str(error)]


def _entry_problems(submission: Submission) -> Iterator[str]:
    entry, folder = submission.entry, submission.folder
    if entry.settings is None or not 2 <= entry.settings.get("folds", 2) <= 100:
        yield f"other folds: '{entry.protocol}' is no protocol of Niyet's"
    elif place_of(entry) != f"{folder.parent.name}/{folder.name}":
        yield f"it holds {entry.model} on {entry.dataset}, which belongs in {place_of(entry)}"
    if entry.self_reported != (entry.family == IMPORTED):
        yield "imported predictions, and only they, must be marked self_reported"
    if entry.train_size is not None:
        yield "it was trained on a part of the rows"
    if entry.extra_metrics:
        yield f"it states metrics that can't be recomputed: {first_few(list(entry.extra_metrics))}"
    yield from leaks([entry.params, entry.search, entry.data])
    yield from credentials_in([entry.params, entry.search])


def _fold_shape_problems(submission: Submission) -> Iterator[str]:
    record = submission.benchmark
    rows = range(len(record.row_ids))
    tested = [position for fold in record.folds for position in fold.test]
    if not (
        len(set(record.row_ids)) == len(rows) == len(record.groups)
        and all(number in rows for number in [*record.groups, *tested])
        and len(set(tested)) == len(tested)
        and all(fold.test for fold in record.folds)
        and tested
    ):
        yield "other folds: its folds file doesn't deal the rows out, each to one fold at most"
    for seed, jobs in submission.jobs.items():
        if len(jobs) != len(record.folds):
            yield f"seed {seed} has {len(jobs)} jobs for {len(record.folds)} folds"


def _dataset_problems(submission: Submission, reference: Reference) -> Iterator[str]:
    entry, stated = submission.entry, submission.benchmark.fingerprint
    if entry.dataset != reference.name:
        yield f"its dataset '{entry.dataset}' could pass for {reference.name}; rename it"
    elif reference.fingerprint not in (None, stated):
        yield (
            f"other rows: it ran on data with the fingerprint {stated}, "
            f"and {reference.name} has {reference.fingerprint}"
        )
        if dataset := reference.dataset or reference.other_copy:
            yield differing_rows(submission, dataset)
    elif true := reference.traits:
        if entry.model_written != true.model_written:
            yield f"it is wrong about whether {reference.name} is model-written"
        if entry.language != true.language:
            yield f"it is wrong about the language of {reference.name}"
        if entry.drawn_from != true.drawn_from:
            yield f"it is wrong about what {reference.name} is drawn from"


def _fold_problems(submission: Submission, benchmark: Benchmark) -> Iterator[str]:
    entry = submission.entry
    stated = (entry.protocol, entry.benchmark, submission.benchmark)
    if stated != (benchmark.partition.protocol, benchmark.id, describe(benchmark)):
        yield f"other folds: they are not those of {entry.dataset} under '{entry.protocol}'"


def _job_problems(submission: Submission, dataset: Dataset | None) -> Iterator[str]:
    record = submission.benchmark
    every = [job for jobs in submission.jobs.values() for job in jobs]
    held = (name for job in every for name in [*job.record.extra_sets, *names_in(job)])
    sets = list(dict.fromkeys([TEST, *held]))
    if unknown := [name for name in sets if name not in SETS]:
        yield f"rows in sets that Niyet doesn't make: {first_few(unknown)}"
        return
    for seed, jobs in submission.jobs.items():
        for number, (fold, job) in enumerate(zip(record.folds, jobs, strict=True), 1):
            ids = [record.row_ids[i] for i in fold.test]
            found = [*_row_problems(job, sets, ids, dataset, submission.entry.split)]
            found += _record_problems(job, seed, submission.entry.self_reported)
            found += _search_problems(job.record.search, submission.entry)
            yield from (f"seed {seed}, fold {number}: {problem}" for problem in found)
    gold = [rows_of(jobs).select(["gold", "gold_entities"]) for jobs in submission.jobs.values()]
    if any(len(other) == len(gold[0]) and not other.equals(gold[0]) for other in gold[1:]):
        yield "changed gold labels: its seeds disagree about them"


def _record_problems(job: JobResult, seed: int, self_reported: bool) -> Iterator[str]:
    record = job.record
    if record.seed != seed:
        yield f"its job was run with seed {record.seed}"
    if record.warnings:
        yield "it holds warnings, which may quote utterances"
    if self_reported != (record.costs is None):
        yield "a run has costs, and imported predictions have none"
    stated = filter(None, [record.costs, record.version_1_costs])
    costs = (pair for one in stated for pair in one.model_dump(exclude_none=True).items())
    replied = (
        (f.name, v) for f in REPLY_FIELDS for v in job.predictions[f.name].drop_null().to_pylist()
    )
    if impossible := {name for name, value in (*costs, *replied) if not 0 <= value < math.inf}:
        yield f"impossible costs: {first_few(sorted(impossible))}"


def _search_problems(search: SearchRecord | None, entry: Entry) -> Iterator[str]:
    tried = search.trials if search else []
    if len(tried) != (entry.trials or 0) or not bool(search) == bool(tried) == bool(entry.search):
        yield f"its job ran {len(tried)} trials, which isn't the search that its entry states"
    elif search:
        best = max(tried, key=lambda trial: -math.inf if trial.score is None else trial.score)
        if best.score is None or best.params != search.chosen:
            yield "what its search chose isn't its best trial"
        if not all(0 <= (trial.seconds or 0) < math.inf for trial in tried):
            yield "impossible costs: a trial's seconds"
        yield from dict.fromkeys(leaks([trial.params for trial in tried]))


def _score_problems(submission: Submission) -> Iterator[str]:
    stated, true = submission.claims.scores, scores_of(submission.jobs.values())
    for name in dict.fromkeys([*headline(true), *stated]):
        if name not in true:
            yield f"edited score: {SUBMISSION} states {name}, which its predictions don't give"
        elif name not in stated or abs(stated[name] - true[name]) > 1.5 * 10**-DIGITS:
            given = f"{SUBMISSION} gives {name} as {stated.get(name, 'nothing')}"
            yield f"edited score: {given}, and its predictions give {true[name]}"


def differing_rows(submission: Submission, dataset: Dataset) -> str:
    """How `dataset` differs from the submission's, as far as ids, gold labels and spans tell."""
    here, ids = {row.id: row for row in dataset.rows}, submission.benchmark.row_ids
    tested = rows_of(next(jobs for jobs in submission.jobs.values() if jobs))
    stored = tested.select(["row_id", "gold", "gold_entities"]).to_pylist()
    pairs = [(old, here[old["row_id"]]) for old in stored if old["row_id"] in here]
    known = set(ids)
    kinds = {
        "missing here": [name for name in ids if name not in here],
        "only here": [name for name in here if name not in known],
        "with another intent": [
            f"{new.id} ({new.intent!r:.60} for {old['gold']!r:.60})"
            for old, new in pairs
            if new.intent != old["gold"]
        ],
        "with other entities": [
            new.id for old, new in pairs if old["gold_entities"] != stored_spans(new.entities)
        ],
    }
    if [name for name in ids if name in here] != [name for name in here if name in known]:
        kinds["in another order"] = [a for a, b in zip(ids, here, strict=False) if a != b]
    found = [
        f"{len(names):,} {kind}: {first_few(names, _ROWS_SHOWN)}"
        for kind, names in kinds.items()
        if names
    ]
    if found:
        return f"rows of {dataset.name} that differ: {'; '.join(found)}"
    return (
        f"{dataset.name} has the same ids here, and its tested rows the same intents and spans; "
        "what differs isn't stored, such as a text, an entity's value or a split"
    )


def _row_problems(
    job: JobResult, sets: Sequence[str], ids: list[str], dataset: Dataset | None, split: str | None
) -> Iterator[str]:
    """`ids` are the fold's test rows. Without the dataset, their stated labels count as true."""
    test = rows_of([job])
    if dataset:
        known = {row.id: row.intent for row in dataset.rows}
    else:
        known = dict(zip(test["row_id"].to_pylist(), test["gold"].to_pylist(), strict=True))
    for name in sets:
        rows = rows_of([job], name)
        if name == OUT_OF_SCOPE:
            gold: GoldLabels = dict.fromkeys(_out_of_scope_ids(rows, dataset, split))
        elif name == CONTRAST:
            gold = _contrast_gold(rows, dataset)
        else:
            gold = {row_id: known.get(row_id, "") or "" for row_id in ids}
        found = [*_id_problems(rows, list(gold))] or [*_gold_problems(rows, gold)]
        found = found or [*_prediction_problems(rows, dataset)]
        if name == TEST and not found:
            found += _entity_problems(rows, dataset)
        yield from (problem if name == TEST else f"{name}: {problem}" for problem in found)


def _out_of_scope_ids(rows: pa.Table, dataset: Dataset | None, split: str | None) -> list[str]:
    count = len(scored_texts(dataset, split)) if dataset else len(rows)
    return [str(number) for number in range(1, count + 1)]


def _contrast_gold(rows: pa.Table, dataset: Dataset | None) -> GoldLabels:
    if dataset:
        intents = [one for p in scored_pairs(dataset) for one in (p.intent, p.contrast_intent)]
    else:
        intents = rows["gold"].to_pylist()
    return {str(number): intent for number, intent in enumerate(intents, 1)}


def _id_problems(rows: pa.Table, wanted: list[str]) -> Iterator[str]:
    given = rows["row_id"].to_pylist()
    if given == wanted:
        return
    counts, in_fold = Counter(given), set(wanted)
    faults = {
        "dropped rows: no prediction": [name for name in wanted if name not in counts],
        "repeated rows: several predictions": [name for name in counts if counts[name] > 1],
        "other folds: predictions outside the fold": [n for n in counts if n not in in_fold],
    }
    yield from list(_in_rows(faults)) or ["its rows are not in the fold's order"]


def _gold_problems(rows: pa.Table, gold: GoldLabels) -> Iterator[str]:
    pairs = zip(gold.items(), rows["gold"].to_pylist(), strict=True)
    changed = [
        f"{name} ({given!r:.60} for {true!r})" for (name, true), given in pairs if given != true
    ]
    yield from _in_rows({"changed gold labels": changed})


def _prediction_problems(rows: pa.Table, dataset: Dataset | None) -> Iterator[str]:
    intents = {*dataset.intents, NONE, NO_PREDICTION} if dataset else None
    columns = ("row_id", "gold", "gold_probability", "labels", "probabilities")
    values = (rows[name].to_pylist() for name in columns)
    malformed, unknown = [], []
    for row_id, gold, own, labels, probs in zip(*values, strict=True):
        if not _is_well_formed(gold, own, labels or [], probs):
            malformed.append(row_id)
        elif intents and not intents.issuperset(labels):
            unknown.append(row_id)
    yield from _in_rows({"labels and probabilities that don't fit": malformed})
    yield from _in_rows({"predictions that are no intent": unknown})


def _is_well_formed(
    gold: str | None, own: float | None, labels: list[str | None], probs: list[float] | None
) -> bool:
    """`own` is the gold label's probability."""
    if None in labels or not 1 <= len(set(labels)) == len(labels) <= TOP_LABELS:
        return False
    if probs is None:
        return own is None
    if len(probs) != len(labels) or None in probs:
        return False
    # A model's probabilities may sum to 1.01, and storing rounds them.
    if not (all(high >= low for high, low in pairwise([*probs, 0])) and sum(probs) <= 1.02):
        return False
    if own is None:
        return True
    return own == probs[labels.index(gold)] if gold in labels else 0 <= own <= probs[-1]


def _entity_problems(rows: pa.Table, dataset: Dataset | None) -> Iterator[str]:
    true = {row.id: row.entities for row in dataset.rows} if dataset else {}
    broken, changed = [], []
    for row in rows.select(["row_id", "gold_entities", "entities"]).to_pylist():
        row_id, gold = row["row_id"], row["gold_entities"]
        spans = [None] if gold is None else [*gold, *(row["entities"] or [])]
        if any(span is None or None in span.values() for span in spans):
            broken.append(row_id)
        elif dataset and gold != stored_spans(true[row_id]):
            changed.append(row_id)
    yield from _in_rows({"incomplete entities": broken, "changed gold entities": changed})


def _in_rows(faults: dict[str, list[str]]) -> Iterator[str]:
    for fault, names in faults.items():
        if names:
            yield f"{fault} in row{'s' if names[1:] else ''} {first_few(names, _ROWS_SHOWN)}"
