import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from niyet import Example
from niyet.text import turkish
from niyet.text.cleaning import clean
from niyet.text.normalizer import Normalizer, load_normalizer
from support.utterances import TEXTS


def fit(texts, intents=None):
    return Normalizer.fit(list(map(Example, texts, intents or ["one"] * len(texts))))


NORMALIZE = fit(
    [*TEXTS, "sifremi unuttum", "sifremi ver", "gönül gözü görmüş", "saat kaç", "xxxl beden"]
)
AWKWARD = st.text("aasSiIİıçJ1 '’\u0307\u0327\u030c\u00ad\u200b\ufe0f\u00a0ﬁß👍🏾\u1100\u1161")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Sifremi unuttum!", "şifremi unuttum!"),
        ("KARTIMI IPTAL ET", "kartımı iptal et"),
        ("KARTIMI İPTAL ET", "kartımı iptal et"),
        ("şifremi unuttum".upper(), "şifremi unuttum"),
        ("İPTAL".lower(), "iptal"),
        ("Iptal olsun kartım", "iptal olsun kartım"),
        ("gormusler", "görmüşler"),
        ("sifremi gönder", "şifremi gönder"),
        ("öldü mü oldu mu", "öldü mü oldu mu"),
        (unicodedata.normalize("NFD", "ŞİFRE göster"), "şifre göster"),
        ("kar\u00adtımı\u00a0ip\u200btal\u200f et\ufeff", "kartımı iptal et"),
        ("𝐤𝐚𝐫𝐭 Van’da 👍🏾 👍\ufe0f", "kart van'da 👍 👍"),
        ("kartımııııı iptaaaal ettttt", "kartımı iptal et"),
        ("saaaaat kaç", "saat kaç"),
        ("XXXL beden AAA111", "xxxl beden aaa111"),
    ],
)
def test_a_text_gets_one_spelling(typed, meant):
    assert NORMALIZE(typed) == meant


def test_data_without_turkish_letters_gets_none():
    english = fit(["I lost it", *["It is my card"] * 30, "Zürich"])
    assert english("I LOST IT in Zürich") == "i lost it in zurich"
    assert fit(["sifremi unuttum"])("ŞİFREMİ") == "sifremi"


@settings(max_examples=400)
@given(AWKWARD | st.text())
def test_every_character_points_back_at_its_source(text):
    aligned = NORMALIZE.aligned(text)
    assert len(aligned.text) == len(aligned.starts) == len(aligned.ends)
    assert all(0 <= a < b <= len(text) for a, b in zip(aligned.starts, aligned.ends, strict=True))
    assert list(aligned.starts) == sorted(aligned.starts)
    assert turkish.ascii_fold(aligned.text) == NORMALIZE.folded(text)
    assert clean(clean(text)) == clean(text)


@given(AWKWARD, st.sampled_from(["İzmir", "I\u0307ZMI\u0307R", "iz\u00admirrrr"]), AWKWARD)
def test_a_span_keeps_its_letters_both_ways(before, city, after):
    text, start = f"{before} {city} {after}", len(before) + 1
    aligned = NORMALIZE.aligned(text)
    span = aligned.from_original(start, start + len(city))
    assert turkish.ascii_fold(aligned.text[slice(*span)]) == "izmir"
    assert aligned.to_original(*span) == (start, start + len(city))


def test_it_is_stored_as_json():
    loaded = load_normalizer(json.loads(json.dumps(NORMALIZE.state())))
    assert loaded("SIFREMI gormusler saaaat") == "şifremi görmüşler saat"


def test_texts_that_only_diacritics_tell_apart_stay_apart_under_two_intents():
    texts = ["oldu", "Öldü!", "çok sık", "çok şık", "şifre", "sifre"]
    for normalize in (one := fit(texts, "ababcc"), load_normalizer(one.state())):
        assert normalize.minimal_pairs == {"oldu", "öldü", "sık", "şık"}
        typed = ["OLDU", "ÖLDÜÜÜ", "sifre oldu", "şifre oldu", "çok şık"]
        assert list(map(normalize, typed)) == ["oldu", "öldü", *["şifre oldu"] * 2, "çok şık"]
        assert list(map(normalize.folded, typed)) == [
            "oldu",
            "öldü",
            *["sifre oldu"] * 2,
            "cok şık",
        ]
