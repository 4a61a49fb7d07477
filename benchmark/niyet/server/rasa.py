"""Answers as Rasa's `POST /model/parse` does.

A bot that asks another server skips its whole pipeline, so what Rasa's RegexMessageHandler,
FallbackClassifier and ResponseSelector would have done is done here.
"""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from niyet.data.limits import MAX_CHARACTERS
from niyet.inference.classifier import Prediction
from niyet.inference.refusals import Reason

FALLBACK, OUT_OF_SCOPE = "nlu_fallback", "out_of_scope"
_RANKING_LENGTH = 10
_PAYLOAD = re.compile(r"/(?!\s)(?P<label>[^{@]+)(?:@(?P<confidence>[\d.]+))?(?P<entities>\{.+\})?")
_INTENT = re.compile(r"\w([\w.+:-]*\w)?")
Ranking = Sequence[tuple[str, float]]


class ParseRequest(BaseModel):
    """Other keys, such as Rasa's `message_id`, are ignored."""

    model_config = ConfigDict(strict=True)

    text: str = Field(max_length=MAX_CHARACTERS)
    token: str | int | None = None


class RasaIntent(BaseModel):
    name: str
    confidence: float


class RasaEntity(BaseModel):
    """With `role` and `group` only where it has them, as from Rasa."""

    model_config = ConfigDict(extra="allow", validate_by_name=True)

    entity: str = Field(validation_alias="type")
    value: Any
    start: int
    end: int
    extractor: str = "niyet"


class ParseResponse(BaseModel):
    text: str
    intent: RasaIntent
    intent_ranking: list[RasaIntent]
    entities: list[RasaEntity]
    response_selector: dict[str, Any] = Field(description="As from Rasa's ResponseSelector.")
    fallback_reason: Reason | None = Field(description="Why the intent is `nlu_fallback`.")


class RasaTranslator:
    def __init__(self, labels: Sequence[str], threshold: float) -> None:
        self._labels, self._threshold = {*labels, *map(_intent_of, labels)}, threshold
        self._retrieval = sorted({_intent_of(label) for label in labels if _is_retrieval(label)})
        # All the keys of one retrieval intent take one place in the ranking.
        self.top = _RANKING_LENGTH + sum(map(_is_retrieval, labels))

    def payload(self, text: str) -> ParseResponse | None:
        """For a button's `/intent@0.9{"slot": "value"}`, and None for any other text."""
        text = text.strip()
        found = _PAYLOAD.match(text)
        if not found or not self._could_be_a_label(label := found["label"].strip()):
            return None
        start, end = found.span("entities")
        entities = [
            RasaEntity(entity=entity, value=value, start=start, end=end)
            for entity, given in _payload_entities(found["entities"]).items()
            for value in (given if isinstance(given, list) else [given])
        ]
        return self._response(text, [(label, _payload_confidence(found["confidence"]))], entities)

    def prediction(self, prediction: Prediction) -> ParseResponse:
        entities = [RasaEntity.model_validate(one.fields()) for one in prediction.entities]
        reason = prediction.reason
        if reason == "out_of_scope" and _intent_of(prediction.intent) == OUT_OF_SCOPE:
            # That is one of Rasa's own intents, and a bot with rows of it has a rule for it.
            reason = "low_confidence" if prediction.confidence < self._threshold else None
        # Like Rasa's FallbackClassifier, it gives the threshold as the fallback's confidence.
        ranking = [(FALLBACK, self._threshold), *prediction.top] if reason else prediction.top
        return self._response(prediction.text, ranking, entities, reason)

    def _could_be_a_label(self, label: str) -> bool:
        """Rasa looks in its domain. That may have intents without rows, which only buttons send."""
        if label in self._labels:
            return True
        if _is_retrieval(label):
            return _intent_of(label) in self._retrieval
        return bool(_INTENT.fullmatch(label))

    def _response(
        self, text: str, ranking: Ranking, entities: list[RasaEntity], reason: Reason | None = None
    ) -> ParseResponse:
        best: dict[str, float] = {}
        for label, confidence in ranking:
            best.setdefault(_intent_of(label), confidence)
        ranked = list(best.items())[: _RANKING_LENGTH + bool(reason)]
        intents = [RasaIntent(name=name, confidence=confidence) for name, confidence in ranked]
        return ParseResponse(
            text=text,
            intent=intents[0],
            intent_ranking=intents,
            entities=entities,
            response_selector=self._selectors([one for one in ranking if _is_retrieval(one[0])]),
            fallback_reason=reason,
        )

    def _selectors(self, ranking: Ranking) -> dict[str, Any]:
        selectors: dict[str, Any] = {"all_retrieval_intents": self._retrieval}
        if ranking:
            keys = [
                {"intent_response_key": label, "confidence": confidence}
                for label, confidence in ranking[:_RANKING_LENGTH]
            ]
            label = ranking[0][0]
            selected = {"response": keys[0] | {"utter_action": f"utter_{label}"}, "ranking": keys}
            # Rasa takes `full_retrieval_intent_name` only from the one under the intent's name.
            selectors |= {"default": selected, _intent_of(label): selected}
        return selectors


def _is_retrieval(label: str) -> bool:
    return "/" in label.strip("/")


def _intent_of(label: str) -> str:
    return label.partition("/")[0] if _is_retrieval(label) else label


def _payload_confidence(given: str | None) -> float:
    try:
        return min(float(given or 1), 1.0)
    except ValueError:
        return 0.0


def _payload_entities(given: str | None) -> dict[str, Any]:
    """Rasa too keeps the intent of a payload whose entities can't be read."""
    try:
        return dict(from_json(given or "{}", allow_inf_nan=False, cache_strings=False))
    except ValueError:
        return {}
