"""Collocations as features of every built-in family."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from niyet import Example, InputError
from niyet.collocations.lexicon import Lexicon, Pattern, as_expressions, mine
from niyet.collocations.query import METHODS, FeatureQuery
from niyet.models.families.diet.features import Featurizer
from niyet.models.families.finetune.model import FinetunedEncoder
from niyet.models.families.rasa.model import RasaPipeline
from niyet.models.families.tfidf_svm import TfidfSvm
from niyet.models.identity import pin
from niyet.models.nn.packing import with_side_inputs
from niyet.models.registry import builtin_family, import_class
from niyet.models.spec import read_model
from niyet.runs.backends.bundles import pack
from niyet.runs.fitting import fit_and_predict
from niyet.runs.plan import make_plan
from niyet.runs.suite import read_suite
from support.command import niyet_here, write
from support.utterances import EXAMPLES, SMALL_DIET, TEXTS, context, write_jsonl

# Both intents have the same words, so only their order tells them apart.
ORDERED = [
    Example(f"{opening} {pair}", intent)
    for opening in ("bugün", "hemen", "lütfen", "yeni", "önce", "ne")
    for pair, intent in (("kart para", "bakiye"), ("para kart", "şifre"))
]
ORDERED_TEXTS = [example.text for example in ORDERED]


def pairs(lexicon):
    return {(pattern.w1, pattern.w2) for pattern in lexicon.patterns}


def mined(texts=TEXTS, **settings):
    return mine(FeatureQuery(**settings), texts, pytest.fail)


def model_file(collocations, name="model.yaml", family="tfidf-svm"):
    return write(name, f"family: {family}\nparams: {{collocations: {collocations}}}")


def identity(path):
    return pin(read_model(str(path)), "cpu").identity


def accuracy(model):
    answers = model.predict_proba(ORDERED_TEXTS).argmax(axis=1)
    return np.mean(answers == context().targets(ORDERED))


@pytest.fixture(params=["tfidf-svm", "frozen", "finetune", "finetune-padded", "diet"])
def family(request, checkpoint):
    name = request.param.removesuffix("-padded")
    encoder = {} if name in ("tfidf-svm", "diet") else {"checkpoint": str(checkpoint())}
    tuning = {"precision": "fp32", "epochs": 4, "tuned_path": name == request.param}
    params = encoder | {"finetune": tuning, "diet": SMALL_DIET | {"epochs": 3}}.get(name, {})

    def fitted(collocations):
        model = import_class(builtin_family(name).target)(**params, collocations=collocations)
        model.fit(EXAMPLES, context(warn=lambda message: None))
        return model

    return fitted


def test_every_family_uses_them_and_saves_them(family):
    write("corpus.txt", "Kartımı iptal et. Bakiyem ne kadar?\n" * 2)
    model = family({"corpus": "corpus.txt"})
    texts = ["kartımı iptal et", "KARTIMI İPTAL ET", "", "ne kadar ne kadar", *TEXTS]
    answers = model.predict_proba(texts)
    alone = np.vstack([model.predict_proba([text]) for text in texts[:4]])
    np.testing.assert_allclose(alone, answers[:4], atol=1e-4)
    model.save(Path("saved"))
    Path("corpus.txt").unlink()
    loaded = type(model).load(Path("saved"))
    np.testing.assert_allclose(loaded.predict_proba(texts), answers, atol=1e-5)
    # With other words in their places, the same weights must answer differently.
    holder = loaded
    for part in ("featurizer", "predictor", "features"):
        holder = vars(holder).get(part, holder)
    assert len(holder.lexicon) == 4
    vars(holder)["lexicon"] = Lexicon("surface", [Pattern("x", f"y{n}", (1,)) for n in range(4)])
    changes = np.abs(np.log(loaded.predict_proba(texts) / answers)).max(axis=1)
    assert changes[0] > 1e-5 > changes[2]


def test_finding_none_changes_nothing(family):
    np.testing.assert_array_equal(
        family({"min_count": 1000}).predict_proba(TEXTS), family(None).predict_proba(TEXTS)
    )


def test_finding_none_is_a_warning():
    warnings = []
    assert not mine(FeatureQuery(method="smadja"), ["iyi günler"], warnings.append)
    assert "smadja found no collocation" in warnings[0]


def test_they_give_a_bag_of_words_the_order():
    scores = []
    for collocations in (None, {}):
        model = TfidfSvm(word_ngrams=(1, 1), char_ngrams=None, collocations=collocations)
        model.fit(ORDERED, context())
        scores.append(accuracy(model))
    assert scores == [0.5, 1]


@pytest.mark.parametrize("micro_batches", [1, 2])
def test_the_joined_vector_reaches_its_own_row_of_a_shuffled_batch(checkpoint, micro_batches):
    # Cut to four pieces, all texts look the same to the encoder.
    examples = [Example(f"ne var {e.text}", e.intent) for e in ORDERED]
    model = FinetunedEncoder(
        checkpoint=str(checkpoint()),
        max_length=4,
        epochs=10,
        batch_size=5,
        head_learning_rate=0.1,
        collocations={},
    )
    model.fit(examples, context(micro_batches=micro_batches))
    answers = model.predict_proba([example.text for example in examples]).argmax(axis=1)
    assert answers.tolist() == context().targets(examples).tolist()


def test_the_joined_layer_equals_a_wider_output_layer(checkpoint):
    model = FinetunedEncoder(checkpoint=str(checkpoint()), epochs=2, collocations={})
    model.fit(ORDERED, context(warn=lambda message: None))
    batch = model.network.collate(model.tokenizer(["kart para"]), [0], 1)
    vector = torch.tensor(model.lexicon.presence(["kart para"]).toarray())
    pooled = model.model.bert(batch.grid[0][:, :4]).pooler_output
    output = model.model.classifier
    wide = torch.cat([output.weight.T, model.network.collocations.weight])
    expected = (torch.cat([pooled, vector], dim=1) @ wide + output.bias).softmax(dim=1)
    assert vector.sum() == 1
    np.testing.assert_allclose(model.predict_proba(["kart para"]), expected.detach(), atol=1e-5)
    marked = with_side_inputs(batch, np.array([[7, 0]]))
    assert (marked.side_inputs.tolist(), marked.targets.tolist()) == ([[7, 0]], [0])


def test_diet_marks_both_words_and_the_sentence_but_not_what_lies_between():
    featurizer = Featurizer({}, [], 1, Lexicon("lemma", [Pattern("kart", "iptal", (2,))]))
    column = featurizer.transform(["lütfen Kartımı hemen İPTAL et"]).matrix[1:, [0]]
    assert column.toarray().ravel().tolist() == [0, 1, 0, 1, 0, 1]


@pytest.mark.parametrize("split", ["cv", "official"])
def test_a_pair_only_in_test_rows_never_becomes_a_feature(monkeypatch, split):
    rows = [{"text": e.text, "intent": e.intent, "split": "train"} for e in EXAMPLES]
    # Equal texts share a fold, so these five are tested together, and trained on in the others.
    rows += [{"text": "mor zürafa", "intent": "bakiye", "split": "test"}] * 5
    rows += [{"text": "mor zürafa", "intent": "bakiye", "split": "dev"}] * 5 * (split != "cv")
    seen, fit = [], TfidfSvm.fit

    def watched(model, examples, given):
        fit(model, examples, given)
        model.predict_proba(["mor zürafa"] * 5)
        trained_on = any(example.text == "mor zürafa" for example in examples)
        seen.append((trained_on, ("mor", "zürafa") in pairs(model.predictor.features.lexicon)))

    monkeypatch.setattr(TfidfSvm, "fit", watched)
    data = write_jsonl(Path("rows.jsonl"), rows)
    suite = read_suite(None, [str(model_file("{top: 0}"))], [str(data)], {"split": split})
    for job in make_plan(suite, None, "cpu", download_weights=False).jobs:
        fit_and_predict(job, lambda *_: None, Path("log"), 1, measure=False, alone=False)
    assert sorted(seen) == [(False, False)] + [(True, True)] * 2 * (split == "cv")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", ["surface", "lemma"])
def test_any_method_gives_features_that_the_training_rows_have(method, unit):
    texts = TEXTS * 3
    lexicon = mined(texts, method=method, unit=unit, top=5)
    assert len(lexicon) == 5
    assert (lexicon.presence(texts).sum(axis=0) >= 2).all()


def test_an_outside_corpus_replaces_the_training_rows_and_is_read_again_when_it_changes():
    corpus = write("corpus.txt", "ne kadar\nmor zürafa\n" * 2)
    assert pairs(mined(corpus=str(corpus))) == {("ne", "kadar")}
    write("corpus.txt", "iptal et\n" * 2)
    assert pairs(mined(corpus=str(corpus))) == {("iptal", "et")}


@pytest.mark.parametrize("corpus", ["news", "news/a.txt"])
def test_an_outside_corpus_counts_by_its_content_and_travels_with_the_model(corpus):
    write("one/news/a.txt", "ne kadar")
    first = identity(model_file(f"{{corpus: {corpus}}}", "one/m.yaml"))
    shutil.move("one", "two")
    assert identity("two/m.yaml") == first
    carried = pack(read_model("two/m.yaml")).unpack(Path("node").resolve())
    assert Path(carried.params["collocations"]["corpus"]).is_relative_to(Path("node").resolve())
    assert pin(carried, "cpu").identity == first
    write("two/news/a.txt", "ne zaman")
    assert identity("two/m.yaml") != first


def test_each_setting_enters_the_key_and_none_changes_nothing():
    plain = identity("tfidf-svm")
    assert identity(model_file("null")) == plain
    assert identity(model_file("{top: 500}")) == identity(model_file("{}"))
    settings = ["{}", "{method: pmi}", "{unit: lemma}", "{top: 9}", "{min_count: 9}"]
    assert len({plain, *(identity(model_file(s)) for s in settings)}) == 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("{metod: pmi}", "collocations.metod: unknown key; did you mean 'method'?"),
        ("{method: ttest}", "did you mean 't-test'?"),
        ("{top: -1}", "collocations.top: should be"),
        ("{pos: ADJ+NOUN}", "pos needs a CoNLL-U corpus"),
        ("true", "expected keys and values"),
        ("{corpus: here.txt}", "params.collocations.corpus: no such file or folder: here.txt"),
        ("{corpus: ../bank.jsonl}", "expected a .txt or .conllu file"),
        ("{corpus: ../bad.conllu}", "bad.conllu: line 1: not CoNLL-U"),
    ],
)
def test_bad_settings_stop_the_run_before_training(bank, settings, message):
    write("here.txt", "not beside the YAML")
    write("bad.conllu", "ne kadar")
    done = niyet_here("run", "--data", bank, "--model", model_file(settings, "a/m.yaml"))
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


WORDS = ["ışık", "IŞIK", "işik", "İş", "iş", "iş'e", "İŞ’E", "e", "e-iş", "1", "1,5", "5"]
GAPS = [" ", " ", " ", ", ", ". ", "-", " - ", "'", "\n", "? ", ",", ":", " 👍 "]


@given(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(GAPS)), max_size=12))
def test_the_expressions_for_rasa_find_what_the_lexicon_does(parts):
    text = "".join(word + gap for word, gap in parts)
    words = ["ışık", "iş", "iş'e", "e", "1", "1,5"]
    for distances in [(1,), (2, 3)]:
        lexicon = Lexicon("surface", [Pattern(a, b, distances) for a in words for b in words])
        found = [n for n, e in enumerate(as_expressions(lexicon, [])) if re.search(e, text)]
        assert found == lexicon.columns(text)


def test_for_rasa_a_lemma_is_its_forms_in_the_training_rows():
    lexicon = Lexicon("lemma", [Pattern("kart", "iptal", (1,))])
    [expression] = as_expressions(lexicon, ["Kartımı sil", "kartlar"])
    texts = ["KARTIMI İPTAL", "kartlar iptal", "kart iptal", "kartını iptal", "kartal iptal"]
    assert [bool(re.search(expression, text)) for text in texts] == [True] * 3 + [False] * 2


@pytest.mark.parametrize("component", ["{name: X}", "{name: RegexFeaturizer, use_regexes: false}"])
def test_a_rasa_pipeline_that_would_ignore_them_is_refused(component):
    config = write("config.yml", f"pipeline: [{component}]")
    with pytest.raises(InputError, match="needs a RegexFeaturizer"):
        RasaPipeline(config=str(config), collocations={}).prepare()


@pytest.mark.slow
def test_real_rasa_learns_from_them_alone(rasa):
    components = ["WhitespaceTokenizer", "RegexFeaturizer", "LogisticRegressionClassifier"]
    config = write("config.yml", f"pipeline: [{', '.join(f'{{name: {c}}}' for c in components)}]")
    with closing(RasaPipeline(config=str(config), collocations={})) as model:
        model.fit(ORDERED, context())
        assert accuracy(model) == 1
        model.save(Path("saved"))
    with closing(RasaPipeline.load(Path("saved"))) as loaded:
        assert loaded.predict_proba(["KART PARA", "PARA KART"]).argmax(axis=1).tolist() == [0, 2]
