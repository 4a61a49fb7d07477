from pathlib import Path

import pytest

import niyet
from niyet import Entity, UnavailableError
from support.command import write

TEXT, CITY = "yarın New York uçuşu", Entity(6, 14, "şehir")
TAGS = ["O", "B-şehir", "I-şehir", "O"]


@pytest.fixture
def datasets(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hf")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return datasets


def published(datasets, row, features=None, name="repo/train.parquet"):
    part = datasets.Dataset.from_list([row])
    for column, feature in (features or {}).items():
        part = part.cast_column(column, feature)
    part.to_parquet(Path(name).resolve())
    return f"hf:{Path('repo').resolve()}"


@pytest.mark.parametrize(
    "row",
    [
        {
            "text": TEXT,
            "entities": [{"start": 6, "end": 14, "entity": "şehir", "value": "New York"}],
        },
        {"text": TEXT, "slots": {"start": [6], "exclusive_end": [14], "slot": ["şehir"]}},
        {"text": TEXT, "slots": " ".join(TAGS)},
        {"tokens": TEXT.split(), "tags": TAGS},
        {"utt": TEXT, "annot_utt": "yarın [şehir : New York] uçuşu"},
    ],
)
def test_entities_are_kept_in_any_usual_shape(datasets, row):
    [found] = niyet.load_dataset(published(datasets, row | {"label": "bilet"})).rows
    assert (found.text, found.intent, found.entities) == (TEXT, "bilet", (CITY,))


def test_numbered_tags_get_their_names(datasets):
    row = {"text": TEXT, "tokens": TEXT.split(), "ner_tags": [0, 1, 2, 0], "intent": "bilet"}
    features = {"ner_tags": datasets.List(datasets.ClassLabel(names=TAGS[:3]))}
    dataset = niyet.load_dataset(published(datasets, row, features))
    assert dataset.rows[0].entities == (CITY,)
    assert dataset.files == (Path("repo/train.parquet").resolve(),)


def test_entities_that_cannot_be_placed_are_named_as_left_out(datasets, caplog):
    reference = published(datasets, {"text": TEXT, "intent": "bilet", "slots": "O B-şehir"})
    assert niyet.load_dataset(reference).rows[0].entities == ()
    assert "train row 1: 'slots': it has 2 tags for 4 tokens; rows whose entities" in caplog.text


def test_the_advice_for_a_script_dataset_loads_its_parquet_files(datasets):
    script = write("repo/repo.py", "raise SystemExit")
    with pytest.raises(UnavailableError, match="built by a script") as refusal:
        niyet.load_dataset(f"hf:{script.parent.resolve()}:tr")
    # The Hub's Parquet branch has no script, and a folder for each config and split.
    script.unlink()
    for config, text in (("tr", TEXT), ("en", "a flight")):
        row = {"text": text, "intent": "bilet"}
        published(datasets, row, name=f"repo/{config}/validation/0000.parquet")
    rows = niyet.load_dataset(str(refusal.value).split()[-1]).rows
    assert [(row.text, row.split) for row in rows] == [(TEXT, "dev")]
