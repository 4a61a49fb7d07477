import json
import shutil
from pathlib import Path

import pytest

import niyet
from niyet import Example, InputError
from niyet.models.identity import fetch
from niyet.models.spec import read_model
from niyet.text import turkish
from support.command import niyet_here, write
from support.mashing import mashed
from support.utterances import write_jsonl

_OF_THE_FIRST_RELEASE = Path(__file__).parents[1] / "stored" / "models-v1" / "tfidf-svm"
_TIMID = """
import json
import numpy as np
class Timid:
    '''Mostly right, by shared words, and never sure.'''
    def fit(self, examples, context):
        self.seen = [" ".join(e.text for e in examples if e.intent == i) for i in context.labels]
    def predict_proba(self, texts):
        shared = [[np.mean([w in own for w in t.split()]) for own in self.seen] for t in texts]
        rows = np.exp(shared)
        return rows / rows.sum(axis=1, keepdims=True)
    def save(self, folder): (folder / "seen").write_text(json.dumps(self.seen))
    @classmethod
    def load(cls, folder):
        model = cls()
        model.seen = json.loads((folder / "seen").read_text())
        return model
"""


@pytest.fixture(scope="module")
def trained(train_once):
    return train_once(sample(range(12), 12)[0])


@pytest.fixture
def bot(trained):
    return shutil.copytree(trained, Path("bot"))


def sample(intents, rows):
    """That many rows of some intents of bnkd-mini, and their other rows."""
    dataset = niyet.load_dataset("bnkd-mini")
    each = [[r for r in dataset.rows if r.intent == dataset.intents[i]] for i in intents]
    parts = (slice(rows), slice(rows, None))
    return [[Example(r.text, r.intent) for own in each for r in own[part]] for part in parts]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("model", "intents"),
    [
        ("tfidf-svm", range(3)),
        ("tfidf-svm", range(5, 11)),
        pytest.param("tfidf-svm", range(20), marks=pytest.mark.slow),
        pytest.param("niyet-instant", range(5, 11), marks=pytest.mark.slow),
    ],
    ids=str,
)
def test_four_rows_an_intent_are_enough_with_no_flags(model, intents):
    try:
        fetch(read_model(model))
    except niyet.UnavailableError as error:
        pytest.skip(str(error))
    own, new = sample(intents, 4)
    data = write_jsonl(Path("small.jsonl"), own)
    assert niyet_here("train", "--model", model, "--data", data, "--out", "bot").returncode == 0
    classifier = niyet.load_model("bot")
    for typed in (str, turkish.upper, str.upper):
        found = classifier.predict(typed(row.text) for row in own)
        assert [(p.intent, p.fallback) for p in found] == [(row.intent, False) for row in own]
    refused = [p.fallback for p in classifier.predict(row.text for row in new)]
    assert 0 < sum(refused) <= 0.8 * len(new)
    assert all(p.reason for p in classifier.predict(["asdfgh", "qweqwe", "???", "", "sdfkjh sdf"]))
    assert sum(p.fallback for p in classifier.predict(mashed(100, 2))) >= 95


@pytest.mark.parametrize("threshold", [None, 0.6])
def test_a_class_of_ones_own_is_calibrated_too_whoever_chose_the_threshold(threshold):
    write("timid.py", _TIMID)
    own, new = sample(range(3), 10)
    data = write_jsonl(Path("small.jsonl"), own)
    niyet.train("timid:Timid", data, "bot", device="cpu", threshold=threshold)
    found = niyet.load_model("bot", trust_code=True).predict(row.text for row in own + new)
    # Its own probabilities never pass e / (e + 2), which is 0.58.
    assert sum(p.confidence > 0.6 and not p.fallback for p in found) > len(found) / 2


def test_run_train_and_threshold_give_one_figure():
    data = write_jsonl(Path("rows.jsonl"), sample(range(12), 15)[0])
    niyet.run(data=data, models="tfidf-svm")
    board = niyet.leaderboard(precision=0.9).results[0].fallback
    point = niyet.train("tfidf-svm", data, "bot", target_precision=0.9)
    assert vars(board).items() <= vars(point).items()
    again = niyet.set_threshold("bot", float(f"{point.threshold:.3f}"))
    assert (again.coverage, again.precision_interval) == (point.answered, point.precision_interval)


def test_an_answered_out_of_scope_row_lowers_the_precision():
    own, _ = sample(range(4), 15)
    others = [Example(row.text, "out_of_scope") for row in sample(range(4, 20), 3)[0]]
    point = niyet.train("tfidf-svm", write_jsonl(Path("rows.jsonl"), own + others), "bot")
    lowest = point.curve[-1]
    missed = round(len(others) * (1 - lowest.out_of_scope_recall))
    assert lowest.coverage == lowest.answered_rows / len(own + others)
    assert missed and lowest.precision <= 1 - missed / lowest.answered_rows


def test_an_intent_that_is_rarely_answered_is_named():
    own, _ = sample(range(3), 15)
    mixed = [Example(row.text, "karma") for row in sample(range(4, 10), 1)[0]]
    data = write_jsonl(Path("rows.jsonl"), own + mixed)
    done = niyet_here("train", "--model", "tfidf-svm", "--data", data, "--out", "bot")
    assert "less than half the time: karma." in done.stdout
    assert niyet_here("threshold", "bot").stdout == done.stdout


def test_a_text_that_shares_next_to_nothing_with_the_rows_falls_back_with_any_model():
    write("timid.py", _TIMID)
    texts = {
        "selam": "iyi günler,iyi akşamlar,selam",
        "ücret": "kaç para,ücret ne,aidat kaç lira",
    }
    rows = [Example(text, intent) for intent, own in texts.items() for text in own.split(",")]
    niyet.train("timid:Timid", write_jsonl(Path("rows.jsonl"), rows), "bot", threshold=0)
    asked = ["maç kaç kaç bitti", "en iyi pizza nerede", "UCRETI KAC LIRA", "1250"]
    found = niyet.load_model("bot", trust_code=True).predict(asked)
    assert [p.reason for p in found] == ["unfamiliar", "unfamiliar", None, None]


def test_the_choices_are_shown_and_the_one_taken_gives_what_was_shown(bot, trained):
    before, shown = contents(bot), niyet_here("threshold", bot).stdout
    assert contents(bot) == before
    assert f"below a confidence of {niyet.load_model(trained).threshold:.3f}" in shown
    name, _, *row = next(line for line in shown.splitlines() if "% precision" in line).split()
    precision = int(name.removesuffix("%")) / 100
    after = niyet_here("threshold", bot, "--target-precision", precision).stdout
    assert ["Current", *row] in [line.split() for line in after.splitlines()]
    data = trained.with_name("rows.jsonl")
    again = niyet.train("tfidf-svm", data, "again", target_precision=precision)
    assert niyet.load_model(bot).threshold == again.threshold != niyet.load_model(trained).threshold
    assert {name for name, content in contents(bot).items() if content != before[name]} == {
        "manifest.json"
    }


def test_a_threshold_by_value_decides_what_falls_back(bot):
    assert niyet.set_threshold(bot, 0).coverage > 0.95
    assert not niyet.load_model(bot).predict("bugün hava çok güzel").fallback
    assert niyet_here("threshold", bot, 0.999).returncode == 0
    assert niyet.load_model(bot).predict("bugün hava çok güzel").reason == "low_confidence"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([1.5], 2, "from 0 to 1"),
        (["nan"], 2, "from 0 to 1"),
        (["--target-precision", 95], 2, "such as 0.95"),
        ([0.5, "--target-precision", 0.9], 2, "only one"),
        (["--target-precision", 0.95], 1, "(the most is 80%)"),
    ],
)
def test_what_cannot_be_had_changes_nothing(bot, arguments, status, message):
    manifest = json.loads((bot / "manifest.json").read_text("utf-8"))
    manifest["coverage_curve"] = [
        point | {"precision": 0.8} for point in manifest["coverage_curve"]
    ]
    write(bot / "manifest.json", json.dumps(manifest))
    before, done = contents(bot), niyet_here("threshold", bot, *arguments)
    assert (done.returncode, done.stdout, contents(bot)) == (status, "", before)
    assert message in done.stderr


@pytest.mark.slow
def test_an_export_keeps_the_curve(bot):
    niyet.export(bot, "small")
    point = niyet.set_threshold("small", target_precision=0.7)
    assert point == niyet.set_threshold(bot, target_precision=0.7)
    assert niyet.load_model("small").threshold == point.threshold


def test_a_threshold_near_1_is_shown_with_the_digits_that_matter(bot):
    assert "confidence of 0.999630." in niyet_here("threshold", bot, 0.99963).stdout


def test_a_model_of_format_1_takes_a_value_and_keeps_its_format():
    folder = shutil.copytree(_OF_THE_FIRST_RELEASE, Path("old"))
    before = json.loads((folder / "manifest.json").read_text("utf-8"))
    with pytest.raises(InputError, match="give the threshold itself"):
        niyet.set_threshold(folder, target_precision=0.9)
    assert niyet.set_threshold(folder, 0.25) is None
    assert niyet.load_model(folder).threshold == 0.25
    assert json.loads((folder / "manifest.json").read_text("utf-8")) == before | {"threshold": 0.25}


def test_a_model_of_format_2_keeps_its_curve_and_says_what_that_leaves_out():
    folder = shutil.copytree(_OF_THE_FIRST_RELEASE.parents[1] / "models-v2/tfidf-svm", Path("old"))
    point = {"threshold": 0.7, "answered_rows": 30, "coverage": 0.5, "precision": 0.9}
    manifest = json.loads((folder / "manifest.json").read_text("utf-8"))
    manifest["coverage_curve"] = [point | {"out_of_scope_recall": 0.4}]
    write(folder / "manifest.json", json.dumps(manifest))
    shown = niyet_here("threshold", folder, "--target-precision", 0.9).stdout
    assert "coverage was 50.0%" in shown and "leave out its out-of-scope rows" in shown
    assert niyet.load_model(folder).threshold == 0.7
