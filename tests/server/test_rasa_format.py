import pytest

from niyet import Entity
from niyet.inference.classifier import Prediction
from niyet.server.rasa import RasaTranslator

RASA = RasaTranslator(["kart iptal", "bakiye", "faq/ücret", "faq/saat", "out_of_scope"], 0.4)


def parsed(*top, reason=None, entities=()):
    prediction = Prediction("metin", *top[0], bool(reason), top, entities, reason)
    return RASA.prediction(prediction).model_dump()


def ranking(answer):
    assert answer["intent"] == answer["intent_ranking"][0]
    return [(intent["name"], intent["confidence"]) for intent in answer["intent_ranking"]]


@pytest.mark.parametrize(
    ("text", "intent", "entities"),
    [
        ("/restart", ("restart", 1), []),
        (" /kart iptal \n", ("kart iptal", 1), []),
        ('/bakiye {"şehir": "Van"} ve', ("bakiye", 1), [("şehir", "Van")]),
        ('/a+b@0.9{"n": [1, null], "m": {}}', ("a+b", 0.9), [("n", 1), ("n", None), ("m", {})]),
        ("/bakiye@7", ("bakiye", 1), []),
        ("/bakiye@0", ("bakiye", 0), []),
        ("/bakiye@1.2.3", ("bakiye", 0), []),
        ("/bakiye{şehir: Van}", ("bakiye", 1), []),
        ('/bakiye{"a": NaN}', ("bakiye", 1), []),
    ],
)
def test_a_payload_is_its_intent_and_entities(text, intent, entities):
    answer = RASA.payload(text).model_dump()
    assert ranking(answer) == [intent]
    assert [(entity["entity"], entity["value"]) for entity in answer["entities"]] == entities
    assert answer["response_selector"] == {"all_retrieval_intents": ["faq"]}


@pytest.mark.parametrize(
    "text",
    [
        "bakiye",
        "/",
        "//",
        "/ ",
        "/bakiyem ne kadar",
        "/usr/bin",
        "a/b",
        "/ merhaba",
        " /\tbakiye",
        "/...",
        "/selam.",
    ],
)
def test_another_text_is_left_to_the_model(text):
    assert RASA.payload(text) is None


def test_a_retrieval_intent_is_named_without_its_key():
    answer = parsed(("faq/saat", 0.5), ("faq/ücret", 0.3), ("bakiye", 0.2))
    assert ranking(answer) == [("faq", 0.5), ("bakiye", 0.2)]
    for one in (answer, RASA.payload("/faq/saat").model_dump()):
        selectors = one["response_selector"]
        assert selectors["default"] == selectors["faq"]
        assert selectors["default"]["response"]["utter_action"] == "utter_faq/saat"
        assert selectors["default"]["response"]["intent_response_key"] == "faq/saat"


def test_an_entity_has_its_role_and_group():
    cities = (Entity(0, 3, "şehir", "Van", role="kalkış"), Entity(4, 7, "şehir", "Muş", group="1"))
    first, second = parsed(("bakiye", 0.9), entities=cities)["entities"]
    assert (first["role"], second["group"]) == ("kalkış", "1")
    assert "group" not in first and "role" not in second


def test_a_fallback_goes_before_the_intent_that_it_replaces():
    city = Entity(0, 3, "şehir", "Van")
    answer = parsed(("bakiye", 0.3), ("faq/saat", 0.2), reason="gibberish", entities=(city,))
    assert ranking(answer) == [("nlu_fallback", 0.4), ("bakiye", 0.3), ("faq", 0.2)]
    assert answer["fallback_reason"] == "gibberish"
    assert answer["entities"] == [
        {"entity": "şehir", "value": "Van", "start": 0, "end": 3, "extractor": "niyet"}
    ]
    trained = parsed(("nlu_fallback", 0.9), ("bakiye", 0.1), reason="out_of_scope")
    assert ranking(trained) == [("nlu_fallback", 0.4), ("bakiye", 0.1)]


@pytest.mark.parametrize(
    ("label", "confidence", "name"),
    [
        ("out_of_scope", 0.9, "out_of_scope"),
        ("out_of_scope/other", 0.9, "out_of_scope"),
        ("out_of_scope", 0.3, "nlu_fallback"),
        ("oos", 0.9, "nlu_fallback"),
    ],
)
def test_rasas_own_out_of_scope_intent_keeps_its_rule(label, confidence, name):
    assert parsed((label, confidence), reason="out_of_scope")["intent"]["name"] == name
