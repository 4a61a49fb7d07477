"""`auto` keeps to its budget, on a clock that only the models move."""

import os
import random
import signal
import time
from pathlib import Path

import psutil
import pytest

import niyet
from niyet.data.loading import load_dataset
from niyet.inference.manifest import read_manifest
from niyet.training.budget import parse_duration
from support.command import start_niyet, wait_until
from support.utterances import labelled_texts, write_jsonl

CHEAP = {"skill": 0.5, "seconds_a_row": 0.01}
GOOD = {"skill": 0.75, "seconds_a_row": 0.1}
BEST = {"skill": 0.95, "seconds_a_row": 1, "early": False}


@pytest.fixture
def rows(tmp_path):
    return write_jsonl(tmp_path / "rows.jsonl", labelled_texts({"a": 50, "b": 50, "c": 50}))


def auto(rows, budget):
    return niyet.auto(rows, budget=budget, device="cpu", progress=False)


@pytest.mark.parametrize(
    ("given", "seconds"),
    [
        ("90s", 90),
        ("5m", 300),
        ("1h", 3600),
        ("1m30s", 90),
        ("1,5 MIN", 90),
        ("45", 45),
        (2.5, 2.5),
    ],
)
def test_a_budget_is_read(given, seconds):
    assert parse_duration(given) == seconds


@pytest.mark.parametrize("given", ["", "0s", "-5m", "5x", "30s1m", "inf", "9" * 400, float("nan")])
def test_a_wrong_budget_is_refused(given):
    with pytest.raises(niyet.InputError, match="such as 90s"):
        parse_duration(given)


@pytest.mark.parametrize(
    ("budget", "winner", "scored"),
    [
        (12, "cheap", 150),
        (40, "good", 50),
        (100, "good", 150),
        (330, "best", 50),
        (600, "best", 150),
    ],
)
def test_a_larger_budget_buys_a_better_model_or_more_folds(
    rows, clock, line_up, budget, winner, scored
):
    line_up(cheap=CHEAP, good=GOOD, best=BEST)
    report = auto(rows, budget)
    assert clock.now <= budget
    assert report.model == read_manifest(Path("model")).name == winner
    assert {row.n for row in report.leaderboard.results} == {scored}
    assert ("best" in report.passed_over) == (winner != "best")


LARGER = {"skill": 0.95, "seconds_a_row": 0.4, "early": False, "smaller": "good"}


def test_the_larger_encoder_is_not_started_unless_the_smaller_ones_pace_leaves_it_time(
    rows, clock, line_up, fits
):
    line_up(good=GOOD, larger=LARGER)
    report = auto(rows, 200)
    assert (report.model, {fit["skill"] for fit in fits()}) == ("good", {0.75})
    assert "A larger budget would try the larger encoder" in " ".join(report.summary.split())


def test_with_time_the_larger_encoder_runs_last_and_both_costs_are_given(
    rows, clock, line_up, fits
):
    line_up(good=GOOD, larger=LARGER)
    report = auto(rows, 300)
    assert [fit["skill"] for fit in fits()] == [0.75] * 3 + [0.95] * 4
    said = " ".join(report.summary.split())
    assert report.model == "larger" and clock.now <= 300
    assert "It takes" in said and "good would take" in said


def test_a_job_is_stopped_once_its_pace_shows_that_it_would_overrun(rows, clock, line_up):
    line_up(cheap=CHEAP, good=GOOD, best=BEST)
    report = auto(rows, 200)
    assert report.passed_over == {"best": "there was not enough time left"}
    assert 3 + 30 + 15 < clock.now < 70


def test_a_machine_that_gets_busy_in_the_final_fit_still_saves_a_model_in_time(
    rows, clock, line_up
):
    line_up(cheap=CHEAP, good=GOOD)
    clock.slowness = lambda now: 5 if now > 33 else 1
    report = auto(rows, 60)
    assert clock.now <= 60
    assert report.model == read_manifest(Path("model")).name == "cheap"
    assert report.score == pytest.approx(0.5, abs=0.1)
    assert "behind good" in " ".join(report.summary.split())


def test_a_budget_too_small_for_anything_saves_the_cheapest_and_says_so(rows, clock, line_up, fits):
    line_up(cheap=CHEAP, good=GOOD)
    report = auto(rows, "1s")
    assert [(fit["skill"], len(fit["texts"])) for fit in fits()] == [(0.5, 150)]
    assert (report.model, report.score, report.page) == ("cheap", None, None)
    assert "A budget of 1.0 s was too small" in report.summary


def test_a_download_is_not_counted(rows, clock, line_up, monkeypatch):
    def slow_download(spec, device):
        clock.now += 1000
        return pin(spec, device)

    pin = niyet.training.selection.pin
    monkeypatch.setattr("niyet.training.selection.pin", slow_download)
    line_up(cheap=CHEAP, good=GOOD)
    report = auto(rows, 100)
    assert (report.model, report.seconds) == ("good", pytest.approx(48))


def test_a_second_run_reuses_the_folds_and_goes_further(rows, clock, line_up, fits):
    line_up(cheap=CHEAP, good=GOOD)
    assert auto(rows, 40).leaderboard.results[0].n == 50
    assert auto(rows, 45).leaderboard.results[0].n == 150
    assert [len(fit["texts"]) for fit in fits() if fit["skill"] == 0.75] == [
        100,
        150,
        100,
        100,
        150,
    ]
    assert niyet.mistakes("model-results", "good", rows).n == 150


def test_with_many_rows_a_better_model_comes_before_more_folds(tmp_path, clock, line_up, fits):
    line_up(cheap=CHEAP, best=BEST | {"seconds_a_row": 0.05})
    auto(write_jsonl(tmp_path / "many.jsonl", labelled_texts({"a": 1500, "b": 1500})), 350)
    assert [fit["skill"] for fit in fits()][:3] == [0.5, 0.5, 0.95], "a sample comes first"


def test_rows_that_there_is_no_time_for_are_left_out_and_counted(tmp_path, clock, line_up):
    line_up(cheap=CHEAP)
    sizes = {"a": 4000, "b": 2000, "rare": 1}
    report = auto(write_jsonl(tmp_path / "many.jsonl", labelled_texts(sizes)), 60)
    assert clock.now <= 60
    assert read_manifest(report.out).labels == list(sizes)
    assert report.score == pytest.approx(0.5, abs=0.1)
    assert "only 1,501 of 6,001 rows" in " ".join(report.summary.split())


def test_torch_is_not_imported_for_a_model_that_has_no_time_to_start(
    rows, clock, line_up, monkeypatch
):
    def slow(real):
        return lambda *args, **options: (time.sleep(10), real(*args, **options))[1]

    line_up(tfidf_svm=None, good=GOOD)
    monkeypatch.setattr("niyet.training.auto.load_dataset", slow(load_dataset))
    monkeypatch.setattr("niyet.training.selection.resolve_device", slow(str))
    assert auto(write_jsonl(rows), 19.5).model == "tfidf-svm"
    assert clock.now == 10


def test_nothing_slow_is_tried_after_a_flawless_model(rows, clock, line_up):
    line_up(cheap={"skill": 1}, best=BEST)
    assert auto(rows, "1h").passed_over == {"best": "cheap made no mistake to improve on"}


@pytest.mark.slow
def test_a_worker_that_never_reports_is_killed(rows, real_workers, line_up, fits):
    line_up(cheap={"skill": 0.5}, stuck={"skill": 0.9, "seconds_a_row": 100, "silent": True})
    report = auto(rows, 40)
    assert (report.model, list(report.passed_over)) == ("cheap", ["stuck"])
    processes = {fit["skill"]: fit["pid"] for fit in fits()}
    assert len({fit["pid"] for fit in fits()}) == len(processes) == 2, "a process for each model"
    wait_until(lambda: not any(map(is_running, processes.values())))


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
def test_ctrl_c_keeps_the_earlier_model_and_the_finished_jobs(bank):
    niyet.train("tfidf-svm", bank, "model", threshold=0.25, progress=False)
    earlier = Path("model/manifest.json").read_bytes()
    with start_niyet("auto", bank, "--budget", "1h", HF_HUB_OFFLINE="1") as process:
        wait_until(lambda: list(Path().glob("model-results/jobs/*.parquet")))
        os.killpg(process.pid, signal.SIGINT)
        errors = process.stderr.read()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert Path("model/manifest.json").read_bytes() == earlier
    assert not list(Path().glob(".model*"))
    report = niyet.run(data=bank, models="tfidf-svm", out="model-results", dry_run=True)
    assert report.jobs[0].status == "reused"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20))
def test_the_budget_holds_whatever_the_models_take(rows, clock, line_up, seed):
    chance = random.Random(seed)
    good, best = ({"seconds_a_row": 10 ** chance.uniform(-2, 0)} for _ in range(2))
    line_up(cheap=CHEAP, good=GOOD | good, best=BEST | best)
    budget = round(10 ** chance.uniform(0.7, 2.5), 1)
    assert auto(rows, budget).score
    assert clock.now <= budget
