"""Finds a Hugging Face checkpoint's files, on disk or on the Hub."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from niyet.errors import InputError, UnavailableError, summarize
from niyet.inference.storage import DESCRIPTION

WEIGHTS = ("model.safetensors", "pytorch_model.bin")
MODULES = "modules.json"
_SMALL_FILES = (".json", ".txt", ".model", ".codes", ".spm", ".tokenizer")
_OTHER_RUNTIMES = ("onnx/", "openvino/", "coreml/")
# Asked for one by one where a mirror lists no files.
_USUAL_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "bpe.codes",
    "entity_vocab.json",
    "spiece.model",
    "spm.model",
    "sentencepiece.model",
    "sentencepiece.bpe.model",
    "tokenizer.model",
    MODULES,
    "config_sentence_transformers.json",
    "sentence_bert_config.json",
)
_NO_LISTING = (400, 403, 404, 405, 501)
_LISTING_TIMEOUT = 10
_downloaded: set[Path] = set()
_unchecked: set[Path] = set()
"""Taken from the cache while the Hub was out of reach."""


def pin_revision(checkpoint: str, revision: str | None) -> str:
    """The commit that a Hub checkpoint's name stands for now. Only its config is downloaded."""
    with _explaining(checkpoint):
        return _download(checkpoint, revision, "config.json").parent.name


def checkpoint_folder(checkpoint: str, revision: str | None) -> Path:
    """A local folder with the config, the tokenizer and one copy of the weights."""
    if Path(checkpoint).is_dir():
        if not has_weights(Path(checkpoint)):
            raise UnavailableError(f"{checkpoint} holds no {' or '.join(WEIGHTS)}, nor all shards")
        return Path(checkpoint)
    with _explaining(checkpoint):
        folder = _download(checkpoint, revision, "config.json").parent
        if folder not in _downloaded or not has_weights(folder):
            _Snapshot(checkpoint, folder).complete()
    if not has_weights(folder):
        raise UnavailableError(f"no PyTorch weights of {checkpoint} are on the Hub or in its cache")
    return folder


def is_downloaded(checkpoint: str) -> bool:
    """Whether it is a folder, or the cache has its weights. The Hub isn't asked."""
    if Path(checkpoint).exists():
        return True
    from huggingface_hub import try_to_load_from_cache

    return any(isinstance(try_to_load_from_cache(checkpoint, name), str) for name in WEIGHTS)


def require_known_modules(folder: Path) -> None:
    """transformers caches a checkpoint without its modules, which then seems to have none."""
    if folder in _unchecked - _downloaded and not (
        (folder / MODULES).is_file() or _absence_mark(folder).is_file()
    ):
        raise UnavailableError(
            f"the cache's {folder} may lack the {MODULES} that says how it pools; "
            "run this once with the Hub in reach, or set `pooling` to mean or cls"
        )


def has_weights(folder: Path) -> bool:
    """In one file, or in shards of which none is missing."""
    copies = (_shards(folder, name) or [name] for name in WEIGHTS)
    whole = any((folder / name).is_file() for name in WEIGHTS)
    return whole or any(all((folder / name).is_file() for name in copy) for copy in copies)


def read_config(path: Path) -> Any:
    """One of a checkpoint's JSON files; empty if it has no such file."""
    try:
        return json.loads(path.read_bytes()) if path.is_file() else {}
    except ValueError as error:
        raise UnavailableError(f"{path} is not JSON ({error})") from None


def local_config(checkpoint: str, revision: str | None) -> Any:
    """The config of a folder, or of a pinned checkpoint in the cache. Nothing is downloaded."""
    if not revision or Path(checkpoint).exists():
        return read_config(Path(checkpoint) / "config.json")
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(checkpoint, "config.json", revision=revision)
    return read_config(Path(cached)) if isinstance(cached, str) else {}


def is_saved_model(folder: Path) -> bool:
    """Whether Niyet wrote this encoder, as a model's folder or as `encoder` within one."""
    model = folder.parent if folder.name == "encoder" else folder
    return any((place / DESCRIPTION).is_file() for place in (folder, model))


def last_change(folder: Path) -> object:
    """Dates a cache's entry. A saved model's equals no other: a swap may keep its files' times."""
    times = (file.stat().st_mtime_ns for file in folder.iterdir())
    return object() if is_saved_model(folder) else max(times)


def _absence_mark(snapshot: Path) -> Path:
    """Where the Hub's own libraries note that a commit has no such file."""
    return snapshot.parents[1] / ".no_exist" / snapshot.name / MODULES


def _shards(folder: Path, weights: str) -> list[str]:
    index = folder / f"{weights}.index.json"
    if not index.is_file():
        return []
    try:
        return sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UnavailableError(f"{index} is no index of shards") from None


class _Snapshot:
    """One commit's folder in the cache. `snapshot_download` needs a listing that mirrors lack."""

    def __init__(self, checkpoint: str, folder: Path) -> None:
        self.checkpoint, self.folder, self.commit = checkpoint, folder, folder.name
        self.listed: list[str] = []

    def complete(self) -> None:
        from huggingface_hub import model_info

        try:
            info = model_info(self.checkpoint, revision=self.commit, timeout=_LISTING_TIMEOUT)
            self.listed = [file.rfilename for file in info.siblings or ()]
        except Exception as error:
            # Offline, or the Hub is down: what was downloaded before will do.
            if _status(error) not in _NO_LISTING and has_weights(self.folder):
                _unchecked.add(self.folder)
                return
        for name in self.listed or _USUAL_FILES:
            if name.endswith(_SMALL_FILES) and not name.startswith(_OTHER_RUNTIMES):
                self._get(name)
        if not (self.folder / MODULES).is_file():
            with suppress(OSError):
                _absence_mark(self.folder).parent.mkdir(parents=True, exist_ok=True)
                _absence_mark(self.folder).touch()
        for module in read_config(self.folder / MODULES):
            if module["path"] and self._get(f"{module['path']}/config.json"):
                any(self._get(f"{module['path']}/{name}") for name in WEIGHTS)
        # Last, so that a download that was cut off never looks whole.
        if any(self._get(name) or self._get_shards(name) for name in WEIGHTS):
            _downloaded.add(self.folder)

    def _get_shards(self, weights: str) -> bool:
        return self._get(f"{weights}.index.json") and all(
            map(self._get, _shards(self.folder, weights))
        )

    def _get(self, name: str) -> bool:
        """Whether the commit has that file. Only a 404 says no: any other failure is raised."""
        if self.listed and name not in self.listed:
            return False
        try:
            _download(self.checkpoint, self.commit, name)
        except Exception as error:
            if _status(error) != 404:
                raise
        return (self.folder / name).is_file()


def _download(checkpoint: str, revision: str | None, name: str) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class PatientBar(tqdm):  # type: ignore[misc]
        """Shows only on a terminal, and only once it is clear that something is downloading."""

        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*args, **options | {"delay": 2, "disable": None, "leave": False})

    return Path(hf_hub_download(checkpoint, name, revision=revision, tqdm_class=PatientBar))


def _status(error: BaseException) -> int | None:
    """The HTTP status behind an error. A mirror's plain 404 arrives as the cause of another."""
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    return getattr(response, "status_code", None)


@contextmanager
def _explaining(checkpoint: str) -> Iterator[None]:
    from huggingface_hub import constants, errors

    log_in = "log in with `hf auth login`, or set HF_TOKEN"
    try:
        yield
    except errors.HFValidationError:
        raise InputError(f"'{checkpoint}' is neither a folder nor a name on the Hub") from None
    except Exception as error:
        if isinstance(error, errors.GatedRepoError):
            cause = (
                f"it is gated: ask for access at {constants.ENDPOINT}/{checkpoint}, and {log_in}"
            )
        elif isinstance(error, errors.RepositoryNotFoundError):
            cause = f"no such model; if it is private, {log_in}"
        elif isinstance(error, errors.RevisionNotFoundError):
            cause = "it has no such revision"
        elif _status(error) == 401:
            cause = f"the token was refused; {log_in}"
        elif constants.HF_HUB_OFFLINE:
            cause = "HF_HUB_OFFLINE is set, and the cache doesn't hold all of it"
        else:
            cause = summarize(error.__cause__ or error)
        raise UnavailableError(
            f"can't get {checkpoint} from the Hugging Face Hub ({cause})"
        ) from None
