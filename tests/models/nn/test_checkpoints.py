"""Downloads, against a Hub on loopback."""

import http.server
import json
import threading
from hashlib import sha256

import pytest

from niyet import InputError, UnavailableError
from niyet.models.nn import checkpoints
from niyet.models.nn.checkpoints import checkpoint_folder, pin_revision
from niyet.models.nn.sentence_modules import SentenceModules

OLD, NEW = "a" * 40, "b" * 40
NAME = "own/tiny"
SMALL = {"config.json": b"{}", "vocab.txt": b"kart", "tokenizer_config.json": b"{ }"}
WHOLE = {"model.safetensors": b"weights"}
SHARDS = {"model-1.safetensors": b"one", "model-2.safetensors": b"two"}
INDEX = json.dumps({"weight_map": dict(zip("ab", SHARDS, strict=True))}).encode()
SHARDED = SHARDS | {"model.safetensors.index.json": INDEX}
SENTENCE = {
    "modules.json": json.dumps([{"path": p} for p in ("", "1_Pooling", "2_Dense", "3_N")]).encode(),
    "1_Pooling/config.json": b"pooling",
    "2_Dense/config.json": b"dense",
    "2_Dense/pytorch_model.bin": b"dense weights",
}


class Hub(http.server.BaseHTTPRequestHandler):
    """It never serves a commit's tree. `refusals` maps the end of a path to a status and code."""

    def do_GET(self, body=True):
        hub, path = self.server, self.path.partition("?")[0]
        hub.asked.append(path)
        status, code = next((r for end, r in hub.refusals.items() if path.endswith(end)), (404, ""))
        content, commit = None, NEW
        if f"/{NAME}/resolve/" in path:
            revision, _, name = path.partition("/resolve/")[2].partition("/")
            commit = {"main": NEW, "v1": OLD}.get(revision, revision)
            content = hub.commits.get(commit, {}).get(name)
        elif "/revision/" in path and hub.lists:
            commit = path.rpartition("/")[2]
            files = [{"rfilename": name} for name in hub.commits[commit]]
            content = json.dumps({"id": NAME, "sha": commit, "siblings": files}).encode()
        found = content is not None and (status, code) == (404, "")
        content = content if found else b""
        self.send_response(200 if found else status)
        self.send_header("Content-Length", len(content))
        if found:
            self.send_header("X-Repo-Commit", commit)
            self.send_header("ETag", sha256(content).hexdigest())
        elif code:
            self.send_header("X-Error-Code", code)
        self.end_headers()
        if body:
            self.wfile.write(content)

    def do_HEAD(self):
        self.do_GET(body=False)

    def log_message(self, *_):
        pass


@pytest.fixture(params=[True, False], ids=["lists files", "lists none"])
def hub(request, monkeypatch, tmp_path):
    from huggingface_hub import constants, hf_api

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.lists, server.refusals, server.asked = request.param, {}, []
        server.commits = {NEW: SMALL | WHOLE, OLD: SMALL | {"model.safetensors": b"old"}}
        url = f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        yield server
        server.shutdown()


def fetched(revision=None):
    """As in a new process."""
    checkpoints._downloaded.clear()
    folder = checkpoint_folder(NAME, revision)
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def go_offline(monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.mark.parametrize(
    "needed",
    [WHOLE, SHARDED, WHOLE | SENTENCE, {"pytorch_model.bin": b"pickled"}],
    ids=["whole", "sharded", "sentence-transformers", "pickled"],
)
def test_all_that_is_needed_is_downloaded_once_and_then_found_offline(hub, needed, monkeypatch):
    spare = dict.fromkeys(["pytorch_model.bin", "tf_model.h5", "onnx/config.json"], b"spare")
    hub.commits[NEW] = SMALL | spare | needed
    assert fetched() == SMALL | needed
    hub.asked.clear()
    checkpoint_folder(NAME, NEW)
    go_offline(monkeypatch)
    assert fetched() == fetched(NEW) == SMALL | needed
    assert pin_revision(NAME, None) == NEW
    assert not hub.asked


def test_a_revision_is_kept_to(hub):
    assert [pin_revision(NAME, name) for name in (None, "v1", OLD)] == [NEW, OLD, OLD]
    assert all(path.endswith("/config.json") for path in hub.asked if "/resolve/" in path)
    assert fetched(OLD) == fetched("v1") == hub.commits[OLD]
    assert fetched() == hub.commits[NEW]


def test_a_cache_that_another_library_began_is_completed(hub):
    from huggingface_hub import hf_hub_download

    hub.commits[NEW] |= SENTENCE
    for name in ("config.json", "model.safetensors"):
        hf_hub_download(NAME, name)
    assert fetched() == hub.commits[NEW]


@pytest.mark.parametrize("modules", [SENTENCE, {}], ids=["has modules", "has none"])
def test_offline_such_a_cache_is_not_pooled_by_a_guess(hub, modules, monkeypatch):
    from huggingface_hub import hf_hub_download

    hub.commits[NEW] |= modules
    for name in SMALL | WHOLE:
        hf_hub_download(NAME, name)
    go_offline(monkeypatch)
    folder = checkpoint_folder(NAME, NEW)
    with pytest.raises(UnavailableError, match=r"may lack the modules\.json"):
        SentenceModules(folder, "auto", 8)
    assert SentenceModules(folder, "cls", 8).modes == ["cls"]


def test_offline_a_checkpoint_that_is_known_to_have_no_modules_takes_the_mean(hub, monkeypatch):
    fetched()
    go_offline(monkeypatch)
    fetched()
    assert SentenceModules(checkpoint_folder(NAME, NEW), "auto", 8).modes == ["mean"]


def test_a_warm_cache_outlasts_a_hub_that_is_down(hub):
    fetched()
    hub.refusals[""] = (503, "")
    assert fetched() == hub.commits[NEW]


@pytest.mark.parametrize("refused", ["modules.json", "model-2.safetensors"])
def test_a_file_that_is_refused_is_not_taken_for_absent(hub, refused, monkeypatch):
    hub.commits[NEW] = SMALL | SHARDED | SENTENCE
    hub.refusals[refused] = (403, "")
    with pytest.raises(UnavailableError, match="403"):
        fetched()
    go_offline(monkeypatch)
    with pytest.raises(UnavailableError, match="HF_HUB_OFFLINE is set"):
        fetched()


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        ((401, "GatedRepo"), "gated: ask for access at http.*own/tiny, and log in"),
        ((403, "GatedRepo"), "gated"),
        ((401, "RepoNotFound"), "no such model; if it is private, log in"),
        ((404, "RevisionNotFound"), "no such revision"),
    ],
)
@pytest.mark.parametrize("refused", ["config.json", "model.safetensors"])
def test_a_refusal_comes_with_advice(hub, refused, refusal, advice):
    hub.refusals[refused] = refusal
    if refusal[0] == 404 and refused != "config.json":
        advice = "no PyTorch weights"
    with pytest.raises(UnavailableError, match=advice):
        fetched()


def test_a_folder_needs_all_its_shards(tmp_path):
    for name, content in SHARDED.items():
        (tmp_path / name).write_bytes(content)
    assert checkpoint_folder(str(tmp_path), None) == tmp_path
    (tmp_path / "model-2.safetensors").unlink()
    with pytest.raises(UnavailableError, match="shards"):
        checkpoint_folder(str(tmp_path), None)
    with pytest.raises(InputError, match="neither a folder nor a name"):
        checkpoint_folder(str(tmp_path / "absent"), None)
