"""Rows that belong to no intent, from a user's file to scores, a saved model and another file."""

import csv
import io
import json
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

import niyet
from niyet.runs.jobs import benchmark_for
from support.command import niyet_here, write
from support.utterances import EXAMPLES, LABELS, write_jsonl

OFF_TOPIC = [f"{day} {topic}" for day in ("dün", "yarın", "akşam") for topic in ("maç", "hava")]
ROWS = [
    {"text": text, "intent": intent, "split": ("train", "dev", "test")[number % 3]}
    for number, (text, intent) in enumerate(
        [*((text, "diger") for text in OFF_TOPIC), *((e.text, e.intent) for e in EXAMPLES)]
    )
]
NAMED = {"out_of_scope_label": "diger"}
CLINC = {
    "train": [["bir", "a"], ["iki", "b"]],
    "test": [["üç", "a"]],
    "oos_train": [["maç", "oos"]],
    "oos_val": [["hava", "oos"]],
    "oos_test": [["fıkra", "oos"], ["şarkı", "oos"]],
}


@pytest.fixture
def data():
    return write_jsonl(Path("bank.jsonl"), ROWS)


def official(data, **reading):
    return benchmark_for(niyet.load_dataset(data, **reading), {"split": "official"})


def test_the_official_split_scores_its_test_parts_texts_and_those_of_no_part():
    write("rows.json", json.dumps(CLINC)), write("more.txt", "tatil")
    card = write("card.yaml", "files: [rows.json]\nout_of_scope: more.txt")
    assert official(card).out_of_scope == ("fıkra", "şarkı", "tatil")
    write("untested.json", json.dumps(CLINC | {"oos_test": []}))
    assert official("untested.json").out_of_scope == ("maç", "hava")
    write("bare.json", json.dumps({part: CLINC[part] for part in ("train", "test")}))
    assert official("bare.json").id == official(card).id
    write("card.yaml", "files: [rows.json]\nonly_split: train")
    assert niyet.load_dataset(card).out_of_scope == ("maç",)


@pytest.mark.slow
def test_clinc150_scores_the_texts_that_its_paper_does(real_data):
    if not (path := real_data / "clinc150/data_full.json").exists():
        pytest.skip("needs clinc150 in NIYET_DATA_DIR")
    published = [text.strip() for text, _ in json.loads(path.read_text())["oos_test"]]
    assert list(official("clinc150").out_of_scope) == published
    assert len(published) == 1_000


@pytest.mark.parametrize(("split", "rows", "texts"), [("cv", 60, 6), ("official", 20, 2)])
def test_a_run_scores_them_apart_from_the_intents(data, split, rows, texts):
    write("card.yaml", f"files: [{data}]\nout_of_scope_label: diger")
    niyet.run(data="card.yaml", models="tfidf-svm", split=split, progress=False)
    board = niyet.leaderboard("results")
    [result], stored = board.results, pq.read_table("results/jobs")
    top = pc.list_element(stored["probabilities"], 0).to_numpy()
    inside, found = pc.equal(stored["set"], "test").to_numpy(), result.out_of_scope
    assert (result.n, found.n) == (rows, texts)
    assert found.auroc == pytest.approx(roc_auc_score(inside, top))
    assert found.recall == result.fallback.out_of_scope_caught
    [as_json] = json.loads(niyet.render(board, "json"))["results"]
    assert as_json["out_of_scope"]["auroc"] == found.auroc
    [as_csv] = csv.DictReader(io.StringIO(niyet.render(board, "csv")))
    assert float(as_csv["out_of_scope_auroc_low"]) == found.auroc_interval[0]
    niyet.submit("results", "tfidf-svm", author="A")
    assert niyet_here("verify", "--data", "card.yaml").returncode == 0


def test_a_trained_model_falls_back_on_them_at_any_threshold(data):
    point = niyet.train("tfidf-svm", data, "bot", progress=False, **NAMED)
    assert point.out_of_scope_caught == 1
    assert point.answered == pytest.approx(len(EXAMPLES) / len(ROWS))
    model = niyet.load_model("bot")
    assert model.predict("yarın akşam maç", threshold=0).reason == "out_of_scope"
    assert not model.predict("kartımı iptal et").fallback


@pytest.mark.parametrize("to", ["jsonl", "csv"])
def test_a_converted_file_has_them_with_or_without_the_flag(data, to):
    write("clinc.json", json.dumps(CLINC))
    for source, reading in (("clinc.json", {}), (data, NAMED)):
        before = niyet.load_dataset(source, **reading)
        copy = write(f"copy.{to}", niyet.convert(source, to, **reading))
        for after in (niyet.load_dataset(copy), niyet.load_dataset(copy, **reading)):
            assert after.fingerprint == before.fingerprint
            assert after.out_of_scope_rows == before.out_of_scope_rows != ()


def test_in_rasas_yaml_they_keep_their_label(data, caplog):
    copy = write("copy.yml", niyet.convert(data, "rasa", **NAMED))
    assert "they are an intent there: diger; name it with --out-of-scope-label" in caplog.text
    after = niyet.load_dataset(copy, **NAMED)
    assert (list(after.intents), list(after.out_of_scope)) == (LABELS, OFF_TOPIC)
