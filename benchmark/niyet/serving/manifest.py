"""What a trained model's folder says of itself, beside its family's own files."""

import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from niyet.errors import InputError, summarize
from niyet.files import read_text, sha256_of

FORMAT_VERSION = 3
NAME = "manifest.json"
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
    fallback: dict[str, float | bool | None] | None
    """How the threshold did on rows that didn't choose it; None where it was given."""
    coverage_curve: list[dict[str, int | float | None]] = []
    """The fields of each `CoveragePoint` of the cross-validation. Empty if there was none."""
    versions: dict[str, str]
    letter_runs: dict[str, int]
    """The character n-grams of the training words, for the gibberish detector."""
    row_hashes: list[str] | None
    """The `row_hash` of each distinct training text. Format 1 has none."""
    near_hashes: list[str] | None = None
    """For counting near copies of the training texts. Formats 1 and 2 have none."""
    calibration: dict[str, float] | None = None
    """The calibrator that is applied to the model's confidence. Formats 1 and 2 have none."""
    files: dict[str, str | None] = {}
    """The folder's other files, each with its SHA-256. Format 1 and empty folders have none."""

    def write(self, folder: Path) -> None:
        files = {
            path.relative_to(folder).as_posix(): sha256_of(path) if path.is_file() else None
            for path in sorted(folder.rglob("*"))
            if "__pycache__" not in path.relative_to(folder).parts
            and not (path.is_dir() and any(path.iterdir()))
        }
        content = self.model_copy(update={"files": files}).model_dump_json(indent=1)
        (folder / NAME).write_text(content, encoding="utf-8")

    def verify(self, folder: Path) -> None:
        for name, checksum in self.files.items():
            path = folder / name
            try:
                if not (path.is_file() if checksum else path.exists()):
                    raise InputError(f"{folder} lacks {name}; copy the whole folder")
                if checksum and sha256_of(path) != checksum:
                    raise InputError(
                        f"{path} is damaged: it has changed since it was saved; "
                        "copy the folder again, or train again"
                    )
            except OSError as error:
                raise InputError(f"can't read {path}: {error.strerror}") from None


class NewerFormatError(InputError):
    """Not damage: a later release can open it."""


def read_manifest(folder: Path) -> Manifest:
    path = folder / NAME
    try:
        if not path.is_file():
            raise InputError(f"{folder} holds no trained model; `niyet train` saves one")
        fields = json.loads(read_text(path, MAX_MEGABYTES))
        if fields["format_version"] > FORMAT_VERSION:
            raise NewerFormatError(
                f"{folder}: saved by a newer release of Niyet; upgrade to open it"
            )
        if fields["format_version"] == 1:
            fields |= {"row_hashes": None, "files": dict.fromkeys(fields.get("files", []))}
        return Manifest.model_validate(fields)
    except OSError as error:
        raise InputError(f"can't read {path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {summarize(error)}") from None
