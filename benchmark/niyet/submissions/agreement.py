"""A leaderboard has one set of rows, folds and gold labels per dataset, to rank all on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mode

from niyet.files import digest
from niyet.results.schema import Entry
from niyet.submissions.opening import Submission
from niyet.submissions.references import Traits
from niyet.submissions.sets import rows_of


@dataclass(frozen=True)
class EvaluationSetup:
    """What a submission was scored on. Small, so that a whole leaderboard's fit in memory."""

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
        flags = " ".join(settings_as_flags(entry))
        return f"other folds than {theirs}, so the two can't be ranked together; run with {flags}"
    return f"changed gold labels: they differ from {theirs}" if setup.gold != usual.gold else None


def settings_as_flags(entry: Entry) -> list[str]:
    settings = (entry.settings or {}).items()
    return [word for key, value in settings for word in (f"--{key.replace('_', '-')}", str(value))]
