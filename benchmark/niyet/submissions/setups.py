"""Whether the submissions on one dataset were scored on the same rows, folds and gold labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mode

from niyet.files import digest
from niyet.results.schema import Entry
from niyet.submissions.references import Traits
from niyet.submissions.submission import Submission, rows_of


@dataclass(frozen=True)
class EvaluationSetup:
    """What a submission was scored on, which all those on one dataset must share.

    It is small, so that a whole leaderboard's fit in memory.
    """

    folder: Path = field(compare=False)
    entry: Entry = field(compare=False)
    rows: str
    folds: str
    gold: str


def setup_of(submission: Submission) -> EvaluationSetup:
    entry, record = submission.entry, submission.benchmark
    gold = rows_of(next(iter(submission.jobs.values()))).select(["gold", "gold_entities"])
    return EvaluationSetup(
        submission.folder,
        entry,
        rows=digest([entry.dataset, *Traits.of(entry), record.fingerprint]),
        folds=digest([entry.protocol, entry.benchmark, record.model_dump()]),
        gold=digest(gold.to_pydict()),
    )


def disagreements(setups: Iterable[EvaluationSetup]) -> Iterator[tuple[EvaluationSetup, str]]:
    """Those that differ from most others on their dataset or, in a tie, from the earliest."""
    by_dataset: dict[str, list[EvaluationSetup]] = defaultdict(list)
    for setup in sorted(setups, key=lambda setup: setup.entry.requested_at):
        by_dataset[setup.folder.name].append(setup)
    for listed in by_dataset.values():
        usual = mode(listed)  # the first of the commonest
        yield from ((setup, problem) for setup in listed if (problem := difference(setup, usual)))


def difference(setup: EvaluationSetup, usual: EvaluationSetup) -> str | None:
    entry = usual.entry
    theirs = f"{entry.model}'s on {entry.dataset}"
    if setup.rows != usual.rows:
        return f"other rows than {theirs}; give a different dataset a different name"
    if setup.folds != usual.folds:
        settings = (entry.settings or {}).items()
        flags = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in settings)
        return f"other folds than {theirs}, so the two can't be ranked together; run with {flags}"
    return f"changed gold labels: they differ from {theirs}" if setup.gold != usual.gold else None
