import random

import numpy as np
import pytest

import niyet
from niyet.inference.refusals import GibberishDetector, row_hash
from niyet.text.character_lm import count_trigrams, general_lms
from support.mashing import KEYBOARDS, listed, mashed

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
def test_a_real_message_is_at_worst_unfamiliar_to_a_tiny_bot(text):
    assert TINY.refusal(text) in (None, "unfamiliar")


@pytest.mark.parametrize(
    "text", ["hgs", "hayır", "Erzurum'a", "4.5g", "jkx93@example.com", "xqzwvk nerede", "KARGOMMMM"]
)
def test_a_lone_word_an_address_and_a_trained_word_are_not_even_that(text):
    assert TINY.refusal(text) is None


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        ("empty", ["", " \n", "\u200b"]),
        ("unknown_characters", ["🙂", "...", ":(", "-", "+-*/", "你好"]),
        ("single_letter", [*"abcçdfgğhıijklmnoöprsştuüvyz", "T.", "xxxxxxx"]),
        ("gibberish", ["asdfgh", "ASDFGH", "asd", "qwerty", "sjsjsj", "uieaütkm", "asdf jkl 12"]),
        ("unfamiliar", ["faturamı ödemek istiyorum", "pizza siparişi"]),
    ],
)
def test_the_rest_is_refused_with_a_reason(reason, texts):
    assert {text: TINY.refusal(text) for text in texts} == dict.fromkeys(texts, reason)


def test_a_training_row_is_never_refused():
    rng = random.Random(0)
    rows = mashed(100, 0) + ["".join(rng.choices("?:)(-+*xğ🙂\u0307", k=3)) for _ in range(100)]
    assert not any(GibberishDetector.of([row]).refusal(row) for row in rows)


def gibberish(texts):
    return [TINY.refusal(text) == "gibberish" for text in texts]


def test_most_of_the_listed_mashing_is_gibberish():
    kinds = listed("mashing.txt", half=1)
    assert np.mean(gibberish(text for texts in kinds.values() for text in texts)) > 0.85
    assert np.mean(gibberish(kinds["f"])) >= 0.85
    assert np.mean(gibberish(kinds["short"])) >= 0.7


@pytest.mark.parametrize("keyboard", KEYBOARDS)
def test_most_simulated_mashing_is_gibberish_and_more_is_refused(keyboard):
    texts = mashed(200, 2, keyboard)
    assert np.mean(gibberish(texts)) > 0.68
    assert np.mean([bool(TINY.refusal(text)) for text in texts]) > 0.85


def test_acronyms_names_slang_and_chat_are_seldom_gibberish():
    for kind, texts in listed("odd_words.txt", half=1).items():
        assert sum(gibberish(texts)) <= (2 if kind == "names" else 1), kind


def test_a_banks_rows_are_not_gibberish():
    assert not any(gibberish(row.text for row in niyet.load_dataset("bnkd-mini").rows))


def test_saved_letter_runs_keep_their_meaning():
    runs = {" ": 4, " 0": 1, " 0 ": 1, "0": 1, "0 ": 1, "c": 1, "c ": 1, "u": 1, "uc": 1, "uc ": 1}
    runs |= {" u": 1, " uc": 1, " uc ": 1}
    assert GibberishDetector.of(["ÜÇ 12", "üç"]).letter_runs == runs


def test_without_hashes_as_in_format_1_trained_symbols_are_still_known():
    detector = GibberishDetector(TINY.letter_runs)
    assert [detector.refusal(text) for text in ("👍🏾", "+", "xqzwvk", "hgs")] == [None] * 4


def test_row_hashes_never_change_since_saved_models_hold_them():
    assert row_hash("Kartımı  İPTAL et!") == row_hash("kartımı iptal et") == "b4200fd6bd940660"
    assert row_hash(":))") == "54d626e08c1c802b"
    assert len({row_hash(text) for text in ("?", ":)", ":(", "-", ":D", "d")}) == 6


@pytest.mark.slow
def test_the_stored_trigrams_are_those_of_the_word_lists():
    for name, counted in count_trigrams().items():
        stored = general_lms()[name].runs
        # Loosely, since a later simplemma has other words.
        assert (stored & counted).total() > 0.8 * (stored | counted).total()
