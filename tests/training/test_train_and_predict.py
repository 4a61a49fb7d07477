import io
import json
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import numpy as np
import pytest

import niyet
from niyet import InputError, NiyetError
from niyet.inference.manifest import read_manifest
from niyet.inference.refusals import row_hash
from niyet.report.thresholds import shown
from support.checkpoints import build
from support.command import (
    NOISY,
    PRIOR,
    environment,
    niyet_here,
    niyet_process,
    write,
)
from support.utterances import (
    EXAMPLES,
    LABELS,
    SMALL_DIET,
    TEXTS,
    WITH_ENTITIES,
    write_jsonl,
)

pytestmark = pytest.mark.usefixtures("bank")
_STORED = Path(__file__).parents[1] / "stored"
_IN_A_NEW_PROCESS = """
import sys, numpy, niyet
for folder in sys.argv[1:]:
    with niyet.load_model(folder) as model:
        numpy.save(folder + ".npy", model.predict_proba(open("texts.txt").read().splitlines()))
"""
_OWN_CLASS = """
import numpy as np
class Even:
    def fit(self, examples, context): self.count = len(context.labels)
    def predict_proba(self, texts): return np.full((len(texts), self.count), 1 / self.count)
    def save(self, folder): (folder / "count").write_text(str(self.count))
    @classmethod
    def load(cls, folder):
        model = cls()
        model.count = int((folder / "count").read_text())
        return model
"""


@pytest.fixture
def svm(bank):
    niyet.train("tfidf-svm", bank, "svm", threshold=0.5)
    return Path("svm")


def answers(*arguments):
    done = niyet_here("predict", *arguments, "--format", "json")
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def zero_the_end(name):
    Path(name).write_bytes(Path(name).read_bytes()[:-64] + bytes(64))


def train_and_watch(monkeypatch, model, out):
    """The probabilities that the model gave just before it was saved, calibrated."""
    from niyet.models.spec import read_model

    family, seen = read_model(str(model)).load_class(), []
    save = family.save
    with monkeypatch.context() as patch:
        patch.setattr(
            family, "save", lambda m, f: (seen.append(m.predict_proba(TEXTS)), save(m, f))
        )
        niyet.train(model, "bank.jsonl", out, threshold=0, device="cpu")
    return read_manifest(Path(out)).calibration(seen[-1])


def assert_same_in_a_new_process(before):
    write("texts.txt", "\n".join(TEXTS))
    Path("bank.jsonl").unlink()
    command = [sys.executable, "-c", _IN_A_NEW_PROCESS, *before]
    subprocess.run(command, check=True, env=environment(HF_HUB_OFFLINE="1"))
    for name, probabilities in before.items():
        np.testing.assert_allclose(np.load(f"{name}.npy"), probabilities, atol=1e-5)


def test_every_family_stands_alone_and_answers_as_before_in_a_new_process(monkeypatch, tmp_path):
    encoder = {"checkpoint": str(build(tmp_path / "encoder"))}
    families = {
        "tfidf-svm": {},
        "frozen": encoder,
        "finetune": encoder | {"epochs": 2},
        "instant": encoder,
        "blend": encoder | {"epochs": 2},
        "diet": SMALL_DIET | encoder | {"epochs": 2},
    }
    before = {}
    for family, params in families.items():
        model = write(f"{family}.yaml", f"family: {family}\nparams: {params}")
        before[family] = train_and_watch(monkeypatch, model, "first")
        Path("first").rename(family)
    shutil.rmtree(encoder["checkpoint"])
    assert_same_in_a_new_process(before)


@pytest.mark.slow
def test_so_does_real_rasa(rasa, monkeypatch):
    model = write("m.yaml", "family: rasa\nparams: {epochs: 2}")
    assert_same_in_a_new_process({"rasa": train_and_watch(monkeypatch, model, "rasa")})


def test_a_fine_tuned_encoder_opens_in_plain_transformers(checkpoint):
    from transformers import pipeline

    model = write("m.yaml", f"family: finetune\nparams: {{checkpoint: {checkpoint()}, epochs: 2}}")
    niyet.train(model, "bank.jsonl", "tuned", threshold=0, device="cpu")
    [theirs] = pipeline("text-classification", "tuned", device="cpu")(TEXTS[0])
    ours, manifest = niyet.load_model("tuned").predict(TEXTS[0]), read_manifest(Path("tuned"))
    calibrated = manifest.calibration.confidence(theirs["score"], len(manifest.labels))
    assert (theirs["label"], calibrated) == (ours.intent, pytest.approx(ours.confidence, 1e-4))


def test_the_threshold_is_the_leaderboards_and_finished_folds_are_not_trained_again():
    fresh = niyet_here("train", "--model", "tfidf-svm", "--data", "bank.jsonl", "--out", "one")
    assert (fresh.returncode, fresh.stderr.count("done in")) == (0, 4)
    assert not Path("results").exists()
    [result] = niyet.run(data="bank.jsonl", models="tfidf-svm").leaderboard.results
    again = niyet_here("train", "--model", "tfidf-svm", "--data", "bank.jsonl", "--out", "two")
    assert (again.stdout, again.stderr.count("done in")) == (fresh.stdout, 1)
    threshold = niyet.load_model("two").threshold
    assert threshold == result.fallback.threshold
    assert shown(threshold) in again.stdout


def test_doubt_and_gibberish_fall_back_and_still_get_an_intent(svm):
    model = niyet.load_model(svm)
    sure = model.predict("KARTIMI İPTAL ET")
    assert (sure.intent, sure.fallback, len(sure.top)) == ("kart_iptal", False, 3)
    assert (sure.reason, model.predict(sure.text, threshold=1).reason) == (None, "low_confidence")
    assert "fallback (gibberish); " in niyet_here("predict", svm, "asdfgh").stdout
    assert [answer["reason"] for answer in answers(svm, "", sure.text)] == ["empty", None]
    assert model.predict(sure.text, top=1).confidence == sure.confidence
    assert not model.predict("sifremi unuttum", threshold=0).fallback
    for answer in model.predict(["", "  ", "asdfgh", "👍", "???", "xxxxxxx"], threshold=0):
        assert answer.fallback
        assert answer.intent in LABELS
    assert model.predict([]) == []


def test_arguments_a_file_and_standard_input_agree(svm):
    texts = ["şifremi unuttum", "", "bakiye\x1b[2J\u2028göster"]
    expected = answers(svm, *texts)
    assert [answer["text"] for answer in expected] == texts
    assert {"intent", "confidence", "fallback", "top", "entities"} <= expected[0].keys()
    for start, between, end in [("", "\n", "\n"), ("\ufeff", "\r\n", ""), ("", "\r", "\r")]:
        Path("texts.txt").write_bytes((start + between.join(texts) + end).encode())
        assert answers(svm, "--file", "texts.txt") == expected
    assert "\x1b" not in niyet_here("predict", svm, *texts).stdout
    command = [sys.executable, "-m", "niyet", "predict", svm, "--format", "json"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, encoding="utf-8", env=environment()) as process:
        for text, answer in zip(texts, expected, strict=True):
            print(text, file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline()) == answer


@pytest.mark.parametrize(
    ("line", "message"),
    [("kartım".encode("cp1254"), "not UTF-8"), (b"a" * 200_000, "limit"), (b"k\0a\0", "not UTF-8")],
    ids=["cp1254", "long", "utf-16"],
)
def test_a_bad_line_is_named_and_the_others_are_answered(svm, monkeypatch, line, message):
    content = b"bakiye\n" * 3 + line + b"\nkart\n" + line
    Path("in.txt").write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    for source in (["--file", "in.txt"], []):
        done = niyet_here("predict", svm, *source, "--format", "json")
        found = [json.loads(line) for line in done.stdout.splitlines()]
        assert [answer["text"] for answer in found] == [*["bakiye"] * 3, None, "kart", None]
        assert (done.returncode, found[3]["fallback"], done.stderr.count("\n")) == (2, True, 2)
        assert "line 4: " in found[3]["error"]
        assert message in found[3]["error"]
        assert found[5]["error"] in done.stderr
    assert "  error: in.txt: line 4" in niyet_here("predict", svm, "--file", "in.txt").stdout


def test_any_iterable_of_texts_is_answered_and_nothing_else(svm):
    model, texts = niyet.load_model(svm), TEXTS[:2]
    assert model.predict(text for text in texts) == model.predict(texts)
    np.testing.assert_array_equal(model.predict_proba(map(str, texts)), model.predict_proba(texts))
    for wrong in (None, 5, b"kart", {"text": "kart"}, [None], np.array([texts])):
        for ask in (model.predict, model.predict_proba):
            with pytest.raises(InputError, match="expected a"):
                ask(wrong)


def test_entities_come_with_their_text(tmp_path):
    model = write("m.yaml", f"family: diet\nparams: {SMALL_DIET | {'epochs': 120}}")
    niyet.train(model, write_jsonl(tmp_path / "e.jsonl", WITH_ENTITIES), "diet", threshold=0)
    [answer] = answers("diet", "param ne kadar Ankara")
    assert answer["entities"] == [{"start": 15, "end": 21, "type": "şehir", "value": "Ankara"}]
    given = unicodedata.normalize("NFD", "şifremi unuttum İzmir")
    answer = niyet.load_model("diet").predict(given)
    [entity] = answer.entities
    assert (answer.text, entity.value) == (given, "İzmir")
    assert given[entity.start : entity.end] == "I\u0307zmir"


def test_a_class_of_ones_own_travels_with_the_model_and_runs_only_when_trusted():
    write("even_odds.py", _OWN_CLASS)
    niyet.train("even_odds:Even", "bank.jsonl", "own", threshold=0, device="cpu")
    Path("even_odds.py").unlink()
    with pytest.raises(InputError, match="--trust-code"):
        niyet.load_model("own")
    assert "0.333" in niyet_process("predict", "own", "kart", "--trust-code").stdout


def test_an_earlier_model_is_replaced_whole_or_kept_whole(svm, monkeypatch):
    niyet.train("tfidf-svm", "bank.jsonl", svm, threshold=0.25)
    monkeypatch.setattr("niyet.models.families.tfidf_svm.TfidfSvm.save", lambda *_: 1 / 0)
    with pytest.raises(NiyetError, match="ZeroDivisionError"):
        niyet.train("tfidf-svm", "bank.jsonl", svm, threshold=0.75)
    assert niyet.load_model(svm).threshold == 0.25
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "notes"}, "holds other files"),
        ({"out": "bank.jsonl"}, "can't be replaced"),
        ({"out": "."}, "can't be replaced"),
        ({"model": PRIOR}, "no method save"),
        ({"model": NOISY}, "no method save"),
        ({"threshold": 50}, "from 0 to 1"),
        ({"target_precision": 95}, "such as 0.95"),
        ({"target_precision": 0.9, "threshold": 0.5}, "not both"),
        ({"data": []}, "at least one"),
        ({"seed": -1}, "seed"),
        ({"data": "two.jsonl"}, "--threshold"),
        ({"data": "one.jsonl", "threshold": 0}, "two intents"),
    ],
)
def test_what_cannot_be_trained_is_refused_first(options, message):
    write("notes/mine.txt", "keep")
    write_jsonl(Path("two.jsonl"), [EXAMPLES[0], EXAMPLES[-1]])
    write_jsonl(Path("one.jsonl"), EXAMPLES[:5])
    with pytest.raises(InputError, match=message):
        niyet.train(**{"model": "tfidf-svm", "data": "bank.jsonl", "out": "new", **options})
    assert Path("notes/mine.txt").exists()
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda: Path("svm/head.safetensors").unlink(), "lacks head.safetensors"),
        (lambda: write("svm/head.safetensors", "cut"), "is damaged"),
        (lambda: zero_the_end("svm/head.safetensors"), "head.safetensors is damaged"),
        (lambda: write("svm/manifest.json", '{"format_v'), "is damaged"),
        (lambda: write("svm/manifest.json", '{"format_version": 99}'), "newer release"),
        (lambda: shutil.rmtree("svm"), "no trained model"),
        (lambda: Path("texts.txt").unlink(), "No such file"),
    ],
)
def test_what_cannot_be_read_gets_one_line(svm, harm, message):
    write("texts.txt", "kart")
    harm()
    done = niyet_here("predict", svm, "--file", "texts.txt")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.parametrize(
    "folder",
    sorted(_STORED.glob("models-v*/*")),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_models_saved_in_each_format_answer_as_they_did(folder):
    expected = json.loads(folder.parent.with_suffix(".json").read_text(encoding="utf-8"))
    model = niyet.load_model(folder)
    found = model.predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected[folder.name], atol=1e-4)
    found = model.predict(["hgs", "kartımııııı", "asdfgh"], threshold=0)
    assert [answer.reason for answer in found] == [None, None, "gibberish"]


def test_a_stored_tagger_finds_its_entities():
    [city] = niyet.load_model(_STORED / "models-v2/instant").predict("param ne kadar Van").entities
    assert (city.type, city.value) == ("şehir", "Van")


def test_a_stored_tagger_gives_its_roles():
    [city] = niyet.load_model(_STORED / "models-v3/instant").predict("Van şubesi bakiye").entities
    assert (city.type, city.role) == ("şehir", "şube")


def test_the_manifest_holds_hashes_of_the_rows_and_no_row(svm):
    assert read_manifest(svm).row_hashes == sorted(set(map(row_hash, TEXTS)))
    assert not any(text in (svm / "manifest.json").read_text("utf-8") for text in TEXTS)
    assert read_manifest(_STORED / "models-v1" / "tfidf-svm").row_hashes is None
