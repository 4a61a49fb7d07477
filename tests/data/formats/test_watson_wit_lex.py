"""Watson Assistant, Wit.ai and Amazon Lex. The samples are model-written."""

import json
from pathlib import Path

import pytest

import niyet
from support.command import write
from support.exports import load, roles, spans
from support.reading import pairs, zipped

SAMPLES = Path(__file__).with_name("samples")


def sample(name):
    return json.loads((SAMPLES / name).read_bytes())


def zipped_and_unpacked(files, around):
    for name, content in files.items():
        write(f"export/{name}", json.dumps(content))
    return "export", zipped("a.zip", {around + name: content for name, content in files.items()})


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_watson_skill_loads_whole(wrapped, caplog):
    dataset = load({"workspace": sample("watson.json")} if wrapped else sample("watson.json"))
    assert (len(dataset), spans(dataset)) == (6, [("Van", "sehir"), ("Rize", "sehir")])
    assert dataset.entity_values == {"sehir": {"Van": ["Tuşba"], "Rize": []}}
    assert dataset.synonyms == {"Van": ["Tuşba"]}
    assert dataset.lookups == {"sehir": ["Van", "Tuşba", "Rize"]}
    assert dataset.regexes == {"pnr": [r"[A-Z]{2}\d{4}"]}
    assert (dataset.out_of_scope, caplog.text) == (("fıkra anlat", "maç ne oldu"), "")


def test_a_watson_example_that_names_an_entity_is_filled():
    examples = [{"text": "@sehir'a bilet"}, {"text": "@destek yardım, a@sehir"}]
    dataset = load(sample("watson.json") | {"intents": [{"intent": "a", "examples": examples}]})
    assert [row.text for row in dataset.rows] == ["Van'a bilet", "@destek yardım, a@sehir"]
    assert spans(dataset) == [("Van", "sehir")]


def test_offsets_may_have_a_point():
    skill = sample("watson.json")
    skill["intents"][0]["examples"][0]["mentions"][0]["location"] = [0.0, 3.0]
    assert spans(load(skill))[0] == ("Van", "sehir")


def test_wits_roles_and_out_of_scope_utterances(caplog):
    files = {
        "app.json": {"name": "otogar"},
        "entities/sehir.json": {
            "name": "sehir",
            "keywords": [{"keyword": "Van", "synonyms": ["Van", "Tuşba"]}],
        },
        "intents/bilet.json": {"name": "bilet", "entities": [{"name": "sehir:varis"}]},
        "utterances/utterances-1.json": sample("wit.json"),
    }
    for path in (SAMPLES / "wit.json", *zipped_and_unpacked(files, "otogar/")):
        dataset = niyet.load_dataset(path)
        assert roles(dataset) == [("Van", "sehir", "varis"), ("Rize", "sehir", None)]
        assert (len(dataset), dataset.out_of_scope) == (3, ("fıkra anlat",))
        assert path == SAMPLES / "wit.json" or dataset.entity_values == {
            "sehir": {"Van": ["Tuşba"]}
        }
    assert not caplog.text


@pytest.mark.parametrize("inner", [0, 3], ids=["from the parent", "from the text"])
def test_wits_api_and_nested_entities(inner):
    child = {
        "name": "wit$number",
        "role": "number",
        "start": inner,
        "end": inner + 3,
        "body": "iki",
    }
    order = {
        "name": "yemek",
        "role": "ana",
        "start": 3,
        "end": 11,
        "body": "iki pide",
        "entities": [child],
    }
    row = {
        "text": "🍕 iki pide",
        "intent": {"id": "1", "name": "al"},
        "entities": [order],
        "traits": [],
    }
    dataset = load([row])
    assert dataset.intents == ("al",)
    assert roles(dataset) == [("iki pide", "yemek", "ana"), ("iki", "wit$number", None)]


def test_a_lex_v1_bot_has_its_templates_filled(caplog):
    for path in (SAMPLES / "lex.json", zipped("a.zip", {"Otogar_Export.json": sample("lex.json")})):
        dataset = niyet.load_dataset(path)
        assert (len(dataset), dataset.intents) == (5, ("Bilet", "Iade"))
        assert (dataset.rows[2].text, roles(dataset)) == (
            "Van bileti al",
            [("Van", "Sehir", "Varis")],
        )
        assert dataset.entity_values == {"Sehir": {"Van": ["Tuşba"]}}
    assert not caplog.text


def test_a_lex_v1_intent_and_its_slot_type_in_two_files():
    bot = sample("lex.json")
    for name in ("intents", "slotTypes"):
        write(f"bot/{name}.json", json.dumps(bot | {"resource": bot["resource"][name][0]}))
    assert pairs("bot")[-1] == ("Van bileti al", "Bilet")


def test_a_lex_v2_export(caplog):
    def intent(*texts):
        return {"sampleUtterances": [{"utterance": text} for text in texts]}

    city = {"sampleValue": {"value": "Van"}, "synonyms": [{"value": "Tuşba"}]}
    locales = {
        "tr_TR/Intents/Bilet/Intent": intent(
            "{Kalkis} ile {Varis} arası", "{Gun} bilet", "bilet al"
        ),
        "tr_TR/Intents/Bilet/Slots/Kalkis/Slot": {"slotTypeName": "Sehir"},
        "tr_TR/Intents/Bilet/Slots/Varis/Slot": {"slotTypeName": "Sehir"},
        "tr_TR/Intents/Bilet/Slots/Gun/Slot": {"slotTypeName": "AMAZON.Date"},
        "tr_TR/Intents/Fallback/Intent": {
            "parentIntentSignature": "AMAZON.FallbackIntent",
            "sampleUtterances": None,
        },
        "tr_TR/SlotTypes/Sehir/SlotType": {"slotTypeValues": [city]},
        "tr_TR/SlotTypes/Pnr/SlotType": {
            "valueSelectionSetting": {"regexFilter": {"pattern": "[0-9]{6}"}}
        },
        "en_US/Intents/Refund/Intent": intent("a refund"),
    }
    files = {f"Otogar/BotLocales/{name}.json": content for name, content in locales.items()}
    for path in (*zipped_and_unpacked(files | {"Manifest.json": {}}, ""), "export/Otogar"):
        dataset = niyet.load_dataset(path)
        assert pairs(path) == [("Van ile Tuşba arası", "Bilet"), ("bilet al", "Bilet")]
        assert roles(dataset) == [("Van", "Sehir", "Kalkis"), ("Tuşba", "Sehir", "Varis")]
        assert (len(dataset.skipped), dataset.regexes) == (1, {"Pnr": ["[0-9]{6}"]})
    assert "no values to fill the templates that name Gun" in caplog.text
    assert "no example in tr_TR: Refund" in caplog.text
