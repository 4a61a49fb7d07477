"""The user's own Python code: found, read once, and then hashed, run and saved from those bytes."""

import ast
import hashlib
import shutil
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from niyet.errors import InputError
from niyet.files import digest
from niyet.inference.manifest import CODE


@dataclass(frozen=True)
class SourceFile:
    module: str
    path: str
    """Its `__file__`, or the folder of a namespace package. No part of any key."""
    content: bytes | None
    """None for a namespace package."""
    installed: bool = False

    @property
    def is_package(self) -> bool:
        return self.content is None or Path(self.path).name == "__init__.py"

    @property
    def place(self) -> str:
        """Where it lies in a copy."""
        ending = "" if self.content is None else "/__init__.py" if self.is_package else ".py"
        return self.module.replace(".", "/") + ending

    @property
    def folder(self) -> str:
        return self.path if self.content is None else str(Path(self.path).parent)

    @property
    def root(self) -> Path:
        """The folder that it is imported from."""
        return Path(self.path).parents[self.place.count("/")]

    def nodes(self) -> list[ast.AST]:
        """Nothing for a file that doesn't parse, which is for its import to report."""
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(ast.walk(ast.parse(self.content or b"")))
        return []


@dataclass(frozen=True)
class ResourceFile:
    """One that a module finds from its `__file__`."""

    path: str
    place: str
    sha256: str


@dataclass(frozen=True)
class OwnCode:
    files: tuple[SourceFile, ...] = ()
    folders: tuple[str, ...] = ()
    """Where modules were looked for."""
    data: tuple[ResourceFile, ...] = ()
    script_class: bytes | None = None
    """For a class in `__main__`, which can't be imported again: the class itself."""
    script_digest: str = ""

    @classmethod
    def in_folder(cls, folder: Path) -> Self:
        """What `write` left there."""
        files: dict[str, SourceFile] = {}
        for path in sorted(folder.rglob("*.py")):
            parts = path.relative_to(folder).with_suffix("").parts
            for depth in range(1, len(parts)):
                name, place = ".".join(parts[:depth]), folder.joinpath(*parts[:depth])
                files.setdefault(name, SourceFile(name, str(place), None))
            name = ".".join(parts).removesuffix(".__init__")
            files[name] = SourceFile(name, str(path), path.read_bytes())
        shared = ("niyet", "__main__", *sys.stdlib_module_names)
        own = (file for name, file in files.items() if name.partition(".")[0] not in shared)
        return cls(tuple(own), (str(folder),))

    def moved_to(self, folder: Path) -> Self:
        """The same code, where `write` has put it."""
        files = (f if f.installed else replace(f, path=str(folder / f.place)) for f in self.files)
        return replace(self, files=tuple(files), folders=(str(folder),))

    @property
    def digest(self) -> str:
        sources = {
            file.place: hashlib.sha256(file.content).hexdigest()
            for file in self.files
            if file.content is not None
        }
        return digest([sources, sorted(file.sha256 for file in self.data), self.script_digest])

    def write(self, folder: Path) -> None:
        """Installed packages are left out: whoever runs the copy installs them."""
        for file in self.files:
            if file.content is not None and not file.installed:
                (folder / file.place).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.place).write_bytes(file.content)
        for data in self.data:
            if not data.place.startswith("../"):
                (folder / data.place).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(data.path, folder / data.place)


def save_code(code: OwnCode | None, folder: Path) -> None:
    if code and code.script_class:
        raise InputError("a class in __main__ can't be shipped; move it to a module of its own")
    if code:
        code.write(folder / CODE)
