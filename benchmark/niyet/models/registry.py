"""Turns a family's name into a class: built in, an entry point, or `module:Class`."""

import importlib
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from niyet.errors import InputError, NiyetError, suggest, summarize
from niyet.models.families import FamilySpec

ENTRY_POINTS = "niyet.families"
BUILTINS = {
    "tfidf-svm": "tfidf_svm",
    "frozen": "frozen",
    "finetune": "finetune",
    "instant": "blend:INSTANT",
    "blend": "blend",
    "diet": "diet",
    "rasa": "rasa",
    "knn": "knn",
    "llm": "llm",
}
"""Each family's module in `families/`, and its `FamilySpec` there unless that is `FAMILY`."""


def builtin_family(name: str) -> FamilySpec | None:
    if name not in BUILTINS:
        return None
    place, _, member = BUILTINS[name].partition(":")
    module = importlib.import_module(f"niyet.models.families.{place}")
    family: FamilySpec = getattr(module, member or "FAMILY")
    return family


def installed_families() -> dict[str, list[EntryPoint]]:
    """Those that other packages register. Nothing is imported, and no built-in is replaced."""
    points = entry_points(group=ENTRY_POINTS)
    return {name: list(points.select(name=name)) for name in sorted(points.names - set(BUILTINS))}


def custom_target(family: str) -> str:
    if ":" in family:
        return family
    installed = installed_families()
    if family not in installed:
        raise InputError(f"unknown family '{family}'; {suggest(family, {*BUILTINS, *installed})}")
    point, *rivals = installed[family]
    if rivals:
        targets = " or ".join(sorted(found.value for found in installed[family]))
        raise InputError(f"several packages register the family '{family}'; write {targets}")
    return f"{point.module}:{point.attr or ''}"


def package_of(family: str) -> str | None:
    """The installed package that registers a family, as pip would be asked for it."""
    packages = (point.dist for point in installed_families().get(family, []))
    return next((f"{package.name}=={package.version}" for package in packages if package), None)


def import_class(target: str) -> type[Any]:
    module, _, name = target.partition(":")
    try:
        members = vars(importlib.import_module(module))
    except SystemExit as error:
        raise NiyetError(f"{module} exited while being imported ({error!r})") from None
    except Exception as error:
        raise InputError(f"can't import {module}: {summarize(error)}") from None
    classes = {key: value for key, value in members.items() if isinstance(value, type)}
    if name not in classes:
        raise InputError(f"{module} has no class '{name}'; {suggest(name, classes)}")
    for method in ("fit", "predict_proba"):
        if not callable(getattr(classes[name], method, None)):
            raise InputError(f"{target} has no method {method}")
    return classes[name]
