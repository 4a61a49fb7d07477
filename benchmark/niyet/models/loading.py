"""Opens a trained or an exported folder, after checking its files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from niyet.errors import InputError, NiyetError, first_few, suggest, summarize
from niyet.files import real_path
from niyet.inference.classifier import Classifier
from niyet.inference.exported import is_export, load_export
from niyet.inference.manifest import CODE, NAME, Manifest, read_manifest
from niyet.installation import is_light
from niyet.interface import Closeable
from niyet.threads import limit_torch_threads

_ATTEMPTS = 3  # a model that is replaced once needs two


def load_model(folder: str | os.PathLike[str], *, trust_code: bool = False) -> Classifier:
    """Load a model that `train` saved or `export` wrote, on the CPU.

    Parameters
    ----------
    folder : str or path
        The saved model.
    trust_code : bool, default=False
        Run the Python code that a custom model was saved with. Such a model doesn't load otherwise.

    Returns
    -------
    Classifier
        The model, ready to predict.

    Examples
    --------
    >>> classifier = niyet.load_model("bank-model")
    >>> classifier.labels == niyet.load_dataset("bnkd-mini").intents
    True
    """
    return Classifier(*open_model(folder, trust_code))


def open_model(folder: str | os.PathLike[str], trust_code: bool = False) -> tuple[Any, Manifest]:
    """Libraries open files by path, one by one, so it starts again if any changed meanwhile."""
    for _ in range(_ATTEMPTS):
        path = real_path(Path(folder).expanduser())
        before = _stamps([path, path / NAME])
        manifest = read_manifest(path)
        before |= _stamps(path / name for name in manifest.files)
        if manifest.target:  # a user's class may write in its folder as it loads
            before.pop(path, None)
        try:
            model = _load(path, manifest, trust_code)
        except NiyetError:
            if _stamps(before) == before:
                raise
            continue
        if _stamps(before) == before:
            limit_torch_threads()
            return model, manifest
        if isinstance(model, Closeable):
            model.close()
    raise InputError(f"{folder} kept changing while it was being opened; try again")


def _load(path: Path, manifest: Manifest, trust_code: bool) -> Any:
    if not is_export(manifest) and is_light():
        raise InputError(
            f"{path} isn't an export, so it needs Niyet's full install; run `niyet export` there"
        )
    manifest.verify(path)
    try:
        if is_export(manifest):
            model = load_export(path, manifest.family)
        else:
            model = saved_class(path, manifest.family, manifest.target, trust_code).load(path)
    except NiyetError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{path} can't be opened, and may be damaged: {summarize(error)}"
        ) from None
    # The labels name the model's columns. One that doesn't keep them learned them sorted.
    learned = None if manifest.target else getattr(model, "labels", None)
    if manifest.labels != list(learned or sorted(set(manifest.labels))):
        raise InputError(f"{path / NAME} is damaged: its labels aren't those that were saved")
    return model


def saved_class(folder: Path, family: str, target: str | None, trust_code: bool) -> type[Any]:
    """The class whose `load` opens the folder. `target` is None for a built-in family."""
    from niyet.models.custom.classes import load_saved_class
    from niyet.models.families.rasa.project import archived_components
    from niyet.models.registry import BUILTINS, builtin_family, import_class

    builtin = builtin_family(family)
    if not (target or builtin):
        raise InputError(f"{folder}: unknown family '{family}'; {suggest(family, BUILTINS)}")
    if builtin and builtin.remote:
        raise InputError(f"{folder}: a model of the family '{family}' can't be saved or opened")
    own = [target] if target else archived_components(folder) if family == "rasa" else []
    if own and not trust_code:
        raise InputError(
            f"{folder} runs its own code, {first_few(own)}; if you trust it, pass --trust-code"
        )
    if builtin and not target:
        return import_class(builtin.target)
    return load_saved_class(str(target), folder / CODE)


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, ...]]:
    """What changes when a file is written or a folder is moved, even there and back."""
    stamps: dict[Path, tuple[int, ...]] = {}
    for path in paths:
        with suppress(OSError, ValueError):
            found = path.stat()
            stamps[path] = (found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    return stamps
