import json
from pathlib import Path

import pytest

import niyet
from niyet import Example, NiyetError
from niyet.inference.manifest import read_manifest
from niyet.inference.refusals import is_fallback_intent
from support.command import niyet_here, write
from support.mashing import mashed
from support.utterances import EXAMPLES, LABELS, TEXTS, write_jsonl

pytestmark = pytest.mark.usefixtures("bank")
_CLASSES = """
import os, sys
import numpy as np
class Even:
    def fit(self, examples, context): pass
    def predict_proba(self, texts): return np.full((len(texts), 3), 1 / 3)
    def save(self, folder): (folder / "empty").mkdir()
    @classmethod
    def load(cls, folder): return cls()
class Nan(Even):
    def predict_proba(self, texts): return np.full((len(texts), 3), np.nan)
class Exits(Even):
    def predict_proba(self, texts): sys.exit(0)
class Raises(Even):
    def predict_proba(self, texts): return {}["x"]
class CannotLoad(Even):
    @classmethod
    def load(cls, folder): return (folder / "weights").read_text()
class Hard(Even):
    def fit(self, examples, context): os._exit(0)
class Moves(Even):
    def fit(self, examples, context):
        os.makedirs("elsewhere", exist_ok=True)
        os.chdir("elsewhere")
class Moody(Even):
    def predict_proba(self, texts):
        if "exit" in texts: sys.exit(0)
        return {}["x"] if "x" in texts else super().predict_proba(texts)
"""
_OFF_TOPIC = [f"{day} hava nasıl olacak" for day in ("yarın", "salı", "cuma", "pazar", "bugün")]


def train(*flags, model="tfidf-svm", data="bank.jsonl"):
    write("shipped.py", _CLASSES)
    flags = ("--model", model, "--data", data, "--out", "bot", "--device", "cpu", *flags)
    return niyet_here("train", *flags)


def errors(done):
    assert "Traceback" not in done.stderr
    return [line for line in done.stderr.splitlines() if line.startswith("error: ")]


def with_rows(texts, intent):
    return write_jsonl(Path("more.jsonl"), [Example(text, intent) for text in texts])


def test_several_datasets_are_all_trained_on():
    assert train("--threshold", 0, "--data", with_rows(_OFF_TOPIC, "hava")).returncode == 0
    niyet.train("tfidf-svm", ["bank.jsonl", Path("more.jsonl")], "listed", threshold=0)
    for manifest in map(read_manifest, [Path("bot"), Path("listed")]):
        assert (manifest.rows, set(manifest.labels)) == (len(TEXTS) + 5, {*LABELS, "hava"})


def test_it_says_that_it_trains_on_a_test_part():
    write_jsonl(Path("parts/train.jsonl"), EXAMPLES[3:])
    write_jsonl(Path("parts/test.jsonl"), EXAMPLES[:3])
    assert "its 3 test rows among them" in train("--threshold", 0, data="parts").stderr
    assert "among them" not in train("--threshold", 0).stderr


def test_names_of_fallback_intents():
    names = ["nlu_fallback", "NLU-Fallback", "Out of Scope", "outOfScope", "OOS", "out_of_scope/a"]
    assert all(map(is_fallback_intent, names))
    assert not any(map(is_fallback_intent, ["choose", "scope", "faq/oos_stock"]))


def test_a_fallback_intent_falls_back_and_counts_as_out_of_scope():
    data = ["bank.jsonl", with_rows(_OFF_TOPIC, "Out-Of-Scope")]
    point = niyet.train("tfidf-svm", data, "bot", target_precision=0.1)
    assert point.answered == point.curve[-1].answered_rows / (len(TEXTS) + 5)
    assert point.out_of_scope_caught > 0.5
    answer = niyet.load_model("bot").predict(_OFF_TOPIC[0], threshold=0)
    assert (answer.intent, answer.fallback, answer.reason) == ("Out-Of-Scope", True, "out_of_scope")


def test_coverage_counts_the_detector_of_each_fold():
    """The final detector knows these rows, and a fold's doesn't."""
    data = ["bank.jsonl", with_rows(mashed(len(TEXTS), 0), "keys")]
    assert 0.4 < niyet.train("tfidf-svm", data, "bot", target_precision=0.1).answered < 0.65


def test_the_catch_rate_is_for_todays_out_of_scope_rows():
    write("card.yaml", "files: [bank.jsonl]\nout_of_scope: other.jsonl")
    write("other.jsonl", json.dumps({"text": TEXTS[0]}))
    niyet.run(data="card.yaml", models="tfidf-svm")
    assert niyet.train("tfidf-svm", "card.yaml", "bot").out_of_scope_caught == 0
    write("other.jsonl", "\n".join(json.dumps({"text": t}) for t in (TEXTS[0], "asdfgh")))
    assert niyet.train("tfidf-svm", "card.yaml", "bot").out_of_scope_caught == 0.5


def test_a_precision_out_of_reach_is_an_error_where_it_was_asked_for():
    done = train("--target-precision", 0.95, model="shipped:Even")
    assert (done.returncode, done.stdout, Path("bot").exists()) == (1, "", False)
    assert "nothing was saved" in errors(done)[0]
    done = train(model="shipped:Even")
    assert (done.returncode, read_manifest(Path("bot")).threshold) == (0, 0.5)
    assert "it answered no row" in done.stdout


def assert_replaces_nothing(name, *flags):
    train("--threshold", 0.5)
    done = train(*flags, model=f"shipped:{name}")
    assert (done.returncode, len(errors(done)), "saved in" in done.stderr) == (1, 1, False)
    assert niyet.load_model("bot").threshold == 0.5
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize("name", ["Nan", "Exits", "Raises", "CannotLoad"])
def test_a_model_that_cannot_answer_replaces_nothing(name):
    assert_replaces_nothing(name, "--threshold", 0.3)


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--threshold", 0.3)])
def test_nor_does_one_that_ends_its_process(real_workers, flags):
    assert_replaces_nothing("Hard", *flags)


def test_a_model_that_fails_later_gets_one_line():
    train("--threshold", 0, model="shipped:Moody")
    for text in ("exit", "x"):
        done = niyet_here("predict", "bot", text, "--trust-code")
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    with pytest.raises(NiyetError, match="KeyError"):
        niyet.load_model("bot", trust_code=True).predict("x")


def test_a_model_that_changes_folder_does_not_move_the_output(tmp_path):
    train(model="shipped:Even")
    assert train(model="shipped:Moves").returncode == 0
    assert read_manifest(tmp_path / "bot").name == "Moves"
