"""Gives the light install its version and its files, which lie above this folder in a clone."""

import re
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_HERE = Path(__file__).parent
_ROOT = _HERE if (_HERE / "benchmark").is_dir() else _HERE.parent  # an sdist holds them itself
_IN_WHEEL = {
    "benchmark/niyet": "niyet",
    "configs": "niyet/builtin/configs",
    "datasets": "niyet/builtin/datasets",
    "LICENSE": "niyet/LICENSE",
}
_source = (_ROOT / "benchmark/niyet/__init__.py").read_text(encoding="utf-8")
# The label tells pip and Niyet which install this is.
__version__ = re.findall(r'__version__ = "(.+)"', _source)[0] + "+light"


class Sources(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for name, place in _IN_WHEEL.items():
            target = name if self.target_name == "sdist" else place
            build_data["force_include"][str(_ROOT / name)] = target
