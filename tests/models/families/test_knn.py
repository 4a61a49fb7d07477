from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import Example
from niyet.models.families.knn.model import NearestNeighbours
from niyet.models.neighbours import nearest
from support.utterances import EXAMPLES, LABELS, context, write_jsonl


@given(st.lists(st.integers(0, 4), max_size=12), st.integers(0, 14))
def test_the_nearest_are_the_start_of_a_stable_sort(values, count):
    expected = sorted(range(len(values)), key=lambda i: -values[i])[:count]
    assert nearest(np.array(values, dtype=np.float32), count).tolist() == expected


def test_one_close_row_outvotes_distant_ones_and_a_text_near_none_is_unsure():
    model = NearestNeighbours()
    others = [Example(f"kartım {word}", "kart_iptal") for word in ("bitti", "yok", "gitti")]
    model.fit([Example("kartımın şifresi", "şifre"), *others], context())
    close, far = model.predict_proba(["KARTIMIN SIFRESI ne", "xyzzy"])
    assert LABELS[close.argmax()] == "şifre"
    np.testing.assert_allclose(far, 1 / 3)


def test_it_is_trained_and_answers_like_any_other_model(bank):
    niyet.train("knn", bank, "bot", threshold=0, progress=False)
    assert niyet.load_model("bot").predict(["şifremi unuttum ben"])[0].intent == "şifre"


def test_copies_of_test_rows_are_left_out_and_counted(caplog):
    rows = [asdict(e) | {"split": "train"} for e in EXAMPLES]
    rows += [
        {"text": "zürafa resimli hesap cüzdanı", "intent": "şifre", "split": "test"},
        {"text": "ZURAFA resimli hesap cuzdani lütfen", "intent": "şifre", "split": "train"},
    ]
    data = write_jsonl(Path("split.jsonl"), rows)
    report = niyet.run(data=data, models=["knn", "tfidf-svm"], split="official", progress=False)
    scores = {row.model: row.scores["accuracy"] for row in report.leaderboard.results}
    assert scores == {"knn": 0, "tfidf-svm": 1}
    assert "left out 1 training rows that are near copies of test rows" in caplog.text


@pytest.mark.parametrize(
    ("value", "table"),
    [
        ("{bakiye: Asks for the balance}", ""),
        ("about.csv", "intent,description\nbakiye,Asks for the balance\n"),
        ("about.csv", "Niyet;Açıklama\n bakiye ;Asks for the balance\n"),
    ],
)
def test_a_card_describes_intents_without_changing_the_rows(bank, value, table):
    Path("about.csv").write_text(table, encoding="utf-8")
    Path("card.yaml").write_text(f"files: [bank.jsonl]\nintent_descriptions: {value}\n")
    dataset = niyet.load_dataset("card.yaml")
    assert dataset.intent_descriptions == {"bakiye": "Asks for the balance"}
    assert dataset.fingerprint == niyet.load_dataset(bank).fingerprint


def test_a_table_without_descriptions_is_refused(bank):
    Path("about.csv").write_text("intent,owner\nbakiye,cards\n")
    Path("card.yaml").write_text("files: [bank.jsonl]\nintent_descriptions: about.csv\n")
    with pytest.raises(niyet.InputError, match="expected the columns 'intent' and 'description'"):
        niyet.load_dataset("card.yaml")
