"""From a name or a path to a Dataset."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from niyet import turkish
from niyet.data.card import CARD_NAME, Card, DataFile, HubSource, builtin_cards, read_card
from niyet.data.dataset import Dataset
from niyet.data.download import download
from niyet.data.folders import Part, parts_of
from niyet.data.hub import PREFIX, parse_reference, read_hub
from niyet.data.readers import read_records
from niyet.data.readers.dialogflow import is_export
from niyet.data.readers.documents import OtherYaml, keyed_lines
from niyet.data.readers.source import Hints, Source
from niyet.data.reading import UNSAID, Reading
from niyet.data.records import NoExamples, Record, build_rows
from niyet.errors import InputError, UnavailableError, suggest
from niyet.files import cache_folder

logger = logging.getLogger(__name__)

DATA_DIR = "NIYET_DATA_DIR"


def load_dataset(
    reference: str | os.PathLike[str], base: Path = Path(), reading: Reading = UNSAID
) -> Dataset:
    """A built-in dataset, one in NIYET_DATA_DIR or on the Hub, or a file, card or folder."""
    name = os.fspath(reference)
    try:
        return _load(name, base, reading)
    except MemoryError:
        raise InputError(f"{name}: too large for this machine's memory") from None
    except OSError as error:
        raise InputError(f"{error.filename or name}: {error.strerror}") from None


def _load(name: str, base: Path, reading: Reading) -> Dataset:
    if name.startswith(PREFIX):
        source = parse_reference(name)
        return _from_hub(
            source, "-".join(filter(None, [Path(source.id).name, source.config])), reading
        )
    cards, supplied = builtin_cards(), supplied_folders()
    if name in supplied and ((supplied[name] / CARD_NAME).is_file() or name not in cards):
        return _from_folder(supplied[name], name, reading)
    if name in cards:
        folders = [supplied[name]] if name in supplied else []
        return _from_card(cards[name], name, [*folders, cards[name].parent], reading)
    path = base / Path(name).expanduser()
    if name and path.is_dir():
        return _from_folder(path, path.resolve().name, reading)
    if not path.is_file():
        if path.suffix or len(Path(name).parts) > 1:
            raise InputError(f"no such file: {path}")
        raise InputError(f"unknown dataset '{name}'; {suggest(name, {*cards, *supplied})}")
    return _from_file(path, reading)


def supplied_folders() -> dict[str, Path]:
    root = os.environ.get(DATA_DIR)
    folders = sorted(Path(root).expanduser().glob("*")) if root else []
    return {folder.name: folder for folder in folders if folder.is_dir()}


def _from_file(path: Path, reading: Reading) -> Dataset:
    if path.name == CARD_NAME:
        return _from_card(path, path.resolve().parent.name, [path.parent], reading)
    try:
        return _from_parts([Part(path)], path.stem, path, reading)
    except OtherYaml:
        return _from_card(path, path.stem, [path.parent], reading)


def _from_folder(folder: Path, name: str, reading: Reading) -> Dataset:
    if (folder / CARD_NAME).is_file():
        return _from_card(folder / CARD_NAME, name, [folder], reading)
    if not (parts := parts_of(folder)):
        raise InputError(f"{folder}: no {CARD_NAME}, and no file of a kind that Niyet reads")
    return _from_parts(parts, name, folder, reading)


def _from_parts(
    parts: list[Part], name: str, place: object, reading: Reading, file_format: str | None = None
) -> Dataset:
    hints = Hints()
    rows, skipped = build_rows(_records(parts, reading, hints, file_format), place)
    return Dataset(
        name=name,
        rows=rows,
        skipped=skipped,
        synonyms=hints.of("synonym"),
        regexes=hints.of("regex"),
        lookups=hints.of("lookup"),
        files=tuple(file.resolve() for part in parts for file in _files_in(part.path)),
    )


def _files_in(path: Path) -> list[Path]:
    """A Dialogflow export is one part, and a folder."""
    return sorted(path.rglob("*.json")) if path.is_dir() else [path]


def _records(
    parts: list[Part], reading: Reading, hints: Hints, file_format: str | None
) -> Iterator[Record]:
    others: list[NoExamples] = []
    for path, split, guessed, may_be_other in parts:
        try:
            for record in read_records(Source(path, reading, hints), file_format):
                if split and not (guessed and record.fields.get("split")):
                    yield Record(record.place, {**record.fields, "split": split}, guessed)
                else:
                    yield record
        except NoExamples as error:
            if split or not may_be_other:
                raise
            others.append(error)
            if path.suffix.lower() in (".json", ".txt") and len(parts) > 1:
                logger.warning("left out %s", error)
    if len(others) == len(parts):
        raise InputError(str(others[0]))


def _from_hub(source: HubSource, name: str, reading: Reading) -> Dataset:
    rows, skipped = build_rows(read_hub(source, reading), source.id)
    return Dataset(name=name, rows=rows, skipped=skipped)


def _from_card(path: Path, name: str, folders: list[Path], reading: Reading) -> Dataset:
    """The rows come from the first of `folders` that has them, and else from the card's source."""
    card = read_card(path)
    files = [] if card.hub or card.part_of else _files(card, name, folders)
    # Flags meant for a user's file also reach the other datasets of a run.
    reading = card if card.fingerprint else reading.over(card)
    if card.part_of:
        found = load_dataset(card.part_of)
    elif card.hub:
        found = _from_hub(card.hub, name, reading)
    else:
        found = _from_parts(files, name, name, reading, card.format)
    rows = found.rows
    if card.only_split:
        rows = tuple(row for row in rows if row.split == card.only_split)
        if not rows:
            raise InputError(f"{name}: only_split: it has no {card.only_split} rows")
    beside = [folders[-1] / card.out_of_scope] if card.out_of_scope else []
    dataset = replace(
        found,
        name=name,
        rows=rows,
        synonyms={**found.synonyms, **card.synonyms},
        regexes={**found.regexes, **card.regexes},
        lookups={**found.lookups, **card.lookups},
        out_of_scope=tuple(text for file in beside for text in _out_of_scope(file)),
        model_written=card.model_written,
        files=(*found.files, *(file.resolve() for file in [path, *beside])),
    )
    if card.fingerprint not in (None, dataset.fingerprint):
        mismatch = (
            f"the rows found for {name} have the fingerprint {dataset.fingerprint}, "
            f"and its card expects {card.fingerprint}"
        )
        if not files or not all(
            file.path.is_relative_to(cache_folder() / "datasets") for file in files
        ):
            raise UnavailableError(
                f"{mismatch}; to use changed rows, give them a card of their own"
            )
        # A download that passed its checksum is the publisher's file, whatever the card says.
        logger.warning("%s; scores may differ from published ones", mismatch)
    return dataset


def _files(card: Card, name: str, folders: list[Path]) -> list[Part]:
    if card.files:
        found = ((path, file) for file in card.files for path in _find(file, name, folders))
        return [Part(path, file.split) for path, file in found]
    for folder in folders:
        if parts := parts_of(folder):
            return parts
    raise UnavailableError(card.when_missing or f"{folders[0]} holds no rows for {name}")


def _find(file: DataFile, name: str, folders: list[Path]) -> list[Path]:
    for folder in folders:
        path = folder / file.path
        found = [path] if path.is_file() or is_export(path) else sorted(path.parent.glob(path.name))
        if found:
            return found
    if not file.url:
        raise UnavailableError(f"no such file: {folders[0] / file.path}")
    try:
        return [download(file)]
    except UnavailableError as error:
        raise UnavailableError(
            f"can't download {file.url} ({error}); "
            f"with a copy of {file.path}, put it in ${DATA_DIR}/{name}/"
        ) from None


def _out_of_scope(path: Path) -> tuple[str, ...]:
    texts = (fields.get("text") for _, fields in keyed_lines(path, "text"))
    return tuple(turkish.compose(str(text)) for text in texts if text)
