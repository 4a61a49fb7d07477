"""What becomes of a model's spans, given what the training rows showed."""

import pytest

from niyet.inference.entities.resolver import normalized
from niyet.models.entities.resolving import fit_resolver
from niyet.text.normalizer import Normalizer
from support.tagging import annotated
from support.utterances import context

CITIES = ["[konya](sehir)da", "[bursa](sehir)ya", "[mersin](sehir)e"]
ORDERS = ["[2](adet) tane", "[10](adet) kilo", "[12345](no) nerede", "[#456](no) kodu"]
NUMBERS = {"regexes": {"adet": [r"\d+"], "no": [r"\d{5}"]}}


def resolved(rows, tagged, **resources):
    """`tagged` has the model's spans. Gives each entity's type and value."""
    examples = [annotated(row, "bakiye") for row in rows]
    normalizer = Normalizer.fit(examples)
    cleaned = [normalized(example, normalizer) for example in examples]
    resolve = fit_resolver(cleaned, normalizer, context(**resources), typed=examples)
    new = annotated(tagged, "bakiye")
    found = resolve(normalized(new, normalizer).entities, normalizer.aligned(new.text), new.text)
    return [f"{entity.label}={entity.value}" for entity in found]


@pytest.mark.parametrize(
    ("rows", "word", "value"),
    [
        (CITIES, "uganda", "uganda"),
        (CITIES, "hindistan", "hindistan"),
        (CITIES, "hindistandan", "hindistan"),
        (CITIES, "ermenekte", "ermenek"),
        (CITIES, "kozluya", "kozlu"),
        (CITIES, "Kozlu'nun", "Kozlu"),
        (CITIES, "ayancık", "ayancık"),
        (CITIES, "salta", "salta"),
        (["[konya](sehir) için"], "konyada", "konya"),
        (["[konya](sehir) için", "[ekmeği](urun) al", "[ekmek](urun) al"], "konyada", "konyada"),
        (["[Konya'da](sehir) yaşıyorum"], "Van'da", "Van'da"),
        (["to [north dakota](sehir)", "in [iowa](sehir)'s west"], "sweden", "sweden"),
    ],
)
def test_where_a_word_is_cut(rows, word, value):
    assert resolved(rows, f"[{word}](sehir)") == [f"sehir={value}"]


def test_a_suffix_alone_is_no_entity():
    assert resolved(CITIES, "[kozlu](sehir)'[da](sehir)") == ["sehir=kozlu"]


def test_a_span_gets_its_suffix_back_where_the_annotators_keep_it():
    assert resolved(["[Konya'da](sehir) yaşıyorum"], "[kozlu](sehir)'da") == ["sehir=kozlu'da"]


def test_a_synonym_counts_where_spans_keep_their_suffixes():
    rows = ["[Konya'da](sehir) yaşıyorum"]
    assert resolved(rows, "[içelden](sehir)", synonyms={"Mersin": ["İçel"]}) == ["sehir=Mersin"]


@pytest.mark.parametrize(
    ("rows", "text", "expected"),
    [
        (CITIES, "edirneden geldim", ["sehir=edirne"]),
        (CITIES, "türkiyede aydın biri", []),
        (CITIES[:1], "edirneden geldim", []),
        ([*CITIES, "adana kebap", "antep fıstığı"], "edirneden geldim", []),
        (
            ["[konya](nereden)dan [bursa](nereye)ya", "[rize](nereden)den [urfa](nereye)ya"],
            "sivas",
            [],
        ),
    ],
)
def test_cities_are_found_where_the_rows_always_mark_them_as_one_type(rows, text, expected):
    assert resolved(rows, text) == expected


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("7 tane", ["adet=7"]),
        ("[54321](adet) nerede", ["no=54321"]),
        ("[987](no) nerede", ["no=987"]),
        ("[#987](no) kodu", ["no=#987"]),
        ("[7 tane](adet)", ["adet=7"]),
        ("saat 14:30", []),
    ],
)
def test_regexes_that_match_the_same_digits(tagged, expected):
    assert resolved(ORDERS, tagged, **NUMBERS) == expected


def test_a_regex_that_the_rows_contradict_overrules_nothing():
    assert resolved([*ORDERS, "3 gün oldu", "saat 5", "7 / 24"], "9 gün oldu", **NUMBERS) == []


def test_a_word_that_resembles_a_lookups_entry_is_none():
    resources = {"lookups": {"il": ["Kars", "Muş", "Söke"]}}
    assert resolved(["[söke](il) için"], "karşında olur musun karsta", **resources) == ["il=kars"]


BODY = ["[kaş](bolge) için krem", "[kas](bolge) için krem", "[göz](bolge) için"]


@pytest.mark.parametrize(
    ("synonyms", "expected"),
    [
        ({"eyebrow": ["kaş"], "muscle": ["kas"]}, ["eyebrow", "muscle", "eyebrow", "muscle"]),
        ({"muscle": ["kas"], "eyebrow": ["kaş"]}, ["eyebrow", "muscle", "eyebrow", "muscle"]),
        ({"eyebrow": ["kaş"]}, ["eyebrow", "kas", "eyebrow", "kas"]),
        ({"muscle": ["kas"]}, ["kaş", "muscle", "KAŞ", "muscle"]),
    ],
)
def test_the_exact_spelling_decides_between_synonyms(synonyms, expected):
    words = ["kaş", "kas", "KAŞ", "kaslara"]
    found = [resolved(BODY, f"[{word}](bolge) için", synonyms=synonyms) for word in words]
    assert found == [[f"bolge={value}"] for value in expected]


def test_a_value_keeps_the_spelling_that_its_span_was_typed_with():
    rows = ["[kaş](bolge:eyebrow) için", "[kas](bolge:muscle) kremi"]
    assert resolved(rows, "[kaş](bolge) [kas](bolge)") == ["bolge=eyebrow", "bolge=muscle"]


def test_diacritics_count_for_nothing_where_one_entry_fits():
    assert resolved(BODY, "[goz](bolge)", synonyms={"eye": ["göz"]}) == ["bolge=eye"]
    assert resolved(["[goz](bolge)"], "[goz](bolge)", synonyms={"eye": ["göz"]}) == ["bolge=eye"]
    assert resolved(BODY, "[diş](bolge)", synonyms={"tooth": ["dis"]}) == ["bolge=tooth"]


def test_the_word_after_an_entity_may_carry_its_case():
    rows = ["[konya](sehir.from)dan [van](sehir.to)a", "[rize](sehir.to)ye [muş](sehir.from)tan"]
    tagged = "[adana](sehir) garına [ardahan](sehir) otogarından"
    assert resolved(rows, tagged) == ["sehir (to)=adana", "sehir (from)=ardahan"]


def test_a_spans_value_belongs_to_its_type():
    rows = ["[bordo](renk) gömlek", "[Bordo](sehir:BOD) uçuşu"]
    assert resolved(rows, "[bordo](renk) [bordo](sehir)") == ["renk=bordo", "sehir=BOD"]
    assert resolved(rows, "[BORDO](renk) [bod](sehir)") == ["renk=BORDO", "sehir=BOD"]


def test_a_listed_value_belongs_to_its_type_and_an_untyped_synonym_to_all():
    rows = ["[platin](kart) kart", "[gümüş](maden) al", "[altın](renk) olsun"]
    resources = {
        "entity_values": {"kart": {"gold": ["altın"]}, "maden": {"XAU": ["altın"]}},
        "synonyms": {"gold": ["altın"], "XAU": ["altın"], "yellow": ["sarı"]},
    }
    tagged = "[altın](kart) [altın](maden) [altın](renk) [sarı](renk) [sarı](kart) xau"
    values = ["kart=gold", "maden=XAU", "renk=altın", "renk=yellow", "kart=yellow", "maden=XAU"]
    assert resolved(rows, tagged, **resources) == values


@pytest.mark.parametrize(
    ("tagged", "expected"),
    [
        ("[kozlu ?!](sehir)", ["sehir=kozlu"]),
        ('["kozludan"](sehir)', ["sehir=kozlu"]),
        ("kozlu[-](sehir)gerze [👋](sehir) [+](sehir)", []),
        ("[₺50](no) [-3](no) [C#](no)", ["no=₺50", "no=-3", "no=C#"]),
        ("[⭐⭐](puan) [.org](site)", ["puan=⭐⭐", "site=.org"]),
    ],
)
def test_only_symbols_that_mean_something_begin_or_end_an_entity(tagged, expected):
    assert resolved([*CITIES, "[1](no) [⭐](puan) [.com](site)"], tagged) == expected
