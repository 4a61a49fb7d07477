"""Keeps an output from taking the place of the data or the results that it was made from."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from niyet.data.dataset import Dataset
from niyet.data.formats import known_endings
from niyet.data.loading import load_dataset, supplied_folders
from niyet.data.read_options import ReadOptions
from niyet.data.sources.card import builtin_cards, read_card
from niyet.data.sources.hub import PREFIX
from niyet.errors import InputError, NiyetError
from niyet.files import cache_folder, real_path
from niyet.results.schema import Entry
from niyet.results.store import Store
from niyet.results.texts import data_of, paths_near, reading_of
from niyet.submissions.board import own_paths, sources

_RESULTS_FOLDERS = ("entries", "folds", "jobs", "logs")


def protect_files(output: Path, files: Iterable[Path], what: str) -> None:
    """By any spelling or link."""
    real = real_path(output)
    if real.is_file() and any(_same(real, file) for file in files):
        raise InputError(f"{output} is {what}; name another file to write")


def protect_results(output: Path, folder: Path, data: Sequence[str], reading: ReadOptions) -> None:
    """The results in `folder`, every dataset that they name, and those in `data`."""
    folder, real = folder.expanduser(), real_path(output)
    own = own_paths(folder) or [folder / name for name in _RESULTS_FOLDERS]
    if any(_same(place, path) for place in (real, *real.parents) for path in own):
        raise InputError(f"{output} is part of the results in {folder}; name another file to write")
    if not real.is_file():
        return
    stores = [source.store for source in sources(folder)] or [Store(folder)]
    with _quietly():
        for name in data:
            protect_files(output, dataset_files(name, reading), f"the dataset {name}")
        runs = {(repr(e.data), e.benchmark): (e, s) for s in stores for e in s.entries()}
        for entry, store in runs.values():
            files = _files_of_run(entry, store, output, reading)
            protect_files(output, files, f"the dataset {entry.dataset}")


def dataset_files(name: str, reading: ReadOptions) -> list[Path]:
    """It downloads nothing, and works for a dataset that can no longer be read too."""
    cards, supplied = builtin_cards(), supplied_folders()
    if name in cards:
        whole = read_card(cards[name]).part_of
        folders = [cards[name].parent, cache_folder() / "datasets", supplied.get(name)]
        files = [file for folder in folders if folder for file in folder.rglob("*")]
        return files + (dataset_files(whole, reading) if whole else [])
    if name.startswith(PREFIX):
        return []
    return _read(supplied.get(name) or Path(name).expanduser(), reading)[1]


def _files_of_run(entry: Entry, store: Store, output: Path, given: ReadOptions) -> Iterator[Path]:
    name, reading = data_of(entry), given.over(reading_of(entry))
    if name in builtin_cards() or name in supplied_folders() or name.startswith(PREFIX):
        yield from dataset_files(name, reading)
        return
    benchmark = store.benchmark(entry.benchmark)
    fingerprint = benchmark.fingerprint if benchmark else None
    usual = paths_near(entry, [Path(), store.folder])
    yield from usual
    if (renamed := _read(real_path(output), reading)[0]) and renamed.fingerprint == fingerprint:
        yield output
    # The run may have been made anywhere, so each candidate counts until its very rows are found.
    for path in dict.fromkeys([*usual, *paths_near(entry, [output.parent, output])]):
        dataset, files = _read(path, reading)
        yield from files
        if dataset and dataset.fingerprint == fingerprint:
            return


def _read(path: Path, reading: ReadOptions) -> tuple[Dataset | None, list[Path]]:
    """The dataset and its files, or else the files that may be its."""
    with suppress(NiyetError):
        dataset = load_dataset(path.absolute(), reading=reading)
        return dataset, [path, *dataset.files]
    folder = path
    if path.suffix.lower() in (".yaml", ".yml"):
        with suppress(NiyetError):
            read_card(path)
            folder = path.parent
    return None, [path, *(f for f in folder.rglob("*") if f.suffix.lower() in known_endings())]


def _same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False


@contextmanager
def _quietly() -> Iterator[None]:
    """What readers say of data that is only being located is of no use."""
    logger = logging.getLogger("niyet")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
