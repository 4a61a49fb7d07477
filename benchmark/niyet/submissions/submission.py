"""One submission: its files, none of which is trusted, and the sets of predictions in them.

docs/reference/submissions.md describes the files.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import AfterValidator, Field

from niyet.config import Section, SectionT, validate
from niyet.data.perturbations import PERTURBATIONS
from niyet.errors import InputError, first_few, summarize
from niyet.files import MEGABYTE, read_text, real_path
from niyet.report.text import printable
from niyet.results.predictions import PREDICTIONS, read_predictions
from niyet.results.schema import CONTRAST, OUT_OF_SCOPE, TYPED, BenchmarkRecord, Entry, JobResult
from niyet.results.store import DAMAGE, Store, read_job, read_record
from niyet.scoring.claims import claimed_scores
from niyet.text import turkish

SUBMISSION = "submission.json"
INCLUDED = "files"
IMPORTED = "imported answers"
"""The family of a self-reported entry. No entry point has a name with a space."""
TEST = "test"
SETS = (TEST, *(TYPED + name for name in PERTURBATIONS), OUT_OF_SCOPE, CONTRAST)

# A pull request's files are checked in CI, and stay in git for good.
MAX_FILE_MEGABYTES = 5
MAX_SUBMISSION_MEGABYTES = 20
MAX_FILES = 200
MAX_NAME = 64
_MAX_UNPACKED_MEGABYTES = 50
_MAX_VALUES = 20_000_000
_HASH = re.compile(r"[0-9a-f]{32}")
INCLUDED_NAME = re.compile(r"[A-Za-z0-9_][\w.-]{0,63}\.(?:py|json|txt|ya?ml)", re.ASCII)
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def _one_line(text: str) -> str:
    if not text.strip() or printable(text) != text:
        raise ValueError("should be one line of text")
    return text.strip()


Line = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]
JobsBySeed = dict[int, list[JobResult]]
"""For each seed, a job per fold."""


class Claims(Section):
    """submission.json: what the submitter says, beside the results folder that backs it."""

    format_version: Literal[1, 2] = 2
    author: Line
    pretraining: Line
    trained_on: Annotated[list[Line], Field(max_length=100)] | None = None
    """The datasets whose text the model saw before any fold's training. New in version 2."""
    package: Line | None = None
    """What to install, for a family that comes from an entry point."""
    scores: dict[str, float]


@dataclass(frozen=True)
class Submission:
    folder: Path
    claims: Claims
    entry: Entry
    benchmark: BenchmarkRecord
    jobs: JobsBySeed


def slug(name: str) -> str:
    """A folder's name that is safe, and the same, on every file system."""
    if len(name) > MAX_NAME or printable(name) != name:
        raise InputError(f"'{name[:MAX_NAME]}': a name is one line of up to {MAX_NAME} characters")
    plain = re.sub(r"[^a-z0-9._]+", "-", turkish.ascii_fold(name).lower()).strip("-._")
    if not plain or _WINDOWS_DEVICE.match(plain):
        raise InputError(f"'{name}' can't be made into a folder's name; choose another")
    return plain


def place_of(entry: Entry) -> str:
    """Where under results/ an entry belongs."""
    return f"{slug(entry.model)}/{slug(entry.dataset)}{entry.split_mark}"


def read_json(schema: type[SectionT], path: Path) -> SectionT:
    try:
        content = json.loads(read_text(path, MAX_FILE_MEGABYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: truncated or damaged ({error})") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > schema.model_fields["format_version"].default:
        raise InputError(f"{path}: written by a newer release of Niyet; upgrade to open it")
    return validate(schema, content, path)


def json_text(record: Section) -> str:
    return record.model_dump_json(indent=1, exclude_none=True) + "\n"


def open_submission(folder: Path) -> Submission:
    """Raises InputError, which names the file, for the first thing that is out of shape."""
    names = _file_names(folder)
    claims = read_json(Claims, folder / SUBMISSION)
    entries = [name for name in names if re.fullmatch(rf"entries/{_HASH.pattern}\.json", name)]
    if len(entries) != 1:
        raise InputError(f"{folder}: holds {len(entries)} files in entries/, and needs one")
    with _naming_damage(folder / entries[0]):
        entry = read_record(Entry, folder / entries[0])
    keys = [key for folds in entry.jobs.values() for key in folds]
    if not keys or not all(map(_HASH.fullmatch, [entry.benchmark, entry.identity, *keys])):
        raise InputError(f"{folder / entries[0]}: its jobs, folds and identity must be hashes")
    folds = f"folds/{entry.benchmark}.json"
    expected = {SUBMISSION, entries[0], folds, *(f"jobs/{key}.parquet" for key in keys)}
    if missing := sorted(expected.difference(names)):
        raise InputError(f"{folder}: missing {first_few(missing)}")
    if unexpected := [name for name in names if name not in expected and not _is_included(name)]:
        raise InputError(f"{folder}: no submission holds {first_few(unexpected)}")
    jobs = {
        seed: [_job(folder / "jobs" / f"{key}.parquet") for key in keys]
        for seed, keys in entry.jobs.items()
    }
    with _naming_damage(folder / folds):
        return Submission(folder, claims, entry, read_record(BenchmarkRecord, folder / folds), jobs)


def included_files(folder: Path) -> tuple[Path, ...]:
    """The page shows them, so none may lead through a link to a file of this machine."""
    inside = real_path(folder) / INCLUDED
    return tuple(
        path
        for path in sorted(inside.glob("*"))
        if INCLUDED_NAME.fullmatch(path.name) and path.is_file() and path.resolve() == path
    )


def _is_included(name: str) -> bool:
    parent, _, own = name.partition("/")
    return parent == INCLUDED and bool(INCLUDED_NAME.fullmatch(own))


def _file_names(folder: Path) -> list[str]:
    sizes = {}
    for path in folder.rglob("*"):
        if path.is_symlink() or not (path.is_file() or path.is_dir()):
            raise InputError(f"{path}: a link or a device, not a plain file")
        if path.is_file():
            sizes[path.relative_to(folder).as_posix()] = size = path.stat().st_size
            if size > MAX_FILE_MEGABYTES * MEGABYTE:
                raise InputError(f"{path}: larger than the limit of {MAX_FILE_MEGABYTES} MB")
        if len(sizes) > MAX_FILES:
            raise InputError(f"{folder}: more than the limit of {MAX_FILES} files")
    if sum(sizes.values()) > MAX_SUBMISSION_MEGABYTES * MEGABYTE:
        raise InputError(f"{folder}: larger than the limit of {MAX_SUBMISSION_MEGABYTES} MB")
    return sorted(sizes)


def _job(path: Path) -> JobResult:
    with _naming_damage(path):
        # A small Parquet file can unpack to any size, so its footer is read first.
        footer = pq.read_metadata(path)
        groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
        chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
        unpacked = sum(chunk.total_uncompressed_size for chunk in chunks)
        values = sum(chunk.num_values for chunk in chunks)
        if unpacked > _MAX_UNPACKED_MEGABYTES * MEGABYTE or values > _MAX_VALUES:
            raise InputError(f"{path}: unpacks to more than predictions can need")
        result = read_job(path)
        result.predictions.validate(full=True)
    if not result.predictions.schema.equals(PREDICTIONS):
        raise InputError(f"{path}: its columns are not those of predictions")
    return result


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, RecursionError) as error:
        raise InputError(f"{path}: truncated or damaged ({summarize(error)})") from None


def finished_jobs(store: Store, entry: Entry) -> JobsBySeed:
    jobs = {seed: list(filter(None, map(store.job, keys))) for seed, keys in entry.jobs.items()}
    finished, planned = sum(map(len, jobs.values())), sum(map(len, entry.jobs.values()))
    if finished < planned:
        raise InputError(
            f"{entry.model} on {entry.dataset} has finished {finished} of {planned} jobs; "
            "run it again to complete it"
        )
    return jobs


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


def scores_of(seeds: Iterable[Sequence[JobResult]]) -> dict[str, float]:
    """Those that a submission states, worked out from its predictions."""
    try:
        runs = [
            read_predictions(folds[0].record.seed, [job.predictions for job in folds])
            for folds in seeds
        ]
    except DAMAGE as error:
        raise InputError(f"damaged predictions ({summarize(error)})") from None
    return claimed_scores(runs)
