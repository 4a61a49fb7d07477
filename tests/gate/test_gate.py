import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

import niyet
from niyet import Entity, Example, InputError
from niyet.gate.checks import SavedModel
from niyet.inference.classifier import Classifier, Prediction
from niyet.text import turkish
from support.command import environment, niyet_here, write
from support.utterances import write_jsonl

_OF_THE_FIRST_RELEASE = Path(__file__).parents[1] / "stored" / "models-v1" / "tfidf-svm"
_DATASET = niyet.load_dataset("bnkd-mini")
_BY_INTENT = [[r.example() for r in _DATASET.rows if r.intent == i] for i in _DATASET.intents]
TRAIN = [row for rows in _BY_INTENT for row in rows[:12]]
TEST = [row for rows in _BY_INTENT for row in rows[12:]]
FIRST, SECOND = _DATASET.intents[:2]
_ANSWER = Prediction("", "", 1, False, (), ())
OFF_TOPIC = ["yarın hava nasıl", "asdfgh", "kart oyunu oynayalım mı", "maç kaç kaç bitti"]


@pytest.fixture(scope="module")
def whole(train_once):
    return train_once(TRAIN, threshold=0.5)


@pytest.fixture(scope="module")
def sixth(train_once):
    return train_once(TRAIN[::6], threshold=0.5)


def evaluated(model, rows, *flags):
    data = write_jsonl(Path("rows.jsonl"), rows)
    done = niyet_here("evaluate", model, "--data", data, "--format", "json", *flags)
    return done.returncode, json.loads(done.stdout)


def test_it_agrees_with_predict_on_every_row_given(whole):
    rows = [*TEST, *TEST[:7], Example(TEST[0].text, TEST[-1].intent), Example("selam", "new")]
    rows += [Example(text, "out_of_scope") for text in OFF_TOPIC]
    for flags in ([], ["--threshold", 0.8]):
        printed = niyet_here("predict", whole, *(r.text for r in rows), "--format", "json", *flags)
        found = [json.loads(line) for line in printed.stdout.splitlines()]
        gold, intents = [row.intent for row in rows], [one["intent"] for one in found]
        right = [a == b for a, b in zip(gold, intents, strict=True)]
        answered = [hit for hit, one in zip(right, found, strict=True) if not one["fallback"]]
        expected = {
            "n": len(rows),
            "accuracy": sum(right) / len(rows),
            "weighted_f1": f1_score(gold, intents, average="weighted"),
            "macro_f1": f1_score(gold, intents, labels=sorted(set(gold)), average="macro"),
            "coverage": len(answered) / len(rows),
            "precision": sum(answered) / len(answered),
            "out_of_scope_recall": sum(one["fallback"] for one in found[-4:]) / 4,
            "in_scope_accuracy": sum(right) / (len(rows) - 4),
        }
        status, scores = evaluated(whole, rows, *flags)
        assert {name: scores[name] for name in expected} == pytest.approx(expected)
        assert (status, scores["unknown_intents"], scores["seen_in_training"]) == (0, {"new": 1}, 0)
        assert all(low <= scores[k] <= high > low for k, (low, high) in scores["intervals"].items())


def test_a_model_of_a_sixth_of_the_rows_fails_and_one_passes_against_itself(whole, sixth):
    status, scores = evaluated(sixth, TEST, "--against", whole)
    against = scores["against"]
    assert (status, scores["passed"], against["worse"]) == (1, False, True)
    assert against["changes"]["weighted_f1"]["old"] == evaluated(whole, TEST)[1]["weighted_f1"]
    assert against["broken"] > against["fixed"]
    assert all(one["new_f1"] < one["old_f1"] for one in against["worse_intents"])
    shown = niyet_here("evaluate", sixth, "--data", "rows.jsonl", "--against", whole)
    assert (shown.returncode, shown.stdout.count("Failed: Weighted F1")) == (1, 1)
    assert against["worse_intents"][0]["intent"] in shown.stdout
    assert evaluated(whole, TEST, "--against", sixth)[0] == 0
    status, scores = evaluated(whole, TEST, "--against", whole)
    assert (status, scores["against"]["worse_intents"]) == (0, [])
    assert {change["p_value"] for change in scores["against"]["changes"].values()} == {1}


def test_the_rows_of_a_dropped_intent_count_against_the_new_model(whole, train_once):
    fewer = train_once([*TRAIN[:96], *(Example(t, "chat") for t in OFF_TOPIC)], threshold=0.5)
    status, scores = evaluated(fewer, TEST, "--against", whole)
    assert (status, scores["n"]) == (1, len(TEST))
    lost = list(_DATASET.intents[8:])
    assert scores["against"]["dropped_intents"] == sorted(scores["unknown_intents"]) == lost


def renamed(rows, names):
    return [replace(row, intent=names.get(row.intent, row.intent)) for row in rows]


def test_a_dropped_intent_fails_by_name_even_without_rows_of_it(whole, train_once):
    fewer = train_once(TRAIN[12:], threshold=0.5)
    for rows in (TEST, [row for row in TEST if row.intent != FIRST]):
        status, scores = evaluated(fewer, rows, "--against", whole)
        assert (status, scores["against"]["dropped_intents"]) == (1, [FIRST])
        assert f"no longer knows {FIRST}," in scores["failures"][0]
    assert evaluated(fewer, rows, "--against", whole, "--rename", f"{FIRST}=out_of_scope")[0] == 0


def test_a_merge_is_compared_only_through_a_map_of_names(whole, train_once):
    names = {FIRST: "both", SECOND: "both"}
    merged = train_once(renamed(TRAIN, names), threshold=0.5)
    status, scores = evaluated(merged, renamed(TEST, names), "--against", whole)
    against = scores["against"]
    assert (status, against["new_intents"], against["n"]) == (1, {"both": 6}, len(TEST) - 6)
    others = evaluated(whole, TEST[6:])[1]["accuracy"]
    assert against["changes"]["accuracy"]["old"] == others
    assert evaluated(merged, renamed(TEST[:6], names), "--against", whole)[0] == 1

    with niyet.load_model(whole) as model:
        said = [names.get(p.intent, p.intent) for p in model.predict([r.text for r in TEST])]
    right = sum(a == row.intent for a, row in zip(said, renamed(TEST, names), strict=True))
    for rows in (TEST, renamed(TEST, names)):
        data = write_jsonl(Path("rows.jsonl"), rows)
        scores = niyet.evaluate(merged, data, against=whole, rename=names)
        assert (scores.passed, scores.against.n, scores.unknown_intents) == (True, len(TEST), {})
        assert scores.against.changes["accuracy"].old == right / len(TEST)


def test_rows_that_neither_model_knows_cannot_be_compared(whole):
    data = write_jsonl(Path("rows.jsonl"), [Example("x", "?")])
    assert niyet.evaluate(whole, data).n == 1
    with pytest.raises(InputError, match="knows none of the rows' intents"):
        niyet.evaluate(whole, data, against=whole)


def answering(monkeypatch, **answers):
    """Each model, by its folder's name, answers a row as its function says."""

    def predict(model, rows):
        found = [answers[model.folder](row) for row in rows]
        return [
            replace(_ANSWER, **{"intent": r.intent, **f}) for r, f in zip(rows, found, strict=True)
        ]

    monkeypatch.setattr(SavedModel, "predict", predict)


@pytest.fixture
def pair(whole):
    for name in ("old", "new"):
        shutil.copytree(whole, name)


def test_a_loss_in_entities_fails_whatever_the_metric(pair, monkeypatch):
    rows = [replace(row, entities=(Entity(0, 2, "x"),)) for row in TEST]
    answering(
        monkeypatch,
        old=lambda row: {"entities": row.entities},
        new=lambda row: {"entities": row.entities if len(row.text) % 3 else ()},
    )
    for flags in ([], ["--metric", "macro_f1"]):
        status, scores = evaluated("new", rows, "--against", "old", *flags)
        assert (status, [failure[:7] for failure in scores["failures"]]) == (1, ["Span F1"])
    assert evaluated("old", rows, "--against", "new")[0] == 0


def test_a_file_without_entities_is_left_out_of_span_f1(pair, monkeypatch):
    marked = [replace(row, entities=(Entity(0, 2, "x"),)) for row in TEST[:9]]
    answering(monkeypatch, new=lambda _: {"entities": marked[0].entities})
    files = [write_jsonl(Path("a.jsonl"), marked), write_jsonl(Path("b.jsonl"), TEST[9:])]
    assert niyet.evaluate("new", files).span_f1 == 1


def test_a_loss_in_out_of_scope_recall_fails(whole):
    rows = [*TEST, *(Example(r.text, "oos") for r in niyet.load_dataset("scld-synth").rows[::80])]
    status, scores = evaluated(whole, rows, "--against", whole, "--threshold", 0)
    assert (status, [failure[:19] for failure in scores["failures"]]) == (
        1,
        ["Out-of-scope recall"],
    )
    assert (scores["threshold"], scores["against"]["threshold"]) == (0, 0.5)


def test_learning_the_out_of_scope_rows_hides_no_loss_in_intents(whole, train_once):
    chat = [Example(row.text, "out_of_scope") for row in niyet.load_dataset("scld-synth").rows]
    learned = train_once([*TRAIN[::4], *chat[::20]], threshold=0.5)
    status, scores = evaluated(learned, [*TEST, *chat[1::20]], "--against", whole)
    assert (status, scores["failures"][0][:11]) == (1, "Weighted F1")


def test_one_lost_intent_fails_by_name_though_the_others_make_up_for_it(pair, monkeypatch):
    rows = [row.example() for row in _DATASET.rows]
    missed = {row.text for row in rows[15::15]}
    answering(
        monkeypatch,
        old=lambda row: {"intent": FIRST} if row.text in missed else {},
        new=lambda row: {"intent": SECOND} if row.intent == FIRST else {},
    )
    status, scores = evaluated("new", rows, "--against", "old")
    assert (status, len(scores["failures"])) == (1, 1)
    assert f"The intent {FIRST} " in scores["failures"][0]


def test_a_model_that_is_replaced_meanwhile_is_not_scored(pair, sixth):
    model = SavedModel("new", Path("new"), None, False)
    assert model.intents
    shutil.copytree(sixth, "new", dirs_exist_ok=True)
    with pytest.raises(InputError, match="was replaced"):
        model.predict(TEST)


def test_a_minimum_fails_only_a_score_below_it(whole):
    scores = evaluated(whole, TEST)[1]
    for flags, status in [
        (["--min-score", scores["weighted_f1"]], 0),
        (["--min-score", scores["weighted_f1"] + 0.001], 1),
        (["--min-score", 0, "--min-score", f"coverage={scores['coverage'] + 0.001}"], 1),
        (["--min-score", scores["precision"], "--metric", "precision"], 0),
        (["--min-score", "precision=0", "--threshold", 1], 1),
        (["--against", whole, "--metric", "precision", "--threshold", 1], 1),
    ]:
        assert evaluated(whole, TEST, *flags)[0] == status, flags


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-score", 80], "from 0 to 1"),
        (["--min-score", "high"], "such as 0.8"),
        (["--min-score", 0.1, "--min-score", "weighted_f1=0.2"], "two minimums"),
        (["--min-score", "acuracy=0.5"], "did you mean 'accuracy'"),
        (["--min-score", "span_f1=0.5"], "no entities"),
        (["--min-score", "out_of_scope_recall=0.5"], "no row is out of scope"),
        (["--split", "test"], "names no parts"),
        (["--against", "nowhere"], "no trained model"),
        (["--rename", FIRST], "FROM=TO"),
        (["--rename", f"{FIRST}x={SECOND}"], f"did you mean '{FIRST}'"),
        (["--rename", f"{FIRST}={SECOND}x"], f"did you mean '{SECOND}'"),
        (["--rename", f"{FIRST}={SECOND}", "--rename", f"{FIRST}=oos"], "two new names"),
        (["--rename", f"{FIRST}={SECOND}", "--rename", f"{SECOND}={FIRST}"], "renamed too"),
    ],
)
def test_a_check_that_cannot_be_made_is_bad_input(whole, flags, message):
    done = niyet_here("evaluate", whole, "--data", write_jsonl(Path("r.jsonl"), TEST), *flags)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    "rows",
    [TEST[:1], TEST[:3], TEST[::3], TEST[:1] * 5, [Example("asdfgh", "oos")]],
    ids=["one row", "one intent", "a row an intent", "duplicates", "out of scope"],
)
def test_any_labelled_file_is_scored_whole(whole, rows):
    assert evaluated(whole, rows, "--against", whole)[1]["n"] == len(rows)
    for flags in ([], ["--against", whole]):
        assert niyet_here("evaluate", whole, "--data", "rows.jsonl", *flags).returncode == 0


def test_training_rows_are_counted_however_they_are_typed(whole):
    retyped = [Example(f"{turkish.upper(row.text)} !", row.intent) for row in TRAIN[:9]]
    scores = evaluated(whole, TEST + retyped)[1]
    assert scores["seen_in_training"] == 9
    assert scores["unseen_accuracy"] == evaluated(whole, TEST)[1]["accuracy"]
    assert evaluated(_OF_THE_FIRST_RELEASE, TEST)[1]["seen_in_training"] is None


def test_near_copies_of_training_rows_count_as_seen(whole):
    copies = [replace(row, text=turkish.ascii_fold(row.text) + " hadiii") for row in TRAIN[:9]]
    copies += [replace(row, text=f"günaydın {row.text} lütfen") for row in TRAIN[9:18]]
    assert evaluated(whole, TEST + copies)[1]["seen_in_training"] == 18
    names = {FIRST: "yeni"}
    data = write_jsonl(Path("rows.jsonl"), renamed(copies, names))
    assert niyet.evaluate(whole, data, rename=names).seen_in_training == 18


def test_every_part_is_scored_unless_one_is_named(whole):
    write_jsonl(Path("parts/train.jsonl"), [*TRAIN[:20], Example(OFF_TOPIC[0], "diğer")])
    write_jsonl(Path("parts/test.jsonl"), [*TEST, Example(OFF_TOPIC[1], "diğer")])
    assert niyet.evaluate(whole, "parts").splits == {"train": 21, "test": 61}
    assert "Every part is scored" in niyet_here("evaluate", whole, "--data", "parts").stdout
    scores = niyet.evaluate(whole, "parts", split="test", out_of_scope_label="diğer")
    assert (scores.n, scores.out_of_scope_rows, scores.out_of_scope_recall) == (61, 1, 1)
    with pytest.raises(InputError, match="no dev rows"):
        niyet.evaluate(whole, "parts", split="dev")


def test_a_cards_out_of_scope_rows_count_and_rows_without_a_label_are_named(whole):
    write_jsonl(Path("rows.jsonl"), [*TEST, {"text": "etiketsiz", "intent": ""}])
    write("other.txt", "\n".join(OFF_TOPIC))
    scores = niyet.evaluate(
        whole, write("card.yaml", "files: [rows.jsonl]\nout_of_scope: other.txt")
    )
    assert (scores.n, scores.out_of_scope_rows, scores.skipped) == (64, 4, 1)


def test_intents_are_named_by_scenario_as_the_models_are(train_once):
    rows = [{"text": row.text, "scenario": row.intent, "intent": "query"} for row in TRAIN[:24:2]]
    model = train_once(rows, threshold=0)
    scores = niyet.evaluate(model, write_jsonl(Path("one.jsonl"), rows[:3]))
    assert (scores.accuracy, scores.unknown_intents) == (1, {})


def test_a_span_counts_when_its_ends_and_type_are_right(whole, monkeypatch):
    city, text = Entity(0, 5, "city"), "İzmir şubesi nerede"
    rows = [Example(f"{text} {number}", "branch", (city,)) for number in range(3)]
    assert evaluated(whole, rows)[1]["span_f1"] == 0
    assert evaluated(whole, TEST)[1]["span_f1"] is None
    found = [(Entity(0, 5, "city", "izmir"),), (Entity(0, 4, "city"), Entity(0, 5, "name")), ()]
    monkeypatch.setattr(Classifier, "_entities", lambda *_: found)
    assert evaluated(whole, rows)[1]["span_f1"] == pytest.approx(2 * 1 / (3 + 3))


def test_a_parts_own_out_of_scope_rows_go_with_it(whole):
    parts = {"train": TRAIN[:5], "test": TEST[:3]}
    content = {name: [[r.text, r.intent] for r in rows] for name, rows in parts.items()}
    content |= {"oos_train": [[OFF_TOPIC[0], "oos"]], "oos_test": [[OFF_TOPIC[1], "oos"]] * 2}
    data = write("clinc.json", json.dumps(content))
    assert niyet.evaluate(whole, data).n == 11
    assert niyet.evaluate(whole, data, split="test").splits == {"test": 5}


@pytest.mark.slow
def test_scoring_and_tables_import_nothing_that_only_training_needs():
    modules = ["api.evaluating", "report.gate", "report.predictions", "training.threshold"]
    code = f"import sys, {', '.join(f'niyet.{name}' for name in modules)}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment())
    loaded = set(done.stdout.decode().split())
    assert "niyet.training.threshold" in loaded, done.stderr
    assert not loaded & {"torch", "transformers", "sklearn", "pyarrow", "datasets", "jinja2"}
