"""An LLM behind an OpenAI-style chat endpoint, which is shown the nearest training rows."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from niyet.config import Section
from niyet.errors import suggest
from niyet.models.families import FamilySpec, NeighbourParameters

BLANK = re.compile(r"\{(\w+)\}")
_BLANKS = ("intents", "examples", "message", "none")
_OUR_FIELDS = ("model", "messages", "max_tokens", "max_completion_tokens", "n", "stream")


class Price(Section):
    input: NonNegativeFloat  #: Dollars for a million tokens of prompts.
    output: NonNegativeFloat  #: Dollars for a million tokens of replies.

    def of(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class LlmParameters(NeighbourParameters):
    access = ("base_url", "api_key_env", "concurrency", "timeout", "retries", "spending_limit")
    unkeyed = ("price",)

    model: Annotated[str, Field(min_length=1)]  #: Its name at the endpoint.
    base_url: str  #: The endpoint, such as `http://127.0.0.1:8080/v1`. There is no default.
    api_key_env: str | None = None  #: The environment variable that holds the key; null sends none.
    #: Any text. Change it when the same name stands for other weights, to ask everything anew.
    model_version: str | None = None
    examples: NonNegativeInt = 10  #: Nearest training rows in the prompt; 0 for none.
    #: Offer only so many intents, those of the nearest rows; null is all, or 50 of 200 or more.
    shortlist: Annotated[int, Field(ge=2)] | None = None
    #: The prompt, with the blanks `{intents}`, `{examples}`, `{message}` and `{none}`.
    template: str | None = None
    max_tokens: PositiveInt = 128  #: Of a reply, with any reasoning.
    #: More fields of the request, such as `{reasoning_effort: low}`; null leaves a field out.
    request: dict[str, JsonValue] = {}
    price: Price | None = None  #: As `{input: 0.1, output: 0.4}`, in dollars for a million tokens.
    spending_limit: PositiveFloat | None = None  #: In dollars, for all the LLMs of one run.
    #: Requests at a time. Each takes a thread and one of a process's usual 1,024 open files.
    concurrency: Annotated[int, Field(ge=1, le=512)] = 8
    timeout: PositiveFloat = 120  #: Seconds to wait for a reply.
    #: Of a request that timed out, or got a 429 or a server's error. Ten take about a minute.
    retries: NonNegativeInt = 10

    # These messages repeat nothing that was given, since it may be a key.
    @field_validator("base_url")
    @classmethod
    def _is_a_plain_address(cls, url: str) -> str:
        try:
            parts = urlsplit(url.strip())
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or re.search(r"\s", url.strip()) or not url.strip().isprintable():
            raise ValueError("should be an address such as http://127.0.0.1:8080/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError(
                "should have no password and no '?'; put a key in an environment variable, and "
                "name that in api_key_env"
            )
        return parts.geturl().rstrip("/").removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("should be an environment variable's name, such as MY_KEY, not a key")
        return name

    @field_validator("template")
    @classmethod
    def _has_known_blanks(cls, template: str | None) -> str | None:
        blanks = BLANK.findall(template or "")
        for unknown in sorted(set(blanks) - set(_BLANKS)):
            raise ValueError(f"unknown blank {{{unknown}}}; {suggest(unknown, _BLANKS)}")
        if template is not None and "message" not in blanks:
            raise ValueError("should be the prompt's own text, with the blank {message}")
        return template

    @field_validator("request")
    @classmethod
    def _leaves_our_fields(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        for name in filter(fields.__contains__, _OUR_FIELDS):
            raise ValueError(f"can't set '{name}', which Niyet sets itself")
        return fields

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.spending_limit and not self.price:
            raise ValueError("a spending_limit needs a price, such as {input: 0.1, output: 0.4}")
        if self.template and self.examples and "{examples}" not in self.template:
            raise ValueError("the template lacks {examples}; add it, or set 'examples: 0'")
        return self


FAMILY = FamilySpec(
    f"{__name__}.model:Llm",
    LlmParameters,
    version=1,
    seconds_per_row=0.0001,
    usual_epochs=1,
    uses_device=False,
    remote=True,
)
