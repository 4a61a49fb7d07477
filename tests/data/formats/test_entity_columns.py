"""Entities in a column are read from any kind of file, or named as left out."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import niyet
from niyet import Entity, InputError
from support.command import write
from support.reading import pairs

TEXT, CITY = "yarın New York uçuşu", Entity(6, 14, "şehir")
TAGS = ["O", "B-şehir", "I-şehir", "O"]
SPAN = {"start": 6, "end": 14, "type": "şehir"}
KINDS = ["jsonl", "json", "parquet", "csv"]


def saved(rows, kind):
    path = write(f"a.{kind}", "")
    if kind == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif kind == "csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    else:
        write(path, json.dumps(rows) if kind == "json" else "\n".join(map(json.dumps, rows)))
    return path


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "columns",
    [
        {"entities": [SPAN]},
        {"entities": TAGS},
        {"spans": [{"start": 6, "end": 14, "label": "şehir"}]},
        {"slots": {"start": [6], "exclusive_end": [14], "slot": ["şehir"]}},
        {"slots": " ".join(TAGS)},
        {"Slot Labels": TAGS},
        {"tags": " ".join(TAGS)},
        {"tokens": ["yarın", "New York", "uçuşu"], "labels": ["O", "B-şehir", "O"]},
        {"annot_utt": "yarın [şehir : New York] uçuşu"},
        {"entities": [], "ner_tags": TAGS},
        {"entities": ["O"] * 4, "slots": TAGS},
    ],
)
def test_every_shape_is_read_from_every_kind_of_file(columns, kind, caplog):
    path = saved([{"text": TEXT, "intent": "bilet", **columns}], kind)
    assert (niyet.load_dataset(path).rows[0].entities, caplog.text) == ((CITY,), "")


@pytest.mark.parametrize("kind", KINDS[:3])
@pytest.mark.parametrize(
    "row", [{"tokens": TEXT.split(), "tags": TAGS}, {"utt": TEXT, "entities": [SPAN]}]
)
def test_texts_under_other_names_keep_their_entities(row, kind):
    [found] = niyet.load_dataset(saved([row | {"label": "bilet"}], kind)).rows
    assert (found.text, found.intent, found.entities) == (TEXT, "bilet", (CITY,))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("value", "cause"),
    [("O B-şehir", "2 tags for 4"), ([0, 1, 2, 0], "neither spans"), ({"il": "Van"}, "a start")],
)
def test_entities_that_cannot_be_placed_are_counted_in_one_warning(value, cause, kind, caplog):
    path = saved([{"text": TEXT, "intent": "bilet", "slots": value}] * 2, kind)
    assert [row.entities for row in niyet.load_dataset(path).rows] == [(), ()]
    [warning] = caplog.messages
    assert cause in warning
    assert warning.endswith("left out: 2")


def test_entities_survive_a_split_a_late_first_use_and_a_list_of_examples():
    plain, tagged = {"text": "selam", "intent": "a"}, {"text": TEXT, "intent": "b", "slots": TAGS}
    write("d/train.jsonl", "\n".join(map(json.dumps, [plain] * 60 + [tagged])))
    write("d/test.json", json.dumps([{"intent": "b", "examples": [{"text": TEXT, "slots": TAGS}]}]))
    found = {(row.split, row.entities) for row in niyet.load_dataset("d").rows if row.text == TEXT}
    assert found == {("train", (CITY,)), ("test", (CITY,))}


@pytest.mark.parametrize("nested", [lambda f: {"feature": f, "_type": "List"}, lambda f: [f]])
def test_numbered_tags_in_parquet_get_their_names(nested):
    table = pa.Table.from_pylist([{"text": TEXT, "intent": "bilet", "ner_tags": [0, 1, 2, 0]}])
    info = {"info": {"features": {"ner_tags": nested({"names": TAGS[:3]})}}}
    pq.write_table(table.replace_schema_metadata({"huggingface": json.dumps(info)}), "a.parquet")
    assert niyet.load_dataset("a.parquet").rows[0].entities == (CITY,)


@pytest.mark.parametrize("kind", KINDS[:3])
def test_lists_of_intents_or_keywords_are_no_entities(kind, caplog):
    assert pairs(saved([{"text": TEXT, "labels": ["B-1"]}], kind)) == [(TEXT, "B-1")]
    assert pairs(saved([{"text": TEXT, "intent": "a", "tags": ["acil"]}], kind)) == [(TEXT, "a")]
    assert caplog.text == ""
    with pytest.raises(InputError, match="choose with --intent-column"):
        niyet.load_dataset(saved([{"text": TEXT, "category": "a", "labels": ["b"]}], kind))


def test_parquet_columns_are_numbered_as_in_the_file():
    path = saved([{"x": "-", "y": "bilet", "z": TEXT}], "parquet")
    [row] = niyet.load_dataset(path, text_column="3", intent_column="2").rows
    assert (row.text, row.intent) == (TEXT, "bilet")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("column", ["entities", "slots"])
def test_a_span_keeps_its_role_and_group(column, kind):
    span = SPAN | {"role": "varış", "group": 1}
    [row] = niyet.load_dataset(saved([{"text": TEXT, "intent": "a", column: [span]}], kind)).rows
    assert row.entities == (Entity(6, 14, "şehir", role="varış", group="1"),)
