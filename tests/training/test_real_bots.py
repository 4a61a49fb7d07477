"""What `train` promises holds on new rows, for bots drawn from real and model-written data."""

import random
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

import niyet
from niyet import Example
from niyet.models.identity import fetch
from niyet.models.spec import read_model
from niyet.scoring.calibration import calibration_error
from support.utterances import write_jsonl

pytestmark = pytest.mark.slow
_NEW_PER_ROW = 3


def drawn(kind, seed):
    """A bot's rows, and three times as many new ones in the same proportions."""
    draw, texts = random.Random(seed), defaultdict(set)
    for row in niyet.load_dataset("massive-tr").rows:
        if row.split == "train":
            texts[row.intent].add(row.text)
    pools = {intent: draw.sample(sorted(own), len(own)) for intent, own in sorted(texts.items())}
    chosen = draw.sample([intent for intent, own in pools.items() if len(own) >= 100], 8)
    if kind == "small":
        sizes = dict.fromkeys(chosen, 10)
    elif kind == "lopsided":
        large = draw.choice([i for i, own in pools.items() if len(own) >= 480 and i not in chosen])
        sizes = {large: 120} | dict.fromkeys(chosen[:3], 7)
    else:
        others = [text for intent, own in pools.items() if intent not in chosen[:4] for text in own]
        pools["out_of_scope"] = draw.sample(others, len(others))
        sizes = {"out_of_scope": 60} | dict.fromkeys(chosen[:4], 25)
    own = [Example(text, intent) for intent, n in sizes.items() for text in pools[intent][:n]]
    new = [
        Example(text, intent)
        for intent, n in sizes.items()
        for text in pools[intent][n : n + _NEW_PER_ROW * n]
    ]
    return write_jsonl(Path("own.jsonl"), own), write_jsonl(Path("new.jsonl"), new)


@pytest.mark.parametrize("kind", ["small", "lopsided", "out-of-scope"])
def test_the_precisions_interval_holds_that_of_new_rows_or_lies_below_it(real_data, kind):
    held = []
    for seed in range(10):
        own, new = drawn(kind, seed)
        point = niyet.train("tfidf-svm", own, "bot", progress=False)
        held.append(point.precision_interval[0] <= niyet.evaluate("bot", new).precision)
    assert sum(held) >= 9


def test_the_default_threshold_keeps_the_small_intents_of_a_lopsided_bot(real_data):
    right = answered = 0
    for seed in range(5):
        own, new = drawn("lopsided", seed)
        niyet.train("tfidf-svm", own, "bot", progress=False)
        small = niyet.load_dataset(new).rows[_NEW_PER_ROW * 120 :]
        for row, found in zip(
            small, niyet.load_model("bot").predict(r.text for r in small), strict=True
        ):
            right += found.intent == row.intent
            answered += found.intent == row.intent and not found.fallback
    assert answered > 2 / 3 * right > 0


@pytest.mark.parametrize("model", ["tfidf-svm", "diet-fast"])
def test_a_saved_model_is_calibrated_on_new_rows(model):
    """diet-fast's own probabilities are far too low, and tfidf-svm's are margins."""
    dataset = niyet.load_dataset("scld-synth")
    rows = [row.example() for row in dataset.rows if row.intent in dataset.intents[:50]]
    niyet.train(model, write_jsonl(Path("own.jsonl"), rows[::2]), "bot", progress=False)
    found = niyet.load_model("bot").predict(row.text for row in rows[1::2])
    right = np.array([one.intent == row.intent for one, row in zip(found, rows[1::2], strict=True)])
    assert calibration_error(np.array([one.confidence for one in found]), right) < 0.08


def test_a_word_one_letter_from_its_opposite_keeps_its_meaning():
    try:
        fetch(read_model("niyet-instant"))
    except niyet.UnavailableError as error:
        pytest.skip(str(error))
    texts = {
        "onay": "evet hazır,hazırım,belgelerim hazır,tamam olur,evet,onaylıyorum",
        "ret": "istemiyorum,olmaz,yok kalsın,vazgeçtim,kabul etmiyorum,gerek yok",
        "düzeldi": "ödeme görünüyor şimdi,para hesapta görünüyor,sorun çözüldü,düzeldi",
        "sürüyor": "ödeme gelmedi,para hala yok,sorun çözülmedi,hesapta çıkmıyor,göremiyorum",
    }
    rows = [Example(text, intent) for intent, own in texts.items() for text in own.split(",")]
    rows += [row.example() for row in niyet.load_dataset("bnkd-mini").rows[::2]]
    niyet.train("niyet-instant", write_jsonl(Path("own.jsonl"), rows), "bot", progress=False)
    found = niyet.load_model("bot").predict(["hayır", "ödeme görünmüyor"])
    assert [(one.intent, one.fallback) for one in found] == [("ret", False), ("sürüyor", False)]
