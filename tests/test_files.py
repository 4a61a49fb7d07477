import os
import stat
from pathlib import Path

import pytest

from niyet.errors import InputError, NiyetError
from niyet.files import write_files, write_output
from support.command import write
from support.disk import full_disk, snapshot


def test_a_link_is_followed_and_its_file_keeps_its_mode():
    real = write("site/board.html", "earlier")
    real.chmod(0o640)
    Path("link").symlink_to(real)
    write_output(Path("link"), "çığ")
    assert Path("link").is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == ("çığ".encode(), 0o640)


def test_a_new_file_gets_the_mode_that_the_umask_gives():
    write_output(Path("a/b/new"), b"")
    assert Path("a/b/new").stat().st_mode == write("usual", "").stat().st_mode


def test_a_pipe_and_a_device_are_written_to_and_stay_what_they_are():
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_output(Path("pipe"), "through")
        assert reader.read() == b"through"
    write_output(Path(os.devnull), "gone")
    assert Path("pipe").is_fifo()
    assert Path(os.devnull).is_char_device()


def test_a_descriptor_is_written_where_it_stands():
    with write("log", "first\n").open("a") as log:
        write_output(Path(f"/dev/fd/{log.fileno()}"), "second\n")
    assert Path("log").read_text() == "first\nsecond\n"


@pytest.mark.parametrize("name", ["loop", "loop/a", "file/a", "folder", ".", "x" * 300])
def test_a_wrong_path_is_bad_input(name):
    Path("loop").symlink_to("loop")
    Path("folder").mkdir()
    write("file", "")
    before = snapshot()
    with pytest.raises(InputError, match="can't write"):
        write_output(Path(name), "text")
    assert snapshot() == before


@pytest.mark.parametrize("fitting", range(3))
def test_several_files_are_all_written_or_none_is(fitting):
    write("out/a", "earlier")
    before = snapshot()
    with full_disk(fitting), pytest.raises(NiyetError, match="No space left") as raised:
        write_files({Path(name): "new" for name in ("out/a", "out/b/c/d", "out/b/e")})
    assert not isinstance(raised.value, InputError)
    assert snapshot() == before
