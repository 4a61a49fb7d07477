"""The package works away from its source, however it was installed."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from niyet.models.spec import read_model
from support.command import write

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
SHIPPED = {"benchmark/niyet": "", "configs": "builtin/configs", "datasets": "builtin/datasets"}


def call(*command, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, capture_output=True, text=True, env=inherited | variables)
    assert done.returncode == 0, done.stderr
    return done.stdout


def install(package):
    """Into a new environment, `env`. Gives the folder that `niyet` is then imported from."""
    venv.create("env")
    call(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", package)
    # The dependencies are borrowed; a path in a .pth file doesn't bring the editable install along.
    [site] = Path("env").glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return Path(call("env/bin/python", "-c", "import niyet; print(*niyet.__path__)").strip())


def cache_as(name, checkpoint):
    """Puts a local checkpoint in a Hub cache, `hub`, as if it had been downloaded."""
    folder, commit = Path("hub", f"models--{name.replace('/', '--')}"), "0" * 40
    shutil.copytree(checkpoint, folder / "snapshots" / commit)
    write(folder / "refs" / "main", commit)


def data_files(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if path.suffix not in (".py", ".pyc")}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_from_an_installed_package(tmp_path, checkpoint, source):
    if source == "wheel":
        call(sys.executable, "-m", "build", "--outdir", "dist", ROOT)
        [package] = Path("dist").glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("needs a git clone")
    home = install(package)
    assert home.is_relative_to(tmp_path)
    assert (home / "text" / "trigrams.npz").is_file()
    for folder, installed in SHIPPED.items():
        assert data_files(ROOT / folder) <= data_files(home / installed)

    cache_as(read_model("minilm").params["checkpoint"], checkpoint())
    call("env/bin/niyet", "run", "quick", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub"))
    results = json.loads(call("env/bin/niyet", "leaderboard", "--format", "json"))["results"]
    scored = {result["model"]: result["n"] for result in results}
    assert scored == {"tfidf-svm": 300, "minilm-frozen": 300, "minilm": 300}
