"""LUIS and CLU."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet.data.formats.spans import from_utf16
from support.command import write
from support.exports import load, roles, spans, splits


def test_luis_children_lists_and_none(caplog):
    child = {"entity": "il", "startPos": 3, "endPos": 5, "role": "from"}
    outer = {"entity": "yol", "startPos": 3, "endPos": 13, "children": [child]}
    dataset = load(
        {
            "luis_schema_version": "7.0.0",
            "closedLists": [
                {"name": "il", "subLists": [{"canonicalForm": "Van", "list": ["Tuşba"]}]}
            ],
            "regex_entities": [{"name": "pnr", "regexPattern": r"\d{6}"}],
            "patterns": [{"pattern": "{il} bileti", "intent": "bilet"}],
            "utterances": [
                {"text": "🚌 Van'dan Muş bileti", "intent": "bilet", "entities": [outer]},
                {"text": "fıkra anlat", "intent": "None", "entities": []},
            ],
        }
    )
    assert roles(dataset) == [("Van'dan Muş", "yol", None), ("Van", "il", "from")]
    assert dataset.entity_values == {"il": {"Van": ["Tuşba"]}}
    assert (dataset.intents, dataset.out_of_scope) == (("bilet",), ("fıkra anlat",))
    assert (dataset.synonyms, dataset.regexes) == ({"Van": ["Tuşba"]}, {"pnr": [r"\d{6}"]})
    assert "'patterns'" in caplog.text


def test_luis_1_counts_tokens(caplog):
    label = {"entity": "il", "startPos": 1, "endPos": 1}
    rows = [{"text": t, "intent": "a", "entities": [label]} for t in ("yarın Van'a", "5'te Van")]
    assert spans(load({"luis_schema_version": "1.3.0", "utterances": rows})) == [("Van", "il")]
    assert "left out an entity" in caplog.text


@pytest.mark.parametrize(
    "label",
    [{"entity": "il", "startPos": 3, "endPos": 5}, {"category": "il", "offset": 3, "length": 3}],
)
def test_a_bare_list_of_azure_utterances(label):
    assert spans(load([{"text": "🚌 Van", "intent": "a", "entities": [label]}])) == [("Van", "il")]


@pytest.mark.parametrize(("unit", "offset"), [("Utf16CodeUnit", 3), ("UnicodeCodePoint", 2)])
def test_clu_units_and_languages(unit, offset, caplog):
    label = {"category": "il", "offset": offset, "length": 3}
    words = [{"language": "tr", "values": ["Tuşba"]}, {"language": "en-us", "values": ["Tushpa"]}]
    assets = {
        "entities": [
            {"category": "il", "list": {"sublists": [{"listKey": "Van", "synonyms": words}]}}
        ],
        "utterances": [
            {"text": "🚌 Van bileti", "language": "tr", "intent": "a", "entities": [label]},
            {"text": "a ticket", "language": "en-us", "intent": "a"},
        ],
    }
    dataset = load({"stringIndexType": unit, "assets": assets})
    assert (len(dataset), spans(dataset), dataset.synonyms) == (
        1,
        [("Van", "il")],
        {"Van": ["Tuşba"]},
    )
    assert dataset.entity_values == {"il": {"Van": ["Tuşba"]}}
    assert "left out en-us" in caplog.text
    english = niyet.load_dataset(write("a.yaml", "files: [a.json]\nlanguage: en"))
    assert (english.rows[0].text, english.synonyms) == ("a ticket", {"Van": ["Tushpa"]})


@pytest.mark.parametrize("entities", [{"entities": []}, {}])
def test_a_clu_list_without_entities(entities):
    rows = [
        ("uç", "tr", "a", "Train"),
        ("git", "tr", "b", "Test"),
        ("fly", "en-us", "a", "Test"),
        ("saçma", "tr", "None", "Train"),
    ]
    keys = ("text", "language", "intent", "dataset")
    dataset = load([dict(zip(keys, row, strict=True)) | entities for row in rows])
    assert (splits(dataset), dataset.out_of_scope) == ({"train": 1, "test": 1}, ("saçma",))


def test_a_luis_batch_without_entities():
    dataset = load(
        [{"text": t, "intent": i, "entities": []} for t, i in [("uç", "a"), ("saçma", "None")]]
    )
    assert (dataset.intents, dataset.out_of_scope) == (("a",), ("saçma",))


@pytest.mark.parametrize(
    "more", [{}, {"language": "tr"}, {"dataset": "web"}, {"id": 1, "entities": []}]
)
def test_none_is_an_intent_in_an_ordinary_list(more):
    assert load([{"text": "a", "intent": "None", **more}]).intents == ("None",)


@given(st.text("aş😀", max_size=4), st.text("aş😀", min_size=1, max_size=4))
def test_utf16_offsets_cover_the_same_words(before, words):
    start, end = (len(text.encode("utf-16-le")) // 2 for text in (before, before + words))
    span = from_utf16(f"{before}{words}😀", start, end, "a")
    assert (span["start"], span["end"]) == (len(before), len(before + words))


def test_a_row_that_lost_its_text_is_skipped_with_its_entities():
    label = {"entity": "il", "startPos": 0, "endPos": 2}
    dataset = load([{"text": text, "intent": "a", "entities": [label]} for text in ("Van", "")])
    assert (len(dataset), len(dataset.skipped)) == (1, 1)
