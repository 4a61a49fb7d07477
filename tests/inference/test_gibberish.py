import random

import numpy as np
import pytest

import niyet
from niyet.inference.gibberish import GibberishDetector, row_hash
from niyet.text import trigrams
from support.mashing import mashed

ROWS = ["kargom nerede", "iade", "👍", "👎🏽", "❤️", "?", ":)", ":D", "+", "e", "xqzwvk", "привет"]
TINY = GibberishDetector.of(ROWS)
REAL = """
hgs|kvkk|pos|swift|qr|ok|1|5321234567|+90 532 123 45 67|4.5g|sa|slm|mrb|tmm|hyr|tşkkrlr|eft|puk|fizy
SWIFT|WIFI|HGS|FATURAMI ÖDEMEK İSTİYORUM|faturami odicem|hukuki|iyzico|whatsapp|chargeback|café
kartımııııı kaybettimmmmm|yaaaaa|EVEEEEET|kar\xadtımı kay\xadbettim|hahaha|/greet|X7K9P2
https://example.com/x?q=zxqw8f7kjh3|kartımı kaybettim zxqw8f7kjh3|jkx93@example.com
TR330006100519786457841326|👍🏾|👍🏻|👍\ufe0f|👎🏿|👎|❤|👍👍!|??|:))|E|xqzwvk nerede|привет мир
"""


@pytest.mark.parametrize("text", REAL.strip().replace("\n", "|").split("|"))
def test_a_real_message_is_not_refused_by_a_tiny_bot(text):
    assert TINY.refusal(text) is None


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        ("empty", ["", " \n", "\u200b"]),
        ("unknown_characters", ["🙂", "...", ":(", "-", "+-*/", "你好"]),
        ("single_letter", [*"abcçdfgğhıijklmnoöprsştuüvyz", "T.", "xxxxxxx"]),
        ("gibberish", ["asdfgh", "ASDFGH", "asd", "qwerty", "sjsjsj", "şlkşlk", "asdf jkl 12"]),
    ],
)
def test_the_rest_is_refused_with_a_reason(reason, texts):
    assert {text: TINY.refusal(text) for text in texts} == dict.fromkeys(texts, reason)


def test_a_training_row_is_never_refused():
    rng = random.Random(0)
    rows = mashed(100, 0) + ["".join(rng.choices("?:)(-+*xğ🙂\u0307", k=3)) for _ in range(100)]
    assert not any(GibberishDetector.of([row]).refusal(row) for row in rows)


def test_most_mashing_is_caught_and_a_banks_rows_pass():
    assert np.mean([bool(TINY.refusal(text)) for text in mashed(500, 2)]) > 0.93
    assert not [row.text for row in niyet.load_dataset("bnkd-mini").rows if TINY.refusal(row.text)]


def test_without_hashes_as_in_format_1_trained_symbols_are_still_known():
    detector = GibberishDetector(TINY.letter_runs)
    assert [detector.refusal(text) for text in ("👍🏾", "+", "xqzwvk", "hgs")] == [None] * 4


def test_row_hashes_never_change_since_saved_models_hold_them():
    assert row_hash("Kartımı  İPTAL et!") == row_hash("kartımı iptal et") == "b4200fd6bd940660"
    assert row_hash(":))") == "54d626e08c1c802b"
    assert len({row_hash(text) for text in ("?", ":)", ":(", "-", ":D", "d")}) == 6


@pytest.mark.slow
def test_the_stored_trigrams_are_those_of_the_word_lists():
    for name, counted in trigrams.count_tables().items():
        # Loosely, since a later simplemma has other words.
        assert np.abs(-16 * np.log(trigrams.tables()[name]) - counted).mean() < 4
