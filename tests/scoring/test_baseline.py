import csv
import json
from pathlib import Path

import pytest

import niyet
from support.command import NOISY, write
from support.results import Simulated
from support.utterances import labelled_texts, write_jsonl


@pytest.fixture
def board():
    for data in (Simulated("bank"), Simulated("shop")):
        data.add("new", 0.9)
        data.add("today", 0.8)
        data.add("worse", 0.5)
    Simulated("fresh", model_written=True).add("new", 0.9)
    return niyet.leaderboard(baseline="today")


def test_a_gain_is_the_difference_that_compare_gives(board):
    gains = {(row.model, row.dataset): row.gains for row in board.results}
    for model in ("new", "worse"):
        for pair in niyet.compare("results", model, "today", metric="macro_f1"):
            gain = gains[model, pair.dataset]["macro_f1"]
            assert (gain.value, gain.interval) == (pair.difference, pair.interval)
    assert gains["today", "bank"] == gains["new", "fresh"] == {}
    each = [gains["new", name]["accuracy"] for name in ("bank", "shop")]
    mean = board.means[0].gains["accuracy"]
    assert mean.value == pytest.approx((each[0].value + each[1].value) / 2)
    assert mean.interval[1] - mean.value < min(one.interval[1] - one.value for one in each)


def test_gains_are_in_every_format(board):
    gain = board.results[0].gains["weighted_f1"]
    value, low, high = (f"{100 * number:+.1f}" for number in (gain.value, *gain.interval))
    for format in ("table", "summary", "markdown", "latex"):
        assert f"{value} ({low} to {high})" in niyet.render(board, format)
    assert "The baseline, today, has no score here" in niyet.render(board)
    content = json.loads(niyet.render(board, "json"))
    assert content["baseline"] == "today"
    assert content["results"][0]["gains"]["weighted_f1"]["interval"] == list(gain.interval)
    row = next(csv.DictReader(niyet.render(board, "csv").splitlines()))
    assert (row["baseline"], float(row["gain_low"])) == ("today", gain.interval[0])


def test_the_baseline_joins_the_picked_models_and_a_lucky_gain_is_called_one(board):
    picked = niyet.leaderboard(models="worse", baseline="today")
    assert {row.model for row in picked.results} == {"today", "worse"}
    assert "No model scores above the baseline, today." in niyet.render(picked)
    assert "may be luck" not in niyet.render(board)
    Simulated("bank").add("twin", 0.803, like="today")
    assert "which may be luck." in niyet.render(niyet.leaderboard(models="twin", baseline="today"))


@pytest.mark.parametrize(
    ("baseline", "names"), [("old", ["config", "config-baseline"]), ("old/../new", ["config"])]
)
def test_a_baseline_in_a_file_of_the_same_name_runs_unless_it_is_the_same_model(baseline, names):
    for folder, skill in {"new": 1, "old": 0.5}.items():
        write(f"{folder}/config.yml", json.dumps({"family": NOISY, "params": {"skill": skill}}))
    data = write_jsonl(Path("d.jsonl"), labelled_texts({"alpha": 30, "beta": 30}))
    report = niyet.run(data=data, models="new/config.yml", baseline=f"{baseline}/config.yml")
    results = report.leaderboard.results
    assert ([row.model for row in results], report.leaderboard.baseline) == (names, names[-1])
    assert [row.scores["accuracy"] == 1 for row in results] == [name == "config" for name in names]
