"""Which files of a folder hold a dataset's rows, and which split each one is."""

import logging
import os
import re
from collections.abc import Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from niyet.data import limits
from niyet.data.card import CARD_NAME
from niyet.data.formats import folder_format, known_endings, read_rows
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rasa import imports, note_intents
from niyet.data.formats.rows import SPLITS, NoExamples, NotData, RawRow, plain_name
from niyet.errors import InputError, first_few

logger = logging.getLogger(__name__)

_TABLES = (".jsonl", ".csv", ".tsv", ".conll")
_ALWAYS_ROWS = (*_TABLES, ".ndjson", ".xlsx", ".xlsm", ".parquet")
_RASA = (".yml", ".yaml", ".md", ".json")
_IN_SUBFOLDERS = (".yml", ".yaml", ".md", ".parquet")
_EXACT_SPLITS = ("train", "dev", "val", "valid", "validation", "test")
_RESULTS = ("entries", "folds", "jobs", "logs")
_SETTINGS = re.compile("(?:config|domain|endpoints|credentials)(?![a-z])")
MAX_REASONS_SHOWN = 3


@dataclass(frozen=True)
class DatasetFile:
    path: Path
    split: str | None = None
    split_is_guessed: bool = False
    may_be_other: bool = False
    """It can as well be a README or a config, and is then passed over."""
    spare_in: Path | None = None
    """Set for a fallback file, which is read only if that folder's other files hold no rows."""
    is_domain: bool = False


def dataset_files(folder: Path, exclude: Collection[Path] = ()) -> list[DatasetFile]:
    """`exclude` has resolved paths, which are neither read nor named."""
    if kind := folder_format(folder):
        own = (*kind.get("FILES"), ".md")
        others = (path for path in _walk(folder) if _is_data(path) and not _ends(path, own))
        spares = [
            DatasetFile(path, spare_in=folder) for path in others if not _is_among(path, exclude)
        ]
        return [DatasetFile(folder), *spares]
    imported = _imported_projects(folder)
    project = _rasa_project(folder, imported)
    main, spare = project or _data_files(folder, exclude)
    spares = [
        replace(part, may_be_other=True, spare_in=folder) for part in _with_splits(spare, folder)
    ]
    domains = (path for each in (folder, *imported) for path in domain_files(each) if project)
    domain = [DatasetFile(path, is_domain=True) for path in domains]
    parts = _with_splits(main, folder) + spares + domain
    return [part for part in parts if not _is_among(part.path, exclude)]


def read_files(
    parts: Sequence[DatasetFile], file: InputFile, file_format: str | None = None
) -> Iterator[RawRow]:
    """Reads each with the options and resources of `file`, or names it as left out."""
    for part in parts:
        if part.is_domain:
            note_intents(replace(file, path=part.path))
    parts = [part for part in parts if not part.is_domain]
    main, spare = [p for p in parts if not p.spare_in], [p for p in parts if p.spare_in]
    passed = yield from _read(main, file, file_format)
    if len(passed) == len(main):
        passed |= yield from _read(spare, file, file_format)
        spare = []
    if len(passed) == len(parts):
        raise InputError(str(passed[min(passed, key=lambda path: path.suffix.lower() == ".md")]))
    unknown = [path for path, error in passed.items() if not isinstance(error, NotData)]
    for path in unknown[:MAX_REASONS_SHOWN]:
        logger.warning("left out %s", passed[path])
    if rest := unknown[MAX_REASONS_SHOWN:]:
        logger.warning("left out, as no examples were found in them: %s", first_few(rest))
    if spare and (folder := spare[0].spare_in):
        names = [part.path.relative_to(folder).as_posix() for part in spare]
        logger.warning(
            "%s: left out %s; a card.yaml can list the files to read", folder, first_few(names)
        )


def _read(
    parts: Sequence[DatasetFile], shared: InputFile, file_format: str | None
) -> Generator[RawRow, None, dict[Path, NoExamples]]:
    """Returns the files that turned out to be something else."""
    passed, together = {}, frozenset(part.path for part in parts)
    for part in parts:
        path, split, guessed = part.path, part.split, part.split_is_guessed
        try:
            for raw in read_rows(replace(shared, path=path, together=together), file_format):
                if split and not (guessed and raw.fields.get("split")):
                    yield raw.with_fields(split=split)._replace(split_is_guessed=guessed)
                else:
                    yield raw
        except NoExamples as error:
            if split or not part.may_be_other:
                raise
            # A traceback would keep the file's content in memory.
            passed[path] = type(error)(str(error))
    return passed


def _with_splits(paths: list[Path], folder: Path) -> list[DatasetFile]:
    exact = [SPLITS[name] if (name := plain_name(p.stem)) in _EXACT_SPLITS else None for p in paths]
    guesses = [_split_in_name(path.relative_to(folder)) for path in paths]
    if not {"train", "test"} <= set(guesses):
        guesses = exact
    return [
        DatasetFile(path, named or guess, bool(guess and not named), not _ends(path, _ALWAYS_ROWS))
        for path, named, guess in zip(paths, exact, guesses, strict=True)
    ]


def _rasa_project(folder: Path, imported: list[Path]) -> tuple[list[Path], list[Path]] | None:
    markers = ("domain.yml", "domain.yaml", "domain", "config.yml", "config.yaml")
    if not any((folder / name).exists() for name in markers):
        return None
    others = (path for each in imported for path in _walk(each) if _may_be_nlu(path, each))
    files = _within_limit(list(dict.fromkeys([*_walk(folder / "data"), *others])), folder)
    tables = [path for path in (*_visible(folder), *files) if _ends(path, _ALWAYS_ROWS)]
    return (main, tables) if (main := [path for path in files if _ends(path, _RASA)]) else None


def _imported_projects(root: Path) -> list[Path]:
    """Only those inside the root, so that no name in a file can reach another folder."""
    projects = [root]
    for project in projects:
        configs = (project / name for name in ("config.yml", "config.yaml"))
        for config in filter(Path.is_file, configs):
            for name in imports(config, is_root=project == root):
                # An import is a folder, or the config in it.
                path = (project / name).parent if (project / name).is_file() else project / name
                if not (path.is_dir() and path.resolve().is_relative_to(root.resolve())):
                    logger.warning(
                        "%s: left out the import %.80s, which is no folder in %s; "
                        "a card can list files elsewhere",
                        *(config, name, root),
                    )
                elif (inside := root / path.resolve().relative_to(root.resolve())) not in projects:
                    projects.append(inside)
                    limits.refuse_above(limits.MAX_FILES, len(projects), "imports", root)
    return projects[1:]


def _may_be_nlu(path: Path, project: Path) -> bool:
    """Rasa looks through all of an imported project. JSON outside data/ is usually its results."""
    folders = path.relative_to(project).parts[:-1]
    is_setting = "domain" in folders or _SETTINGS.match(path.name)
    return "data" in folders or not (is_setting or _ends(path, (".json",)))


def domain_files(folder: Path) -> list[Path]:
    paths = [folder / "domain.yml", folder / "domain.yaml", *_walk(folder / "domain")]
    return [path for path in paths if _ends(path, (".yml", ".yaml")) and path.is_file()]


def _data_files(folder: Path, exclude: Collection[Path]) -> tuple[list[Path], list[Path]]:
    """Those to read, and the spare ones: a subfolder as often holds backups or results as rows."""
    top = [path for path in _within_limit(_visible(folder), folder) if _is_data(path)]
    top = [path for path in top if not _is_among(path, exclude)]
    # Walked only as far as the limit, which refuses the folder if its rows may lie down there.
    deeper = [path for path in _walk(folder) if path.parent != folder]
    if tables := {path for path in top if _ends(path, _TABLES)}:
        # Beside a table, a workbook or a JSON file is usually the same rows, or a list of intents.
        lacking = set(SPLITS.values()) - {SPLITS.get(plain_name(path.stem)) for path in tables}
        main = [p for p in top if p in tables or SPLITS.get(plain_name(p.stem)) in lacking]
    else:
        _within_limit(_visible(folder) + deeper, folder)
        main = top + [path for path in deeper if _ends(path, _IN_SUBFOLDERS) and path.is_file()]
    main = [path for path in main if not _ends(path, (".zip",))]
    chosen = set(main)
    return main, [p for p in top + deeper if p not in chosen and _is_data(p) and p.suffix != ".md"]


def _is_data(path: Path) -> bool:
    return _ends(path, known_endings()) and path.name != CARD_NAME and path.is_file()


def _is_among(path: Path, resolved: Collection[Path]) -> bool:
    return bool(resolved) and path.resolve() in resolved


def _ends(path: Path, endings: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(endings)


def _split_in_name(path: Path) -> str | None:
    """As in bank_train.csv, tr.test.conll and train/0000.parquet."""
    words = re.findall(r"[^\W\d_]+", plain_name(str(path.with_suffix(""))))
    found = {SPLITS[word] for word in words if word in SPLITS}
    return found.pop() if len(found) == 1 else None


def _is_hidden(name: str) -> bool:
    # Excel keeps a lock file, ~$NAME.xlsx, beside an open workbook.
    return name.startswith((".", "~$")) or name == "__MACOSX"


def _visible(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        names = sorted(entry.name for entry in entries if entry.is_file())
    return [folder / name for name in names if not _is_hidden(name)]


def _walk(folder: Path) -> list[Path]:
    """One file past the limit at most, and none of the results and models that Niyet wrote."""

    def files() -> Iterator[Path]:
        for root, folders, names in os.walk(folder):
            if Path(root) != folder and _is_saved_model({*folders, *names}):
                folders.clear()
                continue
            own = _RESULTS if _is_results({*folders, *names}) else ()
            folders[:] = [name for name in folders if not (_is_hidden(name) or name in own)]
            yield from (Path(root, name) for name in names if not _is_hidden(name))

    return sorted(islice(files(), limits.MAX_FILES + 1))


def _is_saved_model(names: set[str]) -> bool:
    return "manifest.json" in names and not names.isdisjoint(("niyet.json", "export.json", "code"))


def _is_results(names: set[str]) -> bool:
    pairs = ({".lock", "jobs"}, {"jobs", "logs"}, {"entries", "folds"})
    return any(pair <= names for pair in pairs)


def _within_limit(paths: list[Path], folder: Path) -> list[Path]:
    limits.refuse_above(limits.MAX_FILES, len(paths), "files", folder)
    return [path for path in paths if path.is_file()]
