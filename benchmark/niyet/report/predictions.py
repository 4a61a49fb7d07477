"""A trained model's predictions, and its threshold, in words."""

import json
from dataclasses import asdict
from typing import Any

from niyet.report.text import printable
from niyet.scoring.thresholds import OperatingPoint
from niyet.serving.classifier import Prediction


def describe_threshold(point: OperatingPoint) -> str:
    missed = (
        f"No threshold reaches {point.target_precision * 100:g}% precision, so this one "
        "maximises correct minus wrong predictions. "
    )
    precision = "" if point.precision is None else f", at {point.precision:.1%} precision"
    caught = point.out_of_scope_caught
    out_of_scope = "" if caught is None else f" It catches {caught:.1%} of the out-of-scope rows."
    return (
        f"{'' if point.reaches_target else missed}"
        f"The model falls back below a confidence of {point.threshold:.3f}. On rows that didn't "
        f"choose the threshold, its coverage was {point.answered:.1%}{precision}.{out_of_scope}\n"
    )


def _text(prediction: Prediction | str) -> str:
    if isinstance(prediction, str):
        return f"\n  error: {printable(prediction)}\n"
    intents = ", ".join(f"{intent} {confidence:.3f}" for intent, confidence in prediction.top)
    lines = [
        prediction.text,
        f"  {f'fallback ({prediction.reason}); ' if prediction.fallback else ''}{intents}",
        *(f"  {entity.type}: {entity.value}" for entity in prediction.entities),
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
        fields = asdict(prediction) | {"top": top}
    line = json.dumps(fields, ensure_ascii=False)
    # JSON lets these stand as they are, but terminals and line readers act on them.
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line) + "\n"


FORMATS = {"text": _text, "json": _json}
"""Each takes a prediction, or the error that stands in its place."""
