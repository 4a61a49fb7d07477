"""Where a dataset differs from the one that a submission ran on, which it holds no texts of."""

from niyet.data.dataset import Dataset
from niyet.errors import first_few
from niyet.submissions.opening import Submission
from niyet.submissions.sets import rows_of

_SHOWN = 5


def differing_rows(submission: Submission, dataset: Dataset) -> str:
    """As far as the stored ids, gold labels and spans can tell."""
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
            new.id
            for old, new in pairs
            if old["gold_entities"]
            != [{"start": s.start, "end": s.end, "type": s.type} for s in new.entities]
        ],
    }
    if [name for name in ids if name in here] != [name for name in here if name in known]:
        kinds["in another order"] = [a for a, b in zip(ids, here, strict=False) if a != b]
    found = [
        f"{len(names):,} {kind}: {first_few(names, _SHOWN)}"
        for kind, names in kinds.items()
        if names
    ]
    if found:
        return f"rows of {dataset.name} that differ: {'; '.join(found)}"
    return (
        f"{dataset.name} has the same ids here, and its tested rows the same intents and spans; "
        "what differs isn't stored, such as a text, an entity's value or a split"
    )
