"""From `module:Class` to the code behind it, and from that code to the class."""

import dataclasses
import inspect
import os
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NoReturn

from niyet.errors import InputError
from niyet.files import digest, sha256_of
from niyet.models.custom import script
from niyet.models.custom.importing import LOCK, Importer, importer_for
from niyet.models.custom.search import Search
from niyet.models.custom.sources import OwnCode
from niyet.models.registry import import_class

_GUARD = 'if __name__ == "__main__"'
_under_way: set[str] = set()


def read_code(target: str, folders: Sequence[str], hints: Iterable[str] = ()) -> OwnCode:
    """`hints` are names that it might import without its source saying so."""
    module = target.partition(":")[0]
    names, frozen, stamp = {module, *hints}, None, ""
    search = Search(folders, module.partition(".")[0])
    # What it imports is looked for beside it first.
    if module == "__main__":
        frozen, stamp, used = script.freeze(import_class(target))
        names |= used
        search.look_first_in(str(Path(sys.path[0]).absolute()))
    elif (top := search.find(module.partition(".")[0])) and not top.installed:
        search.look_first_in(str(top.root))

    def found() -> OwnCode:
        search.follow([*sorted(names), *search.files, module])
        return dataclasses.replace(search.code(), script_class=frozen, script_digest=stamp)

    # Importing can show more: a module may add to sys.path, or compute a name.
    code = found()
    while True:
        known, importer = code, importer_for(code)
        importer.search = search
        try:
            with importer.active():
                class_in(importer, target)
                code = found()
        finally:
            importer.search = None
            if search.code().files != known.files:  # the importer holds more than its code says
                importer_for.cache_clear()
        if code == known:
            return code


def load_class(target: str, code: OwnCode) -> type[Any]:
    return class_in(importer_for(code), target)


def class_in(importer: Importer, target: str) -> type[Any]:
    frozen = importer.own_code.script_class
    with LOCK, importer.active(), _contained(target.partition(":")[0]):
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


@contextmanager
def _contained(module: str) -> Iterator[None]:
    """An import can't print among the results, change the working folder, or end the process."""
    if module in _under_way:
        raise InputError(f"{module} starts a run when imported; put that under {_GUARD}")
    end, importing = os._exit, (os.getpid(), threading.get_ident())

    def refuse(status: int) -> NoReturn:
        # A fork, another thread, or a name for this that outlived the import.
        if (os.getpid(), threading.get_ident()) != importing or os._exit is end:
            end(status)
        raise SystemExit(status)

    os._exit = refuse
    _under_way.add(module)
    try:
        with redirect_stdout(sys.stderr), chdir(Path.cwd()):
            yield
    finally:
        os._exit = end
        _under_way.remove(module)
