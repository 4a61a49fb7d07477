"""A key describes the code that ran, and a model runs its own code whatever else has its name."""

import importlib
import io
import json
import os
import pickle
import py_compile
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import niyet
from niyet import InputError
from niyet.models.custom import save_code
from niyet.models.identity import pin
from niyet.models.loading import saved_class
from niyet.models.spec import read_model
from niyet.runs.backends.bundles import pack
from support.command import environment, niyet_here, predictions, write
from support.utterances import EXAMPLES, context

STORED = Path(__file__).parents[1] / "stored" / "own-class-v1"
MODEL = """
import numpy as np
{top}
class Model:
    def __init__(self, **params): self.params = params
    def fit(self, examples, context): self.column()
    def column(self):
        {inside}
        return COLUMN
    def predict_proba(self, texts): return np.eye(3)[[self.column()] * len(texts)]
    def save(self, folder): pass
    @classmethod
    def load(cls, folder): return cls()
"""
LAYOUTS = {
    "in the file": ("model", "COLUMN = {column}", "", None),
    "at the top": ("model", "from helper import COLUMN", "", "helper.py"),
    "lazily": ("model", "", "from helper import COLUMN", "helper.py"),
    "bare folder": ("model", "", "from lib.deep.helper import COLUMN", "lib/deep/helper.py"),
    "relative": ("bot.model", "", "from . import helper; COLUMN = helper.COLUMN", "bot/helper.py"),
    "relative up": ("bot.a.model", "from ..helper import *", "", "bot/helper.py"),
    "by name": (
        "model",
        "import importlib",
        "COLUMN = importlib.import_module('helper').COLUMN",
        "helper.py",
    ),
    "by prefix": ("model", "", "COLUMN = __import__(f'head_{{1}}').COLUMN", "head_1.py"),
    "by parameter": (
        "model",
        "",
        "COLUMN = __import__(self.params.get('head', 'helper')).COLUMN",
        "helper.py",
    ),
    "inserted path": (
        "model",
        "import sys; from os.path import dirname",
        "sys.path.insert(0, dirname(__file__) + '/lib'); from helper import COLUMN",
        "lib/helper.py",
    ),
    "computed path": (
        "model",
        "import sys; sys.path.insert(0, __file__[:-8] + 'lib')",
        "from helper import COLUMN",
        "lib/helper.py",
    ),
}


def project(folder, column, layout="lazily"):
    """The YAML of a model that always answers that column."""
    module, top, inside, helper = LAYOUTS[layout]
    source = MODEL.format(top=top.format(column=column), inside=inside.format())
    write(f"{folder}/{module.replace('.', '/')}.py", source)
    if "." in module:
        write(f"{folder}/bot/__init__.py", "")
    if helper:
        write(f"{folder}/{helper}", f"COLUMN = {column}")
    return str(write(f"{folder}/{folder}.yaml", f"family: {module}:Model"))


def pinned(reference):
    return pin(read_model(reference), "cpu")


def column_of(model):
    return model.predict_proba(["kart"]).argmax()


def answer(spec):
    model = spec.load_class()(**spec.params)
    model.fit(EXAMPLES, context())
    return column_of(model)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_modules_of_one_name_stay_apart_in_runs_parcels_and_saved_models(layout):
    path, modules = list(sys.path), {"model", "helper", "bot", "lib"}
    specs = [pinned(project(name, column, layout)) for column, name in enumerate("ab")]
    assert specs[0].identity != specs[1].identity
    assert [answer(spec) for spec in specs * 2] == [0, 1, 0, 1]
    parcels = [pickle.dumps(pack(spec)) for spec in specs]
    for spec in specs:
        save_code(spec.code, Path(f"saved-{spec.name}"))
        shutil.rmtree(spec.name)
    assert [answer(pickle.loads(p).unpack(Path("node").resolve())) for p in parcels] == [0, 1]
    folders = [Path(f"saved-{name}").resolve() for name in "ab"]
    loaded = [saved_class(f, "", specs[0].target, True).load(f) for f in folders]
    assert [column_of(model) for model in loaded * 2] == [0, 1, 0, 1]
    assert (sys.path, modules & set(sys.modules)) == (path, set())
    assert not list(Path().rglob("__pycache__"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_edit_changes_the_key_and_the_code_together(layout):
    before = pinned(project("a", 0, layout))
    after = pinned(project("a", 1, layout))
    assert before.identity != after.identity
    assert (answer(before), answer(after)) == (0, 1)
    write("a/unrelated.py", "raise SystemExit")
    shutil.move("a", "moved")
    assert pinned("moved/a.yaml").identity == after.identity


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_two_models_named_model_py_get_their_own_results(bank, workers):
    models = [project("a", 0), project("b", 1)]
    report = niyet.run(data=bank, models=models, folds=2, workers=workers, device="cpu")
    stored = predictions("results")
    given = {(j.model, row["labels"][0]) for j in report.jobs for row in stored[f"{j.key}.parquet"]}
    first, second, _ = niyet.load_dataset(bank).intents
    assert given == {("a", first), ("b", second)}


def test_the_scripts_own_import_and_a_stale_pyc_are_neither_used_nor_disturbed(monkeypatch):
    config, helper = project("a", 0, "at the top"), Path("a/helper.py")
    monkeypatch.syspath_prepend("a")
    py_compile.compile(helper)
    stamp = helper.stat().st_mtime_ns
    theirs = importlib.import_module("model")
    try:
        write(helper, "COLUMN = 1")
        os.utime(helper, ns=(stamp, stamp))
        assert [answer(pinned(c)) for c in (config, project("b", 2, "at the top"))] == [1, 2]
        assert sys.modules["model"] is theirs
        assert column_of(theirs.Model()) == 0
    finally:
        del sys.modules["model"], sys.modules["helper"]


def test_a_package_on_the_path_is_own_code_and_an_installed_one_is_not(monkeypatch):
    write("m.py", MODEL.format(top="import library", inside="from mine.sub import COLUMN"))
    for name in ("src/mine/__init__.py", "src/mine/sub.py", "site-packages/library.py"):
        write(name, "COLUMN = 0")
    monkeypatch.setattr(sys, "path", [*sys.path, *map(os.path.abspath, ("src", "site-packages"))])
    first = pinned("m:Model").identity
    del sys.modules["library"]
    write("site-packages/library.py", "COLUMN = 1")
    assert pinned("m:Model").identity == first
    write("src/mine/sub.py", "COLUMN = 1")
    edited = pinned("m:Model")
    assert (edited.identity != first, answer(edited)) == (True, 1)
    del sys.modules["library"]


def test_code_that_the_key_could_not_cover_is_refused():
    write("m.py", MODEL.format(top="", inside="COLUMN = __import__('repleh'[::-1]).COLUMN"))
    write("helper.py", "COLUMN = 1")
    with pytest.raises(ImportError, match="import helper at the top"):
        answer(pinned("m:Model"))


def test_models_in_threads_import_their_own_helpers():
    models = [pinned(project(name, n)).load_class()() for n, name in enumerate("abc")]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(column_of, models * 200)) == [0, 1, 2] * 200
    finally:
        sys.setswitchinterval(interval)


def test_a_model_can_pickle_itself_and_find_the_files_beside_it():
    top = "import pickle, pathlib; here = pathlib.Path(__file__).parent\n"
    top += "COLUMN = int((here / 'd' / 'n.txt').read_text())"
    write("m.py", MODEL.format(top=top, inside="pickle.loads(pickle.dumps(self))"))
    write("d/n.txt", "2")
    write("d/private.txt", "")
    save_code(pinned("m:Model").code, Path("saved"))
    shutil.rmtree("d")
    assert column_of(saved_class(Path("saved"), "", "m:Model", True)()) == 2
    assert {path.name for path in Path("saved").rglob("*.*")} == {"m.py", "n.txt"}


@pytest.mark.parametrize(
    ("use", "counts"),
    [
        ("(HERE / 'd' / 'n.txt').read_text()", True),
        ("open(os.path.join(os.path.dirname(__file__), 'd', 'n.txt'))", True),
        ("open(f'{HERE}/d/n.txt', 'rb')", True),
        ("name = HERE.joinpath('d/n.txt'); open(name, 'a')", False),
        ("(HERE / 'd/n.txt').write_text('log')", False),
        ("print('d/n.txt')", False),
    ],
)
def test_a_file_that_a_module_reads_beside_itself_counts(use, counts):
    top = "import os, pathlib; HERE = pathlib.Path(__file__).resolve().parent"
    write("m.py", MODEL.format(top=top, inside=use))
    write("d/n.txt", "1")
    first = pinned("m:Model").identity
    write("d/n.txt", "2")
    assert (pinned("m:Model").identity != first) == counts


def test_a_helper_beside_the_model_comes_before_one_in_the_working_folder(monkeypatch):
    write("helper.py", "COLUMN = 2")
    assert answer(pinned(project("a", 1, "inserted path"))) == 1
    project("b", 0)
    monkeypatch.syspath_prepend("b")
    assert answer(pinned("model:Model")) == 0


def test_an_import_neither_prints_nor_moves_the_run(capsys, tmp_path):
    write("m.py", MODEL.format(top="import os; os.chdir('..'); print('hello')", inside=""))
    pinned("m:Model")
    assert (Path.cwd(), capsys.readouterr().out) == (tmp_path, "")


def test_unchanged_code_is_imported_once():
    """A library may refuse to register the same thing twice."""
    write("m.py", MODEL.format(top="COLUMN = 0; print(1, file=open('imports', 'a'))", inside=""))
    assert [answer(pinned("m:Model")) for _ in range(2)] == [0, 0]
    assert Path("imports").read_text().split() == ["1"]


def test_a_module_that_runs_itself_when_imported_is_told_so(bank):
    write("m.py", "import niyet; niyet.run(data='bank.jsonl', models='m:Model')")
    with pytest.raises(InputError, match="starts a run when imported"):
        pinned("m:Model")


def test_saved_models_run_their_own_copies_beside_another_model_py(bank, monkeypatch):
    for column, name in enumerate("ab"):
        niyet.train(project(name, column), bank, f"saved-{name}", threshold=0, device="cpu")
        project(name, 2)
    monkeypatch.syspath_prepend("a")
    folders = ["saved-a", "saved-b", STORED]
    models = [niyet.load_model(folder, trust_code=True) for folder in folders]
    assert [column_of(model) for model in models * 2] == [0, 1, 1] * 2
    assert not [cache for folder in folders for cache in Path(folder).rglob("__pycache__")]


@pytest.mark.parametrize(
    ("command", "ending"),
    [(["run"], "sys.exit(0)"), (["run"], "os._exit(0)"), (["train", "--out", "saved"], "exit()")],
)
def test_a_module_that_exits_on_import_fails_in_one_line(bank, command, ending, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO())  # exit() closes it
    write("quits.py", f"import os, sys; {ending}")
    done = niyet_here(*command, "--data", bank, "--model", "quits:M")
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert "quits exited while being imported" in done.stderr


SCRIPT = """
import dataclasses, json, pathlib, pickle, sys
import helper
from niyet.models.identity import pin
from niyet.models.spec import read_model

WORDS = {"bir", "iki", "üç", "dört"}

@dataclasses.dataclass
class Model:
    size: int = 1
    def fit(self, examples, context): pass
    def predict_proba(self, texts): return helper.COLUMN + OFFSET + len(WORDS) - 4

def ask():
    spec = pickle.loads(pickle.dumps(pin(read_model("__main__:Model"), "cpu")))
    return spec.identity, spec.load_class()().predict_proba([])

OFFSET = 0
seen = [ask()]
pathlib.Path(__file__).write_text("no longer what runs")
seen.append(ask())
OFFSET = 10
seen.append(ask())
pathlib.Path(helper.__file__).write_text("COLUMN = 1")
print(json.dumps([*seen, ask()]))
"""


@pytest.mark.slow
def test_a_class_in_a_script_counts_as_it_is_in_memory():
    def run(folder, seed):
        write(f"{folder}/helper.py", "COLUMN = 0")
        command = [sys.executable, write(f"{folder}/script.py", SCRIPT)]
        return json.loads(subprocess.check_output(command, env=environment(PYTHONHASHSEED=seed)))

    seen = run("a", "1")
    keys, answers = zip(*seen, strict=True)
    assert answers == (0, 0, 10, 11)
    assert (keys[0], len(set(keys))) == (keys[1], 3)
    assert run("b", "2") == seen


def test_a_class_in_a_script_runs_in_a_worker_but_is_not_shipped(monkeypatch):
    script = {"__name__": "__main__"}
    exec(MODEL.format(top="COLUMN = 2", inside=""), script)
    monkeypatch.setattr(sys.modules["__main__"], "Model", script["Model"], raising=False)
    spec = pinned("__main__:Model")
    monkeypatch.delattr(sys.modules["__main__"], "Model")
    assert answer(pickle.loads(pickle.dumps(spec))) == 2
    with pytest.raises(InputError, match="a module of its own"):
        save_code(spec.code, Path("saved"))
