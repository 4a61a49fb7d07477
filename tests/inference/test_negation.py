import json
from pathlib import Path

import pytest

import niyet
from niyet import Example
from niyet.data.perturbations import perturb
from niyet.inference.negation import NegationDetector
from support.utterances import write_jsonl

TEXTS = {
    "kapat": ["kartımı kapatın", "kartı kapatmak istiyorum", "kartım iptal olsun", "kart iptali"],
    "teslimat": ["kartım ne zaman gelir", "kartım gelecek mi", "kurye nerede", "kargom yolda mı"],
    "sms": ["sms gelmesin", "gelen mesajları durdur", "mesajlar geliyor, kesin", "sms yollama"],
}
ROWS = [Example(text, intent) for intent, texts in TEXTS.items() for text in texts]
DETECTOR = NegationDetector.of(ROWS)
DECLINED = [
    "Kartımı kapatmak istemiyorum.",
    "kartı kapatmayın lütfen",
    "kartım kapanmasın artık!",
    "kartı kapattırmayacağım",
    "kartı kapatmıycam",
    "kartı kapatmayalım",
    "kartın kapatılmasını istemiyoruz",
    "kartı kapatmayı düşünmüyorum",
    "kartımı iptal etmeyin",
    "kartım iptal edilmesinnn 🙏",
]


@pytest.mark.parametrize("text", DECLINED)
def test_declining_an_intents_verb_is_refused_however_it_is_typed(text):
    typed = [text, *(perturb(text, style) for style in ("plain", "upper", "chat", "bare"))]
    assert [one for one in typed if not DETECTOR.refuses(one, "kapat")] == []
    assert not DETECTOR.refuses(text, "teslimat")


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("kartı istemiyorum", "kapat"),
        ("kartı kullanmak istemiyorum", "kapat"),
        ("kart kapatma", "kapat"),
        ("kartın kapatılmasını istiyorum", "kapat"),
        ("kartımı kapatamıyorum", "kapat"),
        ("geçici kapatmayın, temelli iptal edin", "kapat"),
        ("kartım gelmedi", "teslimat"),
        ("kartım gelmeyecek mi", "teslimat"),
        ("bildirim gelmesin", "sms"),
        ("", "sms"),
    ],
)
def test_complaints_reasons_and_what_the_intent_itself_negates_pass(text, intent):
    assert not DETECTOR.refuses(text, intent)


def test_no_training_row_is_refused():
    rows = niyet.load_dataset("bnkd-synth").rows
    detector = NegationDetector.of(rows)
    assert not any(detector.refuses(row.text, row.intent) for row in rows)


def test_a_saved_model_falls_back_unless_it_was_saved_without_the_stems():
    niyet.train("tfidf-svm", write_jsonl(Path("rows.jsonl"), ROWS), "bot", threshold=0)
    found = niyet.load_model("bot").predict(["kartımı kapatmayın", "kartımı kapatalım"])
    assert [(p.intent, p.reason) for p in found] == [("kapat", "negated"), ("kapat", None)]
    manifest = json.loads(Path("bot/manifest.json").read_text("utf-8"))
    del manifest["affirmed_stems"]
    Path("bot/manifest.json").write_text(json.dumps(manifest))
    assert not niyet.load_model("bot").predict("kartımı kapatmayın").fallback


def test_the_cross_validated_figures_count_these_refusals():
    whose = ["benim", "eşimin", "annemin", "babamın", "oğlumun", "kızımın"]
    rows = [Example(f"{one} kartını kapatın", "kapat") for one in whose]
    rows += [Example(f"{one} faturası ne kadar", "fatura") for one in whose]
    write_jsonl(Path("bank/rows.jsonl"), rows)
    Path("bank/other.txt").write_text("kartını kapatmayın", "utf-8")
    Path("bank/card.yaml").write_text("out_of_scope: other.txt")
    lowest = niyet.train("tfidf-svm", "bank", "bot").curve[-1]
    assert (lowest.answered_rows, lowest.out_of_scope_recall) == (12, 1)
