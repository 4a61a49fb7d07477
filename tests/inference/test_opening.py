"""A model opens whole or not at all, and is then independent of its files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import niyet
from niyet import InputError
from niyet.data.limits import shortened
from niyet.inference.classifier import problem_with
from niyet.inference.manifest import Manifest, read_manifest
from niyet.models.loading import open_model
from niyet.server import running
from support.command import environment, niyet_here, write
from support.utterances import labelled_texts

STORED = Path(__file__).parents[1] / "stored"
SAVED = [*STORED.glob("models-v[2-9]/*"), *STORED.glob("exports-v*/*")]
TEXTS = ["kartımı iptal et", "param ne kadar"]
each_saved = pytest.mark.parametrize(
    "saved", sorted(SAVED), ids=lambda path: f"{path.parent.name}/{path.name}"
)
_OVERWRITTEN = """
import pathlib, sys, niyet
for folder in sys.argv[1:]:
    model, undisturbed = niyet.load_model(folder), niyet.load_model(folder)
    expected = undisturbed.predict(["kartımı iptal et", "param ne kadar Van"])
    for path in pathlib.Path(folder).rglob("*.*"):
        path.write_bytes(b"")
    assert model.predict([one.text for one in expected]) == expected, folder
"""


def files_of(folder):
    return [path for path in Path(folder).rglob("*") if path.is_file()]


def as_on_windows(path):
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))


@pytest.fixture(scope="module")
def old_and_new(train_once):
    sizes = ({"a": 6, "b": 6}, {"c": 6, "d": 6})
    return [train_once(labelled_texts(size), threshold=0) for size in sizes]


@pytest.fixture
def bot(old_and_new):
    shutil.copytree(old_and_new[1], "new")
    return shutil.copytree(old_and_new[0], Path("bot"))


def swap():
    Path("bot").rename("aside")
    Path("new").rename("bot")
    Path("aside").rename("new")


def copy_over():
    shutil.copytree("new", "bot", dirs_exist_ok=True)


def while_opening(monkeypatch, *changes, after_the_check=True):
    """Makes the next change each time that a model's files are checked."""
    verify, pending = Manifest.verify, iter(changes)

    def disturbed(manifest, folder):
        change = next(pending, lambda: None)
        steps = [lambda: verify(manifest, folder), change]
        for step in steps if after_the_check else reversed(steps):
            step()

    monkeypatch.setattr(Manifest, "verify", disturbed)


@pytest.mark.parametrize("after_the_check", [False, True])
@pytest.mark.parametrize("change", [swap, copy_over])
def test_a_model_that_is_replaced_as_it_opens_is_the_new_one(
    bot, old_and_new, monkeypatch, change, after_the_check
):
    expected = niyet.load_model(old_and_new[1]).predict(TEXTS)
    while_opening(monkeypatch, change, after_the_check=after_the_check)
    assert niyet.load_model(bot).predict(TEXTS) == expected


def test_a_users_class_opens_as_the_new_one_too(bot, monkeypatch):
    shutil.rmtree(bot)
    shutil.copytree(STORED / "own-class-v1", bot)
    while_opening(monkeypatch, swap)
    assert niyet.load_model(bot, trust_code=True).labels == ("c", "d")


def test_a_model_opened_again_keeps_nothing_of_the_one_that_was_there():
    bot, casings = shutil.copytree(STORED / "models-v2/frozen", Path("bot")), []
    manifest = read_manifest(bot)
    for lowercase in (False, True):
        write(bot / "casing.json", json.dumps({"lowercase": lowercase, "strip_accents": False}))
        (bot / "manifest.json").unlink()
        manifest.write(bot)
        for path in files_of(bot):
            os.utime(path, (0, 0))  # as in a reproducible archive
        casings.append(open_model(bot)[0].encoder.tokenizer.lowercase)
    assert casings == [False, True]


def test_a_folder_that_keeps_changing_is_an_error(bot, monkeypatch):
    while_opening(monkeypatch, *[swap] * 9)
    with pytest.raises(InputError, match="kept changing"):
        niyet.load_model(bot)


def test_the_server_describes_the_model_that_it_opened(bot, monkeypatch):
    while_opening(monkeypatch, swap)
    with running._loaded(bot, trust_code=False) as (_, description):
        assert description.intents == ["c", "d"]


@pytest.mark.parametrize("saved", [*sorted(SAVED), STORED / "own-class-v1"], ids=lambda p: p.name)
def test_reordered_labels_are_refused(saved):
    path = shutil.copytree(saved, Path("bot")) / "manifest.json"
    fields = json.loads(path.read_bytes())
    write(path, json.dumps(fields | {"labels": fields["labels"][::-1]}))
    with pytest.raises(InputError, match="damaged: its labels"):
        niyet.load_model("bot", trust_code=True)


def test_so_are_labels_that_the_model_never_learned(bot):
    fields = json.loads((bot / "manifest.json").read_bytes())
    write(bot / "manifest.json", json.dumps(fields | {"labels": ["b", "c"]}))
    with pytest.raises(InputError, match="damaged: its labels"):
        niyet.load_model(bot)


def test_an_open_model_outlasts_its_files_being_overwritten():
    copies = [shutil.copytree(saved, str(number)) for number, saved in enumerate(SAVED)]
    done = subprocess.run([sys.executable, "-c", _OVERWRITTEN, *copies], env=environment())
    assert done.returncode == 0


@each_saved
def test_a_model_that_git_checked_out_on_windows_answers_as_before(saved):
    for path in files_of(shutil.copytree(saved, "bot")):
        if path.suffix == ".json":
            as_on_windows(path)
    found, expected = (niyet.load_model(one).predict_proba(TEXTS) for one in ("bot", saved))
    np.testing.assert_allclose(found, expected)


def test_so_does_one_that_was_saved_on_windows_and_checked_out_elsewhere():

    bot = shutil.copytree(STORED / "models-v2/frozen", Path("bot"))
    manifest = read_manifest(bot)
    (bot / "manifest.json").unlink()
    as_on_windows(bot / "config.json")
    manifest.write(bot)
    shutil.copy(STORED / "models-v2/frozen/config.json", bot)
    assert niyet.load_model(bot).labels == tuple(manifest.labels)


@pytest.mark.parametrize(("name", "changed"), [("model.safetensors", b""), ("config.json", b" ")])
def test_any_other_change_is_still_damage(name, changed):
    path = shutil.copytree(STORED / "models-v2/frozen", Path("bot")) / name
    as_on_windows(path)
    path.write_bytes(path.read_bytes() + changed)
    with pytest.raises(InputError, match=f"{name} is damaged"):
        niyet.load_model("bot")


@pytest.mark.parametrize("text", ["ﷺ" * 10_000, "ﷺ" * 556, "ﬃ" * 4000, "a" * 10_001], ids=len)
def test_the_limit_on_a_text_holds_after_normalisation(bot, text):
    with pytest.raises(InputError, match="limit of 10,000 characters"):
        niyet.load_model(bot).predict(text)
    done = niyet_here("predict", bot, "--file", write("texts.txt", text))
    assert "limit of 10,000 characters" in done.stderr + done.stdout
    assert problem_with(shortened(text)) is None
