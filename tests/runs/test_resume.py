import json
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest

import niyet
from niyet import Example, InputError
from niyet.results.store import Store
from support.command import FAULTY, PRIOR, niyet_here, niyet_process, predictions, write
from support.toy_models import Faulty, Prior
from support.utterances import EXAMPLES, TEXTS, write_jsonl


def statuses(**options):
    return [
        job.status for job in niyet.run(**{"data": "bank.jsonl", "models": PRIOR, **options}).jobs
    ]


@pytest.fixture(autouse=True)
def fresh(bank):
    Prior.fits, Faulty.calls = [], 0


def test_finished_jobs_are_never_run_again():
    assert statuses() == ["trained"] * 3
    assert statuses(models=[PRIOR, "tfidf-svm"], dry_run=True) == ["reused"] * 3 + ["pending"] * 3
    assert statuses(models=[PRIOR, "tfidf-svm"]) == ["reused"] * 3 + ["trained"] * 3
    assert len(Prior.fits) == 3


@pytest.mark.parametrize(("fault", "status"), [("SIGKILL", -9), ("SIGINT", 130)])
def test_a_run_stopped_in_fold_three_resumes_with_fold_three(fault, status):
    command = ["run", "--data", "bank.jsonl", "--model", FAULTY, "--device", "cpu"]
    stopped = niyet_process(*command, FAULT=fault, FAULT_ON="3")
    assert stopped.returncode == status
    assert ("to resume" in stopped.stderr) == (fault == "SIGINT")
    board = niyet.leaderboard()
    assert not board.results
    assert "Faulty on bank, with 2 of 3 jobs finished" in niyet.render(board)
    assert niyet_process(*command).returncode == 0
    assert len(Path("fits.log").read_text().split()) == 4
    assert niyet.leaderboard().results[0].n == len(EXAMPLES)


@pytest.mark.slow
def test_new_processes_give_identical_folds_and_predictions(checkpoint):
    source = f"params: {{checkpoint: {checkpoint()}"
    write("tuned.yaml", f"family: finetune\n{source}, epochs: 2}}")
    write("frozen.yaml", f"family: frozen\n{source}}}")
    write("s.yaml", "models: [tfidf-svm, tuned.yaml, frozen.yaml]\ndatasets: bank.jsonl\nfolds: 2")
    for out in "12":
        done = niyet_process("run", "s.yaml", "--out", out, "--device", "cpu", PYTHONHASHSEED=out)
        assert done.returncode == 0, done.stderr
    assert len(predictions("1")) == 6
    assert predictions("1") == predictions("2")
    first, second = (next(Path(out).glob("folds/*")).read_text() for out in "12")
    assert first == second


def test_the_seed_changes_the_model_and_not_the_folds(checkpoint):
    model = write("m.yaml", f"family: finetune\nparams: {{checkpoint: {checkpoint()}, epochs: 1}}")
    jobs = niyet.run(data="bank.jsonl", models=model, seeds=[0, 1]).jobs
    first, second = (Store(Path("results")).job(jobs[i].key).predictions for i in (0, 3))
    assert first["row_id"] == second["row_id"]
    assert first["gold_probability"] != second["gold_probability"]


def test_an_edited_row_makes_new_jobs_that_never_share_a_column_with_the_old(bank):
    statuses(models=[PRIOR, "tfidf-svm"])
    write_jsonl(bank, [Example("kartı sil", "kart_iptal"), *EXAMPLES[1:]])
    assert statuses() == ["trained"] * 3
    columns = {result.model: result.dataset for result in niyet.leaderboard().results}
    assert columns["Prior"] == "bank"
    assert columns["tfidf-svm"].startswith("bank@")
    assert niyet.leaderboard().superseded == 1
    assert len(niyet.leaderboard(superseded=True).results) == 3
    with pytest.raises(InputError, match="same rows and folds"):
        niyet.compare("results", "Prior", "tfidf-svm")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("raise", "RuntimeError: the kettle boiled over"),
        ("exit", "SystemExit"),
        ("shape", "a column per context.labels"),
        ("nan", "add up to 1"),
        ("logits", "add up to 1"),
    ],
)
def test_a_failed_job_stops_no_other_and_its_model_is_not_ranked(monkeypatch, fault, reason):
    monkeypatch.setenv("FAULT", fault)
    monkeypatch.setenv("FAULT_ON", "2")
    done = niyet_here("run", "--data", "bank.jsonl", "--model", FAULTY, "--model", PRIOR)
    assert done.returncode == 1
    assert "failed: Faulty on bank fold 2" in done.stderr.splitlines()[-2]
    assert reason in done.stderr.splitlines()[-2]
    assert "Traceback" not in done.stderr
    assert "chatter" not in done.stdout
    assert "Traceback" in next(Path("results/logs").iterdir()).read_text()
    assert [result.model for result in niyet.leaderboard().results] == ["Prior"]
    assert statuses(models=FAULTY) == ["reused", "trained", "reused"]


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-20], lambda b: b[:60] + bytes(9) + b[69:], lambda b: b""]
)
def test_a_damaged_result_is_named_and_trained_again(damage, caplog):
    path = Path("results/jobs", niyet.run(data="bank.jsonl", models=PRIOR).jobs[1].key + ".parquet")
    path.write_bytes(damage(path.read_bytes()))
    assert not niyet.leaderboard().results
    assert f"{path} is damaged" in caplog.text
    assert statuses() == ["reused", "trained", "reused"]


def test_a_full_disk_stops_the_run_and_keeps_what_is_finished(monkeypatch):
    write_table = pq.write_table

    def fill_up(table, path, **options):
        write_table(table, path, **options)
        if len(Prior.fits) == 2:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(pq, "write_table", fill_up)
    with pytest.raises(niyet.NiyetError, match="No space left"):
        statuses()
    assert len(list(Path("results/jobs").iterdir())) == 1
    assert statuses() == ["reused", "trained", "trained"]


def test_two_runs_never_write_to_one_folder():
    with Store(Path("results")).writing(), pytest.raises(InputError, match="another run"):
        statuses()


def test_a_newer_format_is_refused_not_overwritten():
    statuses()
    [path] = Path("results/entries").iterdir()
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer release"):
        statuses()


def test_results_hold_predictions_and_costs_but_no_text():
    key = niyet.run(data="bank.jsonl", models="tfidf-svm").jobs[0].key
    stored = Store(Path("results")).job(key)
    for row in stored.predictions.to_pylist():
        assert row["gold"] == EXAMPLES[int(row["row_id"]) - 1].intent
        assert row["probabilities"] == sorted(row["probabilities"], reverse=True)
        assert row["gold_probability"] == row["probabilities"][row["labels"].index(row["gold"])]
    memory = {"peak_memory_bytes", "peak_gpu_memory_bytes"}
    assert all(stored.record.costs.model_dump(exclude=memory).values())
    assert {"python", "scikit-learn"} <= stored.record.versions.keys()
    contents = [p.read_text() for p in Path("results").rglob("*.json")]
    everything = str([predictions("results"), stored.record, contents])
    assert not [text for text in TEXTS if text in everything]


def test_a_model_sees_train_and_dev_and_the_lookups_but_no_test_row():
    splits = ["train", "train", "dev", "test"] * 15
    rows = [
        {"text": e.text, "intent": e.intent, "split": s}
        for e, s in zip(EXAMPLES, splits, strict=True)
    ]
    write_jsonl(Path("bank.jsonl"), rows)
    card = write("card.yaml", "files: [bank.jsonl]\nlookups: {şehir: [no, 34]}")
    report = niyet.run(data=card, models=PRIOR, split="official")
    [(examples, context)] = Prior.fits
    assert examples == [e for e, split in zip(EXAMPLES, splits, strict=True) if split == "train"]
    assert context.dev == EXAMPLES[2::4]
    assert context.lookups == {"şehir": ["no", "34"]}
    assert report.leaderboard.results[0].n == 15


def test_memory_is_flat_over_ten_folds(tmp_path, monkeypatch):
    from niyet.models.families.finetune.model import FinetunedEncoder
    from support.checkpoints import build

    peaks, fit = [], FinetunedEncoder.fit

    def noting(model, examples, context):
        fit(model, examples, context)
        peaks.append(psutil.Process().memory_info().rss)

    monkeypatch.setattr(FinetunedEncoder, "fit", noting)
    folder = build(tmp_path / "wide", hidden_size=256, intermediate_size=4096)
    model = write(
        "m.yaml", f"family: finetune\nparams: {{checkpoint: {folder}, epochs: 1, precision: fp32}}"
    )
    [result] = niyet.run(
        data="bank.jsonl", models=model, folds=10, device="cpu"
    ).leaderboard.results
    # Keeping each fold's model would add five models' size between the halves.
    assert min(peaks[7:]) - max(peaks[:3]) < 2 * result.costs["size_bytes"]
