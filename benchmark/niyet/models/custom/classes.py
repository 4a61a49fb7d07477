"""From `module:Class` to the code behind it, and from that code to the class."""

import dataclasses
import dis
import hashlib
import inspect
import io
import os
import pickle
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn

import cloudpickle

from niyet.errors import InputError, summarize
from niyet.files import digest, sha256_of
from niyet.models.custom import OwnCode
from niyet.models.custom.importing import LOCK, Importer, importer_for
from niyet.models.custom.search import Search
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
        frozen, stamp, used = _freeze(import_class(target))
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
                _class_in(importer, target)
                code = found()
        finally:
            importer.search = None
            if search.code().files != known.files:  # the importer holds more than its code says
                importer_for.cache_clear()
        if code == known:
            return code


def load_class(target: str, code: OwnCode) -> type[Any]:
    return _class_in(importer_for(code), target)


def load_saved_class(target: str, folder: Path) -> type[Any]:
    return _class_in(Importer(OwnCode.in_folder(folder), complete=False), target)


def _class_in(importer: Importer, target: str) -> type[Any]:
    frozen = importer.own_code.script_class
    with LOCK, importer.active(), _contained(target.partition(":")[0]):
        model_class: type[Any] = pickle.loads(frozen) if frozen else import_class(target)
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


def _freeze(model_class: type[Any]) -> tuple[bytes, str, set[str]]:
    """A class in `__main__` with all that it uses there; a hash of that; and the modules it needs.

    The script's file may have changed since it ran, so the class itself is taken.
    """
    content, canonical = io.BytesIO(), io.BytesIO()
    hasher = _Canonical(canonical)
    try:
        _Copying(content).dump(model_class)
        hasher.dump(model_class)
    except Exception as error:
        raise InputError(
            f"{model_class.__name__} uses something of its script that can't be copied "
            f"({summarize(error)}); move the class to a module of its own"
        ) from None
    return content.getvalue(), hashlib.sha256(canonical.getvalue()).hexdigest(), hasher.modules


class _Copying(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: object) -> Any:
        recipe = super().reducer_override(value)
        if isinstance(recipe, tuple) and recipe[0].__name__.startswith("_make_skeleton"):
            # Without the random id by which loading would overwrite the script's own class.
            return (recipe[0], (*recipe[1][:-2], None, recipe[1][-1]), *recipe[2:])
        return recipe


class _Canonical(_Copying):
    """Leaves out what differs between two runs of one script: paths, and the order of sets."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.modules: set[str] = set()
        self._script = getattr(sys.modules["__main__"], "__file__", None)

    def persistent_id(self, value: object) -> object:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
        elif isinstance(value, type | FunctionType):
            self.modules.add(value.__module__ or "")
        elif isinstance(value, CodeType):
            self.modules.update(_imports(value))
            names = (value.co_names, value.co_varnames, value.co_freevars)
            return value.co_code, value.co_exceptiontable, value.co_consts, names
        elif isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        elif isinstance(value, str):
            # As bytes, equal strings are written alike whether or not they are one object.
            return b"" if value == self._script else bytearray(value, "utf-8", "surrogatepass")
        return None


def _imports(code: CodeType) -> list[str]:
    names, module = [], ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            names.append(module := step.argval)
        elif step.opname == "IMPORT_FROM":
            names.append(f"{module}.{step.argval}")
    return names
