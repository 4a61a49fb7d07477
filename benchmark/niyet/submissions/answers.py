"""Reads the answers that a system gave elsewhere, from JSON Lines."""

import logging
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from niyet.data.formats.documents import keyed_lines
from niyet.data.formats.rows import plain_name
from niyet.errors import InputError, error_context, first_few, nearest
from niyet.files import digest
from niyet.results.schema import NO_PREDICTION, NONE
from niyet.text import turkish

logger = logging.getLogger(__name__)
_COSTS = ("latency_ms", "price", "input_tokens", "output_tokens")
_LIKE_A_COST = re.compile("latency|price|cost|token")
_MOST = 2**31  # what a column of tokens can hold


class Answer(NamedTuple):
    intent: str
    confidence: float | None
    costs: dict[str, float]


def identity_of(answers: Mapping[str, Answer]) -> str:
    """Costs count only where there are any, which keeps the identity of earlier imports."""
    return digest({key: tuple(one) if one.costs else one[:2] for key, one in answers.items()})


def read_answers(files: Sequence[Path], ids: list[str], intents: list[str]) -> dict[str, Answer]:
    wanted, spellings = set(ids), _spellings(intents)
    found: dict[str, Answer] = {}
    keys: set[str] = set()
    for place, fields in (line for file in files for line in keyed_lines(file, "id", "intent")):
        row_id = _cell(fields, "id")
        if row_id not in wanted:
            raise InputError(f"{place}: no test row has the id '{row_id}'")
        if row_id in found:
            raise InputError(f"{place}: a second prediction for the id '{row_id}'")
        with error_context(place):
            intent = _intent(_cell(fields, "intent"), spellings)
            found[row_id] = Answer(intent, _confidence(_cell(fields, "confidence")), _costs(fields))
        keys.update(fields)
    if missing := [row_id for row_id in ids if row_id not in found]:
        raise InputError(
            f"no prediction for {len(missing):,} of {len(ids):,} test rows: "
            f"ids {first_few(missing)}. Pass all the folds at once; an empty intent counts as wrong"
        )
    if unread := sorted(filter(_LIKE_A_COST.search, keys.difference(_COSTS))):
        logger.warning("left out %s; the costs are %s", first_few(unread), ", ".join(_COSTS))
    given = {
        k: one.confidence for k, one in found.items() if one.intent not in (NONE, NO_PREDICTION)
    }
    lacking = [row_id for row_id, confidence in given.items() if confidence is None]
    if len(lacking) == len(given):
        return {row_id: one._replace(confidence=None) for row_id, one in found.items()}
    if lacking:
        raise InputError(f"give every row a confidence, or none: ids {first_few(lacking)} lack it")
    return {key: one._replace(confidence=given.get(key) or 0.0) for key, one in found.items()}


def _cell(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    return "" if value is None else turkish.compose(str(value)).strip()


def _spellings(intents: list[str]) -> dict[str, str]:
    """Each intent by its own name and, unless that could be another's, in any letter case."""
    plain = [plain_name(intent) for intent in intents]
    relaxed = {key: name for key, name in zip(plain, intents, strict=True) if plain.count(key) == 1}
    return {
        "none": NONE,
        NONE: NONE,
        **relaxed,
        **dict(zip(intents, intents, strict=True)),
        "": NO_PREDICTION,
    }


def _intent(given: str, spellings: dict[str, str]) -> str:
    if found := spellings.get(given) or spellings.get(plain_name(given)):
        return found
    near = nearest(given, list(spellings))
    hint = f"did you mean '{spellings[near]}'? Or " if near else ""
    raise InputError(
        f"'{given:.80}' is no intent; {hint}write 'none' if none fits, or leave it empty"
    )


def _confidence(given: str) -> float | None:
    if not given:
        return None
    try:
        confidence = float(given.replace(",", ".").strip("%")) / (100 if "%" in given else 1)
    except ValueError:
        confidence = -1
    if not 0 <= confidence <= 1:
        raise InputError(f"a confidence is a number from 0 to 1, not '{given:.80}'")
    return confidence


def _costs(fields: Mapping[str, Any]) -> dict[str, float]:
    costs = {}
    for name, given in ((name, _cell(fields, name)) for name in _COSTS):
        if not given:
            continue
        try:
            number = float(given)
        except ValueError:
            number = math.nan
        whole = name.endswith("_tokens")
        if not 0 <= number < _MOST or (whole and number % 1):
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{name} is {kind} from 0 up, with no unit, not '{given:.80}'")
        costs[name] = int(number) if whole else number
    return costs
