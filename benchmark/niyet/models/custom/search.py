"""Finds the user's modules that some code imports, and the files that they read.

It reads their source, as a key is needed before `fit` has run, and `fit` may import and read more.
"""

import ast
import importlib.util
import os
import pkgutil
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path

from niyet.errors import InputError
from niyet.files import sha256_of
from niyet.models.custom import OwnCode, ResourceFile, SourceFile

_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_IMPORT_FUNCTIONS = ("import_module", "__import__")
_DOTTED = re.compile(r"\w+(\.\w+)*")
_JOINS = ("Path", "join", "joinpath", "str", "fspath", "abspath", "realpath", "resolve", "absolute")
_WRITES = ("write_text", "write_bytes", "touch", "unlink", "FileHandler", "save", "dump", "to_csv")


def locate(name: str, folders: Sequence[str]) -> ModuleSpec | None:
    """A top-level module: a library, else one in `folders`, else wherever Python finds it."""
    finders = (finder for finder in sys.meta_path if not hasattr(finder, "own_code"))
    usual = next(filter(None, (finder.find_spec(name, None) for finder in finders)), None)
    if usual and usual.origin and is_library(usual):
        return usual
    nearby = PathFinder.find_spec(name, list(folders))
    found = [spec for spec in (nearby, usual) if spec]
    # As in Python, a bare folder of that name comes last.
    found.sort(key=lambda spec: spec.origin is None)
    return found[0] if found else getattr(sys.modules.get(name), "__spec__", None)


def is_library(spec: ModuleSpec) -> bool:
    """For a top-level module. An editable install is the user's own, unless it is compiled."""
    if spec.name in ("niyet", "__main__") or (spec.origin and not _is_source(spec)):
        return True
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    compiled = f"*{EXTENSION_SUFFIXES[-1]}"
    return all(map(_is_installed, places)) or bool(spec.origin and any(places[0].rglob(compiled)))


class Search:
    """Follows imports from module to module. A file is read once, however often it is met."""

    def __init__(
        self, folders: Sequence[str], package: str = "", other_python: bool = False
    ) -> None:
        """`package` defines the model, and so counts as the user's even where it is installed.

        For code that an `other_python` will run, this one's packages don't count.
        """
        self.folders, self._package, self._other_python = tuple(folders), package, other_python
        importlib.invalidate_caches()
        self.files: dict[str, SourceFile] = {}
        self._imports: dict[str, list[str]] = {}
        self._data: dict[str, ResourceFile] = {}

    def code(self) -> OwnCode:
        """Without the bare folders that turned out to hold none of it."""
        sources = [f"{name}." for name, file in self.files.items() if file.content is not None]
        names = (name for name in self.files if any(s.startswith(f"{name}.") for s in sources))
        files = tuple(self.files[name] for name in sorted(names))
        return OwnCode(files, self.folders, tuple(self._data[p] for p in sorted(self._data)))

    def follow(self, names: Iterable[str]) -> None:
        """Names that are no module of the user's are passed over."""
        pending, seen = list(names), set()
        while pending:
            name = pending.pop()
            if name in seen:
                continue
            seen.add(name)
            if name.endswith("*"):
                pending += self._starting_with(name[:-1])
            elif _DOTTED.fullmatch(name):
                pending.append(name.rpartition(".")[0])
                if self.find(name):
                    pending += self._imports[name]

    def find(self, name: str) -> SourceFile | None:
        if name not in self.files and (spec := self._spec(name)):
            path = spec.origin or next(iter(spec.submodule_search_locations or []))
            try:
                content = Path(path).read_bytes() if spec.origin else None
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None
            top = self.files.get(name.partition(".")[0])
            installed = top.installed if top else _is_installed(Path(path))
            self.files[name] = SourceFile(name, str(Path(path).absolute()), content, installed)
            self._examine(self.files[name])
        return self.files.get(name)

    def look_first_in(self, *folders: str) -> None:
        self.folders = tuple(dict.fromkeys([*folders, *self.folders]))

    def _examine(self, file: SourceFile) -> None:
        nodes = file.nodes()
        self._imports[file.module] = list(_imports(file, nodes))
        if file.installed:
            return
        paths = _Paths(file, nodes)
        self.folders += tuple(paths.added_to_sys_path("append"))
        self.look_first_in(*paths.added_to_sys_path("insert"))
        for path in paths.data_files():
            place = Path(os.path.relpath(path, file.root)).as_posix()
            with suppress(OSError):  # the module will meet that itself
                self._data[str(path)] = ResourceFile(str(path), place, sha256_of(path))

    def _spec(self, name: str) -> ModuleSpec | None:
        parent, _, last = name.rpartition(".")
        if parent:
            above = self.find(parent)
            spec = PathFinder.find_spec(last, self._inside(above)) if above else None
        elif self._other_python:
            # A project may well have a folder named rasa.
            shared = name in ("rasa", *sys.stdlib_module_names)
            spec = None if shared else PathFinder.find_spec(name, list(self.folders))
        else:
            spec = locate(name, self.folders)
            if spec and is_library(spec) and not self._is_installed_model(spec):
                return None
        is_namespace = spec and not spec.origin and spec.submodule_search_locations
        return spec if spec and (is_namespace or _is_source(spec)) else None

    def _is_installed_model(self, spec: ModuleSpec) -> bool:
        shared = spec.name in ("niyet", *sys.stdlib_module_names)
        return spec.name == self._package and not shared

    def _inside(self, package: SourceFile) -> list[str]:
        if package.content is not None:
            return [package.folder] if package.is_package else []
        roots = [*self.folders, *sys.path]
        return [package.folder, *(str(Path(root, package.place).absolute()) for root in roots)]

    def _starting_with(self, start: str) -> Iterator[str]:
        parent = start.rpartition(".")[0]
        above = self.find(parent) if _DOTTED.fullmatch(parent) else None
        places = self._inside(above) if above else [] if parent else self.folders
        for module in pkgutil.iter_modules(places, f"{parent}." if parent else ""):
            if module.name.startswith(start):
                yield from [module.name, f"{module.name}.*"]


def in_site_packages(path: str) -> bool:
    return "site-packages" in path or "dist-packages" in path


def strings_in(value: object) -> Iterator[str]:
    """In a config's values, any of which may name a module, or `module:Class`."""
    if isinstance(value, str):
        yield value.partition(":")[0].rstrip("*")
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _imports(file: SourceFile, nodes: list[ast.AST]) -> Iterator[str]:
    """All that it might import, inside functions too. A final * stands for any ending."""
    package = file.module if file.is_package else file.module.rpartition(".")[0]

    def absolute(name: str) -> str:
        with suppress(ImportError):
            return importlib.util.resolve_name(name, package)
        return ""

    for node in nodes:
        match node:
            case ast.Import(names=names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names, level=level):
                if base := absolute("." * level + (module or "")):
                    yield from [base, *(f"{base}.{alias.name}" for alias in names)]
            case ast.Call(
                func=ast.Name(id=called) | ast.Attribute(attr=called), args=[name, *_]
            ) if called in _IMPORT_FUNCTIONS:
                match name:
                    case ast.Constant(value=str(whole)):
                        yield absolute(whole)
                    case (
                        ast.JoinedStr(values=[ast.Constant(value=str(start)), *_])
                        | ast.BinOp(left=ast.Constant(value=str(start)))
                    ):
                        yield absolute(f"{start}*")
                    case _:
                        constants = [n.value for n in nodes if isinstance(n, ast.Constant)]
                        yield from strings_in(constants)
                        yield f"{package}.*" if package else ""


def _is_source(spec: ModuleSpec) -> bool:
    return bool(spec.origin and spec.origin.endswith(".py") and Path(spec.origin).is_file())


def _is_installed(path: Path) -> bool:
    """`path` is a top-level module or package."""
    root = path.parents[1] if path.name == "__init__.py" else path.parent
    # `pip install --target` leaves a .dist-info.
    return root == _STANDARD_LIBRARY or in_site_packages(str(root)) or any(root.glob("*.dist-info"))


class _Paths:
    """The paths that a module builds from its `__file__`, read off its source."""

    def __init__(self, file: SourceFile, nodes: list[ast.AST]) -> None:
        self._file, self._nodes = file, nodes
        self._names = {"__file__": file.path}
        for node in nodes:
            match node:
                case ast.Assign(targets=[name], value=value) | ast.AnnAssign(name, _, value):
                    if value and (path := self._text(value)):
                        self._names.setdefault(_last_name(name), path)

    def added_to_sys_path(self, how: str) -> Iterator[str]:
        """`how` is insert or append."""
        for node in self._nodes:
            match node:
                case ast.Call(
                    ast.Attribute(ast.Attribute(ast.Name("sys"), "path"), used), [*_, at]
                ):
                    if used == how and (folder := self._text(at)):
                        yield os.path.abspath(folder)  # noqa: PTH100 (it also drops each ..)

    def data_files(self) -> set[Path]:
        """Those that it names, less those that it writes, such as a log."""
        written = {self._text(part) for node in self._nodes for part in _written_by(node)}
        literal = {node.value for node in self._nodes if isinstance(node, ast.Constant)}
        found = set()
        for text in set(map(self._text, self._nodes)) - written - literal - {self._file.path}:
            with suppress(OSError, ValueError):
                path = Path(os.path.normpath(text))
                if path.is_absolute() and not path.name.startswith(".") and path.is_file():
                    found.add(path)
        return found

    def _text(self, node: ast.AST) -> str:
        """What the expression comes to; empty where that isn't plain to see."""
        match node:
            case ast.Constant(str(text)):
                return text
            case ast.Attribute(value, "parent"):
                return self._up(value, 1)
            case ast.Subscript(ast.Attribute(value, "parents"), ast.Constant(int(level))):
                return self._up(value, level + 1)
            case ast.Name() | ast.Attribute():
                return self._names.get(_last_name(node), "")
            case ast.BinOp(left, ast.Div(), right):
                return _joined("/", self._text(left), self._text(right))
            case ast.BinOp(left, ast.Add(), right):
                return _joined("", self._text(left), self._text(right))
            case ast.JoinedStr(parts):
                return _joined("", *map(self._text, parts))
            case ast.FormattedValue(value):
                return self._text(value)
            case ast.Call(function, arguments):
                return self._result(function, arguments)
        return ""

    def _result(self, function: ast.expr, arguments: list[ast.expr]) -> str:
        owner = [function.value] if isinstance(function, ast.Attribute) else []
        match _last_name(function), arguments:
            case "dirname", [path]:
                return self._up(path, 1)
            case "with_name", [name] if owner:
                return _joined("/", self._up(owner[0], 1), self._text(name))
            case "files", [ast.Name("__package__" | "__name__")]:
                return self._file.folder
            case called, _ if called in _JOINS:
                return _joined(
                    "/", *filter(None, map(self._text, owner)), *map(self._text, arguments)
                )
        return ""

    def _up(self, node: ast.expr, levels: int) -> str:
        path = self._text(node)
        return path and os.path.normpath(path + "/.." * levels)


def _joined(separator: str, *parts: str) -> str:
    return separator.join(parts) if all(parts) else ""


def _last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _written_by(node: ast.AST) -> list[ast.expr]:
    if not isinstance(node, ast.Call):
        return []
    parts = [*node.args, *(keyword.value for keyword in node.keywords)]
    modes = (p.value for p in parts if isinstance(p, ast.Constant) and isinstance(p.value, str))
    called = _last_name(node.func)
    if called in _WRITES or (
        called == "open" and any(m.rstrip("bt+") in ("w", "a", "x") for m in modes)
    ):
        return [*parts, getattr(node.func, "value", node.func)]
    return []
