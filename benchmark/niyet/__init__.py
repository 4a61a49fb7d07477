"""A benchmark harness for Turkish intent classification.

The names in `__all__` are the public interface. Everything under `niyet.*` is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from niyet.threads import wait_without_spinning

if TYPE_CHECKING:
    from niyet.api.catalog import audit, available, convert, init, load_dataset
    from niyet.api.collocations import evaluate_collocations, find_collocations, pool_collocations
    from niyet.api.results import compare, leaderboard, mistakes, render
    from niyet.api.running import fetch, merge, run
    from niyet.api.submitting import (
        check_model,
        export_folds,
        import_answers,
        new_model,
        submit,
        verify,
    )
    from niyet.api.training import train
    from niyet.data.dataset import Dataset, Entity, Example
    from niyet.errors import InputError, NiyetError, UnavailableError
    from niyet.models.interface import Context, Model
    from niyet.serving.classifier import load_model

__all__ = [
    "Context",
    "Dataset",
    "Entity",
    "Example",
    "InputError",
    "Model",
    "NiyetError",
    "UnavailableError",
    "audit",
    "available",
    "check_model",
    "compare",
    "convert",
    "evaluate_collocations",
    "export_folds",
    "fetch",
    "find_collocations",
    "import_answers",
    "init",
    "leaderboard",
    "load_dataset",
    "load_model",
    "merge",
    "mistakes",
    "new_model",
    "pool_collocations",
    "render",
    "run",
    "submit",
    "train",
    "verify",
]

wait_without_spinning()

# Imported on first use, lightest first, so that `niyet --help` answers at once.
_HOMES = (
    "errors",
    "data.dataset",
    "models.interface",
    "serving.classifier",
    "api.catalog",
    "api.collocations",
    "api.results",
    "api.running",
    "api.submitting",
    "api.training",
)


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = import_module(f"niyet.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'niyet' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
