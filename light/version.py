"""The package's version, with a label that tells pip and Niyet which install this is."""

import re
from pathlib import Path

_source = (Path(__file__).parents[1] / "benchmark/niyet/__init__.py").read_text(encoding="utf-8")
__version__ = re.findall(r'__version__ = "(.+)"', _source)[0] + "+light"
