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


def fitted_on_ten_rows_an_intent(name, every_intent=1, every_dev_row=1):
    """With its accuracy on the dev part, so that no change is ever tried against the test part."""
    rows = niyet.load_dataset("massive-tr-10shot").rows
    labels = sorted({row.intent for row in rows})[::every_intent]
    rows = [row for row in rows if row.intent in labels]
    train, dev = ([row for row in rows if row.split == part] for part in ("train", "dev"))
    dev, spec, context = dev[::every_dev_row], read_model(name), niyet.Context(labels=labels)
    model = spec.load_class()(**spec.params)
    model.fit(train, context)
    chances = model.predict_proba([row.text for row in dev])
    return model, (chances.argmax(1) == context.targets(dev)).mean()


def test_instant_beats_the_svm_with_ten_rows_an_intent(real_data):
    folder_of("niyet-instant")
    _, baseline = fitted_on_ten_rows_an_intent("tfidf-svm", every_dev_row=2)
    model, accuracy = fitted_on_ten_rows_an_intent("niyet-instant", every_dev_row=2)
    assert accuracy > baseline + 0.08
    assert model.predict_entities(["yarın sabah yedide beni uyandır"])[0]


def test_small_with_ten_rows_of_fifteen_intents(real_data):
    folder_of("niyet-small")
    model, accuracy = fitted_on_ten_rows_an_intent("niyet-small", every_intent=4)
    assert accuracy > 0.73  # measured 0.763, and 0.620 for tfidf-svm
    assert model.predict_entities(["yarın sabah yedide beni uyandır"])[0]


def test_diet_fast_on_xsid_with_its_slots(real_data):
    [result] = niyet.run(data="xsid-tr", models="diet-fast").leaderboard.results
    assert result.scores["weighted_f1"] > 0.93  # measured 0.956
    assert result.scores["span_f1"] > 0.5  # measured 0.513


def test_diet_with_real_dense_features():
    folder_of("diet-minilm")
    suite = write(
        "s.yaml", "models: [{model: diet-minilm, params: {epochs: 25}}]\ndatasets: bnkd-mini"
    )
    [result] = niyet.run(suite).leaderboard.results
    assert result.scores["accuracy"] > 0.49  # measured 0.54, and 0.41 without the dense features
