import sys
from pathlib import Path

import pytest

import niyet
from niyet.models.spec import Overrides, read_model
from niyet.runs.suite import read_suite
from support.command import PRIOR, niyet_here, write
from support.toy_models import Prior

DATA = "datasets: [bank.jsonl]\n"
BOTH = DATA + "models: [tfidf-svm]\n"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.fixture(autouse=True)
def fresh(bank):
    Prior.fits = []


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        (DATA + "modles: [tfidf-svm]", "modles: unknown key; did you mean 'models'?"),
        (
            DATA + "models: [tfidf-smv]",
            "models[0]: unknown model 'tfidf-smv'; did you mean 'tfidf-svm'?",
        ),
        (DATA + "models: [{modle: bert}]", "models[0].modle: unknown key; did you mean 'model'?"),
        (
            DATA + "models: [tfidf-svm, {model: bert, params: {epoch: 3}}]",
            "models[1].params.epoch: unknown key; did you mean 'epochs'?",
        ),
        (
            DATA + "models: [{model: bert, params: {epochs: 0}}]",
            "params.epochs: should be greater than 0",
        ),
        (
            DATA + "models: [{model: bert, params: {epochs: true}}]",
            "params.epochs: should be a number",
        ),
        (DATA + "models: [{model: bert, params: {preset: tesis}}]", "did you mean 'thesis'?"),
        (
            DATA + f"models: [{{model: '{PRIOR}', params: {{smooth: 1}}}}]",
            "did you mean 'smoothing'?",
        ),
        (DATA + "models: ['support.toy_models:Priar']", "did you mean 'Prior'?"),
        (DATA + "models: [tfidf-svm, tfidf-svm]", "two models are named 'tfidf-svm'"),
        (DATA + "models: [gone.yaml]", "no such file: gone.yaml"),
        (
            "models: [tfidf-svm]\ndatasets: [masive-tr]",
            "datasets[0]: unknown dataset 'masive-tr'; did you mean 'massive-tr'?",
        ),
        (DATA, "models: missing"),
        (BOTH + "split: offical", "split: unknown value 'offical'; did you mean 'official'?"),
        (BOTH + "split: official", "bank has no train part"),
        (BOTH + "folds: 1", "folds: should be greater than or equal to 2"),
        (BOTH + "seeds: [-1]", "seeds[0]"),
        (BOTH + "models: [bert]", "line 3: not valid YAML: found duplicate key"),
        (BOTH + "\tfolds: 3", "line 3: not valid YAML"),
        ("- tfidf-svm", "expected lines of the form 'key: value'"),
        ("a: &a [*a]", "limit"),
        (BOMB, "limit"),
    ],
    ids=lambda value: value[-40:],
)
def test_a_mistake_gets_one_line_with_the_file_the_key_and_the_nearest_name(suite, message):
    done = niyet_here("run", write("suite.yaml", suite))
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "")
    assert line.startswith("error: suite.yaml: ")
    assert message in line
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("family: fintune", "m.yaml: family: unknown family 'fintune'; did you mean 'finetune'?"),
        ("family: finetune", "m.yaml: params.checkpoint: missing"),
        ("family: tfidf-svm\nparams: {char_ngram: 1}", "m.yaml: params.char_ngram: unknown key"),
        (
            "family: finetune\ncheckpoint: a/b",
            "m.yaml: checkpoint: unknown key; put it under 'params'",
        ),
        ("family: finetune\nparams: {checkpoint: ./no/such/folder}", "neither a folder nor a name"),
    ],
)
def test_a_mistake_in_the_last_model_stops_the_first_from_training(model, message):
    done = niyet_here(
        "run", "--data", "bank.jsonl", "--model", PRIOR, "--model", write("m.yaml", model)
    )
    assert done.returncode == 2
    assert message in done.stderr
    assert not Prior.fits


@pytest.mark.parametrize(("optional", "status"), [("true", 0), ("false", 1)])
def test_what_cannot_be_had_is_listed_and_the_rest_runs(no_hub, optional, status):
    suite = f"""
        models: [{{model: bert, optional: {optional}}}, tfidf-svm]
        datasets: [{{dataset: bnkd, optional: {optional}}}, bank.jsonl]
    """
    done = niyet_here("run", write("suite.yaml", suite))
    assert done.returncode == status
    assert "tfidf-svm" in done.stdout
    summary = done.stderr.splitlines()[-3:]
    assert "bnkd-synth" in summary[0]
    assert "can't get dbmdz/bert-base-turkish-cased" in summary[1]


def test_a_checkpoint_without_a_tokenizer_is_found_before_training(tmp_path):
    from support.checkpoints import build

    for file in build(tmp_path / "half").glob("tokenizer*"):
        file.unlink()
    model = write("m.yaml", "family: finetune\nparams: {checkpoint: half}")
    report = niyet.run(data="bank.jsonl", models=model)
    assert not report.jobs
    assert "no tokenizer" in report.skipped[0].reason


def test_the_demo_ranks_what_it_can_without_the_hub(no_hub):
    done = niyet_here("run", "quick")
    assert done.returncode == 0
    assert "skipped (optional): minilm: can't get" in done.stderr
    assert "model-written" in done.stdout
    assert [result.model for result in niyet.leaderboard().results] == ["tfidf-svm"]


def test_a_suite_is_models_by_datasets_by_folds_by_seeds_with_paths_from_its_own_folder():
    suite = """
        models: [tfidf-svm, {model: tfidf-svm, name: loose, params: {c: 1e-2}}]
        datasets: [../bank.jsonl, {dataset: bnkd-mini, name: demo}]
        folds: 2
        seeds: [3, 4, 5]
    """
    jobs = niyet.run(write("deep/suite.yaml", suite), dry_run=True).jobs
    assert len({job.key for job in jobs}) == 24
    assert {(job.model, job.dataset) for job in jobs[:6]} == {("tfidf-svm", "bank")}
    chosen = niyet.run("deep/suite.yaml", models="loose", data="bank.jsonl", seeds=3, dry_run=True)
    assert [job.key for job in chosen.jobs] == [job.key for job in jobs[12:14]]


def test_a_family_from_an_installed_package(monkeypatch, tmp_path):
    write("site/extra-1.0.dist-info/METADATA", "Name: extra\nVersion: 1.0")
    write("site/extra-1.0.dist-info/entry_points.txt", f"[niyet.families]\nprior = {PRIOR}")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "site")])
    assert niyet.run(data="bank.jsonl", models=write("m.yaml", "family: prior")).ok
    assert len(Prior.fits) == 3


@pytest.mark.parametrize("name", niyet.available("suites"))
def test_built_in_suites_are_valid(name):
    suite = read_suite(name)
    for choice, origin in suite.models:
        assert read_model(choice.model, overrides=Overrides(choice.params, name, origin.key)).name
    assert {choice.dataset for choice, _ in suite.datasets} <= niyet.available("datasets").keys()


def test_the_gpu_suite_has_every_model_and_every_open_dataset():
    suite = read_suite("gpu")
    assert {choice.model for choice, _ in suite.models} == {
        name for name in niyet.available("models") if not name.endswith("-en")
    }
    left_out = niyet.available("datasets").keys() - {choice.dataset for choice, _ in suite.datasets}
    drawn = {"bnkd-mini", "massive-tr-dev", "massive-tr-10shot"}
    assert left_out == {"bnkd", "invd", "scld", "banking77", "banking77-10shot", "clinc150", *drawn}


def test_the_thesis_suite_keeps_its_recipe_on_the_original_data():
    suite = read_suite("thesis", datasets=["bnkd"])
    for choice, _ in suite.models[:3]:
        params = read_model(choice.model, overrides=Overrides(choice.params, "", "")).params
        recipe = ["epochs", "batch_size", "learning_rate", "warmup_steps", "adam_epsilon"]
        assert [params[key] for key in recipe] == [50, 32, 2e-5, 100, 1e-5]
        assert "turkish" in params["checkpoint"]
