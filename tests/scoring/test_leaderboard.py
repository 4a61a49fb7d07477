from pathlib import Path
from statistics import fmean, median

import pyarrow.parquet as pq
import pytest
from sklearn.metrics import f1_score, matthews_corrcoef

import niyet
from niyet import InputError
from niyet.api.results import FORMATS
from niyet.report.leaderboard.notes import leaderboard_notes
from niyet.results.groups import Credit
from niyet.results.loading import ResultSource, gather
from niyet.results.store import Store
from niyet.scoring.leaderboard import build_leaderboard
from support.command import NOISY, write
from support.utterances import labelled_texts, write_jsonl

METRIC_SCRIPT = """
import datasets
import evaluate
from sklearn.metrics import matthews_corrcoef

class Mcc(evaluate.Metric):
    def _info(self):
        columns = {name: datasets.Value("int32") for name in ("predictions", "references")}
        return evaluate.MetricInfo("", "", datasets.Features(columns))

    def _compute(self, predictions, references, scale):
        return {"value": scale * matthews_corrcoef(references, predictions), "note": "text"}
"""


def noisy(name, skill, salt=0):
    return write(f"{name}.yaml", f"family: {NOISY}\nparams: {{skill: {skill}, salt: {salt}}}")


def data(name, **sizes):
    return write_jsonl(Path(f"{name}.jsonl"), labelled_texts(sizes or {"a": 200, "b": 40, "c": 7}))


def stored(jobs):
    rows = [r for job in jobs for r in pq.read_table(f"results/jobs/{job.key}.parquet").to_pylist()]
    return [row["gold"] for row in rows], [row["labels"][0] for row in rows]


def test_every_f1_recomputes_from_the_stored_predictions():
    report = niyet.run(data=data("skewed"), models=noisy("m", 0.7))
    [result] = report.leaderboard.results
    for average in ("macro", "weighted"):
        pooled = f1_score(*stored(report.jobs), average=average)
        folds = [f1_score(*stored([job]), average=average) for job in report.jobs]
        assert result.scores[f"{average}_f1"] == pytest.approx(pooled)
        assert [fold[f"{average}_f1"] for fold in result.folds] == pytest.approx(folds)
        assert pooled != pytest.approx(fmean(folds))


def test_seeds_add_up_over_runs_into_a_median_and_a_spread():
    jobs = [niyet.run(data=data("d"), models=noisy("m", 0.7), seeds=seed).jobs for seed in range(3)]
    each = [f1_score(*stored(one), average="weighted") for one in jobs]
    [result] = niyet.leaderboard().results
    assert result.seeds == [0, 1, 2]
    assert result.scores["weighted_f1"] == pytest.approx(median(each))
    assert result.spread["weighted_f1"] == pytest.approx((min(each), max(each)))


def test_one_model_with_two_seeds_shares_a_rank_above_a_worse_one():
    for name, skill, seed in (("first", 0.85, 0), ("second", 0.85, 1), ("worse", 0.5, 0)):
        niyet.run(data=data("d"), models=noisy(name, skill), seeds=seed)
    results = niyet.leaderboard().results
    assert results[0].scores != results[1].scores
    assert {r.model: r.rank for r in results} == {"first": 1, "second": 1, "worse": 3}
    [close], [clear] = (niyet.compare("results", "first", other) for other in ("second", "worse"))
    assert close.interval[0] < 0 < close.interval[1]
    assert 0 < clear.interval[0] < clear.difference == clear.score_a - clear.score_b
    with pytest.raises(InputError, match="did you mean 'first'"):
        niyet.compare("results", "frist", "worse")


def test_the_mean_is_plain_needs_every_dataset_and_keeps_model_written_sets_apart():
    human = [data("big"), data("small", a=9, b=9)]
    written = [
        write(f"{name}.yaml", f"model_written: true\nfiles: [{data(name, a=size, b=size)}]")
        for name, size in (("x", 12), ("y", 15))
    ]
    niyet.run(data=[*human, *written], models=noisy("all", 0.7))
    niyet.run(data=human[0], models=noisy("some", 1.0))
    board = niyet.leaderboard(metric="accuracy")
    accuracy = {r.dataset: r.scores["accuracy"] for r in board.results if r.model == "all"}
    assert [(m.model, m.datasets, m.model_written) for m in board.means] == [
        ("all", ["big", "small"], False),
        ("all", ["x", "y"], True),
    ]
    assert board.means[0].scores["accuracy"] == (accuracy["big"] + accuracy["small"]) / 2


def test_a_model_run_with_other_settings_has_no_mean_and_is_told_why():
    niyet.run(data=[data("one"), data("two", a=9, b=9)], models=noisy("same", 0.7))
    niyet.run(data="one.jsonl", models=[noisy("mixed", 0.7), noisy("some", 0.7)])
    niyet.run(data="two.jsonl", models=noisy("mixed", 0.7, salt=1))
    board = niyet.leaderboard()
    assert [mean.model for mean in board.means] == ["same"]
    assert [note for note in leaderboard_notes(board) if "No mean" in note] == [
        "No mean for mixed over one, two: its runs differ in salt."
    ]


def test_changed_settings_replace_a_row_and_lose_nothing():
    niyet.run(data=data("d"), models=noisy("m", 0.5))
    niyet.run(data=data("d"), models=noisy("m", 1.0))
    assert [r.scores["accuracy"] for r in niyet.leaderboard().results] == [1]
    new, old = niyet.leaderboard(superseded=True).results
    assert niyet.compare("results", new.model, old.model)[0].difference > 0.3


def test_other_folds_get_another_column():
    niyet.run(data=data("d"), models=noisy("first", 0.9))
    niyet.run(data=data("d"), models=noisy("second", 0.5), fold_seed=1)
    board = niyet.leaderboard()
    assert len({result.dataset for result in board.results}) == 2
    assert ([result.rank for result in board.results], board.means) == ([1, 1], [])


def test_an_evaluate_metric_by_path_is_added_without_retraining(tmp_path, monkeypatch):
    for setting in ("HF_MODULES_CACHE", "HF_METRICS_CACHE"):
        monkeypatch.setattr(f"evaluate.config.{setting}", str(tmp_path / setting))
    monkeypatch.setattr("evaluate.config.HF_EVALUATE_OFFLINE", True)
    script = write("mcc.py", METRIC_SCRIPT)
    base = f"models: [{noisy('m', 0.7)}]\ndatasets: [{data('d')}]\n"
    niyet.run(write("suite.yaml", base))
    for metrics, message in (("mcc.py", "failed.*scale"), ("macro_f2", "did you mean 'macro_f1'")):
        with pytest.raises(InputError, match=rf"suite.yaml: metrics\[0\]: .*{message}"):
            niyet.run(write("suite.yaml", f"{base}metrics: [{metrics}]"))
    metrics = "metrics: [accuracy, {metric: mcc.py, params: {scale: 2}}]"
    report = niyet.run(write("suite.yaml", base + metrics))
    assert {job.status for job in report.jobs} == {"reused"}
    script.unlink()
    [result] = niyet.leaderboard().results
    assert result.scores["mcc"] == pytest.approx(2 * matthews_corrcoef(*stored(report.jobs)))


def test_evaluate_is_offline_where_the_hub_is(no_hub, monkeypatch):
    import evaluate

    def load(name):
        raise ConnectionError(f"offline is {evaluate.config.HF_EVALUATE_OFFLINE}")

    monkeypatch.setattr(evaluate.config, "HF_EVALUATE_OFFLINE", False)
    monkeypatch.setattr(evaluate, "load", load)
    with pytest.raises(InputError, match="offline is True"):
        niyet.run(write("s.yaml", f"models: {NOISY}\ndatasets: {data('d')}\nmetrics: [mcc]"))


def test_folders_are_ranked_together_each_with_its_credit():
    for out, skill, fold_seed in (("a", 0.95, 0), ("b", 0.5, 0), ("c", 0.5, 0), ("d", 0.7, 1)):
        niyet.run(data=data("d"), models=noisy("m", skill), out=out, fold_seed=fold_seed)
    sources = [
        ResultSource(Store(Path(out)), Credit("submitted", f"team {out}", "news")) for out in "abcd"
    ]
    board = build_leaderboard(*gather(sources), metric="accuracy")
    together = [result for result in board.results if result.dataset == "d"]
    assert {r.author: r.rank for r in together} == {"team a": 1, "team b": 2, "team c": 2}
    assert len({result.model for result in together}) == 3
    for format in set(FORMATS) - {"summary"}:
        text = niyet.render(board, format, details=format in ("markdown", "latex"))
        assert all(word in text for word in ("submitted", "team d", "news"))
