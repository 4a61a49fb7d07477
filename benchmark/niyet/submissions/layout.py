"""What a leaderboard folder holds. docs/submitting.md describes the files."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from niyet.config import Section, SectionT, validate
from niyet.errors import InputError
from niyet.files import read_text, write_files
from niyet.report.text import printable
from niyet.results.schema import Entry
from niyet.text import turkish

RESULTS = "results"
README = "README.md"
REPRODUCED = "reproduced.json"
SUBMISSION = "submission.json"
INCLUDED = "files"
IMPORTED = "imported answers"
"""The family of a self-reported entry. No entry point has a name with a space."""
NO_PREDICTION = "(no answer)"

MAX_FILE_MEGABYTES = 5
MAX_NAME = 64
INCLUDED_NAME = re.compile(r"[A-Za-z0-9_][\w.-]{0,63}\.(?:py|json|txt|ya?ml)", re.ASCII)
_WINDOWS_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)")


def _one_line(text: str) -> str:
    if not text.strip() or printable(text) != text:
        raise ValueError("should be one line of text")
    return text.strip()


Line = Annotated[str, Field(max_length=200), AfterValidator(_one_line)]


class Claims(Section):
    """submission.json: what the submitter says, beside the results folder that backs it."""

    format_version: Literal[1] = 1
    author: Line
    pretraining: Line
    package: Line | None = None
    """What to install, for a family that comes from an entry point."""
    scores: dict[str, float]


class Reproduction(Section):
    content: str
    """The hash of the submission that was rerun. Any edit to it voids this record."""
    date: str
    hardware: list[str]
    scores: dict[str, float]
    same_answers: float


class Reproductions(Section):
    """reproduced.json: by each submission's place. It lies apart from what submitters write."""

    format_version: Literal[1] = 1
    reproduced: dict[str, Reproduction] = {}


def slug(name: str) -> str:
    """A folder's name that is safe, and the same, on every file system."""
    if len(name) > MAX_NAME or printable(name) != name:
        raise InputError(f"'{name[:MAX_NAME]}': a name is one line of up to {MAX_NAME} characters")
    plain = re.sub(r"[^a-z0-9._]+", "-", turkish.ascii_fold(name).lower()).strip("-._")
    if not plain or _WINDOWS_DEVICE.match(plain):
        raise InputError(f"'{name}' can't be made into a folder's name; choose another")
    return plain


def place_of(entry: Entry) -> str:
    """Where under results/ an entry belongs."""
    return f"{slug(entry.model)}/{slug(entry.dataset)}{entry.split_mark}"


def read_json(schema: type[SectionT], path: Path) -> SectionT:
    try:
        content = json.loads(read_text(path, MAX_FILE_MEGABYTES))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: truncated or damaged ({error})") from None
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > schema.model_fields["format_version"].default:
        raise InputError(f"{path}: written by a newer release of Niyet; upgrade to open it")
    return validate(schema, content, path)


def write_json(record: Section, path: Path) -> None:
    write_files({path: json_text(record)})


def json_text(record: Section) -> str:
    return record.model_dump_json(indent=1, exclude_none=True) + "\n"
