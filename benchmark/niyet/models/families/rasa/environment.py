"""Builds and finds Rasa's environment."""

import json
import os
import subprocess
import sys
from pathlib import Path

from niyet.errors import NiyetError, UnavailableError
from niyet.files import cache_folder

SETTING = "NIYET_RASA_PYTHON"
RASA_VERSION = "3.6.21"
_ASK_VERSION = "from importlib.metadata import version; print(version('rasa'))"

# A .pth file adds a folder to the path, or imports setuptools' finder with its table of packages.
_ASK_EDITABLE = """
import json, os, sys
finders = [m for name, m in sys.modules.items() if name.startswith("__editable__")]
mapped = [os.path.dirname(p) for m in finders for p in getattr(m, "MAPPING", {}).values()]
added = [p for p in sys.path if not p.startswith((sys.prefix + os.sep, sys.base_prefix + os.sep))]
print(json.dumps([p for p in added + mapped if not p.endswith("-packages")]))
"""


def rasa_python() -> Path:
    """The setting may name the interpreter or its environment's folder."""
    path = Path(os.environ.get(SETTING) or _own_folder()).expanduser().absolute()
    return path if path.is_file() else _interpreter_in(path)


def rasa_version(python: Path | None = None) -> str:
    python = python or rasa_python()
    try:
        asked = subprocess.run([python, "-I", "-c", _ASK_VERSION], capture_output=True, text=True)
        version = asked.stdout.strip()
    except OSError:
        version = ""
    if not version.startswith("3.6."):
        raise UnavailableError(
            f"{f'Rasa {version}, not 3.6,' if version else 'no Rasa'} at {python}; "
            f"run `niyet setup rasa`, or set {SETTING} to a Python that has Rasa 3.6"
        )
    return version


def editable_folders() -> list[str]:
    """Those from which Rasa's environment imports packages that were installed with `pip -e`."""
    command = [str(rasa_python()), "-I", "-c", _ASK_EDITABLE]
    try:
        return list(json.loads(subprocess.run(command, capture_output=True).stdout))
    except (OSError, ValueError):  # `rasa_version` reports a missing environment
        return []


def build_environment(python: str) -> Path:
    """`python` is a path to Python 3.10, or a version for uv to find or download."""
    folder, uv = _own_folder(), [sys.executable, "-m", "uv", "--no-config"]
    interpreter = _interpreter_in(folder)
    venv = ["venv", "--quiet", "--no-project", "--allow-existing", "--python", python, str(folder)]
    install = ["pip", "install", "--quiet", "--python", str(interpreter), f"rasa=={RASA_VERSION}"]
    for step in (venv, install):
        try:
            subprocess.run([*uv, *step], check=True, stdout=subprocess.DEVNULL)
        except subprocess.CalledProcessError:
            raise NiyetError(
                f"uv could not build {folder}, for the reason above; "
                "if it found no Python 3.10, pass one with --python"
            ) from None
    rasa_version(interpreter)
    return interpreter


def _own_folder() -> Path:
    return cache_folder() / f"rasa-{RASA_VERSION}"


def _interpreter_in(folder: Path) -> Path:
    return folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
