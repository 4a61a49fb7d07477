"""The paths that a module builds from its `__file__`, read off its source."""

import ast
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from niyet.models.custom.sources import SourceFile

_JOINS = ("Path", "join", "joinpath", "str", "fspath", "abspath", "realpath", "resolve", "absolute")
_WRITES = ("write_text", "write_bytes", "touch", "unlink", "FileHandler", "save", "dump", "to_csv")


class Paths:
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
