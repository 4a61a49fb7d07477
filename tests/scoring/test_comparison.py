"""`compare` over several datasets and pairs, and the cascade."""

import json
from pathlib import Path
from statistics import fmean

import numpy as np
import pyarrow as pa
import pytest

import niyet
from niyet.results.predictions import PREDICTIONS
from niyet.results.schema import JobResult
from support.command import niyet_here
from support.results import Simulated, first_choices
from support.submissions import refusal


def set_column(data, model, name, value_of):
    [entry] = [entry for entry in data.store.entries() if entry.model == model]
    for job in map(data.store.job, entry.jobs[0]):
        rows = [row | {name: value_of(row)} for row in job.predictions.to_pylist()]
        data.store.save_job(JobResult(job.record, pa.Table.from_pylist(rows, PREDICTIONS)))


@pytest.fixture
def suite():
    for data in (Simulated("one", 150), Simulated("two", 300), Simulated("w", model_written=True)):
        for model, skill in (("a", 0.7), ("a+c", 0.8), ("b", 0.6), ("b+c", 0.6)):
            data.add(model, skill)


def test_the_mean_is_the_leaderboards_unless_datasets_are_picked(suite):
    found = niyet.compare("results", "a+c", "a")
    [mean] = found.means
    [row] = [row for row in niyet.leaderboard(baseline="a").means if row.model == "a+c"]
    gain = row.gains["weighted_f1"]
    assert (len(found), mean.datasets) == (3, ["one", "two"])
    assert (mean.difference, mean.interval) == (gain.value, gain.interval)
    picked = niyet.compare("results", "a+c", "a", datasets=["w", "one"])
    assert [one.dataset for one in picked] == picked.means[0].datasets == ["w", "one"]
    assert picked.means[0].difference == pytest.approx(fmean(one.difference for one in picked))


def test_a_mean_of_datasets_that_share_rows_is_no_surer_than_they_are():
    for data in (Simulated("whole"), Simulated("sample", 300)):
        for model, skill in (("a", 0.8), ("b", 0.7)):
            data.add(model, skill, drawn_from="whole" if data.name == "sample" else None)
    assert not niyet.compare("results", "a", "b").means
    found = niyet.compare("results", "a", "b", datasets=["whole", "sample"])
    widths = [one.interval[1] - one.interval[0] for one in [*found, *found.means]]
    assert widths[2] == pytest.approx(fmean(widths[:2]))


def test_several_pairs_make_one_latex_table(suite):
    done = niyet_here("compare", "results", "a+c", "a", "b+c", "b", "--output", "t.tex")
    text = Path("t.tex").read_text()
    assert (done.returncode, text.count(r"\begin{tabular}")) == (0, 1)
    rows = [line.split(" & ")[:3] for line in text.splitlines() if "+c & " in line]
    datasets = ["one", "two", "w (model-written)", "Mean"]
    assert rows == [[f"{m}+c", m, dataset] for m in "ab" for dataset in datasets]
    assert text == niyet.render(niyet.compare("results", ["a+c", "b+c"], ["a", "b"]), "latex")
    shown = json.loads(niyet_here("compare", "results", "a", "b", "--format", "json").stdout)
    assert shown["means"][0]["datasets"] == ["one", "two"]


def test_a_dataset_in_place_of_a_model_or_one_that_a_model_lacks_is_refused(suite):
    assert "datasets by --dataset" in refusal("compare", "results", "a", "b", "one")
    Simulated("only").add("a", 0.5)
    flags = ("--dataset", "one", "--dataset", "only")
    assert "on only" in refusal("compare", "results", "a", "b", *flags)


@pytest.mark.parametrize("order", [("small", "llm"), ("llm", "small")])
def test_the_cascade_hands_on_the_least_sure_rows_at_their_own_price(order):
    data = Simulated(rows=300)
    gold, own, sure = first_choices(small := data.add("small", 0.7, latency=50))
    _, other, _ = first_choices(data.add("llm", 0.95, latency=10, hardware="elsewhere"))
    set_column(data, "llm", "price", lambda row: int(row["row_id"]) / 1e6)
    prices = np.array(small["row_id"].to_pylist(), dtype=float) / 1e6
    [found] = niyet.compare("results", *order, metric="accuracy")
    assert (found.cascade.first, found.cascade.second) == ("small", "llm")
    for point, fraction in zip(found.cascade.points, (0, 0.05, 0.1, 0.2, 1), strict=True):
        handed = np.argsort(np.argsort(sure)) < round(300 * fraction)
        assert point.score == pytest.approx((np.where(handed, other, own) == gold).mean())
        assert point.price_per_1000 == pytest.approx(1000 * (prices * handed).mean())
    assert [point.latency_ms for point in found.cascade.points] == [50, 50.5, 51, 52, 10]
    assert "$0.149" in niyet_here("compare", "results", *order).stdout


def test_without_prices_the_quicker_model_goes_first_and_needs_confidences():
    data = Simulated(rows=60)
    data.add("slow", 0.9, latency=9, seeds=[0.8])
    data.add("quick", 0.7)
    [found] = niyet.compare("results", "slow", "quick")
    assert found.cascade.first == "quick"
    assert {point.price_per_1000 for point in found.cascade.points} == {None}
    set_column(data, "quick", "probabilities", lambda row: None)
    assert "quick gave no confidences" in niyet_here("compare", "results", "slow", "quick").stdout


def test_latencies_from_different_hardware_are_not_added():
    data = Simulated(rows=60)
    data.add("quick", 0.7, latency=2)
    data.add("near", 0.9, latency=10)
    data.add("far", 0.9, latency=10, hardware="elsewhere")
    near, far = (niyet.compare("results", "quick", other)[0].cascade for other in ("near", "far"))
    assert [point.latency_ms for point in near.points] == [2, 2.5, 3, 4, 10]
    assert {point.latency_ms for point in far.points} == {None}
    shown = niyet_here("compare", "results", "quick", "far").stdout
    assert "quick and far ran on different hardware" in shown
    assert "Latency" not in shown


def test_an_llms_price_follows_its_last_runs_rates():
    data = Simulated(rows=60)
    for rates, price in (({"input": 2, "output": 10}, 0.25), (None, None)):
        data.add("llm", 0.9, family="llm", params={"price": rates})
        for name, value in {"input_tokens": 100, "output_tokens": 5, "price": 7.0}.items():
            set_column(data, "llm", name, lambda row, value=value: value)
        assert niyet.leaderboard().results[0].usage.price_per_1000 == pytest.approx(price)
