import json
from pathlib import Path

import pytest

import niyet
from support.command import NOISY, PRIOR, niyet_here, write
from support.submissions import edit_entry, job_files, refusal, snapshot
from support.utterances import labelled_texts, write_jsonl

SUBMIT = ("submit", "results", "--model", "tfidf-svm", "--author")


def test_the_board_shows_the_runs_scores_with_credit(results):
    done = niyet_here(*SUBMIT, "Ayşe <b>|")
    assert done.stdout == "leaderboard/results/tfidf-svm/bnkd-mini\n"
    [own], [shown] = (niyet.leaderboard(folder).results for folder in (results, "leaderboard"))
    assert (shown.scores, shown.interval, shown.costs) == (own.scores, own.interval, own.costs)
    assert (shown.status, shown.author, shown.pretraining) == ("submitted", "Ayşe <b>|", "nothing")
    claims = json.loads(Path(done.stdout.strip(), "submission.json").read_text())
    assert claims["scores"]["macro_f1"] == pytest.approx(own.scores["macro_f1"], abs=1e-6)
    readme = Path("leaderboard/README.md").read_text()
    assert f"| {100 * own.scores['weighted_f1']:.1f} ±" in readme
    assert r"Ayşe \<b\>\|" in readme


def test_submitting_twice_changes_nothing(results, submitted):
    before = snapshot(Path("leaderboard"))
    assert niyet_here(*SUBMIT, "A. Uthor").returncode == 0
    assert snapshot(Path("leaderboard")) == before


def test_another_authors_entry_is_not_replaced(results, submitted):
    before = snapshot(Path("leaderboard"))
    assert "it is A. Uthor's; choose another --name" in refusal(*SUBMIT, "B")
    assert "too like 'tfidf-svm'" in refusal(*SUBMIT, "A. Uthor", "--name", "TFIDF SVM")
    assert snapshot(Path("leaderboard")) == before
    assert niyet_here(*SUBMIT, "B", "--name", "Şişli / SVM").returncode == 0
    assert Path("leaderboard/results/sisli-svm/bnkd-mini").is_dir()
    assert niyet.verify().ok


def test_an_unfinished_run_is_refused(results):
    job_files(results)[0].unlink()
    assert "has finished 2 of 3 jobs" in refusal(*SUBMIT, "A")
    assert not Path("leaderboard").exists()


def test_a_point_of_a_learning_curve_is_not_submitted(results):
    [whole] = results.glob("entries/*.json")
    content = whole.read_text()
    edit_entry(results, train_size=2, requested_at="9999")
    whole.rename(whole.with_stem("0" * 32))
    whole.write_text(content)
    [folder] = niyet.submit(results, "tfidf-svm", author="A")
    assert json.loads(next(folder.glob("entries/*")).read_text())["train_size"] is None


def test_other_folds_are_refused_with_the_flags_to_use(submitted):
    niyet.run(data="bnkd-mini", models=PRIOR, fold_seed=1, progress=False)
    assert "run with --split cv --folds 3 --fold-seed 0" in refusal(
        "submit", "results", "--model", "Prior"
    )


def test_other_rows_under_a_built_in_name_are_refused():
    data = write_jsonl(Path("bnkd-mini.jsonl"))
    niyet.run(data=data, models=PRIOR, progress=False)
    assert "other rows" in refusal("submit", "results", "--model", "Prior")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--model", "tfidf"], "did you mean 'tfidf-svm'?"),
        (["--data", "bnkd"], "did you mean 'bnkd-mini'?"),
        (["--name", "../.."], "can't be made into a folder's name"),
        (["--author", "two\nlines"], "one line"),
        (["--include", "absent.py"], "absent.py: No such file"),
        (["--include", "weights.bin"], "can't include"),
        (["--to", "."], "not a leaderboard"),
    ],
)
def test_bad_arguments_write_nothing(results, flags, complaint):
    before = snapshot(Path())
    given = {"--model": "tfidf-svm", "--author": "A", flags[0]: flags[1]}
    assert complaint in refusal("submit", "results", *map("=".join, given.items()))
    assert snapshot(Path()) == before


def test_no_path_or_utterance_is_published(tmp_path, bank):
    write("table.txt", "")
    write("mine.yaml", f"family: {PRIOR}\nparams: {{table: table.txt}}")
    niyet.run(data=bank, models="mine.yaml", progress=False)
    done = niyet_here("submit", "results", "--model", "mine.yaml", "--author", "A")
    assert "bank isn't built in: the submission shows its intent names" in done.stderr
    assert "table.txt" in done.stderr
    published = b"".join(snapshot(Path("leaderboard")).values())
    assert b'"./table.txt"' in published
    assert str(tmp_path).encode() not in published
    assert b"unuttum" not in published


def test_a_secret_among_the_parameters_is_refused(results):
    edit_entry(results, params={"headers": {"X-Api-Key": "hunter2"}})
    message = refusal(*SUBMIT, "A")
    assert "'X-Api-Key' looks like a secret" in message
    assert "hunter2" not in message


def test_each_dataset_and_split_has_a_folder_and_seeds_stay_together():
    rows = [
        {"text": e.text, "intent": e.intent, "split": "test" if number % 3 else "train"}
        for number, e in enumerate(labelled_texts({"a": 20, "b": 20}))
    ]
    data = [write_jsonl(Path(f"{name}.jsonl"), rows) for name in ("open", "private")]
    niyet.run(data=data, models=NOISY, seeds=[0, 1], progress=False)
    niyet.run(data=data, models=NOISY, split="official", progress=False)
    folders = niyet.submit("results", "Noisy", data="open.jsonl", author="A")
    assert [(f.name, len(job_files(f))) for f in folders] == [("open", 6), ("open+official", 1)]
    assert niyet.verify(data=data[0]).ok
    assert list(niyet.leaderboard("leaderboard").by_dataset()) == ["open", "open+official"]


def test_a_leaderboard_stored_in_format_1_still_verifies():
    stored = Path(__file__).parents[1] / "stored" / "leaderboard-v1"
    [verdict] = niyet.verify(stored).verdicts
    assert (verdict.status, verdict.problems, verdict.unchecked) == ("reproduced", [], [])


def test_a_readme_that_was_edited_by_hand_is_kept_beside_the_new_one(results, submitted):
    readme, backup = Path("leaderboard/README.md"), Path("leaderboard/README.md.bak")
    niyet.submit(results, "tfidf-svm", author="A", name="second")
    assert not backup.exists()
    edited = readme.read_bytes() + b"\nOur notes.\n"
    readme.write_bytes(edited)
    done = niyet_here("submit", results, "--model", "tfidf-svm", "--author", "A", "--name", "third")
    assert "README.md.bak" in done.stderr
    assert backup.read_bytes() == edited
    assert niyet.verify().ok


def test_a_module_that_an_included_file_imports_is_asked_for(results):
    write("mine.py", "import json\ndef fit():\n    import helper\n")
    write("helper.py", "SIZE = 3\n")
    assert "may need helper.py" in niyet_here(*SUBMIT, "A", "--include", "mine.py").stderr
    both = ("--include", "mine.py", "--include", "helper.py")
    assert "may need" not in niyet_here(*SUBMIT, "A", *both).stderr
