"""A card's contrast pairs: how they are read, predicted, scored, shown and submitted."""

import csv
import io
import json
from pathlib import Path

import pytest

import niyet
from niyet import InputError
from support.command import niyet_here, write
from support.submissions import edit_rows, job_files, rejection
from support.utterances import EXAMPLES, LABELS, write_jsonl

A, B, C = LABELS
HEADER = "text,intent,contrast,contrast_intent\n"
# The model answers with the intent that a text's last word names.
PAIRS = [
    f"bir {A},{A},bir {B},{B}",  # both right
    f"iki {A},{A},iki {C},",  # the edit has no intent, and gets another
    f"üç {A},{A},üç değil {A},",  # it keeps the first one
    f"dört {A},{A},dört {C},{B}",  # it gets a third
    f"beş {C},{A},beş {B},{B}",  # only the edit is right
]
MODEL = "echo:Echo"
_ECHO = """
import numpy as np
class Echo:
    def fit(self, examples, context):
        self.labels = context.labels
    def predict_proba(self, texts):
        rows = np.array([[1.0 + text.endswith(one) for one in self.labels] for text in texts])
        return rows / rows.sum(axis=1, keepdims=True)
"""


@pytest.fixture(autouse=True)
def card():
    write("echo.py", _ECHO)
    write_jsonl(Path("bank/rows.jsonl"))
    write("bank/pairs.csv", HEADER + "\n".join(PAIRS))
    return write("bank/card.yaml", "contrast_pairs: pairs.csv")


def run(retype="contrast"):
    return niyet.run(data="bank", models=MODEL, retype=retype, folds=2, progress=False)


def contrast():
    return niyet.leaderboard("results").results[0].contrast


def test_consistency_is_the_share_of_pairs_with_both_texts_right():
    run()
    found = contrast()
    assert (found.n, found.accuracy, found.consistency) == (5, 0.8, 0.4)
    assert found.consistency_interval == (0.0527, 0.8534)  # Clopper and Pearson's, for 2 of 5
    board = niyet.leaderboard("results")
    assert "40.0 (5.3 to 85.3)" in niyet.render(board)
    assert json.loads(niyet.render(board, "json"))["results"][0]["contrast"]["consistency"] == 0.4
    [row] = csv.DictReader(io.StringIO(niyet.render(board, "csv")))
    assert (row["contrast_n"], row["contrast_consistency_low"]) == ("5", "0.0527")


def test_pairs_change_no_key_are_predicted_on_request_and_again_when_they_change():
    keys = [job.key for job in run(retype=None).jobs]
    assert contrast() is None
    assert [job.key for job in run(retype="all").jobs] == keys
    write("bank/pairs.csv", HEADER + PAIRS[0])
    assert [job.key for job in run().jobs] == keys
    assert (contrast().n, contrast().consistency) == (1, 1)
    assert len(niyet.leaderboard("results").results[0].drops) == 5
    write("bank/card.yaml", "files: [rows.jsonl]")
    assert [job.key for job in run(retype=None).jobs] == keys


def test_a_job_that_is_redone_for_a_perturbation_keeps_its_pairs():
    run()
    run(retype="plain")
    assert contrast().n == 5


def test_pairs_that_copy_a_row_or_name_no_intent_are_named_and_left_out(caplog):
    row = EXAMPLES[0]
    more = [PAIRS[0], f'bir,{A},"{row.text}!",', f"iki,{A},üç,eski_ad"]
    write("bank/pairs.csv", HEADER + "\n".join(more))
    run()
    assert contrast().n == 1
    assert "copy a row: bank/pairs.csv: line 3" in caplog.text
    assert "lacks: bank/pairs.csv: line 4 ('eski_ad')" in caplog.text


def test_asking_by_name_for_pairs_that_no_dataset_has_is_answered(caplog):
    write("bank/card.yaml", "files: [rows.jsonl]")
    run(retype="all")
    assert "contrast" not in caplog.text
    run()
    assert "no dataset here has contrast pairs" in caplog.text


def test_a_table_as_people_save_it_gives_the_same_pairs():
    clean = niyet.load_dataset("bank").contrast_pairs
    lines = ["Karşıt çiftler", "Text;Intent;Contrast;Contrast Intent", ";;;", *PAIRS]
    saved = "\r\n".join(lines).replace(",", " ;")
    Path("bank/pairs.csv").write_bytes(saved.encode("utf-8-sig"))
    assert niyet.load_dataset("bank").contrast_pairs == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"text,intent,contrast\nbir,{A},iki", "no column 'contrast_intent'"),
        (f"{HEADER}bir,{A},,", "line 2: a pair needs"),
        (f"{HEADER}bir,{A},iki,{A}", "line 2: the contrast should differ"),
        (f"{HEADER}bir,{A},bir,", "line 2: the contrast should differ"),
    ],
)
def test_a_faulty_table_is_refused(content, message):
    write("bank/pairs.csv", content)
    with pytest.raises(InputError, match=message):
        niyet.load_dataset("bank")


def test_a_submission_keeps_the_pairs_and_their_labels_are_checked(card):
    run()
    [folder] = niyet.submit("results", MODEL, author="A", include=["echo.py"])
    assert niyet.leaderboard("leaderboard").results[0].contrast == contrast()
    assert niyet_here("verify", "--data", card).returncode == 0
    edit_rows(job_files(folder)[0], lambda rows: rows[-3].update(gold=C))
    assert "contrast: changed gold labels in row 8" in rejection("--data", card)
