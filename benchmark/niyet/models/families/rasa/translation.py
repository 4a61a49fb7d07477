"""Niyet's configs and examples in Rasa's terms, and Rasa's predictions in Niyet's."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from niyet.data.dataset import Entity, Example
from niyet.errors import InputError
from niyet.interface import Context, Probabilities
from niyet.models.families.rasa import RasaParameters

FALLBACK = "nlu_fallback"
DEFAULT_PIPELINE: list[dict[str, Any]] = [
    {"name": "WhitespaceTokenizer"},
    {"name": "RegexFeaturizer"},
    {"name": "LexicalSyntacticFeaturizer"},
    {"name": "CountVectorsFeaturizer"},
    {"name": "CountVectorsFeaturizer", "analyzer": "char_wb", "min_ngram": 1, "max_ngram": 4},
    {"name": "DIETClassifier", "epochs": 100, "constrain_similarities": True},
    {"name": "EntitySynonymMapper"},
    {"name": "FallbackClassifier", "threshold": 0.3, "ambiguity_threshold": 0.1},
]


def rasa_config(params: RasaParameters, own: Mapping[str, Any], seed: int) -> dict[str, Any]:
    """The NLU pipeline of the user's `own` config or Rasa's, seeded, and ranking every intent."""
    pipeline = own.get("pipeline") or DEFAULT_PIPELINE
    if not (
        isinstance(pipeline, list) and all(isinstance(c, dict) and "name" in c for c in pipeline)
    ):
        raise InputError(
            f"{params.config}: pipeline: expected a list of components, each with a name"
        )
    if params.collocations and not any(map(_featurizes_regexes, pipeline)):
        raise InputError(
            f"{params.config}: collocations reach Rasa as regexes, "
            "so its pipeline needs a RegexFeaturizer that uses them"
        )
    chosen = params.model_dump(include={"epochs", "entity_recognition"}, exclude_none=True)
    changes = {
        "DIETClassifier": {"random_seed": seed, "ranking_length": 0, **chosen},
        "ResponseSelector": {"random_seed": seed},
        "LogisticRegressionClassifier": {"random_state": seed, "ranking_length": 0},
    }
    return {
        "recipe": "default.v1",
        "assistant_id": "niyet",
        "language": own.get("language", "tr"),
        "pipeline": [c | changes.get(str(c["name"]).rpartition(".")[2], {}) for c in pipeline],
    }


def _featurizes_regexes(component: Mapping[str, Any]) -> bool:
    is_featurizer = str(component["name"]).rpartition(".")[2] == "RegexFeaturizer"
    return is_featurizer and bool(component.get("use_regexes", True))


def rasa_names(labels: Sequence[str]) -> list[str]:
    """A name for each intent that Rasa keeps apart from the others; mostly the intent's own.

    Rasa reads a / as a retrieval intent, and DIET knows an intent only by the words of its name,
    lowercased and with all numbers alike.
    """

    def bag(name: str) -> tuple[str, ...]:
        return tuple(sorted(re.findall(r"\w+", re.sub(r"\b\d+\b", "0", name).lower())))

    names: list[str] = []
    taken = {(), bag(FALLBACK)}
    for label in labels:
        name = re.sub(r"[/\s]", "_", label)
        while bag(name) in taken:
            name += f"_{len(names)}"
        names.append(name)
        taken.add(bag(name))
    return names


def training_data(
    examples: Sequence[Example], context: Context, collocations: Sequence[str] = ()
) -> dict[str, Any]:
    """Rasa's JSON form. Unlike its YAML, it has offsets where a text's brackets would be markup.

    `collocations` are further regular expressions.
    """
    regexes = [(name, pattern) for name, group in context.regexes.items() for pattern in group]
    regexes += [(f"niyet_collocation_{n}", pattern) for n, pattern in enumerate(collocations)]
    names = dict(zip(context.labels, rasa_names(context.labels), strict=True))

    def spans(example: Example) -> list[dict[str, Any]]:
        return [
            {"value": example.text[e.start : e.end]}
            | {"entity" if name == "type" else name: given for name, given in e.fields().items()}
            for e in example.entities
        ]

    content = {
        "common_examples": [
            {"text": e.text, "intent": names[e.intent], "entities": spans(e)} for e in examples
        ],
        "entity_synonyms": [{"value": v, "synonyms": list(s)} for v, s in context.synonyms.items()],
        "regex_features": [{"name": name, "pattern": pattern} for name, pattern in regexes],
        "lookup_tables": [{"name": n, "elements": list(e)} for n, e in context.lookups.items()],
    }
    return {"rasa_nlu_data": content}


def probabilities(parsed: Sequence[Mapping[str, Any]], labels: Sequence[str]) -> Probabilities:
    """With the fallback undone. What a classifier leaves unranked is shared among the rest."""
    column = {name: position for position, name in enumerate(rasa_names(labels))}
    table = np.zeros((len(parsed), len(labels)))
    for row, message in zip(table, parsed, strict=True):
        for intent in [*(message["intent_ranking"] or []), message["intent"] or {}]:
            if intent.get("name") in column:
                row[column[intent["name"]]] = max(intent["confidence"], 0)
        unranked = row == 0
        if unranked.any():
            share = max(1 - row.sum(), 0) / unranked.sum()
            row[unranked] = min(share, row[~unranked].min(initial=2) / 2)
    return np.asarray(table / table.sum(axis=1, keepdims=True))


def entities(message: Mapping[str, Any]) -> list[Entity]:
    """Two extractors that find the same span have found one entity, with either's role."""
    found: dict[tuple[int, int, str], dict[str, Any]] = {}
    for e in message["entities"] or []:
        if e.get("start") is not None:
            given = {key: str(e[key]) for key in ("value", "role", "group") if key in e}
            found.setdefault((e["start"], e["end"], e["entity"]), {}).update(given)
    return [Entity(*span, **given) for span, given in sorted(found.items())]
