"""A dataset's card: where its rows come from, and who made them."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from niyet.config import Section, read_yaml, validate
from niyet.data.formats import FORMATS
from niyet.data.read_options import ReadOptions
from niyet.errors import suggest
from niyet.files import BUILTIN

CARD_NAME = "card.yaml"
Split = Literal["train", "dev", "test"]
Language = Annotated[str, Field(pattern=r"^[a-z]{2,3}$")]


class DataFile(Section):
    path: str
    split: Split | None = None
    url: str | None = None
    sha256: str | None = None
    member: str | None = None
    companions: list["DataFile"] = []
    """Downloaded into the same folder, for a format that keeps its labels in a second file."""

    @model_validator(mode="after")
    def _download_is_checkable(self) -> Self:
        if self.url and not self.sha256:
            raise ValueError("a file with a 'url' needs its 'sha256'")
        return self


class HubSource(Section):
    id: str
    config: str | None = None
    revision: str | None = None
    text_column: str | None = None
    intent_column: str | None = None


def _as_file(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


class Card(ReadOptions):
    format_version: Literal[1] = 1
    description: str = ""
    source: str = ""
    license: str = ""
    written_by: str = ""
    labelled_by: str = ""
    model_written: bool = False
    language: Language = "tr"
    fingerprint: str | None = None
    format: str | None = None
    files: list[Annotated[DataFile, BeforeValidator(_as_file)]] = []
    hub: HubSource | None = None
    part_of: str | None = None
    drawn_from: str | None = None
    only_split: Split | None = None
    shots: Annotated[int, Field(ge=1)] | None = None
    out_of_scope: str | None = None
    when_missing: str | None = None
    synonyms: dict[str, list[str]] = {}
    regexes: dict[str, list[str]] = {}
    lookups: dict[str, list[str]] = {}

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
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"'{pattern}' is no regular expression: {error}") from None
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
