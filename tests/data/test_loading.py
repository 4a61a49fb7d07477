from collections import Counter
from pathlib import Path

import pytest

import niyet
from niyet import InputError, UnavailableError
from niyet.data.card import builtin_cards, read_card
from niyet.data.folds import official_split
from niyet.data.loading import load_datasets
from niyet.data.read_options import ReadOptions
from support.command import PRIOR, niyet_here, write
from support.utterances import EXAMPLES, write_jsonl


def test_other_rows_never_pass_for_a_built_in_dataset(monkeypatch):
    write_jsonl(Path("data/massive-tr/tr-TR.jsonl"), [{"utt": "selam", "intent": "greet"}])
    monkeypatch.setenv("NIYET_DATA_DIR", "data")
    with pytest.raises(UnavailableError, match="fingerprint"):
        niyet.load_dataset("massive-tr")


@pytest.mark.parametrize("name", ["bnkd", "invd", "scld"])
def test_the_thesis_slots_load_supplied_rows_and_never_fall_back(monkeypatch, name):
    with pytest.raises(UnavailableError, match=f"NIYET_DATA_DIR/{name}/.*{name}-synth"):
        niyet.load_dataset(name)
    write_jsonl(Path(f"data/{name}/anything.jsonl"))
    monkeypatch.setenv("NIYET_DATA_DIR", "data")
    dataset = niyet.load_dataset(name)
    assert (dataset.name, len(dataset), dataset.model_written) == (name, len(EXAMPLES), False)


def test_a_folder_in_the_data_dir_is_a_named_dataset_with_its_split(monkeypatch):
    write_jsonl(Path("data/ours/train.jsonl"), EXAMPLES[:50])
    write_jsonl(Path("data/ours/Test.jsonl"), EXAMPLES[50:])
    monkeypatch.setenv("NIYET_DATA_DIR", "data")
    assert Counter(row.split for row in niyet.load_dataset("ours").rows) == {
        "train": 50,
        "test": 10,
    }
    assert "ours" in niyet.available("datasets")
    with pytest.raises(InputError, match="did you mean 'ours'"):
        niyet.load_dataset("our")


@pytest.mark.parametrize("more", ["", "selam,selam\n"])
def test_the_out_of_scope_label_need_be_in_only_one_of_several_sources(more):
    bot = write_jsonl(Path("bot.jsonl"))
    other = write("oos.csv", f"text,intent\nmaç kaçta,diger\nfıkra anlat,diger\n{more}")
    dataset = load_datasets([bot, other], ReadOptions(out_of_scope_label="diger"))
    assert dataset.out_of_scope == ("maç kaçta", "fıkra anlat")
    assert len(dataset) == len(EXAMPLES) + bool(more)
    with pytest.raises(InputError, match=r"no row has the out-of-scope label 'diğer'.*'diger'"):
        load_datasets([bot, other], ReadOptions(out_of_scope_label="diğer"))


def test_a_hub_card_loads_through_datasets(tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "hf")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    features = datasets.Features(
        {"soru": datasets.Value("string"), "label": datasets.ClassLabel(names=["no", "şifre"])}
    )
    for split, labels in (("train", [1, 0]), ("validation", [1, -1])):
        part = datasets.Dataset.from_dict({"soru": ["a", "b"], "label": labels}, features)
        part.to_parquet(tmp_path / "repo" / f"{split}.parquet")
    source = f"id: {tmp_path / 'repo'}, text_column: soru"
    rows = niyet.load_dataset(write("a.yaml", f"hub: {{{source}, intent_column: label}}")).rows
    found = [(row.intent, row.split) for row in rows]
    assert found == [("şifre", "train"), ("no", "train"), ("şifre", "dev")]
    with pytest.raises(InputError, match="did you mean 'label'"):
        niyet.load_dataset(write("b.yaml", f"hub: {{{source}, intent_column: labels}}"))
    with pytest.raises(UnavailableError, match="can't load nobody/nothing"):
        niyet.load_dataset(write("c.yaml", "hub: {id: nobody/nothing}"))


@pytest.mark.parametrize("name", builtin_cards())
def test_every_card_gives_its_credits(name):
    card = read_card(builtin_cards()[name])
    assert all([card.description, card.source, card.license, card.written_by, card.labelled_by])
    assert card.fingerprint or card.when_missing


@pytest.mark.slow
def test_massive(real_data):
    dataset = niyet.load_dataset("massive-tr")
    assert Counter(row.split for row in dataset.rows) == {"train": 11514, "dev": 2033, "test": 2974}
    assert len(dataset.intents) == 60
    dev = niyet.load_dataset("massive-tr-dev")
    assert dev.rows == tuple(row for row in dataset.rows if row.split == "dev")
    slots = (real_data / "massive-tr" / "tr-TR.jsonl").read_text(encoding="utf-8").count(" : ")
    assert sum(len(row.entities) for row in dataset.rows) == slots
    assert 0.04 < official_split(dataset).leaked_rows / 2974 < 0.06


@pytest.mark.slow
def test_xsid(real_data):
    dataset = niyet.load_dataset("xsid-tr")
    assert Counter(row.split for row in dataset.rows) == {"dev": 300, "test": 500}
    with pytest.raises(InputError, match="xsid-tr has no train part"):
        niyet.run(data="xsid-tr", models="tfidf-svm", split="official")


def test_a_card_keeps_one_split_and_names_its_encoding():
    Path("a.csv").write_bytes("text,intent,split\na,b,train\nşifre,ı,dev\n".encode("cp1254"))
    card = "files: [a.csv]\nencoding: cp1254\nonly_split: "
    [row] = niyet.load_dataset(write("a.yaml", card + "dev")).rows
    assert (row.id, row.text, row.intent) == ("2", "şifre", "ı")
    with pytest.raises(InputError, match="no test rows"):
        niyet.load_dataset(write("a.yaml", card + "test"))


def test_reading_options_stand_in_a_suite_and_flags_replace_them():
    lines = "".join(f"{example.text},{example.intent}\n" for example in EXAMPLES)
    Path("a.csv").write_bytes(f"text,intent\n{lines}".encode("cp1254"))
    suite = write("s.yaml", f"models: {PRIOR}\ndatasets: {{dataset: a.csv, encoding: cp1254}}")
    assert niyet_here("run", suite, "--dry-run").returncode == 0
    assert "not ascii" in niyet_here("run", suite, "--encoding", "ascii").stderr
    assert "--encoding cp1254" in niyet_here("fetch", suite, "--data", "a.csv").stderr
    assert niyet_here("fetch", suite, "--data", "a.csv", "--encoding", "cp1254").returncode == 0
    assert "şifre" in niyet_here("convert", "a.csv", "--encoding", "cp1254").stdout
    with pytest.raises(InputError, match="unknown encoding 'türkçe'"):
        niyet.load_dataset("a.csv", encoding="türkçe")
    with pytest.raises(InputError, match="did you mean 'sheet'"):
        niyet.load_dataset("a.csv", sheet_name="a")


def test_a_file_named_in_cp1254_gives_a_result_or_one_line():
    name = b"m\xfc\xfeteri.csv".decode(errors="surrogateescape")
    try:
        write(name, "text,intent\n" + "".join(f"{i} {n},{i}\n" for i in "ab" for n in range(3)))
    except (OSError, UnicodeError):
        pytest.skip("this file system takes only Unicode names")
    assert niyet.load_dataset(name).name == r"m\udcfc\udcfeteri"
    for command in ("audit", "convert", "init"):
        assert niyet_here(command, name).returncode == 0
    for command in (["run", "--model", PRIOR, "--data"], ["export-folds"]):
        done = niyet_here(*command, name, "--out", "out")
        assert done.returncode == 2
        assert "isn't UTF-8, so it can't be recorded" in done.stderr.splitlines()[-1]
