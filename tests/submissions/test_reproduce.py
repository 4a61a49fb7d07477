"""The page's command reruns one entry, with no leaderboard at hand."""

import json
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

import niyet
from niyet.models.families import tfidf_svm
from niyet.report.recipe import recipe_of
from support.command import niyet_here, write


def only_recipe(folder):
    [group] = niyet.leaderboard(folder).groups
    [loaded] = group.models.values()
    return recipe_of(loaded)


@pytest.fixture
def entry(bank):
    niyet.run(data=bank, models="tfidf-svm", folds=2, progress=False)
    return json.loads(shlex.split(only_recipe("results").command)[2])


def test_the_command_carries_the_exact_entry_through_a_shell(bank):
    name = "it's: $(touch hit) `touch hit` \"ş\\ \x1b!"
    suite = {
        "models": [{"model": "tfidf-svm", "name": name, "params": {"c": 2e-05}}],
        "datasets": [str(bank.rename("my bank's.jsonl"))],
        **{"folds": 2, "fold_seed": 7, "seeds": [3, 4], "retype": "plain"},
    }
    [before] = niyet.run(write("mine.yaml", json.dumps(suite))).leaderboard.results
    command = only_recipe("results").command
    shutil.rmtree("results")
    echo = f'niyet() {{ printf %s "$2"; }}; {command}'
    text = subprocess.run(["bash", "-c", echo], capture_output=True, text=True).stdout
    assert not Path("hit").exists()
    rerun = niyet.reproduce(text, progress=False)
    assert (rerun.model, rerun.ok, rerun.changed) == (name, True, False)
    assert rerun.scores == rerun.published
    assert rerun.scores["macro_f1"] == pytest.approx(before.scores["macro_f1"], abs=1e-6)
    assert "typed:plain:accuracy" in rerun.scores
    assert not Path("results").exists()


def test_a_score_that_does_not_come_back_fails_beside_the_rerun(entry):
    true = 100 * entry["scores"]["accuracy"]
    entry["scores"]["accuracy"] = 0.5
    done = niyet_here("reproduce", json.dumps(entry))
    assert done.returncode == 1
    lines = [line.split() for line in done.stdout.splitlines()]
    assert ["Accuracy", "50.0", f"{true:.1f}", f"{true - 50:+.1f}"] in lines
    assert "Not reproduced" in done.stdout
    assert "has changed" not in done.stdout


def test_a_new_version_of_the_family_is_named(entry, monkeypatch):
    family = tfidf_svm.FAMILY
    monkeypatch.setattr(tfidf_svm, "FAMILY", replace(family, version=family.version * 2))
    done = niyet_here("reproduce", json.dumps(entry))
    assert done.returncode == 0
    assert "The version of the tfidf-svm family" in done.stdout


def test_what_cannot_be_rerun_is_refused_before_training(entry, bank):
    fewer = write("fewer.jsonl", "".join(bank.read_text().splitlines(keepends=True)[1:]))
    for arguments, message in [
        ([json.dumps(entry)[:-9]], "copy the whole command"),
        ([json.dumps(entry | {"format_version": 2})], "newer release"),
        ([json.dumps(entry | {"scores": {}})], "should hold accuracy"),
        ([json.dumps(entry | {"params": {"gone": 1}})], "can't be rebuilt here: params.gone"),
        ([json.dumps(entry), "--data", fewer], "other rows or folds"),
    ]:
        done = niyet_here("reproduce", *arguments)
        assert (done.returncode, done.stdout) == (2, "")
        assert message in done.stderr


@pytest.mark.slow
def test_a_submissions_own_files_come_with_its_command_and_no_link_is_followed():
    config, code = niyet.new_model("bayes", family="class")
    niyet.run(data="bnkd-mini", models=config, folds=2, progress=False)
    [folder] = niyet.submit("results", "bayes", author="A", include=code)
    (folder / "files" / "link.txt").symlink_to(write("private.txt", "private").resolve())
    recipe = only_recipe("leaderboard")
    assert set(recipe.files) == {"model.yaml", code.name}
    shutil.rmtree("leaderboard")
    code.write_text(recipe.files[code.name], encoding="utf-8")
    done = niyet_here(*shlex.split(recipe.command)[1:])
    assert done.stdout.endswith("Reproduced, to within a point.\n"), done


@pytest.mark.slow
def test_a_submission_of_the_first_release_can_be_rebuilt():
    board = niyet.leaderboard(Path(__file__).parents[1] / "stored" / "leaderboard-v1")
    loaded = next(one for g in board.groups for one in g.models.values() if one.entry.params)
    rerun = niyet.reproduce(shlex.split(recipe_of(loaded).command)[2], progress=False)
    assert rerun.changed
    assert rerun.scores["weighted_f1"] >= rerun.published["weighted_f1"] - 0.01


def test_an_entry_may_name_a_retired_parameter(entry, monkeypatch):
    monkeypatch.setattr(tfidf_svm.FAMILY.parameters, "retired", ("gone",))
    entry["params"]["gone"] = True
    assert niyet.reproduce(json.dumps(entry), progress=False).ok
