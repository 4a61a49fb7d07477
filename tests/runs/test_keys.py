"""A key changes with all that decides a result, and with nothing else."""

import shutil
from pathlib import Path

import pytest

import niyet
from niyet.models.hardware import Machine
from niyet.models.identity import pin
from niyet.models.spec import read_model
from support.checkpoints import build
from support.command import PRIOR, write
from support.utterances import EXAMPLES, write_jsonl


def keys(models="tfidf-svm", data="bank.jsonl", **options):
    report = niyet.run(models=models, data=data, dry_run=True, **options)
    assert report.jobs
    return {job.key for job in report.jobs}


def model(family, params, name="model.yaml"):
    return write(name, f"family: {family}\nparams: {{{params}}}")


@pytest.fixture(autouse=True)
def data(bank):
    return bank


def test_keys_are_pinned():
    """A change here would make every user retrain."""
    assert min(keys()) == "5459abcb569252a01ce4d202d9be726e"


def test_names_paths_formats_and_spelt_out_defaults_do_not_matter():
    table = "text;intent\n" + "".join(f"{e.text};{e.intent}\n" for e in EXAMPLES)
    renamed = model("tfidf-svm", "c: 1", "elsewhere/other.yaml")
    assert keys(renamed, write("a/b.csv", table), device="cpu", out="x") == keys()


def test_parameters_seeds_and_folds_matter():
    others = [keys(model("tfidf-svm", "c: 2")), keys(seeds=1), keys(fold_seed=1), keys(folds=4)]
    assert all(keys().isdisjoint(other) for other in others)


def test_every_part_of_the_data_matters():
    plain = [{"text": e.text, "intent": e.intent} for e in EXAMPLES]
    span = {"start": 0, "end": 4, "type": "ürün"}
    edits = [{"text": "kartımı sil"}, {"intent": "bakiye"}, {"entities": [span]}]
    files = [
        write_jsonl(Path(f"{n}.jsonl"), [plain[0] | e, *plain[1:]]) for n, e in enumerate(edits)
    ]
    extras = ("synonyms", "regexes", "lookups")
    files += [write(f"{e}.yaml", f"files: [bank.jsonl]\n{e}: {{şehir: [İzmir]}}") for e in extras]
    found = [keys(), *(keys(data=file) for file in files)]
    assert len(set().union(*found)) == 3 * len(found)


def test_a_named_file_counts_by_its_content():
    write("a/words.txt", "bir")
    first = keys(model(PRIOR, "table: words.txt", "a/m.yaml"))
    shutil.move("a", "b")
    assert keys("b/m.yaml") == first
    write("b/words.txt", "iki")
    assert keys("b/m.yaml").isdisjoint(first)


def test_a_local_checkpoint_counts_by_its_content_and_precision_counts_too():
    build(Path("one"))
    shutil.copytree("one", "two")
    first = keys(model("finetune", "checkpoint: one, precision: fp32"))
    assert keys(model("finetune", "checkpoint: two, precision: fp32")) == first
    assert keys(model("finetune", "checkpoint: two, precision: bf16")).isdisjoint(first)
    build(Path("two"), initializer_range=0.2)
    assert keys(model("finetune", "checkpoint: two, precision: fp32")).isdisjoint(first)


def test_precision_auto_is_one_model_on_any_machine_and_records_what_it_came_to(monkeypatch):
    specs, used = [], []
    for native in (True, False):
        monkeypatch.setattr(Machine, "has_bf16", lambda self, device, native=native: native)
        specs.append(pin(read_model(str(model("diet", "precision: auto"))), "cpu"))
        used.append(specs[-1].precision)
    assert specs[0] == specs[1]
    assert (specs[0].params["precision"], used) == ("auto", ["bf16", "fp32"])


def test_a_hub_checkpoint_counts_by_its_commit_and_runs_from_the_cache(no_hub, checkpoint):
    found, config = [], model("finetune", "checkpoint: org/tiny, epochs: 1")
    for commit in ("a" * 40, "b" * 40):
        shutil.copytree(checkpoint(), no_hub / "models--org--tiny" / "snapshots" / commit)
        write(no_hub / "models--org--tiny" / "refs" / "main", commit)
        found.append(keys(config))
    assert found[0].isdisjoint(found[1])
    assert {
        j.key for j in niyet.run(models=config, data="bank.jsonl").jobs if not j.error
    } == found[1]
