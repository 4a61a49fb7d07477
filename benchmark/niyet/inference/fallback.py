"""Why a model may fall back, whatever its confidence."""

import re
from typing import Literal

from niyet.inference.gibberish import GibberishDetector, Refusal
from niyet.text import turkish

Reason = Refusal | Literal["out_of_scope", "low_confidence"]
_FALLBACK_INTENTS = {"nlufallback", "outofscope", "oos"}


def is_fallback_intent(intent: str) -> bool:
    """In any case and with any separator. Rasa names a retrieval intent `out_of_scope/other`."""
    names = (intent, intent.partition("/")[0])
    return any(re.sub(r"[\W_]", "", turkish.lower(name)) in _FALLBACK_INTENTS for name in names)


def refusal(detector: GibberishDetector, text: str, intent: str) -> Reason | None:
    return detector.refusal(text) or ("out_of_scope" if is_fallback_intent(intent) else None)
