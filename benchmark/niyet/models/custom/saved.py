"""The copy of the user's code in a saved model's folder."""

from pathlib import Path
from typing import Any

from niyet.errors import InputError, first_few, suggest
from niyet.inference.manifest import CODE
from niyet.models.custom.classes import class_in
from niyet.models.custom.importing import Importer
from niyet.models.custom.sources import OwnCode
from niyet.models.families.rasa.project import archived_components
from niyet.models.registry import BUILTINS, builtin_family, import_class


def save_code(code: OwnCode | None, folder: Path) -> None:
    if code and code.script_class:
        raise InputError("a class in __main__ can't be shipped; move it to a module of its own")
    if code:
        code.write(folder / CODE)


def saved_class(folder: Path, family: str, target: str | None, trust_code: bool) -> type[Any]:
    """The class whose `load` opens the folder. `target` is None for a built-in family."""
    builtin = builtin_family(family)
    if not (target or builtin):
        raise InputError(f"{folder}: unknown family '{family}'; {suggest(family, BUILTINS)}")
    own = [target] if target else archived_components(folder) if family == "rasa" else []
    if own and not trust_code:
        raise InputError(
            f"{folder} runs its own code, {first_few(own)}; if you trust it, pass --trust-code"
        )
    if builtin and not target:
        return import_class(builtin.target)
    return class_in(Importer(OwnCode.in_folder(folder / CODE), complete=False), str(target))
