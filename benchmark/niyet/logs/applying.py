"""Writes labels into a team's data: every file is edited and read back before any is replaced."""

import errno
import logging
import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from niyet.data.audit.findings import counted
from niyet.data.card import CARD_NAME, read_card
from niyet.data.dataset import Dataset, Row
from niyet.data.formats.input_file import InputFile, reading_drafts
from niyet.data.loading import load_dataset
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError, first_few
from niyet.files import os_error, real_path, write_files, write_output
from niyet.inference.refusals import is_fallback_intent
from niyet.logs.changes import Changes, plan
from niyet.logs.editing.dataset_files import DatasetFiles
from niyet.logs.editing.domain import DomainFile, Project
from niyet.logs.labelling import is_utf8, read_labels

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Applied:
    """What `apply` changed, or with ``dry_run`` would change.

    Attributes
    ----------
    added : tuple of Row
        The new rows.
    relabelled : tuple of (Row, str)
        Each row that a label corrected, as it was, with its new intent.
    renamed : int
        The number of rows whose intent got another name.
    unchanged : int
        The number of labels that the data had already.
    new_intents : dict of str to int
        The intents that had no row before, each with its number of rows.
    old_names : tuple of str
        Each story, rule, slot or button that still uses a renamed intent, with its file and line.
    files : tuple of Path
        The files that changed.
    diff : str
        With ``dry_run``, the change as a unified diff. A workbook's has a line for each row.
    """

    added: tuple[Row, ...] = field(repr=False)
    relabelled: tuple[tuple[Row, str], ...] = field(repr=False)
    renamed: int
    unchanged: int
    new_intents: dict[str, int]
    old_names: tuple[str, ...]
    files: tuple[Path, ...]
    diff: str = field(repr=False)


def apply_labels(
    file: Path | None,
    data: Path,
    renames: Mapping[str, str],
    new_intents: Collection[str],
    given: ReadOptions,
    dry_run: bool,
) -> Applied:
    labels = read_labels(file, given) if file else []
    dataset, reading = _load(data, given, file)
    options = _over_the_card(reading, data, dataset)
    if file and real_path(file) in dataset.files:
        raise InputError(f"{file} is read as a part of {data}; move it out of there first")
    files = DatasetFiles(dataset, data, options)
    project = Project(data, files.yaml_files, options)
    outside = given.out_of_scope_label or options.out_of_scope_label
    changes = plan(
        replace(dataset, declared_intents=project.declared), labels, renames, new_intents, outside
    )
    with _quietly():
        added = files.edit(changes)
    expected = [*_changed(files, changes), *added]
    sizes = Counter(row.intent for row in expected)
    uses = project.uses(changes.renames, dataset.files)
    remaining = {*sizes, *(name for name, _, user in uses if user == "nlu")}
    listed = project.update(changes.intents, changes.renames, remaining)
    editors = [*files.editors.values(), *project.domains]
    originals = {real_path(editor.path): editor.file.content() for editor in editors}
    contents = ((editor, editor.content()) for editor in editors)
    edited = {e: new for e, new in contents if new != originals[real_path(e.path)]}
    if drafts := {real_path(editor.path): content for editor, content in edited.items()}:
        with _quietly(), reading_drafts(drafts):
            _check(data, reading, expected, dataset, project, listed)
    _warn(files.rows, changes, added, sizes)
    if files.merged:
        places = first_few([row.place for row in files.merged])
        logger.info("Not written twice, as their new intents have the same examples: %s", places)
    if drafts and not dry_run:
        _write(drafts, originals)
    before = {row.intent for row in files.rows}
    return Applied(
        added=tuple(added),
        relabelled=tuple((change.row, change.intent) for change in changes.relabelled),
        renamed=len(changes.renamed),
        unchanged=changes.unchanged,
        new_intents={name: size for name, size in sizes.most_common() if name not in before},
        old_names=tuple(f"{place}: '{name}' in {user}" for name, place, user in uses),
        files=tuple(editor.path for editor in edited),
        diff="".join(editor.diff() for editor in edited if dry_run),
    )


def _read(data: Path, options: ReadOptions) -> Dataset:
    # The dot keeps a folder from being taken for a built-in dataset's name.
    return load_dataset(os.path.join(".", data), reading=options)  # noqa: PTH118


def _load(data: Path, given: ReadOptions, labels: Path | None) -> tuple[Dataset, ReadOptions]:
    """With the options that read it. No row need have the out-of-scope label yet."""
    if not data.exists():
        raise InputError(
            f"no such file or folder: {data}; to add to a dataset that isn't yours, first copy it "
            "with `niyet convert`"
        )
    options = given.model_copy(update={"out_of_scope_label": None})
    if given.encoding:
        # It may be meant for the labels alone, and must never get into a UTF-8 file.
        with suppress(InputError), _quietly():
            rows = _read(data, plain := options.model_copy(update={"encoding": None})).rows
            if (labels and not is_utf8(labels)) or not all(row.text.isascii() for row in rows):
                options = plain
    return _read(data, options), options


def _over_the_card(options: ReadOptions, data: Path, dataset: Dataset) -> ReadOptions:
    path = data / CARD_NAME if data.is_dir() else data
    # A card is read after its rows' files, and holds no row itself.
    is_card = path.suffix in (".yaml", ".yml") and real_path(path) in dataset.files
    if not is_card or dataset.rows[0].place.startswith(f"{path}: "):
        return options
    card = read_card(path)
    for key in ("fingerprint", "hub", "part_of", "only_split", "shots"):
        if getattr(card, key):
            raise InputError(
                f"{path}: a card with '{key}' stands for fixed rows; name the file to edit"
            )
    return options.over(card)


@contextmanager
def _quietly() -> Iterator[None]:
    """For a second reading, since the first gave its warnings."""
    readers = logging.getLogger("niyet.data")
    level = readers.level
    readers.setLevel(logging.ERROR)
    try:
        yield
    finally:
        readers.setLevel(level)


def _changed(files: DatasetFiles, changes: Changes) -> list[Row]:
    merged = set(map(id, files.merged))
    rows = (row for row in files.rows if id(row) not in merged)
    new = {id(change.row): change.intent for change in (*changes.relabelled, *changes.renamed)}
    return [replace(row, intent=new[id(row)]) if id(row) in new else row for row in rows]


def _check(
    data: Path,
    options: ReadOptions,
    expected: Sequence[Row],
    before: Dataset,
    project: Project,
    listed: Collection[str],
) -> None:
    """The edited files must hold the rows that were meant, and all else that they held."""
    advice = "nothing was written; make this change by hand, or in a copy from `niyet convert`"
    try:
        after = _read(data, options)
        domains = [DomainFile(InputFile(each.path, each.file.options)) for each in project.domains]
    except InputError as error:
        raise InputError(f"{data} can't be read once edited ({error}), so {advice}") from None
    # The reader gives an out-of-scope row no entities.
    outside = {*before.out_of_scope, *after.out_of_scope}

    def held(rows: Sequence[Row]) -> Counter[tuple[object, ...]]:
        return Counter(
            (row.text, row.intent, row.split, () if row.text in outside else row.entities)
            for row in rows
        )

    meant, found = held(expected), held((*after.rows, *after.out_of_scope_rows))
    wrong = [f"the row '{text!s:.80}'" for text, *_ in (meant - found) + (found - meant)]
    kinds = ("synonyms", "regexes", "lookups")
    wrong += [f"its {kind}" for kind in kinds if getattr(before, kind) != getattr(after, kind)]
    if {name for domain in domains for name in domain.intents} != set(listed):
        wrong.append("the domain's intents")
    if wrong:
        raise InputError(f"{data}: once edited, {wrong[0]} would be read wrongly, so {advice}")


def _warn(
    rows: Sequence[Row], changes: Changes, added: Sequence[Row], sizes: Mapping[str, int]
) -> None:
    pairs = zip(changes.added, added, strict=True)
    if lost := sum(len(change.row.entities) > len(row.entities) for change, row in pairs):
        message = "the data has no column for spans, so left out the entities of %s"
        logger.warning(message, counted(lost, "new row"))
    if emptied := sorted({row.intent for row in rows} - sizes.keys() - changes.renames.keys()):
        logger.warning("no row is left for %s", first_few(emptied))
    names = {c.intent for c in (*changes.added, *changes.relabelled) if c.is_out_of_scope}
    for name in names - {row.intent for row in rows}:
        command = "run" if is_fallback_intent(name) else "train"  # the others know Rasa's name
        message = "The out-of-scope rows are labelled '%s'; pass --out-of-scope-label to niyet %s."
        logger.info(message, name, command)


def _write(drafts: Mapping[Path, bytes], originals: Mapping[Path, bytes]) -> None:
    for path in drafts:
        if not os.access(path, os.W_OK):
            raise os_error(OSError(errno.EACCES, ""), f"can't write {path}")
    try:
        write_files(drafts)
    except BaseException:
        # Each takes its place by itself, so one may have done so before another failed to.
        for path, draft in drafts.items():
            if path.read_bytes() == draft:
                write_output(path, originals[path])
        raise
