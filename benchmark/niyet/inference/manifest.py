"""What a trained model's folder says of itself, beside its family's own files."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from niyet.errors import InputError, summarize
from niyet.files import is_leftover, read_text, sha256_of
from niyet.inference.calibration import Calibration
from niyet.inference.storage import FORMAT_VERSION, require_known_format

NAME = "manifest.json"
CODE = "code"
"""The folder with the copy of a user's code."""
MAX_MEGABYTES = 64


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    name: str
    family: str
    target: str | None
    """`module:Class`, for a family that isn't built in."""
    params: dict[str, Any]
    seed: int
    dataset: str
    fingerprint: str
    rows: int
    labels: list[str]
    threshold: Annotated[float, Field(ge=0, le=1)]
    coverage_curve: list[dict[str, Any]] = []
    """The fields of each `CoveragePoint` of the cross-validation. Empty if there was none."""
    median_confidences: dict[str, float] = {}
    """For each intent, the highest threshold at which half of its rows were answered rightly."""
    versions: dict[str, str]
    letter_runs: dict[str, int]
    """The character n-grams of the training words, for the gibberish detector."""
    row_hashes: list[str] | None
    """The `row_hash` of each distinct training text. Format 1 has none."""
    near_hashes: list[str] | None = None
    """For counting near copies of the training texts. Formats 1 and 2 have none."""
    affirmed_stems: dict[str, str] = {}
    """Each intent's, for the negation detector. Formats 1 and 2 have none."""
    calibration: Calibration | None = None
    """The calibrator that is applied to the model's confidence. Formats 1 and 2 have none."""
    files: dict[str, str | None] = {}
    """The folder's other files, each with its SHA-256. Format 1 and empty folders have none."""

    def write(self, folder: Path) -> None:
        files = {
            path.relative_to(folder).as_posix(): sha256_of(path) if path.is_file() else None
            for path in sorted(folder.rglob("*"))
            if not (is_leftover(path) or (path.is_dir() and any(path.iterdir())))
        }
        manifest = self.model_copy(update={"format_version": FORMAT_VERSION, "files": files})
        (folder / NAME).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")

    def verify(self, folder: Path) -> None:
        for name, checksum in self.files.items():
            path = folder / name
            try:
                if not (path.is_file() if checksum else path.exists()):
                    raise InputError(f"{folder} lacks {name}; copy the whole folder")
                if checksum and not _has_checksum(path, checksum):
                    raise InputError(
                        f"{path} is damaged: it has changed since it was saved; "
                        "copy the folder again, or train again"
                    )
            except OSError as error:
                raise InputError(f"can't read {path}: {error.strerror}") from None


def _has_checksum(path: Path, checksum: str) -> bool:
    """A text file may have either line ending, since git changes them on Windows."""
    if sha256_of(path) == checksum:
        return True
    unix = path.read_bytes().replace(b"\r\n", b"\n")
    endings = () if b"\0" in unix else (unix, unix.replace(b"\n", b"\r\n"))
    return any(hashlib.sha256(content).hexdigest() == checksum for content in endings)


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    try:
        if not path.is_file():
            raise InputError(f"{folder} holds no trained model; `niyet train` saves one")
        fields = json.loads(read_text(path, MAX_MEGABYTES))
        require_known_format(fields, FORMAT_VERSION, folder)
        if fields["format_version"] == 1:
            fields |= {"row_hashes": None, "files": dict.fromkeys(fields.get("files", []))}
        return Manifest.model_validate(fields)
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {summarize(error)}") from None
