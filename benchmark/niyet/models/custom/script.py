"""A class in `__main__`. Its file may have changed since it ran, so the class itself is taken."""

import dis
import hashlib
import io
import pickle
import sys
from types import CodeType, FunctionType, ModuleType
from typing import Any

import cloudpickle

from niyet.errors import InputError, summarize


def freeze(model_class: type[Any]) -> tuple[bytes, str, set[str]]:
    """The class with all of the script that it uses; a hash of that; and the modules it needs."""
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


def thaw(content: bytes) -> type[Any]:
    model_class: type[Any] = pickle.loads(content)
    return model_class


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
