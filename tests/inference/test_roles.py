"""Roles and groups, from ten model-written rows an intent."""

import json
from pathlib import Path

import pytest

import niyet
from niyet import Context
from niyet.models.families.diet.model import Diet
from niyet.models.spec import read_model
from niyet.server.app import PredictResponse
from support.command import niyet_here, write
from support.tagging import Tagging, annotated
from support.utterances import write_jsonl

ROWS = {
    "bilet": [
        "[Ankara](sehir.from)'dan [İzmir](sehir.to)'e bilet almak istiyorum",
        "yarın [bursa](sehir.from)dan [konya](sehir.to)ya otobüs var mı",
        "[Antalya](sehir.to)'ya gitmek istiyorum",
        "[van](sehir.from)dan [samsun](sehir.to)a en ucuz uçuş hangisi",
        "[Trabzon](sehir.from)'dan kalkan otobüsleri göster",
        "cuma günü [adana](sehir.to)ya iki kişilik yer ayır",
        "[izmir](sehir.from)den çıkıp [ankara](sehir.to)ya gideceğim",
        "bana [Bursa](sehir.to)'ya bir bilet lazım",
        "[Konya](sehir.from)'dan [Van](sehir.to)'a nasıl giderim",
        "[samsun](sehir.from)dan [antalya](sehir.to)ya tek yön bilet",
    ],
    "hava": [
        "[Ankara](sehir)'da hava nasıl",
        "yarın [bursa](sehir)da yağmur yağacak mı",
        "[van](sehir) hava durumu",
        "[İzmir](sehir) için hava tahmini",
        "[konya](sehir)ya kar yağacak mı",
        "bugün hava kaç derece",
    ],
    "pizza": [
        "bir [büyük](boy#1) [sucuklu](tur#1) ve bir [küçük](boy#2) [mantarlı](tur#2) pizza",
        "[orta](boy#1) boy [karışık](tur#1) pizza",
        "bana [küçük](boy#1) [sebzeli](tur#1), ona [büyük](boy#2) [karışık](tur#2) pizza",
        "[büyük](boy#1) [mantarlı](tur#1) [sucuklu](tur#1) pizza lütfen",
        "pizza [orta](boy#1) [sebzeli](tur#1) ile [orta](boy#2) [sucuklu](tur#2) olsun",
    ],
    "otel": [f"[{n}](gece.sure) gecelik {room}" for n in ("iki", "üç") for room in ("otel", "oda")],
}
EXAMPLES = [annotated(row, intent) for intent, own in ROWS.items() for row in own]


@pytest.fixture(scope="module", params=["tagger", "diet-fast"])
def bot(request, tmp_path_factory):
    model = Tagging() if request.param == "tagger" else Diet(**read_model("diet-fast").params)
    model.fit(EXAMPLES, Context(labels=list(ROWS)))
    folder = tmp_path_factory.mktemp("bot")
    model.save(folder)
    return model.load(folder)


@pytest.mark.parametrize(
    "marked",
    [
        "[Erzurum](sehir.from)'dan [Malatya](sehir.to)'ya bilet",
        "[malatya](sehir.to)ya [erzurum](sehir.from)dan bilet",
        "[SİVAS](sehir.to)'A [RİZE](sehir.from)'DEN bilet",
        "[kars](sehir.from)tan bilet lazım",
        "[ardahan](sehir.to)a bilet lazım",
        "[Isparta](sehir.from) [Edirne](sehir.to) bilet",
        "[rize](sehir)ye kar yağacak mı",
        "[küçük](boy#1) [karışık](tur#1) ve [orta](boy#2) [mantarlı](tur#2) pizza",
        "[iki](gece.sure) gecelik otel",
    ],
)
def test_roles_and_groups_of_a_new_text(bot, marked):
    new = annotated(marked, "")
    [found] = bot.predict_entities([new.text])
    assert [(e.start, e.end, e.label) for e in found] == [
        (e.start, e.end, e.label) for e in new.entities
    ]


@pytest.mark.slow
def test_an_export_of_instant_serves_roles(checkpoint):
    model = write("m.yaml", f"family: instant\nparams: {{checkpoint: {checkpoint()}}}")
    niyet.train(model, write_jsonl(Path("bot.jsonl"), EXAMPLES), "model", threshold=0)
    niyet.export("model", "export")
    text = "Konya'ya Van'dan bilet"
    expected = [
        {"start": 0, "end": 5, "type": "sehir", "value": "Konya", "role": "to"},
        {"start": 9, "end": 12, "type": "sehir", "value": "Van", "role": "from"},
    ]
    served = PredictResponse.of(niyet.load_model("export").predict(text))
    assert served.model_dump()["entities"] == expected
    printed = niyet_here("predict", "export", text, "--format", "json").stdout
    assert json.loads(printed)["entities"] == expected
    assert "sehir (from): Van" in niyet_here("predict", "export", text).stdout
