"""A dataset's card, which says where its rows come from, and the download of its files."""

import hashlib
import http.client
import logging
import shutil
import tarfile
import tempfile
import urllib.request
from pathlib import Path
from typing import IO, Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from niyet.config import Section, read_yaml, validate
from niyet.data.formats import FORMATS
from niyet.data.formats.input_file import regex_problem
from niyet.data.read_options import ReadOptions
from niyet.errors import UnavailableError, suggest, summarize
from niyet.files import BUILTIN, cache_folder, digest, replacing

logger = logging.getLogger(__name__)

CARD_NAME = "card.yaml"
Split = Literal["train", "dev", "test"]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]
TIMEOUT_SECONDS = 30


class DataFile(Section):
    path: str  #: From the card's folder. It may be a pattern, such as `rows/*.csv`.
    split: Split | None = None  #: The part that its rows belong to.
    url: str | None = None  #: Where to download it from, if it is absent.
    sha256: str | None = None  #: The download's checksum. Required with `url`.
    member: str | None = None  #: The file to take from a downloaded archive.
    #: Downloaded into the same folder, for a format that keeps its labels in a second file.
    companions: list["DataFile"] = []

    @model_validator(mode="after")
    def _download_is_checkable(self) -> Self:
        if self.url and not self.sha256:
            raise ValueError("a file with a 'url' needs its 'sha256'")
        return self


class HubSource(Section):
    id: str  #: The dataset's name on the Hub.
    config: str | None = None  #: One of its configurations.
    revision: str | None = None  #: A branch, tag or commit.
    text_column: str | None = None  #: The column of texts.
    intent_column: str | None = None  #: The column of intents.


def _as_file(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


class Card(ReadOptions):
    format_version: Literal[1] = 1  #: The version of the card's format.
    description: str = ""  #: What the dataset is.
    source: str = ""  #: Where it comes from.
    license: str = ""  #: Its licence.
    written_by: str = ""  #: Who wrote the texts.
    labelled_by: str = ""  #: Who labelled them.
    model_written: bool = False  #: Marks it in every table, and averages it apart.
    language: Language = "tr"  #: Another is averaged apart. Also picks a bot export's language.
    fingerprint: str | None = None  #: Other rows are refused, unless they passed their `sha256`.
    format: str | None = None  #: Such as `csv`; null goes by suffix and content.
    #: Paths or keys; by default all.
    files: list[Annotated[DataFile, BeforeValidator(_as_file)]] = []
    hub: HubSource | None = None  #: A Hub dataset, in place of `files`.
    part_of: str | None = None  #: A built-in dataset, in place of `files`.
    drawn_from: str | None = None  #: The dataset that these files are a sample of.
    only_split: Split | None = None  #: Keep this part alone.
    shots: Annotated[int, Field(ge=1)] | None = None  #: Keep so many train rows an intent.
    out_of_scope: str | None = None  #: A `.txt` file or a table of texts that are never trained on.
    #: A table of `text`, `intent`, `contrast` and `contrast_intent`, for `--retype contrast`.
    contrast_pairs: str | None = None
    #: What each intent means, for an LLM's prompt. Or a table with `intent` and `description`.
    intent_descriptions: dict[str, str] | str = {}
    when_missing: str | None = None  #: The message for absent files.
    synonyms: dict[str, list[str]] = {}  #: For each value, its other spellings.
    regexes: dict[str, list[str]] = {}  #: For each name, its patterns.
    lookups: dict[str, list[str]] = {}  #: For each name, its values.

    @field_validator("format")
    @classmethod
    def _format_exists(cls, name: str | None) -> str | None:
        if name is not None and name not in FORMATS:
            raise ValueError(f"unknown format '{name}'; {suggest(name, FORMATS)}")
        return name

    @field_validator("regexes")
    @classmethod
    def _patterns_compile(cls, regexes: dict[str, list[str]]) -> dict[str, list[str]]:
        for pattern in (pattern for patterns in regexes.values() for pattern in patterns):
            if problem := regex_problem(pattern):
                raise ValueError(problem)
        return regexes

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(bool, [self.files, self.hub, self.part_of])) > 1:
            raise ValueError("give only one of 'files', 'hub' and 'part_of'")
        if self.part_of not in (None, *builtin_cards()):
            raise ValueError(f"'part_of' should name a built-in dataset, not '{self.part_of}'")
        return self


def read_card(path: Path) -> Card:
    return validate(Card, read_yaml(path), path)


def builtin_cards() -> dict[str, Path]:
    return {path.parent.name: path for path in sorted(BUILTIN.glob(f"datasets/*/{CARD_NAME}"))}


def download(file: DataFile) -> Path:
    content = [file.sha256, file.member, *(other.sha256 for other in file.companions)]
    folder = cache_folder() / "datasets" / digest(content)
    for other in file.companions:
        _fetch(other, folder)
    return _fetch(file, folder)


def _fetch(file: DataFile, folder: Path) -> Path:
    target = folder / Path(file.path).name
    if target.is_file():
        return target
    logger.info("downloading %s", file.url)
    try:
        with tempfile.TemporaryFile() as fetched:
            with urllib.request.urlopen(str(file.url), timeout=TIMEOUT_SECONDS) as response:
                shutil.copyfileobj(response, fetched)
            fetched.seek(0)
            if (found := hashlib.file_digest(fetched, "sha256").hexdigest()) != file.sha256:
                raise UnavailableError(f"its sha256 is {found}, and the card expects {file.sha256}")
            fetched.seek(0)
            content = fetched if file.member is None else _member(fetched, file.member)
            with replacing(target) as draft, draft.open("wb") as output:
                shutil.copyfileobj(content, output)
    except (OSError, ValueError, http.client.HTTPException, tarfile.TarError) as error:
        raise UnavailableError(summarize(error)) from None
    return target


def _member(fetched: IO[bytes], name: str) -> IO[bytes]:
    archive = tarfile.open(fileobj=fetched)  # noqa: SIM115 - the caller closes `fetched`
    for entry in archive:
        if Path(entry.name) == Path(name) and (content := archive.extractfile(entry)):
            return content
    raise UnavailableError(f"the archive has no file {name}")
