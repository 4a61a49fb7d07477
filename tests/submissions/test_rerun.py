"""Consistent files make an entry submitted; only retraining makes it reproduced."""

import json
from pathlib import Path

import niyet
from niyet.results.store import Store
from support.command import niyet_here
from support.submissions import edit_json, edit_rows, job_files, refusal, rejection


def status():
    [result] = niyet.leaderboard("leaderboard").results
    return result.status


def test_a_starter_class_is_rerun_from_its_included_file_and_an_edit_voids_the_mark():
    config, code = niyet.new_model("bayes", family="class")
    assert niyet.run(data="bnkd-mini", models=config, folds=2, progress=False).ok
    [folder] = niyet.submit("results", "bayes", author="A", include=code)
    code.unlink()
    assert status() == "submitted"
    done = niyet_here("verify", "--rerun")
    assert done.returncode == 0, done
    assert "predicted the same for 100.0% of rows" in done.stdout
    assert status() == "reproduced"
    assert "| reproduced | A |" in Path("leaderboard/README.md").read_text()

    edit_json(folder / "submission.json", lambda claims: claims.update(author="B"))
    assert "it has changed since it was reproduced" in niyet_here("verify", "--update").stdout
    assert status() == "submitted"


def test_answers_copied_from_the_gold_labels_pass_until_a_rerun(results):
    def cheat(rows):
        for row in rows:
            row.update(labels=[row["gold"]], probabilities=[1.0], gold_probability=1.0)

    for path in job_files(results):
        edit_rows(path, cheat)
    [folder] = niyet.submit(results, "tfidf-svm", author="A")
    assert json.loads((folder / "submission.json").read_text())["scores"]["accuracy"] == 1
    assert niyet.verify().ok
    assert "not reproduced: the rerun gave accuracy" in rejection("--rerun")
    assert status() == "submitted"


def test_a_rerun_that_cannot_start_marks_nothing(results):
    [entry] = Store(results).entries()
    Store(results).save_entry(entry.model_copy(update={"family": "absent:Model"}))
    niyet.submit(results, "tfidf-svm", author="A")
    assert "can't import absent" in rejection("--rerun")
    assert not Path("leaderboard/reproduced.json").exists()


def test_choosing_what_to_rerun(submitted):
    assert "goes with --rerun" in refusal("verify", "--model", "tfidf-svm")
    assert "did you mean 'tfidf-svm'?" in refusal("verify", "--rerun", "--model", "tfidf")


def test_two_submissions_with_a_module_of_one_name_each_run_their_own():
    for name, smoothing in [("plain", "smoothing"), ("blunt", "1000")]:
        config, code = niyet.new_model("bayes", family="class")
        code.write_text(code.read_text("utf-8").replace("=smoothing", f"={smoothing}"), "utf-8")
        niyet.run(data="bnkd-mini", models=config, folds=2, out=name, progress=False)
        niyet.submit(name, "bayes", name=name, author="A", include=code)
        config.unlink()
        code.unlink()
    assert [check.status for check in niyet.verify(rerun=True).verdicts] == ["reproduced"] * 2
    assert len({one.scores["accuracy"] for one in niyet.leaderboard("leaderboard").results}) == 2
