"""A trained model's predictions, as text and as JSON."""

import json
from dataclasses import asdict
from typing import Any

from niyet.inference.classifier import Prediction
from niyet.report.text import printable


def _text(prediction: Prediction | str) -> str:
    if isinstance(prediction, str):
        return f"\n  error: {printable(prediction)}\n"
    intents = ", ".join(f"{intent} {confidence:.3f}" for intent, confidence in prediction.top)
    lines = [
        prediction.text,
        f"  {f'fallback ({prediction.reason}); ' if prediction.fallback else ''}{intents}",
        *(f"  {entity.label}: {entity.value}" for entity in prediction.entities),
    ]
    return "".join(f"{printable(line)}\n" for line in lines)


def _json(prediction: Prediction | str) -> str:
    fields: dict[str, Any]
    if isinstance(prediction, str):
        # With a prediction's fields, so that a reader of those falls back.
        fields = {"text": None, "intent": None, "confidence": None, "fallback": True}
        fields |= {"top": [], "entities": [], "reason": "error", "error": prediction}
    else:
        top = [{"intent": intent, "confidence": value} for intent, value in prediction.top]
        entities = [entity.fields() for entity in prediction.entities]
        fields = asdict(prediction) | {"top": top, "entities": entities}
    line = json.dumps(fields, ensure_ascii=False)
    # JSON lets these stand as they are, but terminals and line readers act on them.
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line) + "\n"


FORMATS = {"text": _text, "json": _json}
"""Each takes a prediction, or the error that stands in its place."""
