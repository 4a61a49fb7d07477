"""Runs the user's modules from the bytes that were read, apart from any others of the same names.

They keep their real names, which pickles and `import_module` need, but are in `sys.modules` only
while their model is being called. No .pyc is read or written.
"""

import builtins
import functools
import importlib.util
import inspect
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

from niyet.models.custom import OwnCode, SourceFile
from niyet.models.custom.search import Search, in_site_packages, is_library, locate

_METHODS = ("__init__", "fit", "predict_proba", "predict_entities", "save", "load", "close")
LOCK = threading.RLock()
_active: list["Importer"] = []
"""The calls under way, in any thread. The last one's modules are those in `sys.modules`."""


class Importer:
    def __init__(self, code: OwnCode, complete: bool = True) -> None:
        """Where `code` is `complete`, a key rests on it, and no other module of the user's runs."""
        self.own_code, self._complete = code, complete
        self.search: Search | None = None
        """While it is set, a module that `code` lacks is read and added."""
        self.files = {file.module: file for file in code.files}
        self._modules: dict[str, ModuleType] = {}
        self._hidden: dict[str, ModuleType] = {}
        self._path: list[str] = []
        self._path_changes = list(code.folders)
        self._builtins = {**vars(builtins), "__import__": self._import}

    def __reduce__(self) -> tuple[Any, ...]:
        return importer_for, (self.own_code,)

    @contextmanager
    def active(self) -> Iterator[None]:
        with _switching():
            _active.append(self)
        try:
            yield
        finally:
            with _switching():
                del _active[max(i for i, other in enumerate(_active) if other is self)]

    def bind(self, model_class: type[Any]) -> None:
        """Makes each method that the harness calls run among these modules."""
        for name in _METHODS:
            method = inspect.getattr_static(model_class, name, None)
            kind = type(method) if isinstance(method, classmethod | staticmethod) else None
            function = getattr(method, "__func__", method)
            if isinstance(function, FunctionType) and vars(function).get("importer") is not self:
                bound = self._bound(function)
                setattr(model_class, name, kind(bound) if kind else bound)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: object = None
    ) -> ModuleSpec | None:
        if name not in self.files and self._complete and (stray := self._stray(name, path)):
            if not (self.search and (file := self.search.find(name))):
                return ModuleSpec(name, _Refusal(name, stray), origin=stray)
            self.files[name] = file
        if not (file := self.files.get(name)):
            return None
        if file.content is None:
            spec = ModuleSpec(name, None, is_package=True)
            spec.submodule_search_locations = [file.folder]
            return spec
        return importlib.util.spec_from_file_location(
            name,
            file.path,
            loader=_Loader(file, self._builtins),
            submodule_search_locations=[file.folder] if file.is_package else None,
        )

    def _stray(self, name: str, path: Sequence[str] | None) -> str | None:
        """The file, if this import would run code of the user's that the key doesn't cover."""
        top = name.partition(".")[0]
        if path is not None:
            spec = PathFinder.find_spec(name, path) if top in self.files else None
        elif PathFinder.find_spec(name, list(self.own_code.folders)) or self._is_asking():
            spec = locate(name, self.own_code.folders)
            spec = None if spec and is_library(spec) else spec
        else:
            return None
        if spec and not spec.origin and spec.submodule_search_locations:
            self.files[name] = SourceFile(name, next(iter(spec.submodule_search_locations)), None)
        return spec.origin if spec and spec.origin and spec.origin.endswith(".py") else None

    def _is_asking(self) -> bool:
        """Whether the import under way is the user's, and not a library's."""
        frame = inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").startswith(("importlib", __name__)):
            frame = frame.f_back
        return frame is not None and frame.f_builtins is self._builtins

    def _bound(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def bound(*arguments: Any, **keywords: Any) -> Any:
            with self.active():
                return function(*arguments, **keywords)

        vars(bound)["importer"] = self
        return bound

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        """The modules' `import` statement, which holds while another thread calls another model."""
        if not level and name.partition(".")[0] not in self.files:
            return builtins.__import__(name, globals, locals, fromlist, level)
        with LOCK, self.active():
            return builtins.__import__(name, globals, locals, fromlist, level)

    def _enter(self) -> None:
        self._hidden = self._take_out()
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)
        self._path = list(sys.path)
        sys.path += [folder for folder in self._path_changes if folder not in sys.path]

    def _leave(self) -> None:
        self._modules = self._take_out()
        sys.modules.update(self._hidden)
        sys.meta_path.remove(self)
        # What one model adds to the path must not decide what the next one imports.
        added = [folder for folder in sys.path if folder not in self._path]
        self._path_changes = added
        # A library that was imported meanwhile may have added its own folder, and still need it.
        sys.path[:] = self._path + [folder for folder in added if in_site_packages(str(folder))]

    def _take_out(self) -> dict[str, ModuleType]:
        taken = {name: sys.modules.pop(name) for name in list(self.files) if name in sys.modules}
        if inside := tuple(f"{name}." for name in taken if hasattr(taken[name], "__path__")):
            taken |= {n: sys.modules.pop(n) for n in list(sys.modules) if n.startswith(inside)}
        return taken


@functools.lru_cache(maxsize=32)
def importer_for(code: OwnCode) -> Importer:
    """So that a model's jobs in one process import its modules once."""
    return Importer(code)


@contextmanager
def _switching() -> Iterator[None]:
    with LOCK:
        before = _active[-1:]
        yield
        if before != _active[-1:]:
            for importer in before:
                importer._leave()
            for importer in _active[-1:]:
                importer._enter()


class _Loader(SourceFileLoader):
    def __init__(self, file: SourceFile, own_builtins: dict[str, Any]) -> None:
        super().__init__(file.module, file.path)
        self._content, self._builtins = file.content or b"", own_builtins

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._content, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._builtins
        super().exec_module(module)


class _Refusal(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        raise ImportError(
            f"{self.path} was out of sight when the job's key was made; "
            f"import {self.name} at the top of the model's file"
        )
