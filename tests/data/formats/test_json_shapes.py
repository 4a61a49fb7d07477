"""The shapes of JSON that tutorials and scripts write."""

import json

import pytest

import niyet
from support.command import write
from support.reading import AWKWARD_LABELS, pairs

ROWS = [("merhaba", "selam"), ("slm", "selam"), ("olmaz", "no")]
GROUPS = {"selam": ["merhaba", "slm"], "no": ["olmaz"]}


def tagged(tag, patterns):
    return [{tag: name, "responses": ["x"], patterns: texts} for name, texts in GROUPS.items()]


@pytest.mark.parametrize(
    "content",
    [
        tagged("tag", "patterns"),
        {"intents": tagged("Tag", "Patterns"), "entities": [{"a": 1}]},
        {"intents": tagged("intent", "text")},
        {"intents": tagged("name", "utterances")},
        {"niyetler": tagged("etiket", "sorular")},
        {
            "intents": [
                {"intent": k, "examples": [{"text": t} for t in v]} for k, v in GROUPS.items()
            ]
        },
        GROUPS,
        {"intents": {name: {"patterns": texts} for name, texts in GROUPS.items()}},
        [{"Cümle": text, "Niyet": intent} for text, intent in ROWS],
        {"version": 1, "rows": [{"utterance": text, "label": intent} for text, intent in ROWS]},
        {"text": [text for text, _ in ROWS], "intent": [intent for _, intent in ROWS]},
        {
            kind: dict(enumerate(cells))
            for kind, cells in zip(("soru", "tag"), zip(*ROWS, strict=True), strict=True)
        },
    ],
)
def test_the_usual_shapes_of_json(content):
    assert pairs(write("a.json", json.dumps(content, indent=1))) == ROWS


def test_json_and_json_lines_under_each_others_names():
    objects = [{"text": text, "intent": intent} for text, intent in ROWS]
    assert pairs(write("a.json", "\n".join(map(json.dumps, objects)))) == ROWS
    assert pairs(write("b.jsonl", json.dumps(objects, indent=1))) == ROWS
    parts = write("c.json", json.dumps({"train": objects[:2], "test": objects[2:]}))
    assert [row.split for row in niyet.load_dataset(parts).rows] == ["train", "train", "test"]


def test_json_rows_know_their_lines():
    text = '[\n{"text": "} [\\"", "intent": "a", "x": {}},\n\n{"text": "b",\n"intent": null}]'
    dataset = niyet.load_dataset(write("a.json", text))
    assert (dataset.rows[0].place, dataset.skipped) == ("a.json: line 2", ("a.json: line 4",))


def test_labels_stay_strings_in_yaml():
    items = "".join(f"- intent: {name}\n  examples: |\n    - x\n" for name in AWKWARD_LABELS)
    assert [intent for _, intent in pairs(write("a.yml", f"nlu:\n{items}"))] == AWKWARD_LABELS
