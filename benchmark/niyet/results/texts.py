"""Finds the utterances behind stored predictions, which hold none, in the user's own data."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from niyet.data.dataset import Dataset
from niyet.data.loading import load_dataset
from niyet.data.out_of_scope import as_an_intent
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, NiyetError, first_few
from niyet.files import real_path
from niyet.results.groups import ResultGroup
from niyet.results.schema import Entry

logger = logging.getLogger(__name__)
Lack = Literal["changed", "missing"]
"""Why a dataset's texts weren't found."""
Texts = list[str] | Lack


def choose_group(
    groups: Sequence[ResultGroup], data: str | None, reading: ReadOptions, results: Path
) -> tuple[ResultGroup, Dataset | None]:
    """The one that `data` names, or whose rows it holds. Without `data` there must be just one."""
    names = [group.name for group in groups]
    if data is None and len(groups) > 1:
        raise InputError(f"choose a dataset with --data: {first_few(names)}")
    if data is None or data in names:
        group = groups[names.index(data) if data else 0]
        found = _as_it_was_run(group, reading, results)
        return group, found if isinstance(found, Dataset) else None
    name, dataset = next(iter(_held_by(data, groups, reading).items()))
    return groups[names.index(name)], dataset


def texts_for(
    groups: Sequence[ResultGroup],
    given: Sequence[str],
    reading: ReadOptions,
    results: Path = Path(),
) -> dict[str, Texts]:
    """By result group. One that none of `given` holds is looked for where the run found it."""
    found: dict[str, Dataset | Lack] = {}
    for data in given:
        found |= _held_by(data, groups, reading)
    reading = DEFAULT_READ_OPTIONS if given else reading
    for group in groups:
        if group.name not in found:
            found[group.name] = _as_it_was_run(group, reading, results)
    return {
        name: [row.text for row in one.rows] if isinstance(one, Dataset) else one
        for name, one in found.items()
    }


def data_of(entry: Entry) -> str:
    """The name or the path that the run was given."""
    return str((entry.data or {}).get("dataset", entry.dataset))


def reading_of(entry: Entry) -> ReadOptions:
    given = entry.data or {}
    return ReadOptions.of({key: given[key] for key in ReadOptions.model_fields if key in given})


def paths_near(entry: Entry, folders: Sequence[Path]) -> list[Path]:
    """What the run's path names from each of `folders`, or from one above it.

    A relative path is stored without the folder that it was given in.
    """
    data = Path(os.path.normpath(data_of(entry))).expanduser()
    tail = Path(*(part for part in data.parts if part != ".."))
    bases = [base for folder in map(real_path, folders) for base in (folder, *folder.parents)]
    paths = [base / tail for base in bases if tail.name or base.name == entry.dataset]
    return list(filter(os.path.exists, dict.fromkeys(paths)))


def _held_by(data: str, groups: Sequence[ResultGroup], reading: ReadOptions) -> dict[str, Dataset]:
    found, problem = {}, None
    for group in groups:
        try:
            if dataset := _same_rows(data, group, reading):
                found[group.name] = dataset
        except NiyetError as error:
            problem = error
    if found:
        return found
    names = first_few([group.name for group in groups])
    reason = problem or f"{data} has other rows than were run, so it was edited or is another set"
    raise InputError(f"{reason}. The results are for: {names}")


def _as_it_was_run(group: ResultGroup, reading: ReadOptions, results: Path) -> Dataset | Lack:
    reasons: list[str] = []
    lack: Lack = "missing"
    near = paths_near(group.newest, [results, Path()])
    for data in (data_of(group.newest), *map(str, near)):
        try:
            if dataset := _same_rows(data, group, reading):
                return dataset
            reasons.insert(0, f"{data_of(group.newest)} has changed since the run")
            lack = "changed"
        except NiyetError as error:
            reasons.append(str(error))
    logger.warning("no texts for %s: %s. Pass its rows with --data PATH", group.name, reasons[0])
    return lack


def _same_rows(data: str, group: ResultGroup, reading: ReadOptions) -> Dataset | None:
    """Row ids may be mere positions, so texts are joined only from the very rows that were run."""
    dataset = load_dataset(data, reading=reading.over(reading_of(group.newest)))
    forms = (dataset, as_an_intent(dataset))  # `auto` runs the second
    return next((one for one in forms if one.fingerprint == group.benchmark.fingerprint), None)
