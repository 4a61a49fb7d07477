import functools
import http.server
import tarfile
import threading
from pathlib import Path

import pytest

import niyet
from niyet import UnavailableError
from niyet.files import sha256_of
from support.command import write
from support.utterances import EXAMPLES


@pytest.fixture
def server(tmp_path, bank):
    with tarfile.open("release.tar.gz", "w:gz") as archive:
        archive.add(bank, "1.1/data/tr.jsonl")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def remote_card(url, sha256=None, member="1.1/data/tr.jsonl"):
    sha256 = sha256 or sha256_of(Path("release.tar.gz"))
    file = f"{{path: tr.jsonl, url: '{url}', sha256: '{sha256}', member: {member}}}"
    return write("remote/card.yaml", f"files: [{file}]")


def test_a_download_is_unpacked_and_kept(server):
    card = remote_card(f"{server}/release.tar.gz")
    assert len(niyet.load_dataset(card)) == len(EXAMPLES)
    Path("release.tar.gz").unlink()
    assert niyet.load_dataset(card).name == "remote"


def test_a_checked_download_is_used_even_if_the_cards_fingerprint_is_off(server, caplog):
    card = remote_card(f"{server}/release.tar.gz")
    write(card, card.read_text() + "\nfingerprint: abc")
    assert len(niyet.load_dataset(card)) == len(EXAMPLES)
    assert "its card expects abc" in caplog.text


def test_a_plain_file_downloads_too(server, bank):
    card = remote_card(f"{server}/bank.jsonl", sha256_of(bank), member="null")
    assert niyet.load_dataset(card).fingerprint == niyet.load_dataset(bank).fingerprint


@pytest.mark.parametrize(
    ("file", "changes", "cause"),
    [
        ("release.tar.gz", {"sha256": "0" * 64}, "sha256"),
        ("release.tar.gz", {"member": "other"}, "no file other"),
        ("gone.tar.gz", {}, "404"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(server, file, changes, cause):
    with pytest.raises(UnavailableError, match=f"{cause}.*NIYET_DATA_DIR"):
        niyet.load_dataset(remote_card(f"{server}/{file}", **changes))
    assert not [path for path in Path("cache").rglob("*") if path.is_file()]


def test_companions_are_downloaded_beside_their_file(server):
    def remote(path, content):
        sha256 = sha256_of(write(path, content))
        return f"path: {path.name}, url: '{server}/{path}', sha256: '{sha256}'"

    texts, labels = remote(Path("up/seq.in"), "hi\nbye"), remote(Path("up/label"), "greet\nleave")
    card = write("remote/card.yaml", f"files: [{{{texts}, companions: [{{{labels}}}]}}]")
    assert niyet.load_dataset(card).intents == ("greet", "leave")
