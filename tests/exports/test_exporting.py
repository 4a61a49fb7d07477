"""`niyet export`, and the folder that it writes."""

import json
import pkgutil
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import niyet
from niyet import Entity, InputError, NiyetError
from niyet.exports import graph
from niyet.exports.agreement import Agreement
from niyet.inference.classifier import Prediction
from niyet.models.loading import open_model
from support.command import environment, niyet_here, write
from support.utterances import EXAMPLES, WITH_ENTITIES, write_jsonl

STORED = Path(__file__).parents[1] / "stored"
TEXTS = json.loads((STORED / "models-v2.json").read_text(encoding="utf-8"))["texts"]
SVM, FROZEN = STORED / "models-v2/tfidf-svm", STORED / "models-v1/frozen"
MODELS = [f"models-v{n}/{name}" for n in (1, 2) for name in ("tfidf-svm", "frozen", "finetune")]


@pytest.fixture(autouse=True)
def fewer_texts(monkeypatch):
    monkeypatch.setattr("niyet.exports.writing._FEWEST_TEXTS", 100)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()}


@pytest.mark.parametrize("model", [*MODELS, "models-v1/blend"])
def test_a_stored_model_exports_and_predicts_alike(model):
    source = STORED / model
    report = niyet.export(source, "out")
    original, exported = niyet.load_model(source), niyet.load_model("out")
    assert report.agreement.texts == 100 and report.agreement.accuracy is None
    assert report.size == sum(map(len, contents("out").values()))
    assert (exported.labels, exported.threshold) == (original.labels, original.threshold)
    np.testing.assert_allclose(
        exported.predict_proba(TEXTS), original.predict_proba(TEXTS), atol=0.05
    )
    odd = ["", "asdfgh", "Привет, как дела", "你好", "😀" * 9000]
    assert [p.reason for p in exported.predict(odd)] == [p.reason for p in original.predict(odd)]


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("exports-v*/*")), ids=lambda one: f"{one.parent.name}/{one.name}"
)
def test_an_export_of_each_format_opens_whole(folder):
    expected = json.loads(folder.parent.with_suffix(".json").read_text(encoding="utf-8"))
    found = niyet.load_model(folder).predict_proba(expected["texts"])
    np.testing.assert_allclose(found, expected[folder.name], atol=5e-3)


@pytest.mark.parametrize(
    "folder",
    ["exports-v1/frozen", *(f"models-v2/{name}" for name in ("frozen", "finetune", "instant"))],
)
def test_a_loaded_model_or_export_has_an_encoder_of_one_kind(folder):
    encoder = open_model(STORED / folder)[0].encoder
    short, long = encoder(["kart", "kartımı iptal et"])
    assert long.states.shape[:2] == (len(encoder.layers), len(long.spans))
    assert (short.spans.max(), long.spans.max()) == (4, 16)


@pytest.mark.parametrize("family", ["instant", pytest.param("blend", marks=pytest.mark.slow)])
def test_a_blend_keeps_its_entities_with_every_file_made_small(checkpoint, family, monkeypatch):
    monkeypatch.setattr("niyet.inference.storage._BIG_MATRIX", 500)
    monkeypatch.setattr("niyet.inference.storage._BIG_FILE", 0)
    write("m.yaml", f"family: {family}\nparams: {{checkpoint: {checkpoint()}}}")
    data = write_jsonl(Path("cities.jsonl"), WITH_ENTITIES)
    niyet.train("m.yaml", data, "bot", threshold=0.5, progress=False)
    report = niyet.export("bot", "out", data=data, precision="int8")
    assert report.agreement.entities and report.size < report.original_size
    assert {"niyet.json.gz", "tokenizer.json.gz", "head.safetensors.gz"} <= {
        path.name for path in Path("out").rglob("*")
    }
    texts = [row.text for row in WITH_ENTITIES]
    original, exported = (niyet.load_model(folder).predict(texts) for folder in ("bot", "out"))
    assert any(one.entities for one in exported)
    assert [(p.intent, p.entities) for p in exported] == [(p.intent, p.entities) for p in original]


def test_the_command_reports_on_data_of_which_the_export_holds_nothing():
    rows = [replace(row, text=f"{row.text} ψυχή {n}") for n, row in enumerate(EXAMPLES)]
    done = niyet_here(
        "export", FROZEN, "--out", "checked", "--data", write_jsonl(Path("a.jsonl"), rows)
    )
    predictions = niyet.load_model("checked").predict([row.text for row in rows])
    accuracy = np.mean(
        [one.intent == row.intent for one, row in zip(predictions, rows, strict=True)]
    )
    assert done.returncode == 0 and "on 60 rows and 40 texts made from" in done.stdout
    assert f"Accuracy on the rows is {accuracy:.1%}" in done.stdout
    precision = json.loads(Path("checked/export.json").read_text())["precision"]
    niyet.export(FROZEN, "plain", precision=precision)
    assert contents("checked") == contents("plain")


def test_a_bad_int8_copy_gives_way_to_fp32_or_is_refused(monkeypatch, caplog):
    niyet.export(SVM, "out")
    before, exact = contents("out"), graph.quantized_weight
    monkeypatch.setattr(graph, "quantized_weight", lambda weight, turn: exact(weight * -9, turn))
    with pytest.raises(NiyetError, match=r"the copy in int8 changes .* so nothing was exported"):
        niyet.export(FROZEN, "out", precision="int8")
    assert contents("out") == before and [p.name for p in Path().iterdir()] == ["out"]
    report = niyet.export(FROZEN, "out")
    assert (report.precision, report.agreement.intents) == ("fp32", 1)
    assert "trying a more exact one" in caplog.text


@pytest.mark.parametrize(
    ("change", "count", "shortfall"),
    [
        ({"intent": "b"}, 1, None),
        ({"intent": "b"}, 2, "loses 2.0 points of accuracy on 100 rows"),
        ({"intent": "b"}, 4, "changes the intents of 4.0% of 100 texts"),
        ({"fallback": True}, 3, None),
        ({"fallback": True}, 4, "changes the fallbacks of 4.0% of 100 texts"),
        ({"entities": (Entity(0, 1, "city"),)}, 6, "changes the entities of 6.0% of 100 texts"),
        ({"confidence": 0.6}, 10, "changes a confidence by 0.030 on average"),
    ],
)
def test_each_kind_of_disagreement_counts(change, count, shortfall):
    original = [Prediction("text", "a", 0.9, False, (), ())] * 100
    copy = [replace(original[0], **change)] * count + original[count:]
    assert Agreement.of(original, copy, ["a"] * 100).shortfall() == shortfall


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (STORED / "models-v2/diet", "diet predicts only with the library that trained it"),
        (STORED / "own-class-v1", "it runs code of its own"),
        (STORED / "exports-v1/frozen", "it is an export already"),
        ("missing", "holds no trained model"),
    ],
)
def test_what_cannot_be_exported_is_refused_with_the_reason(source, reason):
    done = niyet_here("export", source, "--out", "out")
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1) and reason in done.stderr
    assert not list(Path().iterdir())


def test_an_unknown_architecture_is_refused_by_name(checkpoint, bank):
    write("m.yaml", f"family: frozen\nparams: {{checkpoint: {checkpoint('convbert')}}}")
    niyet.train("m.yaml", bank, "bot", threshold=0.5, progress=False)
    with pytest.raises(InputError, match="its encoder is convbert, and export takes bert, "):
        niyet.export("bot", "out")
    assert not Path("out").exists()


@pytest.mark.parametrize("out", ["bot", "link", "bot/small", ".", "other", "notes", "notes/a.txt"])
def test_it_replaces_nothing_but_an_export(out):
    shutil.copytree(SVM, "bot")
    shutil.copytree(FROZEN, "other")
    Path("link").symlink_to("bot")
    write("notes/a.txt", "mine")
    before = contents(".")
    with pytest.raises(InputError, match="--out"):
        niyet.export("bot", out)
    assert contents(".") == before


def test_a_damaged_or_newer_export_is_refused():
    shutil.copytree(STORED / "exports-v1/frozen", "out")
    with Path("out/encoder/model.onnx").open("ab") as file:
        file.write(b"\0")
    with pytest.raises(InputError, match=r"model\.onnx is damaged"):
        niyet.load_model("out")
    manifest = json.loads(Path("out/manifest.json").read_text(encoding="utf-8"))
    write("out/manifest.json", json.dumps(manifest | {"files": {"export.json": None}}))
    write("out/export.json", '{"format_version": 3}')
    with pytest.raises(InputError, match="newer release"):
        niyet.load_model("out")
    for predictor in ("later", ".models.loading", "entities.tagger"):
        write("out/export.json", json.dumps({"format_version": 2, "predictor": predictor}))
        with pytest.raises(InputError, match="can't open an export of 'frozen'"):
            niyet.load_model("out")


def test_answering_imports_no_slow_library_and_leaves_nothing_behind():
    """With its telemetry on, onnxruntime would write an identifier and a queue of events."""
    script = (
        "import sys, niyet.inference.blend\n"
        "from niyet.cli.app import app; from pathlib import Path\n"
        "for folder in Path(sys.argv[1]).iterdir():\n"
        "    app(['predict', str(folder), 'kartımı iptal et'], standalone_mode=False)\n"
        "import os; Path('found').write_text(' '.join([*sys.modules, *os.environ]))"
    )
    Path("home").mkdir()
    variables = environment(HOME=str(Path("home").absolute()))
    variables.pop("ORT_DISABLE_TELEMETRY", None)
    command = [sys.executable, "-c", script, STORED / "exports-v1"]
    subprocess.run(command, env=variables, check=True, capture_output=True)
    found = set(Path("found").read_text().split())
    assert {"onnxruntime", "ORT_DISABLE_TELEMETRY"} <= found
    assert not found & {"torch", "transformers", "sklearn", "pyarrow", "onnx", "huggingface_hub"}
    assert not [name for name in found if name.startswith("niyet.models.families")]
    assert not list(Path("home").iterdir())


def test_no_package_hides_a_public_name():
    """Importing `niyet.export` as a package would replace the function of that name."""
    assert not {module.name for module in pkgutil.iter_modules(niyet.__path__)} & {*niyet.__all__}
