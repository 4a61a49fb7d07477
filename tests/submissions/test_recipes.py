"""What `verify` says of outdated entries and of missing data, and `submit` of a lone entry."""

from dataclasses import replace
from pathlib import Path

import pytest

import niyet
from niyet.models.families import tfidf_svm
from niyet.models.identity import pin
from niyet.models.spec import read_model
from niyet.results.store import Store
from niyet.submissions.recipes import difference_from_recipe
from support.command import PRIOR, niyet_here, write
from support.submissions import rejection
from support.utterances import write_jsonl


def test_an_older_recipe_is_named_and_fails_only_on_request(submitted, monkeypatch):
    assert niyet.verify(require_current=True).ok
    newer = replace(tfidf_svm.FAMILY, version=tfidf_svm.FAMILY.version + 1)
    monkeypatch.setattr(tfidf_svm, "FAMILY", newer)
    done = niyet_here("verify")
    assert done.returncode == 0
    assert "submitted, outdated: its family's code has changed" in done.stdout
    assert "FAILED  tfidf-svm/bnkd-mini" in rejection("--require-current")


def test_a_checkpoints_entry_is_judged_without_the_hub(submitted, no_hub, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("niyet.models.identity.pin_revision", lambda *_: "a" * 40)
        spec = pin(read_model("mbert"), "cpu")
    own = {"family": spec.family, "params": spec.params, "identity": spec.identity}
    entry = Store(submitted).entries()[0].model_copy(update={"model": "mbert", **own})
    assert difference_from_recipe(entry) is None
    older = {"identity": "0" * 32, "params": spec.params | {"epochs": 1}}
    assert difference_from_recipe(entry.model_copy(update=older)) == "it differs in epochs"
    assert difference_from_recipe(entry.model_copy(update=older | {"model": "mine"})) is None


@pytest.mark.parametrize("reachable", [True, False])
def test_public_data_is_fetched_or_verify_says_how_to_supply_it(reachable, monkeypatch):
    rows = write_jsonl(Path("public/rows.jsonl")).resolve()
    file = f"{{path: rows.jsonl, url: 'https://example.org/rows', sha256: {'a' * 64}}}"
    pinned = niyet.load_dataset(rows).fingerprint
    card = write("public/card.yaml", f"files: [{file}]\nfingerprint: '{pinned}'").resolve()
    for module in ("data.loading", "submissions.references"):
        monkeypatch.setattr(f"niyet.{module}.builtin_cards", lambda: {"public": card})
    niyet.run(data="public", models=PRIOR, progress=False)
    for name in ("one", "two"):
        niyet.submit("results", PRIOR, name=name, author="A")
    elsewhere = rows.rename(Path("rows.jsonl").resolve())

    def download(file):
        if not reachable:
            raise niyet.UnavailableError("no network")
        return elsewhere

    monkeypatch.setattr("niyet.data.loading.download", download)
    done = niyet_here("verify")
    assert done.returncode == (not reachable)
    assert done.stdout.count("put it in $NIYET_DATA_DIR/public/") == (not reachable)


def test_submit_names_the_datasets_that_have_entries_to_stand_beside(submitted, bank):
    niyet.run(data=bank, models=PRIOR, out="own", progress=False)
    said = niyet_here("submit", "own", "--model", "Prior", "--author", "A").stderr
    assert "no other model has an entry on bank; they have on bnkd-mini" in said
