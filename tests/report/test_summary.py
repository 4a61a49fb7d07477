import pytest
from rich.cells import cell_len

import niyet
from niyet.results.groups import Credit
from niyet.results.loading import ResultSource, gather
from niyet.scoring.leaderboard import build_leaderboard
from support.command import PRIOR, niyet_here
from support.results import Simulated

SVM = "tfidf-svm"


def test_run_prints_the_ranking_and_the_verdict_and_details_prints_the_rest(bank):
    command = ["run", "--data", bank, "--model", "tfidf-svm", "--model", PRIOR, "--retype=plain"]
    short, full = niyet_here(*command).stdout, niyet_here(*command, "--details").stdout
    assert "tfidf-svm is clearly ahead of" in short
    assert short.count("\n--") == 2  # one table's rule, and the line on --details
    assert "perturbations and fallback thresholds." in short
    assert full == niyet.render(niyet.leaderboard())
    assert "No diacritics" in full


@pytest.mark.parametrize("name", ["m", "x" * 40, "ş" * 200, "模型" * 40, "\x1b[2J " * 20])
def test_the_summary_fits_100_columns_and_cuts_no_name(name):
    for data in (Simulated(name), Simulated("other")):
        data.add(name, 0.9, span_skill=0.5, seeds=[0.88], hardware="A long name " * 9)
        data.add(f"{name}2", 0.9, like=name)
        data.add("old", 0.5)
    text = niyet.render(niyet.leaderboard(baseline="old"), "summary")
    assert max(map(cell_len, text.splitlines())) <= 100
    assert "\x1b" not in text
    assert all(header in text for header in ("Weighted F1", "Gain", "Latency"))
    table = text.partition("\nRank")[2].partition("  old")[0]
    assert table.count("ş") + table.count("模") == 2 * (name.count("ş") + name.count("模"))


def test_tables_without_a_status_column_name_what_is_self_reported():
    data = Simulated()
    data.add("llm", 0.9, hardware=None)
    source = ResultSource(data.store, Credit("self-reported"))
    board = build_leaderboard(*gather([source]))
    for format in ("summary", "markdown"):
        assert "Self-reported: llm." in niyet.render(board, format)


def test_a_baseline_is_one_of_the_run_or_of_the_folder_or_else_is_run_too(bank):
    def gains(**given):
        report = niyet.run(data=bank, progress=False, **given)
        gaining = {result.model for result in report.leaderboard.results if result.gains}
        return report.leaderboard.baseline, {job.model for job in report.jobs}, gaining

    assert gains(models=SVM, baseline=PRIOR) == ("Prior", {SVM, "Prior"}, {SVM})
    assert gains(models=SVM, baseline="Prior") == ("Prior", {SVM}, {SVM})
    assert gains(models=SVM, baseline=SVM) == (SVM, {SVM}, {"Prior"})
    assert gains(models=PRIOR, baseline=PRIOR) == ("Prior", {"Prior"}, {SVM})
    done = niyet_here("run", "--data", bank, "--model", "tfidf-svm", "--baseline", "Priorr")
    assert done.returncode == 2
    assert "unknown baseline 'Priorr'; did you mean" in done.stderr
    assert len(niyet.leaderboard().results) == 2
