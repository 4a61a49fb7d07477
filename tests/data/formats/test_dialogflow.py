"""Dialogflow's ES and CX exports."""

import json
from pathlib import Path

import pytest

import niyet
from niyet import Entity, InputError
from support.command import write
from support.exports import roles
from support.reading import pairs, zipped

CITY = {"text": "Van ", "alias": "şehir", "meta": "@il"}
DIALOGFLOW_ES = {
    "agent.json": {"language": "en"},
    "intents/faq_ücret.json": {"name": "faq/ücret", "responses": [{"speech": "10 lira"}]},
    "intents/faq_ücret_usersays_en.json": [{"data": [{"text": "how much"}]}],
    "intents/faq_ücret_usersays_tr.json": [
        {"data": [CITY, {"text": "kaç", "meta": "@sys.ignore"}, {"text": " lira"}]},
    ],
    "intents/Default Fallback Intent.json": {"name": "Default Fallback Intent"},
    "entities/il.json": {"name": "il"},
    "entities/il_entries_tr.json": [{"value": "Van", "synonyms": ["Van", "Tuşba"]}],
}
DIALOGFLOW_CX = {
    "intents/faq/faq.json": {
        "name": "0f3c",
        "displayName": "faq/ücret",
        "parameters": [{"id": "şehir", "entityType": "@il"}],
    },
    "intents/faq/trainingPhrases/tr.json": {
        "trainingPhrases": [
            {"parts": [{"text": "Van", "parameterId": "şehir"}, {"text": " kaç lira"}]}
        ]
    },
    "entityTypes/il/entities/tr.json": {"entities": [{"value": "Van", "synonyms": ["Tuşba"]}]},
}


@pytest.mark.parametrize("files", [DIALOGFLOW_ES, DIALOGFLOW_CX])
def test_dialogflow_as_a_folder_and_as_a_zip(files):
    for name, content in files.items():
        write(f"agent/{name}", json.dumps(content))
    wrapped = zipped("b.zip", {f"my agent/{name}": content for name, content in files.items()})
    for path in ("agent", zipped("a.zip", files), wrapped):
        dataset = niyet.load_dataset(path)
        [row] = dataset.rows
        assert (row.text, row.intent) == ("Van kaç lira", "faq/ücret")
        assert row.entities == (Entity(0, 3, "il", role="şehir"),)
        assert dataset.entity_values == {"il": {"Van": ["Tuşba"]}}
        assert (dataset.synonyms, dataset.lookups) == ({"Van": ["Tuşba"]}, {"il": ["Van", "Tuşba"]})


def phrases(*texts, **fields):
    return [{"data": [{"text": text}], **fields} for text in texts]


def test_a_dialogflow_synonym_keeps_its_type_also_through_rasas_yaml(caplog):
    files = {
        "intents/a_usersays_tr.json": phrases("altın kaç lira"),
        "entities/kart_entries_tr.json": [{"value": "gold", "synonyms": ["gold", "altın"]}],
        "entities/maden_entries_tr.json": [{"value": "XAU", "synonyms": ["altın", "sarı"]}],
    }
    typed = {"kart": {"gold": ["altın"]}, "maden": {"XAU": ["altın", "sarı"]}}
    assert niyet.load_dataset(zipped("a.zip", files)).entity_values == typed
    text = niyet.convert("a.zip", "rasa")
    assert "Rasa applies a synonym to every entity type" in caplog.text
    assert niyet.load_dataset(write("a.yml", text)).entity_values == typed
    edited = niyet.load_dataset(write("a.yml", text.replace("    - sarı\n", "")))
    assert edited.entity_values["maden"] == {"XAU": ["altın"]}


def test_dialogflows_templates_and_system_entities():
    date = {"text": "yarın", "alias": "gidiş", "meta": "@sys.date"}
    templates = phrases("@il:nereden ile @il:nereye arası", "@sys.any:ad kim", isTemplate=True)
    files = {
        "intents/a_usersays_tr.json": [*templates, {"data": [date]}],
        "entities/il_entries_tr.json": [{"value": "Van"}, {"value": "Muş"}],
    }
    dataset = niyet.load_dataset(zipped("a.zip", files))
    assert [row.text for row in dataset.rows] == ["Van ile Muş arası", "yarın"]
    assert roles(dataset) == [
        ("Van", "il", "nereden"),
        ("Muş", "il", "nereye"),
        ("yarın", "gidiş", None),
    ]
    assert len(dataset.skipped) == 1


def test_an_intent_that_dialogflow_ignores_is_left_out_and_named(caplog):
    files = {f"intents/{name}_usersays_tr.json": phrases(name) for name in ("yeni", "eski")}
    files |= {"intents/yeni.json": {"priority": 500000}, "intents/eski.json": {"priority": -1}}
    assert pairs(zipped("a.zip", files)) == [("yeni", "yeni")]
    assert "left out the intent 'eski'" in caplog.text


def test_intents_without_turkish_are_named_and_a_card_chooses_the_language(caplog):
    files = {
        "greet_usersays_tr": phrases("selam", "günaydın"),
        "greet_usersays_en": phrases("hello", "good morning"),
        "parcel_usersays_tr": [],
        "parcel_usersays_en": phrases("where is it", "track it", "has it shipped"),
        "refund_usersays_en": phrases("money back", "a refund", "return it"),
    }
    for name, content in files.items():
        write(f"agent/intents/{name}.json", json.dumps(content))
    assert len(niyet.load_dataset("agent")) == 2
    assert "no example in tr: parcel, refund; a card's `language`" in caplog.text
    for card in (
        write("en.yaml", "files: [agent]\nlanguage: en"),
        write("agent/card.yaml", "language: en"),
    ):
        english = niyet.load_dataset(card)
        assert (len(english), len(english.intents), english.language) == (8, 3, "en")
    with pytest.raises(InputError, match="has en, tr, and no de"):
        niyet.load_dataset(write("agent/card.yaml", "language: de"))


def test_no_name_in_a_zip_becomes_a_path(tmp_path, monkeypatch):
    Path("a/b").mkdir(parents=True)
    monkeypatch.chdir("a/b")
    phrases = [{"data": [{"text": "selam"}]}]
    files = {"../../intents/x_usersays_tr.json": phrases, "../intents/x.json": {"name": "../../y"}}
    assert pairs(zipped("a.zip", files)) == [("selam", "../../y")]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["a.zip"]
