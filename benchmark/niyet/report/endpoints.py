"""Finds the addresses and the variables that an entry names, which no rerun may follow."""

import re
from collections.abc import Iterator
from typing import Any

from niyet.models.registry import builtin_family
from niyet.report.privacy import texts_in

_ADDRESS_KEY = re.compile(r"(?:^|_)(?:url|uri|host|endpoint)$", re.IGNORECASE)
_ADDRESS = re.compile(r"\s*[a-z][\w+.-]*://", re.IGNORECASE)
_RASA_VARIABLE = "${"
_CREDENTIALS = re.compile(r"://[^/\s]*@|[?&][\w-]*(?:key|token|secret|sig)[\w-]*=", re.IGNORECASE)


def why_not_rerun(family: str, config: Any) -> str | None:
    """None for a model that, as far as its parameters tell, stays on this machine."""
    if (builtin := builtin_family(family)) and builtin.remote:
        return "it sends its texts to an endpoint"
    for key, text in texts_in(config):
        if _ADDRESS_KEY.search(str(key)) or _ADDRESS.match(text):
            return f"its '{key}' names an address"
        if str(key).lower().endswith("_env") or (family == "rasa" and _RASA_VARIABLE in text):
            return f"its '{key}' names an environment variable"
    return None


def credentials_in(config: Any) -> Iterator[str]:
    for key, text in texts_in(config):
        if _ADDRESS.match(text) and _CREDENTIALS.search(text):
            yield f"the address in '{key}' holds a secret; have the model read it from elsewhere"
