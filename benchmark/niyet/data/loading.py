"""From a name or a path to a Dataset."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from niyet.data.card import CARD_NAME, Card, DataFile, HubSource, builtin_cards, download, read_card
from niyet.data.contrast import read_pairs
from niyet.data.dataset import Dataset, Row, concatenate
from niyet.data.folders import DatasetFile, dataset_files, read_files
from niyet.data.formats import folder_format
from niyet.data.formats.columns import LABELLED
from niyet.data.formats.documents import OtherYaml
from niyet.data.formats.entity_columns import with_entities
from niyet.data.formats.input_file import EntityResources, InputFile
from niyet.data.formats.rows import NoExamples, RawRow, build_rows, in_scope
from niyet.data.formats.spans import filled
from niyet.data.formats.table import read_out_of_scope, read_table
from niyet.data.hub import PREFIX, parse_reference, read_hub
from niyet.data.labels import resolve_labels
from niyet.data.out_of_scope import only_part, set_aside
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, UnavailableError, suggest
from niyet.files import cache_folder, digest

logger = logging.getLogger(__name__)

DATA_DIR = "NIYET_DATA_DIR"


def load_dataset(
    reference: str | os.PathLike[str],
    base: Path = Path(),
    reading: ReadOptions = DEFAULT_READ_OPTIONS,
    *,
    check_fingerprint: bool = True,
) -> Dataset:
    """A built-in dataset, one in NIYET_DATA_DIR or on the Hub, or a file, card or folder."""
    name = os.fspath(reference)
    try:
        dataset = _load(name, base, reading, check_fingerprint)
    except MemoryError:
        raise InputError(f"{name}: too large for this machine's memory") from None
    except OSError as error:
        raise InputError(f"{error.filename or name}: {error.strerror}") from None
    # A file's name may be bytes that aren't UTF-8, which no result or page can hold.
    return replace(dataset, name=dataset.name.encode(errors="backslashreplace").decode())


def load_datasets(
    references: Sequence[str | os.PathLike[str]], reading: ReadOptions = DEFAULT_READ_OPTIONS
) -> Dataset:
    """Several sources as one. The out-of-scope label may be in any of them, or fill one."""
    if not references:
        raise InputError("data: name at least one dataset")
    if len(references) == 1:
        return load_dataset(references[0], reading=reading)
    unlabelled = reading.model_copy(update={"out_of_scope_label": None})
    dataset = concatenate([load_dataset(each, reading=unlabelled) for each in references])
    # Each source has settled its own intents' names.
    label = ReadOptions(out_of_scope_label=reading.out_of_scope_label, intent_column="intent")
    return resolve_labels(dataset, label)


def _load(name: str, base: Path, options: ReadOptions, check_fingerprint: bool) -> Dataset:
    if name.startswith(PREFIX):
        source = parse_reference(name)
        short_name = "-".join(filter(None, [Path(source.id).name, source.config]))
        return _from_hub(source, short_name, options)
    cards, supplied = builtin_cards(), supplied_folders()
    if name in supplied and ((supplied[name] / CARD_NAME).is_file() or name not in cards):
        return _from_folder(supplied[name], name, options)
    if name in cards:
        folders = [supplied[name]] if name in supplied else []
        folders.append(cards[name].parent)
        return _from_card(cards[name], name, folders, options, check_fingerprint)
    path = base / Path(name).expanduser()
    if name and path.is_dir():
        return _from_folder(path, path.resolve().name, options)
    if not path.is_file():
        if path.suffix or len(Path(name).parts) > 1:
            raise InputError(f"no such file: {path}")
        raise InputError(f"unknown dataset '{name}'; {suggest(name, {*cards, *supplied})}")
    return _from_file(path, options)


def storable(reference: str) -> str:
    """For a command that records where a dataset lies, in a file that is UTF-8."""
    try:
        reference.encode()
    except UnicodeError:
        shown = reference.encode(errors="backslashreplace").decode()
        raise InputError(
            f"{shown}: this path isn't UTF-8, so it can't be recorded; rename the file or folder"
        ) from None
    return reference


def supplied_folders() -> dict[str, Path]:
    root = os.environ.get(DATA_DIR)
    folders = sorted(Path(root).expanduser().glob("*")) if root else []
    return {folder.name: folder for folder in folders if folder.is_dir()}


def _from_file(path: Path, options: ReadOptions) -> Dataset:
    if path.name == CARD_NAME:
        return _from_card(path, path.resolve().parent.name, [path.parent], options)
    try:
        return _from_files([DatasetFile(path)], path.stem, path, options)
    except OtherYaml:
        return _from_card(path, path.stem, [path.parent], options)


def _from_folder(folder: Path, name: str, options: ReadOptions) -> Dataset:
    if (folder / CARD_NAME).is_file():
        return _from_card(folder / CARD_NAME, name, [folder], options)
    if not (parts := dataset_files(folder)):
        raise InputError(f"{folder}: no {CARD_NAME}, and no file of a kind that Niyet reads")
    return _from_files(parts, name, folder, options)


def _from_files(
    parts: list[DatasetFile],
    name: str,
    place: object,
    options: ReadOptions,
    card: Card | None = None,
) -> Dataset:
    resources = EntityResources()
    card = card or Card()
    shared = InputFile(Path(), options, resources, language=card.language)
    raw_rows = filled(read_files(parts, shared, card.format), resources)
    dataset = replace(
        _from_rows(raw_rows, name, place),
        synonyms=resources.of("synonym"),
        regexes=resources.of("regex"),
        lookups=resources.of("lookup"),
        entity_values=resources.values_by_type(),
        declared_intents=resources.declared_intents,
        files=tuple(path.resolve() for path in dict.fromkeys(resources.files)),
    )
    return resolve_labels(dataset, options)


def _from_rows(raw_rows: Iterable[RawRow], name: str, place: object) -> Dataset:
    aside: list[Row] = []
    rows, skipped = build_rows(with_entities(in_scope(raw_rows, aside)), place)
    return set_aside(Dataset(name=name, rows=rows, skipped=skipped), aside)


def _from_hub(source: HubSource, name: str, options: ReadOptions) -> Dataset:
    own = ReadOptions(text_column=source.text_column, intent_column=source.intent_column)
    options = options.over(own)
    dataset = _from_rows(read_hub(source, options), name, source.id)
    # `datasets` also takes a folder on this machine.
    files = tuple(path.resolve() for path in Path(source.id).rglob("*") if path.is_file())
    return resolve_labels(replace(dataset, files=files), options)


def _from_card(
    path: Path, name: str, folders: list[Path], options: ReadOptions, check_fingerprint: bool = True
) -> Dataset:
    """The rows come from the first of `folders` that has them, and else from the card's source."""
    card = read_card(path)
    beside = [folders[-1] / card.out_of_scope] if card.out_of_scope else []
    paired = [folders[-1] / card.contrast_pairs] if card.contrast_pairs else []
    described = card.intent_descriptions
    tables = [folders[-1] / described] if isinstance(described, str) else []
    others = [file.resolve() for file in (path, *beside, *paired, *tables)]
    files = [] if card.hub or card.part_of else _files(card, name, folders, others)
    # Flags meant for a user's file also reach the other datasets of a run.
    options = card if card.fingerprint else options.over(card)
    if card.part_of:
        label = ReadOptions(out_of_scope_label=options.out_of_scope_label)
        whole = load_dataset(card.part_of, check_fingerprint=check_fingerprint)
        found = resolve_labels(whole, label)
    elif card.hub:
        found = _from_hub(card.hub, name, options)
    else:
        found = _from_files(files, name, name, options, card)
    rows = found.rows
    if card.only_split:
        rows = tuple(row for row in rows if row.split == card.only_split)
        if not rows:
            raise InputError(f"{name}: only_split: it has no {card.only_split} rows")
        found = only_part(found, card.only_split)
    if card.shots:
        rows = _few_shot(rows, card.shots, name)
    listed = (text for file in beside for text in read_out_of_scope(InputFile(file, options)))
    dataset = replace(
        found,
        name=name,
        rows=rows,
        synonyms={**found.synonyms, **card.synonyms},
        regexes={**found.regexes, **card.regexes},
        lookups={**found.lookups, **card.lookups},
        intent_descriptions={**found.intent_descriptions, **_descriptions(described, folders[-1])},
        out_of_scope=(*found.out_of_scope, *listed),
        contrast_pairs=(*found.contrast_pairs, *(p for file in paired for p in read_pairs(file))),
        model_written=card.model_written,
        language=card.language if "language" in card.model_fields_set else found.language,
        drawn_from=card.drawn_from or found.drawn_from or card.part_of,
        shots=card.shots or (None if card.only_split else found.shots),
        files=(*found.files, *others),
    )
    if check_fingerprint and card.fingerprint not in (None, dataset.fingerprint):
        mismatch = (
            f"the rows found for {name} have the fingerprint {dataset.fingerprint}, "
            f"and its card expects {card.fingerprint}"
        )
        downloads = cache_folder() / "datasets"
        if not (files and all(file.path.is_relative_to(downloads) for file in files)):
            advice = "to use changed rows, give them a card of their own"
            raise UnavailableError(f"{mismatch}; {advice}")
        # A download that passed its checksum is the publisher's file, whatever the card says.
        logger.warning("%s; scores may differ from published ones", mismatch)
    return dataset


def _descriptions(given: dict[str, str] | str, folder: Path) -> dict[str, str]:
    if not isinstance(given, str):
        return given
    for column in ("description", "definition", "açıklama"):
        options = ReadOptions(text_column=column)
        with suppress(NoExamples):
            table = read_table(InputFile(folder / given, options), LABELLED)
            rows = (raw.fields for raw in table.raw_rows(options))
            return {(row.get("intent") or "").strip(): row.get("text") or "" for row in rows}
    raise InputError(f"{folder / given}: expected the columns 'intent' and 'description'")


def _few_shot(rows: tuple[Row, ...], shots: int, name: str) -> tuple[Row, ...]:
    """Hashes stand in for a random generator, so that no library's version changes the draw."""
    train = defaultdict(list)
    for row in sorted(rows, key=lambda row: digest(["shots", row.id, row.text])):
        if row.split == "train":
            train[row.intent].append(row)
    if not train:
        raise InputError(f"{name}: shots: it has no train rows to draw from")
    drawn = {row for own in train.values() for row in own[:shots]}
    return tuple(row for row in rows if row.split != "train" or row in drawn)


def _files(card: Card, name: str, folders: list[Path], others: list[Path]) -> list[DatasetFile]:
    """`others` lie among the rows' files, and aren't any."""
    if card.files:
        found = ((path, file) for file in card.files for path in _find(file, name, folders))
        if parts := [
            DatasetFile(path, file.split) for path, file in found if path.resolve() not in others
        ]:
            return parts
        raise InputError(f"{name}: 'files' names no file but the card and its 'out_of_scope'")
    for folder in folders:
        if parts := dataset_files(folder, others):
            return parts
    raise UnavailableError(card.when_missing or f"{folders[0]} holds no rows for {name}")


def _find(file: DataFile, name: str, folders: list[Path]) -> list[Path]:
    for folder in folders:
        path = folder / file.path
        found = [path] if path.is_file() or folder_format(path) else []
        if found := found or sorted(path.parent.glob(path.name)):
            return found
    if not file.url:
        raise UnavailableError(f"no such file: {folders[0] / file.path}")
    try:
        return [download(file)]
    except UnavailableError as error:
        paths = " and ".join(part.path for part in (file, *file.companions))
        raise UnavailableError(
            f"can't download {file.url} ({error}); "
            f"with a copy of {paths}, put it in ${DATA_DIR}/{name}/"
        ) from None
