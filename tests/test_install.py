"""The package works away from its source, however it was installed."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx
import pytest

import niyet
from niyet.inference.manifest import read_manifest
from niyet.models.spec import read_model
from support.browser import CHROMIUM, chromium, classify
from support.command import write
from support.utterances import WITH_ENTITIES, write_jsonl

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
STORED, TEXT = ROOT / "tests" / "stored", "kartımı iptal et"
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
    write(folder / ".no_exist" / commit / "modules.json", "")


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
    assert (home / "text" / "trigrams.json.gz").is_file()
    for folder, installed in SHIPPED.items():
        assert data_files(ROOT / folder) <= data_files(home / installed)

    cache_as(read_model("minilm").params["checkpoint"], checkpoint())
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    # With more time than the demo has, so that a busy machine runs the same models.
    call("env/bin/niyet", "auto", ROOT / "docs" / "tickets.csv", "--budget", "1h", **offline)
    board = json.loads(call("env/bin/niyet", "leaderboard", "model-results", "--format", "json"))
    scored = {result["model"]: result["n"] for result in board["results"]}
    assert scored == dict.fromkeys(["tfidf-svm", "diet-fast", "niyet-instant", "niyet-small"], 152)
    assert read_manifest(Path("model")).name in scored
    assert Path("model-results/auto.html").is_file()


def test_the_light_wheel_builds_from_its_sdist():
    call(sys.executable, "-m", "build", "--outdir", "dist", ROOT / "light")
    [wheel] = Path("dist").glob("*+light-*.whl")
    home = install(wheel)
    for folder, installed in SHIPPED.items():
        assert data_files(ROOT / folder) <= data_files(home / installed)


def test_the_light_install_answers_with_an_export_and_gives_way_to_the_full_one(bank, checkpoint):
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git clone")
    venv.create("env")
    pip = (sys.executable, "-m", "pip", "--python", "env/bin/python")
    light = f"git+{ROOT.as_uri()}#subdirectory=light"
    # As the manual has it, with no constraints: no transformers holds its libraries back.
    call(*pip, "install", "--no-compile", light)

    def installed():
        return {
            one["name"]: one["version"] for one in json.loads(call(*pip, "list", "--format=json"))
        }

    assert not installed().keys() & {"torch", "transformers", "scikit-learn", "pyarrow", "onnx"}
    assert niyet.__version__ in call("env/bin/niyet", "--version")
    assert "export" in call("env/bin/niyet", "--help")
    model = write("m.yaml", f"family: instant\nparams: {{checkpoint: {checkpoint()}}}")
    data = write_jsonl(Path("cities.jsonl"), WITH_ENTITIES)
    niyet.train(model, data, "instant", threshold=0.5, progress=False)
    niyet.export("instant", "small")
    for folder in [*STORED.glob("exports-v1/*"), "small"]:
        answer = json.loads(call("env/bin/niyet", "predict", folder, TEXT, "--format", "json"))
        here = niyet.load_model(folder).predict(TEXT).confidence
        assert answer["confidence"] == pytest.approx(here, abs=1e-3)
    folder = shutil.copytree(STORED / "exports-v1/frozen", "bot")
    scores = call("env/bin/niyet", "evaluate", folder, "--data", bank, "--format", "json")
    assert json.loads(scores)["accuracy"] == niyet.evaluate(folder, bank).accuracy
    call("env/bin/niyet", "predict", folder, "--file", bank, "--output", "labelled.xlsx")
    assert "rows to" in call(
        "env/bin/niyet", "review", folder, "--file", bank, "--output", "a.xlsx"
    )
    call("env/bin/niyet", "threshold", folder, "0.9")
    here = niyet.load_model(folder).predict(TEXT).confidence
    assert served(folder)["confidence"] == pytest.approx(here, abs=1e-3)

    trained = STORED / "models-v2/frozen"
    for command in (
        ["run", "quick"],
        ["export", trained, "--out", "x"],
        ["predict", trained, TEXT],
        ["evaluate", folder, "--data", next(STORED.glob("results-v1/jobs/*.parquet"))],
    ):
        done = subprocess.run(["env/bin/niyet", *command], capture_output=True, text=True, env={})
        [line] = done.stderr.splitlines()
        assert done.returncode == 2 and "needs Niyet's full install" in line

    call(*pip, "install", "--no-deps", "--no-compile", ROOT)
    assert installed()["niyet-bench"] == niyet.__version__
    assert len(list(Path("env").glob("lib/*/site-packages/niyet*.dist-info"))) == 1


def served(folder):
    command = ["env/bin/niyet", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env={}) as server:
        try:
            [address] = re.findall(r"http://[\d.:]+", server.stderr.readline())
            found = httpx.post(f"{address}/predict", json={"text": TEXT}, trust_env=False).json()
            if CHROMIUM:
                with chromium() as browser:
                    page = browser.new_page(locale="en-US")
                    page.goto(address)
                    assert f"{found['confidence']:.3f}" in classify(page, TEXT).inner_text()
            return found
        finally:
            server.terminate()
