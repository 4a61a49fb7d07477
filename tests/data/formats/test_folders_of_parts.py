"""A folder whose files are the parts of a split."""

import pytest

import niyet
from niyet.data.folds import official_split
from support.command import write
from support.reading import pairs, workbook


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "Valid.tsv", "test.csv"),
        ("train.txt", "dev.txt", "test.txt"),
        ("bank_train.csv", "bank_dev.csv", "bank.test.csv"),
        ("Eğitim.csv", "doğrulama.csv", "test.csv"),
    ],
)
def test_a_folder_of_parts_is_an_official_split(names):
    write("d/README.md", "# Veri")
    for number, name in enumerate(names):
        write(f"d/{name}", f"text,intent\na{number},x\nb{number},y\n")
    dataset = niyet.load_dataset("d")
    [fold] = official_split(dataset).folds
    texts = [dataset.rows[part[0]].text for part in (fold.train, fold.dev, fold.test)]
    assert texts == ["a0", "a1", "a2"]


def test_a_word_in_a_files_name_changes_no_fingerprint():
    for folder, names in {"d": ["a_train", "b_test"], "e": ["a", "b"]}.items():
        for name in names:
            write(f"{folder}/{name}.csv", f"text,intent\n{name[0]},x\n")
    assert niyet.load_dataset("d").fingerprint == niyet.load_dataset("e").fingerprint


def test_beside_a_table_only_a_missing_part_is_read(caplog):
    write("d/train.csv", "text,intent\na,x\n")
    for name in ("train", "test"):
        workbook(f"d/{name}.xlsx", {"a": [["text", "intent"], [name, "x"]]})
    assert pairs("d") == [("test", "x"), ("a", "x")]
    assert "left out train.xlsx" in caplog.text
