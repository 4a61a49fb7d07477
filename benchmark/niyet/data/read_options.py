"""What a user can say about how their file is read."""

from collections.abc import Mapping
from typing import TypedDict

from pydantic import field_validator

from niyet.config import Section, validate


class ReadKeywords(TypedDict, total=False):
    """The `**reading` of a public function that takes data."""

    text_column: str | None
    intent_column: str | None
    sheet: str | None
    encoding: str | None
    out_of_scope_label: str | None


class ReadOptions(Section):
    """These keys stand in a card or beside a suite's dataset, and each has a flag."""

    text_column: str | None = None  #: A name, or a number from 1.
    intent_column: str | None = None  #: The same, or two to join, as in `product+action`.
    sheet: str | None = None  #: A workbook's sheet.
    encoding: str | None = None  #: null is UTF-8. Turkish Windows saves as `cp1254`.
    out_of_scope_label: str | None = None  #: The label of the rows that belong to no intent.

    @field_validator("encoding")
    @classmethod
    def _encoding_exists(cls, encoding: str | None) -> str | None:
        try:
            "a".encode(encoding or "utf-8")
        except (LookupError, ValueError):
            raise ValueError(
                f"unknown encoding '{encoding}'; the usual ones are utf-8, cp1254 and utf-16"
            ) from None
        return encoding

    @staticmethod
    def of(options: Mapping[str, object]) -> "ReadOptions":
        return validate(ReadOptions, options, "")

    def settings(self) -> dict[str, str]:
        """Those that were given."""
        return self.model_dump(include=set(ReadOptions.model_fields), exclude_none=True)

    def over(self, defaults: "ReadOptions") -> "ReadOptions":
        return ReadOptions(**(defaults.settings() | self.settings()))


DEFAULT_READ_OPTIONS = ReadOptions()
