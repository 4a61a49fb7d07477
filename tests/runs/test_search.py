import json
import random
from pathlib import Path
from statistics import fmean

import pytest

import niyet
from niyet.text import turkish
from support.command import NOISY, niyet_here, predictions, write
from support.submissions import edit_entry, rejection
from support.toy_models import Prior

SPY, GUESSER = "support.toy_models:Spy", "support.toy_models:Guesser"


def dataset(rows=90, split=None, name="rows.jsonl"):
    """`Noisy` can read it, and each text occurs twice, in two spellings."""
    lines = []
    for number in range(rows):
        intent = "abc"[number // 2 % 3]
        row = {"text": f"{intent} {number // 2}{'!' * (number % 2)}", "intent": intent}
        lines.append(row | ({"split": split[number // 6 % len(split)]} if split else {}))
    return write(name, "\n".join(map(json.dumps, lines)))


def model(search="{skill: [0.1, 1.0, 0.5]}", family=NOISY, more=""):
    return write("tuned.yaml", f"family: {family}\nsearch: {search}\n{more}")


def choices(folder):
    """All that a folder says of its searches, but for the times."""
    [result] = niyet.leaderboard(folder).results
    tried = [[(t["params"], t["score"]) for t in one["trials"]] for one in result.searches]
    return tried, [one["chosen"] for one in result.searches], result.scores


def test_the_best_trial_is_refitted_and_all_are_recorded():
    report = niyet.run(data=dataset(), models=model())
    [result] = report.leaderboard.results
    assert (len(report.jobs), len(report.trials), result.trials) == (3, 9, 3)
    assert result.scores["accuracy"] == 1
    assert [one["chosen"] for one in result.searches] == [{"skill": 1.0}] * 3
    assert [t["params"]["skill"] for t in result.searches[0]["trials"]] == [0.1, 1.0, 0.5]
    assert result.search_seconds > 0 < result.costs["fit_seconds"]
    assert "Trials" in niyet.render(report.leaderboard)
    assert '"trials": 3' in niyet.render(report.leaderboard, "json")


def test_a_search_among_random_guessers_on_random_labels_scores_chance():
    draw = random.Random(0)
    rows = [{"text": f"row {n}", "intent": draw.choice("ab")} for n in range(300)]
    data = write("random.jsonl", "\n".join(map(json.dumps, rows)))
    guessers = model("{salt: {low: 0, high: 1000000}}", GUESSER, "trials: 30")
    [result] = niyet.run(data=data, models=guessers, seeds=[0, 1]).leaderboard.results
    best = fmean(max(trial["score"] for trial in one["trials"]) for one in result.searches)
    assert best > 0.62
    assert result.scores["weighted_f1"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    "settings",
    [{}, {"split": "official"}, {"split": "official", "dev": True}, {"train_sizes": [8]}],
    ids=str,
)
def test_no_trial_sees_a_test_row_or_trains_on_what_scores_it(settings):
    settings = dict(settings)
    has_dev = settings.pop("dev", False)
    dataset(split=["train", "test", "train", *["dev"] * has_dev])
    write("other.txt", "out of scope")
    card = write("card.yaml", "files: [rows.jsonl]\nout_of_scope: other.txt")
    Prior.fits = []
    report = niyet.run(data=card, models=model("{smoothing: [1, 2]}", SPY), **settings)
    rows = niyet.load_dataset(card).rows
    folds = report.leaderboard.groups[0].benchmark.folds
    assert report.ok and len(Prior.fits) == 3 * len(report.jobs)
    for trial, (trained, dev, asked) in zip(report.trials, Prior.fits, strict=False):
        fold = folds[trial.fold - 1]
        seen = [set(map(turkish.duplicate_key, texts)) for texts in (trained, asked)]
        assert not {turkish.duplicate_key(rows[i].text) for i in fold.test} & set.union(*seen)
        assert asked and not dev and not set.intersection(*seen) and "out of scope" not in asked
        assert not has_dev or asked == [rows[i].text for i in fold.dev]
        assert not trial.train_size or len(trained) + len(asked) == 3 * trial.train_size
    refit, fold = Prior.fits[len(report.trials)], folds[0]
    assert (len(refit[0]), len(refit[1])) == (90 - len(fold.test) - len(fold.dev), len(fold.dev))


def test_shards_and_resuming_give_the_same_result():
    run = {"data": dataset(), "models": model("{skill: {low: 0, high: 1}}", more="trials: 4")}
    whole = niyet.run(**run, out="whole")
    parts = [niyet.run(**run, out=f"part{n}", shard=f"{n}/2") for n in (1, 2)]
    assert [{trial.fold for trial in part.trials} for part in parts] == [{1, 3}, {2}]
    niyet.merge(["part1", "part2"], "merged")
    before = choices("whole")
    for job in (whole.jobs[0], whole.trials[1]):
        Path(f"whole/jobs/{job.key}.parquet").unlink()
    resumed = niyet.run(**run, out="whole")
    assert [trial.status for trial in resumed.trials] == ["reused", "trained", "reused", "reused"]
    assert choices("merged") == choices("whole") == before
    assert not niyet.run(**run, out="merged").trials


@pytest.mark.slow
def test_workers_give_the_same_result(real_workers):
    for workers in (1, 2):
        assert niyet.run(data=dataset(), models=model(), out=f"w{workers}", workers=workers).ok
    assert predictions("w1") == predictions("w2") and choices("w1") == choices("w2")


def test_a_failed_trial_fails_the_job_only_if_all_do():
    report = niyet.run(data=dataset(), models=model("{skill: [oops, 1.0]}"))
    assert report.ok and [trial.status for trial in report.trials[:2]] == ["failed", "trained"]
    assert choices("results")[0][0] == [({"skill": "oops"}, None), ({"skill": 1.0}, 1.0)]
    done = niyet_here("run", "--data", "rows.jsonl", "--model", model("{skill: [oops, no]}"))
    assert done.returncode == 1 and "every trial failed; the first: TypeError" in done.stderr


def test_a_dry_run_lists_the_trials_and_says_what_its_estimate_rests_on():
    flags = ["run", "--data", dataset(), "--model", model("{c: [0.5, 1]}", "tfidf-svm")]
    first = niyet_here(*flags, "--dry-run")
    assert first.stdout.count("1: c=1") == first.stdout.count("2: c=0.5") == 3
    assert "family's rough rate" in first.stdout and not Path("results").exists()
    assert niyet_here(*flags, "--shard", "1/3").returncode == 0
    assert "stored jobs on this hardware" in niyet_here(*flags, "--dry-run").stdout
    [unknown] = niyet.run(data="rows.jsonl", models=NOISY, dry_run=True).estimates
    assert unknown.seconds is None


@pytest.mark.slow
def test_a_suites_search_is_for_its_encoders_and_a_models_own_keys_come_first(checkpoint):
    write("e.yaml", f"family: finetune\nparams: {{checkpoint: {checkpoint()}}}")
    models = [
        "e.yaml",
        {"model": "e.yaml", "name": "longer", "trials": 3},
        {"model": "e.yaml", "name": "fixed", "search": {}},
        "tfidf-svm",
        {"model": "tfidf-svm", "name": "svm", "search": {"c": [1, 2, 3, 4]}},
    ]
    suite = {"models": models, "search": {"epochs": {"low": 1, "high": 9}}, "trials": 2}
    report = niyet.run(write("s.yaml", json.dumps(suite)), data=dataset(), dry_run=True)
    tried = [trial.model for trial in report.trials if trial.fold == 1]
    assert tried == ["e"] * 2 + ["longer"] * 3 + ["svm"] * 4


def test_too_few_rows_to_hold_out_are_refused_before_training():
    with pytest.raises(niyet.InputError, match="a search needs a dev part, or two intents"):
        niyet.run(data=dataset(), models=model(), train_sizes=[1])
    assert not Path("results").exists()


def test_train_fits_the_choice_on_all_rows():
    tuned = model("{c: [1.0e-9, 2.0], word_ngrams: [[1, 1]]}", "tfidf-svm")
    done = niyet_here("train", "--model", tuned, "--data", "bnkd-mini", "--out", "saved")
    assert done.returncode == 0, done.stderr
    [manifest] = [
        content
        for path in Path("saved").glob("*.json")
        if "fingerprint" in (content := json.loads(path.read_text()))
    ]
    assert (manifest["params"]["c"], manifest["rows"]) == (2.0, 300)


@pytest.mark.slow
def test_a_submission_carries_its_search_and_a_rerun_repeats_it():
    tuned = model("{c: {low: 2, high: 9}}", "tfidf-svm", "trials: 2")
    niyet.run(data="bnkd-mini", models=tuned)
    done = niyet_here("submit", "results", "--model", "tuned", "--author", "Ada")
    assert done.returncode == 0, done.stderr
    assert choices("leaderboard") == choices("results")
    done = niyet_here("verify", "--rerun")
    assert done.returncode == 0 and "the same for 100.0%" in done.stdout, done
    edit_entry(Path("leaderboard/results/tuned/bnkd-mini"), search=None, trials=None)
    assert "ran 2 trials" in rejection()
