import dataclasses
import json
import signal
import subprocess
import sys
import tarfile
import time
from contextlib import closing, nullcontext
from pathlib import Path

import numpy as np
import psutil
import pytest

import niyet
from niyet import Entity, Example
from niyet.config import read_yaml
from niyet.models.families.rasa import RasaParameters, translation
from niyet.models.families.rasa.model import RasaPipeline
from niyet.models.identity import pin
from niyet.models.loading import saved_class
from niyet.models.registry import builtin_family
from niyet.models.spec import read_model
from niyet.runs.backends.bundles import pack
from niyet.text.tokens import tokenize
from support.command import environment, niyet_here, write
from support.utterances import EXAMPLES, WITH_ENTITIES, context, write_jsonl

AWKWARD_NAMES = [
    "10",
    "2",
    "alarm/set_alarm",
    "alarm_set_alarm",
    "a/b/c",
    "nlu_fallback",
    "no",
    "NO",
]
AWKWARD_TEXTS = [
    '[İzmir](sehir) "de": dur',
    "/start {a: 'b'}",
    "- ${HOME} # not\nalt 👍",
    "a\\b | c",
]
SPY = """
import json, os
from rasa.engine.recipes.default_recipe import DefaultV1Recipe as Recipe
from rasa.nlu.tokenizers.whitespace_tokenizer import WhitespaceTokenizer
from rasa.shared.nlu.training_data.training_data import TrainingData
from rasa.telemetry import is_telemetry_enabled

@Recipe.register(Recipe.ComponentType.MESSAGE_TOKENIZER, is_trainable=False)
class Spy(WhitespaceTokenizer):
    def process_training_data(self, training_data: TrainingData) -> TrainingData:
        data = training_data
        seen = {
            "texts": [example.get("text") for example in data.training_examples],
            "extras": [data.entity_synonyms, data.regex_features, data.lookup_tables],
            "telemetry": is_telemetry_enabled(),
            "threads": [os.getenv(f"TF_NUM_{pool}OP_THREADS") for pool in ("INTRA", "INTER")],
        }
        with open(os.path.join(os.path.dirname(__file__), "seen.jsonl"), "a") as file:
            print(json.dumps(seen), file=file)
        return super().process_training_data(data)
"""
USERS_CONFIG = """
language: tr
pipeline:
  - name: spy.Spy
  - name: RegexFeaturizer
  - name: CountVectorsFeaturizer
  - {name: DIETClassifier, epochs: 60, learning_rate: 0.01, number_of_transformer_layers: 0}
  - name: EntitySynonymMapper
  - {name: FallbackClassifier, threshold: 1.1}
policies:
  - name: TEDPolicy
"""


def test_roles_and_groups_go_to_rasa_and_come_back():
    spans = (
        niyet.Entity(0, 3, "şehir", role="kalkış"),
        niyet.Entity(8, 11, "şehir", "MSR", group="1"),
    )
    data = translation.training_data([niyet.Example("Van'dan Muş'a", "bakiye", spans)], context())
    [example] = data["rasa_nlu_data"]["common_examples"]
    assert example["entities"] == [
        {"start": 0, "end": 3, "entity": "şehir", "value": "Van", "role": "kalkış"},
        {"start": 8, "end": 11, "entity": "şehir", "value": "MSR", "group": "1"},
    ]
    by_a_lookup = {"start": 0, "end": 3, "entity": "şehir", "value": "Van"}
    found = translation.entities({"entities": [*example["entities"], by_a_lookup]})
    assert found == [niyet.Entity(0, 3, "şehir", "Van", "kalkış"), spans[1]]


def test_names_stay_unless_rasa_would_misread_or_merge_them():
    assert translation.rasa_names(["kart_iptal", "şifre", "a+b"]) == ["kart_iptal", "şifre", "a+b"]
    names = translation.rasa_names(AWKWARD_NAMES)
    assert len({name.lower() for name in names}) == len(names)
    assert sum(name.isdigit() for name in names) == 1
    assert not [name for name in names if "/" in name or name == "nlu_fallback"]


def test_fallback_is_undone_and_unranked_intents_share_the_rest():
    ranking = [
        {"name": n, "confidence": c} for n, c in [("nlu_fallback", 0.9), ("a_b", 0.5), ("c", 0.3)]
    ]
    parsed = [
        {"intent": ranking[0], "intent_ranking": ranking},
        {"intent": None, "intent_ranking": None},
    ]
    found = translation.probabilities(parsed, ["c", "a/b", "d", "e"])
    np.testing.assert_allclose(found, [[0.3, 0.5, 0.1, 0.1], [0.25] * 4])


def test_a_users_config_is_seeded_and_otherwise_kept():
    params = RasaParameters(config=str(write("config.yml", USERS_CONFIG)), epochs=7)
    config = translation.rasa_config(params, read_yaml(Path("config.yml")), seed=5)
    diet = config["pipeline"][3]
    assert (diet["epochs"], diet["random_seed"], diet["learning_rate"]) == (7, 5, 0.01)
    assert len(config["pipeline"]) == 6


@pytest.fixture
def bot(monkeypatch):
    family = dataclasses.replace(builtin_family("rasa"), engine_version=lambda: "3.6")
    monkeypatch.setattr("niyet.models.families.rasa.FAMILY", family)
    write("bot/parts/spy.py", "from . import words\nimport rasa")
    write("bot/parts/words.py", "WORDS = 1")
    return str(write("bot/config.yml", USERS_CONFIG.replace("spy.Spy", "parts.spy.Spy")))


def test_a_rasa_config_is_a_model_named_for_its_project(bot):
    direct = pin(read_model(bot), "cpu")
    wrapped = write("m.yaml", f"family: rasa\nparams: {{config: {bot}}}")
    assert (direct.name, direct.family) == ("bot", "rasa")
    assert direct.identity == pin(read_model(str(wrapped)), "cpu").identity


def test_custom_components_count_in_the_key_and_travel_in_a_parcel(bot):
    first = pin(read_model(bot), "cpu")
    write("bot/actions/actions.py", "unrelated")
    assert pin(read_model(bot), "cpu").identity == first.identity
    write("bot/parts/words.py", "WORDS = 2")
    assert pin(read_model(bot), "cpu").identity != first.identity
    carried = pack(first).unpack(Path("node").resolve())
    assert Path(carried.project.code.folders[0], "parts/words.py").read_text() == "WORDS = 1"


@pytest.mark.parametrize("component", ["spy.Spy", "rasa.nlu.tokenizers.Tokenizer"])
def test_a_saved_pipeline_asks_for_trust_if_it_has_custom_components(component):
    schema = {"nodes": {"run": {"uses": component}}}
    write("metadata.json", json.dumps({"train_schema": schema, "predict_schema": schema}))
    with tarfile.open("model.tar.gz", "w:gz") as archive:
        archive.add("metadata.json")
    refusal = pytest.raises(niyet.InputError, match=r"spy\.Spy.*--trust-code")
    with refusal if component == "spy.Spy" else nullcontext():
        assert saved_class(Path(), "rasa", None, trust_code=False) is RasaPipeline


@pytest.mark.slow
def test_a_saved_pipeline_carries_its_components(rasa, bank):
    write(
        "bot/parts/spy.py", SPY.replace("import json, os", "import json, os\nfrom . import words")
    )
    write("bot/parts/words.py", "")
    config = USERS_CONFIG.replace("spy.Spy", "parts.spy.Spy").replace("epochs: 60", "epochs: 1")
    niyet.train(write("bot/config.yml", config), bank, "saved", threshold=0, device="cpu")
    write("bot/parts/words.py", "raise ImportError('not the copy')")
    with pytest.raises(niyet.InputError, match="--trust-code"):
        niyet.load_model("saved")
    with niyet.load_model("saved", trust_code=True) as model:
        assert model.predict("kartımı iptal et").intent in model.labels
    assert {path.name for path in Path("saved/code").rglob("*.*")} == {"spy.py", "words.py"}


def test_without_rasa_the_model_is_skipped_with_the_remedy(bank):
    done = niyet_here("run", "--data", bank, "--model", "rasa-diet", "--model", "tfidf-svm")
    assert done.returncode == 1
    assert "niyet setup rasa" in done.stderr
    assert "tfidf-svm" in done.stdout


@pytest.mark.slow
def test_a_users_pipeline_gets_texts_names_and_lookups_intact(rasa, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    write("project/spy.py", SPY)
    named = [
        Example(f"kelime{'x' * n} {end}", name)
        for n, name in enumerate(AWKWARD_NAMES)
        for end in "ab"
    ]
    examples = [*named, *(Example(text, "bakiye") for text in AWKWARD_TEXTS), *WITH_ENTITIES]
    labels = sorted({example.intent for example in examples})
    extras = {
        "synonyms": {"35": ["İzmir"]},
        "regexes": {"n": [r"\d+"]},
        "lookups": {"şehir": ["Van"]},
    }
    epochs, losses = [], []
    extras["log_metric"] = lambda name, value: losses.append(value)
    given = context(
        labels=labels, log=tmp_path / "rasa.log", progress=lambda *e: epochs.append(e), **extras
    )
    texts = [example.text for example in examples]
    with closing(RasaPipeline(config=str(write("project/config.yml", USERS_CONFIG)))) as model:
        model.fit(examples, given)
        probabilities = model.predict_proba(texts)
        parsed = model.parse(AWKWARD_TEXTS)
        [[entity]] = model.predict_entities(["İPTAL et İzmir kartımı"])
        model.save(tmp_path / "saved")
    assert [labels[column] for column in probabilities.argmax(axis=1)] == [
        e.intent for e in examples
    ]
    assert [message["text"] for message in parsed] == AWKWARD_TEXTS
    assert {message["intent"]["name"] for message in parsed} == {"nlu_fallback"}
    assert entity == Entity(9, 14, "şehir", "35")
    assert epochs[-1] == (60, 60)
    assert len(losses) == 60 and losses[-1] < losses[0]
    assert "Epochs" in given.log.read_text()
    seen = json.loads(Path("project/seen.jsonl").read_text())
    assert sorted(seen["texts"]) == sorted(texts)
    assert seen["extras"] == [
        {"İzmir": "35"},
        [{"name": "n", "pattern": r"\d+"}],
        [{"name": "şehir", "elements": ["Van"]}],
    ]
    assert seen["telemetry"] is False
    assert seen["threads"] == ["1", "1"]
    with closing(RasaPipeline.load(tmp_path / "saved")) as loaded:
        np.testing.assert_allclose(loaded.predict_proba(texts), probabilities, atol=1e-5)
    assert not rasa_processes()


@pytest.mark.slow
def test_the_default_pipeline_runs_from_a_suite_and_the_seed_fixes_it(rasa, real_workers):
    splits = ["train", "train", "test"] * 20
    rows = [
        {"text": e.text, "intent": f"a/{e.intent}", "split": s}
        for e, s in zip(EXAMPLES, splits, strict=True)
    ]
    write_jsonl(Path("bank.jsonl"), rows)
    suite = write(
        "s.yaml", "models: [{model: rasa-diet, params: {epochs: 8}}]\ndatasets: bank.jsonl"
    )
    first, second = (niyet.run(suite, split="official", out=out) for out in "ab")
    [result] = first.leaderboard.results
    assert result.scores["accuracy"] > 0.7
    assert result.costs["peak_memory_bytes"] > 2**29  # Rasa's process, since the worker's is small
    from niyet.results.store import Store

    assert (
        Store(first.out).job(first.jobs[0].key).predictions
        == Store(second.out).job(first.jobs[0].key).predictions
    )


@pytest.mark.slow
def test_a_crash_is_a_failed_job_with_its_cause(rasa, bank):
    write("config.yml", "pipeline: [{name: NoSuchTokenizer}]")
    model = write("m.yaml", "family: rasa\nparams: {config: config.yml}")
    report = niyet.run(data=bank, models=[model, "tfidf-svm"], folds=2)
    assert [job.status for job in report.jobs] == ["failed"] * 2 + ["trained"] * 2
    assert "NoSuchTokenizer" in report.failed[0].error
    assert "Traceback" in Path(report.failed[0].error.rpartition("its log is ")[2]).read_text()


def rasa_processes():
    found = psutil.process_iter(["cmdline", "environ"])
    ours = (
        p
        for p in found
        if (p.info["environ"] or {}).get("NIYET_CACHE_DIR") == str(Path("cache").resolve())
    )
    return [p for p in ours if "bridge.py" in " ".join(p.info["cmdline"] or [])]


@pytest.mark.slow
@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_stopping_a_run_leaves_no_process(rasa, bank, blow):
    model = write("m.yaml", "family: rasa\nparams: {epochs: 100000}")
    command = [sys.executable, "-m", "niyet", "run", "--data", bank, "--model", model]
    # Left to itself, a run trains as many folds at once as the machine has room for.
    with subprocess.Popen([*command, "--workers", "2"], env=environment()) as run:
        try:
            for _ in range(900):
                logs = Path().glob("results/logs/*.log")
                if sum("Epochs" in log.read_text() for log in logs) == 2:
                    break
                time.sleep(0.2)
            assert len(rasa_processes()) == 2
            run.send_signal(blow)
            run.wait(30)
        finally:
            run.kill()
    for _ in range(150):
        if not rasa_processes():
            break
        time.sleep(0.2)
    assert not rasa_processes()


@pytest.mark.slow
def test_our_tokens_are_real_rasas_on_real_rows(rasa, real_data):
    names = ["massive-tr", "xsid-tr", "bnkd-synth", "invd-synth", "scld-synth"]
    texts = [row.text for name in names for row in niyet.load_dataset(name).rows]
    script = """if True:
        import json, sys
        from rasa.nlu.tokenizers.whitespace_tokenizer import WhitespaceTokenizer as Tokenizer
        from rasa.shared.nlu.training_data.message import Message
        split = Tokenizer(Tokenizer.get_default_config()).tokenize
        texts = json.load(sys.stdin)
        print(json.dumps([[t.text for t in split(Message({"text": x}), "text")] for x in texts]))
    """
    quiet = environment(RASA_TELEMETRY_ENABLED="false", PYTHONPATH="")
    done = subprocess.run(
        [rasa, "-c", script], input=json.dumps(texts), capture_output=True, text=True, env=quiet
    )
    theirs = json.loads(done.stdout)
    differing = [
        t for t, words in zip(texts, theirs, strict=True) if [k.text for k in tokenize(t)] != words
    ]
    print(len(differing), "of", len(texts), differing[:20])
    assert len(differing) < len(texts) / 1000
