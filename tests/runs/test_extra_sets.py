"""Retyped rows, out-of-scope rows and smaller training sets."""

import logging
from collections import Counter
from pathlib import Path

import pytest

import niyet
from niyet import InputError
from niyet.results.store import Store
from support.command import PRIOR, niyet_here, predictions, write
from support.toy_models import Prior
from support.utterances import EXAMPLES, LABELS

pytestmark = pytest.mark.usefixtures("bank")


@pytest.fixture(autouse=True)
def fits():
    Prior.fits.clear()
    return Prior.fits


def run(**options):
    return niyet.run(**{"data": "bank.jsonl", "models": PRIOR, "device": "cpu", **options})


def sets(folder="results"):
    return Counter(row["set"] for rows in predictions(folder).values() for row in rows)


def test_retyped_rows_are_answered_by_the_model_that_was_already_fitted(fits):
    run(retype=True)
    assert len(fits) == 3
    styles = ("plain", "upper", "slips", "chat", "bare")
    assert sets() == dict.fromkeys(["test", *(f"typed:{s}" for s in styles)], len(EXAMPLES))


def test_the_model_really_gets_the_retyped_text():
    model = write("m.yaml", "family: tfidf-svm\nparams: {normalize: false}")
    run(models=model, retype=["plain", "upper"])
    for rows in predictions("results").values():
        found = {(row["set"], row["row_id"]): row["gold_probability"] for row in rows}
        pairs = [(found["test", i], p, name) for (name, i), p in found.items()]
        assert all(p == written for written, p, name in pairs if name == "typed:upper")
        assert any(p < written for written, p, name in pairs if name == "typed:plain")


def test_asking_later_retrains_says_so_and_loses_no_set(fits, caplog):
    caplog.set_level(logging.INFO, "niyet")
    keys = [job.key for job in run(retype="plain").jobs]
    assert [job.key for job in run(retype="upper").jobs] == keys
    assert "3 finished jobs lack predictions" in caplog.text
    assert set(sets()) == {"test", "typed:plain", "typed:upper"}
    run()
    run(retype="plain")
    assert len(fits) == 6


def test_merging_keeps_the_job_that_holds_more():
    run(out="few")
    run(out="more", retype="plain")
    assert (niyet.merge("few", "more"), niyet.merge("more", "few")) == (0, 3)
    assert "typed:plain" in sets("few")


def test_out_of_scope_rows_are_answered_never_trained_on_and_redone_when_they_change(fits):
    card = write("card.yaml", "files: [bank.jsonl]\nout_of_scope: other.jsonl")
    for count in (2, 2, 3):
        write("other.jsonl", "".join(f'{{"text": "hava {n}"}}\n' for n in range(count)))
        run(data=card)
        assert sets()["oos"] == 3 * count
    assert len(fits) == 6
    assert not any("hava" in example.text for examples, _ in fits for example in examples)


def test_sizes_are_nested_and_scored_on_the_same_rows(fits):
    report = run(train_sizes=[2, "50%"], seeds=[0, 1])
    assert [job.train_size for job in report.jobs[::6]] == [None, 2, 0.5]
    whole, few, half = (set(fits[first][0]) for first in (0, 6, 12))
    assert few < half < whole
    assert Counter(example.intent for example in few) == dict.fromkeys(LABELS, 2)
    assert abs(len(half) - len(whole) / 2) <= 2
    assert set(fits[9][0]) == few
    results = [Store(Path("results")).job(job.key) for job in report.jobs[::6]]
    assert len({str(result.predictions["row_id"]) for result in results}) == 1
    assert [result.record.training_rows for result in results] == [len(whole), 6, len(half)]


def test_a_size_that_takes_every_row_is_the_job_that_was_already_there(fits):
    assert run(train_sizes=[1000]).ok
    assert len(fits) == 3


@pytest.mark.parametrize("size", ["25%", "%25", "0.25", "0,25", " 25 % "])
def test_a_share_as_people_write_it(size):
    flags = ["--data", "bank.jsonl", "--model", PRIOR, "--dry-run", "--train-size", size]
    assert "bank (25% of the rows)" in niyet_here("run", *flags).stdout


@pytest.mark.parametrize(
    "options",
    [{"train_sizes": [size]} for size in (0, -1, 1.0, 2.5, "100%", "nan", "half", True, "²")]
    + [{"retype": "plan"}],
)
def test_senseless_settings_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        run(**options)
