"""Entities in text as it is typed, from the recipe of diet-fast."""

from dataclasses import replace
from itertools import product

import pytest

import niyet
from niyet import Entity, Example
from niyet.models.families.diet.model import Diet
from niyet.models.spec import read_model
from support.utterances import context, write_jsonl

CITIES = {"ankara": "ya", "izmir": "e", "bursa": "ya", "van": "a", "rize": "ye", "mersin": "e"}
FRAMES = ["{} bilet al", "yarın {} gideceğim", "{} otobüs var mı", "{} uçak kaçta"]
OTHERS = [Example(f"{word} {rest}", "selam") for word in ("merhaba", "selam") for rest in "abcde"]


def row(frame, value, suffix, kind="sehir", intent="bilet"):
    start = frame.index("{}")
    return Example(frame.format(value + suffix), intent, (Entity(start, start + len(value), kind),))


def tickets(apostrophe=""):
    return [row(frame, city, apostrophe + CITIES[city]) for frame, city in product(FRAMES, CITIES)]


def fitted(examples, **resources):
    model = Diet(**read_model("diet-fast").params | {"epochs": 40})
    model.fit(examples, context(labels=sorted({e.intent for e in examples}), **resources))
    return model


def found(model, text):
    return [(text[e.start : e.end], e.value) for e in model.predict_entities([text])[0]]


@pytest.fixture(scope="module")
def travel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("travel")
    resources = {
        "synonyms": {"Mersin": ["İçel"]},
        "lookups": {"sehir": [*CITIES, "Malatya", "İçel"]},
    }
    fitted([*tickets(), *OTHERS], **resources).save(folder)
    return Diet.load(folder)


@pytest.mark.parametrize(
    ("text", "written", "value"),
    [
        ("ankaraya bilet al", "ankara", "ankara"),
        ("ANKARA’YA bilet al", "ANKARA", "ANKARA"),
        ("yarın ankaradan gideceğim", "ankara", "ankara"),
        ("adanaya bilet al", "adana", "adana"),
        ("malatya otobüs var mı", "malatya", "malatya"),
        ("MERSİN'e bilet al", "MERSİN", "Mersin"),
        ("mersine bilet al", "mersin", "Mersin"),
        ("ICELE bilet al", "ICEL", "Mersin"),
        ("ya\u00adrınnnn I\u0307z\u200bmire gideceğim", "I\u0307z\u200bmir", "I\u0307z\u200bmir"),
    ],
)
def test_an_entity_ends_before_its_suffix(travel, text, written, value):
    assert found(travel, text) == [(written, value)]


def test_rows_with_apostrophes_teach_it_too():
    assert found(fitted([*tickets("'"), *OTHERS]), "bursaya bilet al") == [("bursa", "bursa")]


def test_a_suffix_stays_where_the_annotators_keep_it():
    rows = [row(f, city + end, "") for f, city in product(FRAMES, CITIES) for end in ("", "ya")]
    model = fitted([*rows, row(FRAMES[0], "van", "a"), *OTHERS])
    assert found(model, "ankarada bilet al") == [("ankarada", "ankarada")]


def test_spans_inside_words_are_scored_right(tmp_path):
    data = write_jsonl(tmp_path / "tickets.jsonl", [*tickets(), *tickets("'"), *OTHERS])
    [result] = niyet.run(data=data, models="diet-fast").leaderboard.results
    assert result.scores["span_f1"] > 0.85


def test_symbols_end_an_entity_or_belong_to_it():
    courses = product(["{} kursu var mı", "{} öğrenmek istiyorum"], ["C++", ".NET", "Java", "C#"])
    rows = [row(frame, name, "", "dil", "kurs") for frame, name in courses]
    amounts = product(["anneme {} yolla", "{} gönder"], ["976,75", "4.500", "58.114,50", "640"])
    rows += [row(f, n, unit, "tutar", "havale") for f, n in amounts for unit in (" lira", "TL")]
    for first, second in product(["Konya", "Van", "Rize"], repeat=2):
        spans = (
            Entity(0, len(first), "sehir"),
            Entity(len(first) + 1, len(first + second) + 1, "sehir"),
        )
        rows.append(Example(f"{first},{second} hava nasıl", "hava", spans))
    model = fitted(rows)
    expected = {
        "Konya,Van hava nasıl": ["Konya", "Van"],
        "C++ kursu var mı": ["C++"],
        ".NET kursu var mı": [".NET"],
        "anneme 12.345,50 lira yolla": ["12.345,50"],
        "77,50TL gönder": ["77,50"],
        "": [],
    }
    assert {text: [value for _, value in found(model, text)] for text in expected} == expected


def test_unannotated_rows_do_not_teach_that_there_are_no_entities():
    unmarked = [Example(row.text, row.intent, annotated=False) for row in tickets() * 2]
    model = fitted([*tickets(), *unmarked, *OTHERS])
    assert model.resolve.patterns[0].exceptions == []
    model.resolve = replace(model.resolve, patterns=())
    assert found(model, "ankaraya bilet al") == [("ankara", "ankara")]
