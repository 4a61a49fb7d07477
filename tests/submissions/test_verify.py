"""`niyet verify` passes what `niyet submit` wrote, and names each way of spoiling it."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import niyet
from support.command import NOISY, PRIOR, niyet_here, write
from support.submissions import (
    edit_entry,
    edit_json,
    edit_rows,
    job_files,
    refusal,
    rejection,
    snapshot,
)
from support.utterances import WITH_ENTITIES, labelled_texts, write_jsonl


def test_an_untouched_submission_passes_and_nothing_is_written(submitted):
    before = snapshot(Path())
    done = niyet_here("verify", "--strict")
    assert done.returncode == 0
    assert done.stdout.split("\n")[0].split() == ["ok", "tfidf-svm/bnkd-mini", "submitted"]
    assert snapshot(Path()) == before


@pytest.mark.parametrize("metric", ["accuracy", "weighted_f1", "macro_recall"])
def test_an_edited_score(submitted, metric):
    def raise_it(claims):
        claims["scores"][metric] += 0.0001

    edit_json(submitted / "submission.json", raise_it)
    assert f"edited score: submission.json gives {metric} as" in rejection()


def test_a_dropped_row(submitted):
    dropped = []
    edit_rows(job_files(submitted)[1], lambda rows: dropped.append(rows.pop(7)["row_id"]))
    assert f"fold 2: dropped rows: no prediction in row {dropped[0]}\n" in rejection()


def test_a_changed_gold_label(submitted):
    changed = []

    def agree_with_a_mistake(rows):
        row = next(row for row in rows if row["labels"][0] != row["gold"])
        changed.append(f"{row['row_id']} ('{row['labels'][0]}' for '{row['gold']}')")
        row.update(gold=row["labels"][0], gold_probability=row["probabilities"][0])

    edit_rows(job_files(submitted)[0], agree_with_a_mistake)
    assert f"changed gold labels in row {changed[0]}" in rejection()


def test_other_folds_that_claim_to_be_the_usual_ones():
    niyet.run(data="bnkd-mini", models=PRIOR, fold_seed=5, progress=False)
    [folder] = niyet.submit("results", PRIOR, author="A")
    assert niyet.verify().ok
    edit_entry(folder, protocol="3-fold cv")
    assert "other folds: they are not those of bnkd-mini under '3-fold cv'" in rejection()


def test_other_folds_than_the_rest_of_the_board(submitted):
    niyet.run(data="bnkd-mini", models=PRIOR, folds=2, progress=False)
    [folder] = niyet.submit("results", PRIOR, author="A", to="elsewhere")
    shutil.copytree(folder, "leaderboard/results/prior/bnkd-mini")
    prior, svm = niyet.verify().verdicts
    assert "other folds than tfidf-svm's" in prior.problems[0]
    assert "--folds 3 --fold-seed 0" in prior.problems[0]
    assert not svm.problems


@pytest.mark.parametrize("pattern", ["jobs/*", "folds/*", "entries/*", "submission.json"])
@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_truncated_file(submitted, pattern, kept):
    path = next(submitted.glob(pattern))
    content = path.read_bytes()
    path.write_bytes(content[: int(kept * len(content))])
    assert f"{path.relative_to(submitted)}: truncated or damaged" in rejection()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda rows: rows.append(rows[0]), "repeated rows"),
        (lambda rows: rows.reverse(), "not in the fold's order"),
        (
            lambda rows: rows[0].update(row_id="nobody"),
            "predictions outside the fold in row nobody",
        ),
        (lambda rows: rows[0].update(gold=None), "changed gold labels"),
        (lambda rows: rows[0].update(labels=[]), "don't fit"),
        (lambda rows: rows[0].update(probabilities=[0.9] * 5), "don't fit"),
        (lambda rows: rows[0].update(probabilities=[float("nan")] * 5), "don't fit"),
        (lambda rows: rows[0].update(gold_probability=1.0), "don't fit"),
        (lambda rows: rows[0].update(gold_entities=None), "incomplete entities"),
        (lambda rows: rows[0].update(labels=list("abcde"), gold_probability=0), "no intent"),
        (lambda rows: rows.append({**rows[0], "set": "bonus"}), "doesn't make: bonus"),
        (lambda rows: rows.clear(), "dropped rows"),
    ],
)
def test_other_edits_to_the_rows(submitted, change, complaint):
    edit_rows(job_files(submitted)[0], change)
    assert complaint in rejection()


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"model": "bert"}, "belongs in bert/bnkd-mini"),
        ({"model_written": False}, "model-written"),
        ({"self_reported": True}, "self_reported"),
        ({"protocol": "1-fold cv"}, "other folds"),
        ({"train_size": 5}, "a part of the rows"),
        ({"extra_metrics": {"mcc": {"0": 1}}}, "can't be recomputed: mcc"),
        ({"jobs": {"0": ["../../../elsewhere"]}}, "must be hashes"),
        ({"format_version": 99}, "newer release"),
    ],
)
def test_edits_to_the_entry(submitted, fields, complaint):
    edit_entry(submitted, **fields)
    assert complaint in rejection()


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    pattern=st.sampled_from(["entries/*", "folds/*", "submission.json"]),
    value=st.sampled_from([None, -1, 1e99, "", "x", [], [0], [[]], {}, {"0": []}, {"a": None}]),
    data=st.data(),
)
def test_any_value_in_any_field_gives_a_verdict(submitted, pattern, value, data):
    path = next(submitted.glob(pattern))
    whole = path.read_bytes()
    key = data.draw(st.sampled_from(sorted(json.loads(whole))))
    edit_json(path, lambda content: content.update({key: value}))
    try:
        assert niyet_here("verify").returncode in (0, 1)
    finally:
        path.write_bytes(whole)


def test_missing_stray_linked_and_oversized_files(submitted):
    job = job_files(submitted)[0].rename("aside")
    assert "missing jobs/" in rejection()
    job_files(submitted)[0].symlink_to(job.resolve())
    assert "not a plain file" in rejection()
    job.replace(job_files(submitted)[0])
    weights = write(submitted / "weights.bin", "")
    assert "no submission holds weights.bin" in rejection()
    weights.write_bytes(bytes(6 * 2**20))
    assert "larger than the limit of 5 MB" in rejection()


def test_a_stale_readme_fails_until_it_is_updated(submitted):
    readme = Path("leaderboard/README.md")
    true = readme.read_text()
    readme.write_text(true.replace("| submitted | A.", "| reproduced | A."))
    assert "README.md is out of date" in rejection()
    assert niyet_here("verify", "--update").returncode == 0
    assert readme.read_text() == true


def test_it_says_what_it_cannot_check_and_checks_it_when_given_the_data():
    data = write_jsonl(Path("own.jsonl"), labelled_texts({"a": 9, "b": 9}))
    niyet.run(data=data, models=NOISY, progress=False)
    niyet.submit("results", NOISY, author="A")
    assert "not checked: its fingerprint, folds and gold labels, for lack of own" in rejection()
    assert not niyet.verify().ok
    assert niyet_here("verify", "--allow-unchecked").returncode == 0
    assert "not both" in refusal("verify", "--strict", "--allow-unchecked")
    assert "0 passed, 1 partly checked" in rejection("--strict")
    assert niyet_here("verify", "--strict", "--data", data).returncode == 0
    write_jsonl(data, labelled_texts({"a": 9, "b": 10}))
    assert "other rows: it ran on data with the fingerprint" in rejection("--data", data)


def test_changed_gold_entities():
    data = write_jsonl(Path("slots.jsonl"), WITH_ENTITIES)
    niyet.run(data=data, models=PRIOR, progress=False)
    [folder] = niyet.submit("results", PRIOR, author="A")
    assert niyet.verify(data=data).ok
    edit_rows(job_files(folder)[0], lambda rows: rows[0].update(gold_entities=[]))
    assert "changed gold entities in row" in rejection("--data", data)


def test_it_never_imports_a_submissions_code(submitted, monkeypatch):
    code = "open('ran', 'w')\n"
    write(submitted / "files/bait.py", code)
    write("bait.py", code)
    monkeypatch.syspath_prepend(Path.cwd())
    edit_entry(submitted, family="bait:Model")
    assert niyet.verify(update=True).ok
    assert "bait" not in sys.modules
    assert not Path("ran").exists()


def test_folders_that_are_no_leaderboard(results):
    assert "no such folder" in refusal("verify")
    assert "not a leaderboard" in refusal("verify", results)
