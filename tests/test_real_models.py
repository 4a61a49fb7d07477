"""Real checkpoints and real data. Each test skips where it can't have them."""

import pytest

import niyet
from niyet.models.nn.checkpoints import checkpoint_folder
from niyet.models.spec import read_model
from support.command import write
from support.equivalence import assert_same_logits_and_gradients

pytestmark = pytest.mark.slow


def folder_of(model):
    try:
        return checkpoint_folder(read_model(model).params["checkpoint"], None)
    except niyet.UnavailableError as error:
        pytest.skip(str(error))


@pytest.mark.parametrize("model", ["minilm", "mbert", "distilmbert", "albert-en", "xlm-r"])
def test_the_packed_network_is_the_same_model(model):
    assert_same_logits_and_gradients(folder_of(model), tolerance=5e-4)


def test_the_quick_suite_ranks_three_models_far_above_chance():
    folder_of("minilm")
    report = niyet.run("quick")
    assert not report.skipped
    accuracies = [result.scores["accuracy"] for result in report.leaderboard.results]
    assert len(accuracies) == 3
    assert min(accuracies) > 0.5


def test_tfidf_on_massives_official_split(real_data):
    [result] = niyet.run(
        data="massive-tr", models="tfidf-svm", split="official"
    ).leaderboard.results
    assert result.n == 2974
    assert result.scores["accuracy"] >= 0.83


def test_instant_beats_the_svm_with_ten_rows_an_intent(real_data):
    """On the dev part, so that no change is ever tried against the test part."""
    folder_of("niyet-instant")
    rows = niyet.load_dataset("massive-tr-10shot").rows
    train, dev = ([row for row in rows if row.split == part] for part in ("train", "dev"))
    dev, labels = dev[::2], sorted({row.intent for row in rows})
    right = {}
    for name in ("tfidf-svm", "niyet-instant"):
        spec, context = read_model(name), niyet.Context(labels=labels)
        model = spec.load_class()(**spec.params)
        model.fit(train, context)
        chances = model.predict_proba([row.text for row in dev])
        right[name] = chances.argmax(1) == context.targets(dev)
    assert right["niyet-instant"].mean() > right["tfidf-svm"].mean() + 0.08
    assert model.predict_entities(["yarın sabah yedide beni uyandır"])[0]


def test_diet_fast_on_xsid_with_its_slots(real_data):
    [result] = niyet.run(data="xsid-tr", models="diet-fast").leaderboard.results
    assert result.scores["weighted_f1"] > 0.9
    assert result.scores["span_f1"] > 0.45


def test_diet_with_real_dense_features():
    folder_of("diet-minilm")
    suite = write(
        "s.yaml", "models: [{model: diet-minilm, params: {epochs: 25}}]\ndatasets: bnkd-mini"
    )
    assert niyet.run(suite).leaderboard.results[0].scores["accuracy"] > 0.3
