import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import niyet
from niyet import InputError
from niyet.inference import folder
from support.command import environment, write

pytestmark = pytest.mark.usefixtures("bank")
_KILLED_BETWEEN_THE_RENAMES = """
import os, pathlib
from niyet.inference import folder
folder._exchange = lambda *_: False
rename = pathlib.Path.rename
pathlib.Path.rename = lambda path, to: os._exit(9) if path.name == "new" else rename(path, to)
with folder.atomic_directory(pathlib.Path("bot")):
    pass
"""
_KILLED_IN_THRESHOLD = """
import os, niyet
os.fsync = lambda _: os._exit(9)
niyet.set_threshold("bot", 0.9)
"""


def train(out="bot", threshold=0.5):
    niyet.train("tfidf-svm", "bank.jsonl", out, threshold=threshold)
    return niyet.load_model(out).threshold


@pytest.mark.parametrize("holds_a_model", [False, True])
@pytest.mark.parametrize(
    "add",
    [
        lambda: Path("bot/a/b").mkdir(parents=True),
        lambda: Path("bot/a").symlink_to(".."),
        lambda: Path("bot/a").symlink_to("nowhere"),
        lambda: write("bot/a__pycache__", "mine"),
        lambda: write("bot/a.partial", "mine"),
        lambda: write("bot/a.pyc", "mine"),
    ],
)
def test_a_folder_with_anything_foreign_is_refused(holds_a_model, add):
    train() if holds_a_model else Path("bot").mkdir()
    add()
    before = sorted(Path("bot").iterdir())
    with pytest.raises(InputError, match="other files, such as a"):
        train()
    assert sorted(Path("bot").iterdir()) == before


@pytest.mark.parametrize("holds_a_model", [False, True])
def test_what_a_desktop_leaves_does_not_stop_training(holds_a_model):
    train() if holds_a_model else None
    for name in (".DS_Store", "._.DS_Store", "Thumbs.db", "Desktop.ini", "__pycache__/a.pyc"):
        write(f"bot/{name}", "")
    assert train(threshold=0.25) == 0.25


def test_nor_does_what_a_killed_change_of_the_threshold_leaves():
    train()
    killed = subprocess.run([sys.executable, "-c", _KILLED_IN_THRESHOLD], env=environment())
    assert killed.returncode == 9
    assert list(Path("bot").glob(".*"))
    assert train(threshold=0.25) == 0.25
    assert not list(Path("bot").glob(".*"))


@pytest.mark.parametrize("name", [".env", "._notes", "Thumbs.db/a.txt", "__pycache__/a.txt"])
def test_a_users_file_that_only_looks_like_a_leftover_is_safe(name):
    train()
    write(f"bot/{name}", "mine")
    with pytest.raises(InputError, match="other files"):
        train()
    assert Path("bot", name).read_text() == "mine"


def test_another_programs_manifest_and_a_link_loop_are_refused():
    write("site/manifest.json", '{"name": "my site"}')
    Path("loop").symlink_to("loop")
    for out in ("site", "loop", "loop/bot"):
        with pytest.raises(InputError, match=out):
            train(out)
    assert "my site" in Path("site/manifest.json").read_text()


@pytest.mark.parametrize("name", ["head.safetensors", "niyet.json", "manifest.json"])
@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"\0\xff" * 9)])
def test_a_damaged_model_can_be_trained_over(name, harm):
    train()
    harm(Path("bot", name))
    assert train(threshold=0.25) == 0.25


def test_so_can_one_of_format_1():
    shutil.copytree(Path(__file__).parents[1] / "stored/models-v1/blend", "bot")
    train()
    assert not Path("bot/encoder").exists()


def test_without_a_manifest_to_say_whose_they_are_other_files_are_kept():
    train()
    write("bot/manifest.json", '{"format_v')
    write("bot/notes/mine.txt", "keep")
    Path("bot/link").symlink_to("nowhere")
    assert train(threshold=0.25) == 0.25
    assert Path("bot/notes/mine.txt").read_text() == "keep"
    assert Path("bot/link").is_symlink()
    with pytest.raises(InputError, match="other files"):
        train()


def test_modes_follow_the_umask_and_a_replaced_folder_keeps_its_own():
    earlier = os.umask(0o027)
    try:
        train()
        assert Path("bot").stat().st_mode & 0o777 == 0o750
        Path("bot").chmod(0o711)
        train()
    finally:
        os.umask(earlier)
    assert {path.stat().st_mode & 0o777 for path in Path("bot").iterdir()} == {0o640}
    assert Path("bot").stat().st_mode & 0o777 == 0o711


def test_the_next_run_clears_a_killed_ones_draft_and_leaves_a_live_ones():
    write(".bot.abcd_123.partial/new/head.safetensors", "half")
    mine = write(".bot.my_notes.partial/notes.txt", "keep")
    with folder.atomic_directory(Path("other")) as live:
        train()
        assert live.is_dir()
    assert list(Path().glob(".*")) == [mine.parent]


def test_a_kill_between_the_renames_does_not_lose_the_earlier_model():
    train()
    killed = subprocess.run([sys.executable, "-c", _KILLED_BETWEEN_THE_RENAMES], env=environment())
    assert killed.returncode == 9
    with pytest.raises(ZeroDivisionError), folder.atomic_directory(Path("bot")):
        raise ZeroDivisionError
    assert niyet.load_model("bot").threshold == 0.5
    assert not list(Path().glob(".*"))


def test_two_renames_serve_where_folders_cannot_be_exchanged(monkeypatch):
    train()
    monkeypatch.setattr(folder, "_exchange", lambda *_: False)
    assert train(threshold=0.25) == 0.25
    assert not list(Path().glob(".*"))
