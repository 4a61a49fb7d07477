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


def test_the_demo_ranks_three_models_far_above_chance():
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
