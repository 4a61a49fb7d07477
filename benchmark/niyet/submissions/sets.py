"""A job's prediction sets, and how much of each a submission keeps."""

from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from niyet.data.perturbations import PERTURBATIONS
from niyet.results.predictions import PREDICTIONS
from niyet.results.schema import OUT_OF_SCOPE, TYPED, JobResult

TEST = "test"
SETS = (TEST, *(TYPED + name for name in PERTURBATIONS), OUT_OF_SCOPE)


def names_in(job: JobResult) -> list[str]:
    return list(job.predictions["set"].unique().to_pylist())


def shared_names(jobs: Iterable[JobResult]) -> list[str]:
    """Seeds from different runs may hold different sets."""
    held = list(map(names_in, jobs))
    return [name for name in SETS if all(name in names for names in held)]


def rows_of(jobs: Iterable[JobResult], name: str = TEST) -> pa.Table:
    """One set, fold after fold."""
    table = pa.concat_tables(job.predictions for job in jobs)
    return table.filter(pc.equal(table["set"], name))


def first_choices(rows: pa.Table) -> list[str]:
    return list(pc.list_element(rows["labels"], 0).to_pylist())


def slimmed(job: JobResult, names: Collection[str]) -> pa.Table:
    """Perturbed rows are most of a run, and only their first choice is ever scored."""
    parts = {name: rows_of([job], name).select(PREDICTIONS.names) for name in names}
    return pa.concat_tables(
        _first_choice_only(rows) if name.startswith(TYPED) else rows for name, rows in parts.items()
    )


def _first_choice_only(rows: pa.Table) -> pa.Table:
    confidences = pc.round(pc.list_element(rows["probabilities"], 0), 3)
    columns = {
        **{field.name: pa.nulls(len(rows), field.type) for field in PREDICTIONS},
        **{name: rows[name] for name in ("set", "row_id", "gold")},
        "labels": pc.list_slice(rows["labels"], 0, 1),
        "probabilities": [[confidence] for confidence in confidences.to_pylist()],
    }
    return pa.table(columns, schema=PREDICTIONS)
