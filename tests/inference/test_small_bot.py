"""A small bot's entities, from the tagger and from diet-fast, each saved and loaded."""

from itertools import cycle

import pytest

from niyet import Context
from niyet.models.families.diet.model import Diet
from niyet.models.spec import read_model
from support.tagging import Tagging, annotated

FRAMES = {
    "hava": (
        ["{} hava nasıl", "yarın {} yağmur var mı", "{} kaç derece", "bugün {} kar yağar mı"],
        ["[konya](sehir)da", "[bursa](sehir)da", "[mersin](sehir)de"],
    ),
    "bilet": (
        ["{} bilet al", "yarın {} gideceğim", "{} otobüs var mı", "gideceğim yer {}"],
        ["[konya](sehir)ya", "[samsun](sehir)", "[antalya](sehir)dan"],
    ),
    "kart": (
        ["{} iptal et", "{} başvurusu yap", "yeni {} istiyorum", "{} kayboldu"],
        ["[kredi kartı](kart)", "[banka kartı](kart)", "[sanal kart](kart)ı"],
    ),
    "kargo": (
        ["{} nerede", "{} numaralı sipariş", "sipariş kodum {}", "{} ne zaman gelir"],
        ["[AB-1234](kod)", "[KL-9051](kod)", "[ZT-7720](kod)"],
    ),
    "havale": (
        ["{} gönder", "anneme {} yolla", "hemen {} aktar", "{} havale yap"],
        ["[500](tutar) lira", "[1.250,50](tutar) TL", "[75](tutar)TL"],
    ),
    "hesap": (
        ["ibanım {}", "{} hesabını kaydet", "alıcı {} olsun", "{} kimin hesabı"],
        ["[TR33 0006 1005](iban)", "[TR56 0001 2009](iban)", "[TR90 0004 6007](iban)"],
    ),
    "uçuş": (
        ["pnr {}", "{} uçuşumu göster", "rezervasyon {} iptal", "{} için koltuk seç"],
        ["[X7K2LM](pnr)", "[QW34RT](pnr)", "[B9ZP1C](pnr)"],
    ),
    "fiyat": (
        ["{} fiyatı nedir", "{} stokta var mı", "{} satıyor musunuz", "{} kaça"],
        ["[ekmek](urun)", "[pirinç](urun)", "[çikolata](urun)nın"],
    ),
}
OTHERS = ["merhaba", "selam nasılsın", "iyi günler", "teşekkür ederim", "başımda ağrı var", "tamam"]
ROWS = [
    annotated(frame.format(value), intent)
    for intent, (frames, values) in FRAMES.items()
    for frame in frames
    for value in values
] + [annotated(text, intent) for text, intent in zip(OTHERS * 2, cycle(["sohbet"]))]
RESOURCES = {
    "synonyms": {"kredi kartı": ["kk", "taksitli kart"], "Mersin": ["İçel"]},
    "lookups": {"sehir": ["Konya", "Bursa", "Mersin", "Ağrı", "Muş", "Kars", "Yeni Foça", "Söke"]},
    "regexes": {
        "kod": [r"[A-Z]{2,3}-\d{4}"],
        "iban": [r"TR\d{2}( \d{4})+"],
        "pnr": [r"\b[A-Z0-9]{6}\b"],
        "selam": [r"merhaba\w*"],
    },
}
EXPECTED = {
    "konyada hava nasıl": [("sehir", "konya")],
    "Konya'da hava nasıl": [("sehir", "Konya")],
    "KONYA’DA HAVA NASIL": [("sehir", "KONYA")],
    "izmirden bilet al": [("sehir", "izmir")],
    "İzmir'e bilet al": [("sehir", "İzmir")],
    "yarın kanadaya gideceğim": [("sehir", "kanada")],
    "gideceğim yer kanada": [("sehir", "kanada")],
    "ankara hava nasıl": [("sehir", "ankara")],
    "adana otobüs var mı": [("sehir", "adana")],
    "yarın kozluda yağmur var mı": [("sehir", "kozlu")],
    # Synonyms.
    "ICELDE hava nasıl": [("sehir", "ICEL", "Mersin")],
    "KK'yı iptal et": [("kart", "KK", "kredi kartı")],
    "taksitli kartımı iptal et": [("kart", "taksitli kart", "kredi kartı")],
    "kredi kartimi iptal et": [("kart", "kredi karti", "kredi kartı")],
    "ekmeğin fiyatı nedir": [("urun", "ekmeğ", "ekmek")],
    "pirincin fiyatı nedir": [("urun", "pirinc", "pirinç")],
    # Lookups, in texts unlike any row, and words that only look like their entries.
    "merhaba ben yeni foçadan yazıyorum": [("sehir", "yeni foça")],
    "SOKE": [("sehir", "SOKE")],
    "başımda ağrı var": [],
    "ekmek satıyor musun": [("urun", "ekmek")],
    # Regexes.
    "merhaba, CD-5678'i bulamadım": [("kod", "CD-5678")],
    "aaa-0001 nerede": [("kod", "aaa-0001")],
    "AAA-0001 nerede": [("kod", "AAA-0001")],
    "TR12 0006": [("iban", "TR12 0006")],
    "tr12 0006 4000 0011 2345 hesabını kaydet": [("iban", "tr12 0006 4000 0011 2345")],
    "selam h4j8kd": [("pnr", "h4j8kd")],
    "merhaba QWERTY": [("pnr", "QWERTY")],
    "iyi günler": [],
    "IYI GÜNLER": [],
    # Amounts.
    "anneme 12.345,75 lira yolla": [("tutar", "12.345,75")],
    "90TL gönder": [("tutar", "90")],
}


@pytest.fixture(scope="module", params=["tagger", "diet-fast"])
def bot(request, tmp_path_factory):
    model = Tagging() if request.param == "tagger" else Diet(**read_model("diet-fast").params)
    model.fit(ROWS, Context(labels=[*FRAMES, "sohbet"], **RESOURCES))
    folder = tmp_path_factory.mktemp("bot")
    model.save(folder)
    return model.load(folder)


@pytest.mark.parametrize("text", EXPECTED)
def test_entities_of_a_new_text(bot, text):
    [found] = bot.predict_entities([text])
    expected = [(kind, forms[0], forms[-1]) for kind, *forms in EXPECTED[text]]
    assert [(e.type, text[e.start : e.end], e.value) for e in found] == expected


@pytest.mark.parametrize("frame", ["👋 {}", "{}🙏🏽", "... {}", "{} :)"])
def test_emoji_and_stray_symbols_change_no_entity(bot, frame):
    def values(texts):
        return [[(e.type, e.value) for e in found] for found in bot.predict_entities(texts)]

    assert values(list(map(frame.format, EXPECTED))) == values(list(EXPECTED))
