"""From `module:Class` to the code behind it, and from that code to the class."""

import dataclasses
import inspect
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from niyet.errors import InputError
from niyet.files import digest, sha256_of
from niyet.models.families import import_class
from niyet.models.own_code import script
from niyet.models.own_code.importing import Importer, importer_for
from niyet.models.own_code.search import Search
from niyet.models.own_code.sources import OwnCode


def read_code(target: str, folders: Sequence[str], hints: Iterable[str] = ()) -> OwnCode:
    """`hints` are names that it might import without its source saying so."""
    module = target.partition(":")[0]
    names, frozen, stamp = {module, *hints}, None, ""
    if module == "__main__":
        frozen, stamp, used = script.freeze(import_class(target))
        names |= used
    search = Search(folders, module.partition(".")[0])

    def found() -> OwnCode:
        search.follow([*names, *search.files])
        return dataclasses.replace(search.code(), script_class=frozen, script_digest=stamp)

    # Importing can show more: a module may add to sys.path, or compute a name.
    code = found()
    while True:
        importer = Importer(code)
        importer.search = search
        with importer.active():
            class_in(importer, target)
            known, code = code, found()
        if code == known:
            return code


def load_class(target: str, code: OwnCode) -> type[Any]:
    return class_in(importer_for(code), target)


def class_in(importer: Importer, target: str) -> type[Any]:
    frozen = importer.own_code.script_class
    with importer.active(), redirect_stdout(sys.stderr):
        model_class = script.thaw(frozen) if frozen else import_class(target)
    if frozen or model_class.__module__ in importer.files:
        importer.bind(model_class)
    return model_class


def code_digest(target: str, code: OwnCode) -> str:
    """Covers the user's code, the libraries' files that define base classes, and `version`."""
    model_class, bases = load_class(target, code), []
    covered = {file.module for file in code.files} | {"__main__"}
    for base in model_class.__mro__:
        module = base.__module__
        if module in covered or module.partition(".")[0] in sys.stdlib_module_names:
            continue
        try:
            bases.append(sha256_of(Path(inspect.getfile(base))))
        except (OSError, TypeError):
            raise InputError(
                f"{base.__name__} must be defined in a file, which identifies its results"
            ) from None
    version = str(getattr(model_class, "version", ""))
    return digest([model_class.__module__, model_class.__qualname__, version, code.digest, bases])
