"""A leaderboard has one set of rows, folds and gold labels per dataset, to rank all on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from niyet.files import digest
from niyet.results.schema import Entry
from niyet.submissions.opening import Submission
from niyet.submissions.sets import rows_of


@dataclass(frozen=True)
class EvaluationSetup:
    """What a submission was scored on. Small, so that a whole leaderboard's fit in memory."""

    folder: Path
    entry: Entry
    rows: str
    folds: str
    gold: str


def setup_of(submission: Submission) -> EvaluationSetup:
    entry, record = submission.entry, submission.benchmark
    gold = rows_of(next(iter(submission.jobs.values()))).select(["gold", "gold_entities"])
    return EvaluationSetup(
        submission.folder,
        entry,
        rows=digest([entry.dataset, entry.model_written, record.fingerprint]),
        folds=digest([entry.protocol, entry.benchmark, record.model_dump()]),
        gold=digest(gold.to_pydict()),
    )


def disagreements(grounds: Iterable[EvaluationSetup]) -> Iterator[tuple[EvaluationSetup, str]]:
    """Those that differ from most others on their dataset or, in a tie, from the earliest."""
    camps: dict[str, dict[tuple[str, ...], list[EvaluationSetup]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for ground in sorted(grounds, key=lambda ground: ground.entry.requested_at):
        camps[ground.folder.name][ground.rows, ground.folds, ground.gold].append(ground)
    for on_dataset in camps.values():
        usual = max(on_dataset.values(), key=len)[0]
        for ground in (member for camp in on_dataset.values() for member in camp):
            if problem := difference(ground, usual):
                yield ground, problem


def difference(ground: EvaluationSetup, usual: EvaluationSetup) -> str | None:
    entry = usual.entry
    theirs = f"{entry.model}'s on {entry.dataset}"
    if ground.rows != usual.rows:
        return f"other rows than {theirs}; give a different dataset a different name"
    if ground.folds != usual.folds:
        flags = " ".join(settings_as_flags(entry))
        return f"other folds than {theirs}, so the two can't be ranked together; run with {flags}"
    return f"changed gold labels: they differ from {theirs}" if ground.gold != usual.gold else None


def settings_as_flags(entry: Entry) -> list[str]:
    settings = (entry.settings or {}).items()
    return [word for key, value in settings for word in (f"--{key.replace('_', '-')}", str(value))]
