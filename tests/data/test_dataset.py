from dataclasses import replace
from pathlib import Path

from niyet.data.dataset import Dataset, Entity, Row, concatenate
from niyet.data.loading import load_dataset


def test_a_dataset_knows_every_file_that_it_was_read_from(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.csv").write_text("text,intent\nmerhaba,selam\n")
    Path("link.csv").symlink_to("rows.csv")
    Path("other.jsonl").write_text('{"text": "hava"}\n')
    Path("card.yaml").write_text("files: [link.csv]\nout_of_scope: other.jsonl\n")
    names = ("rows.csv", "other.jsonl", "card.yaml")
    assert set(load_dataset(".").files) == {tmp_path.resolve() / name for name in names}


def test_concatenating_keeps_all_that_each_dataset_holds():
    city = (Entity(0, 3, "şehir"),)
    one = Dataset(
        name="a",
        rows=(Row("Van", "yer", city, id="1", fold="0"),),
        synonyms={"kart": ["kk"]},
        entity_values={"ürün": {"kart": ["kk"]}},
        out_of_scope=("hava",),
    )
    other = Dataset(
        name="b",
        rows=(Row("slm", "selam", id="1", split="test"),),
        synonyms={"kart": ["kk", "krt"]},
        lookups={"şehir": ["Van"]},
        entity_values={"ürün": {"kart": ["krt"]}, "şehir": {"Van": []}},
        out_of_scope=("maç", "hava"),
        model_written=True,
    )
    assert concatenate([one]) is one
    assert concatenate([one, other]) == Dataset(
        name="a+b",
        rows=(
            Row("Van", "yer", city, id="1"),
            Row("slm", "selam", id="2", split="test", annotated=False),
        ),
        synonyms={"kart": ["kk", "krt"]},
        lookups={"şehir": ["Van"]},
        entity_values={"ürün": {"kart": ["kk", "krt"]}, "şehir": {"Van": []}},
        out_of_scope=("hava", "maç"),
        model_written=True,
    )


def test_rows_are_unannotated_only_beside_a_source_that_marks_entities():
    plain = Dataset(name="a", rows=(Row("Van'a bilet", "yer", id="1"),))
    rows = (Row("Van", "yer", (Entity(0, 3, "şehir"),), id="2"), Row("slm", "selam", id="3"))
    both = concatenate([plain, Dataset(name="b", rows=rows)])
    assert [row.example().annotated for row in both.rows] == [False, True, True]
    assert all(row.annotated for row in concatenate([plain, plain]).rows)


def test_a_role_and_a_group_each_change_the_fingerprint():
    city = Entity(0, 3, "şehir")
    spans = [city, replace(city, role="a"), replace(city, group="a")]
    datasets = [Dataset(name="a", rows=(Row("Van", "yer", (one,), id="1"),)) for one in spans]
    assert len({dataset.fingerprint for dataset in datasets}) == 3
