"""Intents that a scenario splits, names with invisible characters, and out-of-scope texts."""

import json
from pathlib import Path

import pytest

import niyet
from niyet import InputError
from support.command import PRIOR, niyet_here, write
from support.reading import pairs, workbook

SCENARIOS = [
    ("alarm", "sor", "alarmım kaçta"),
    ("alarm", "sor", "kurulu alarm var mı"),
    ("hava", "sor", "yarın yağmur var mı"),
    ("hava", "sor", "dışarısı kaç derece"),
    ("alarm", "kur", "yediye alarm kur"),
    ("alarm", "kur", "beni altıda uyandır"),
]
JOINED = ("alarm/kur", "alarm/sor", "hava/sor")
TRAIN = "text,intent\nkargom nerede,kargo\npaketim gelmedi,kargo\niade kodu ver,iade\n"
TEST = "text,intent\nkargom gecikti,kargo\niade yapacağım,iade\nşarkı söyle,DIŞI\nmaç kaçta,DIŞI\n"


def table(name, header, rows):
    return write(name, "\n".join([header, *map(";".join, rows)]))


def test_a_scenario_that_splits_an_intent_is_joined_to_it(caplog):
    header = ("Domain", "intent", "text")
    objects = [dict(zip(header, row, strict=True)) for row in SCENARIOS]
    # Neither file shows the split by itself.
    table("parts/train.csv", "senaryo;niyet;cümle", SCENARIOS[:2] + SCENARIOS[4:])
    table("parts/test.csv", "senaryo;niyet;cümle", SCENARIOS[2:4])
    for path in (
        table("a.csv", "scenario;intent;text", SCENARIOS),
        workbook("a.xlsx", {"a": [header, *SCENARIOS]}),
        write("a.json", json.dumps(objects)),
        "parts",
    ):
        assert niyet.load_dataset(path).intents == JOINED
    assert "several scenarios have their own 'sor'" in caplog.text
    assert niyet.load_dataset("a.csv", intent_column="intent").intents == ("kur", "sor")
    assert niyet.load_dataset("a.csv", out_of_scope_label="hava/sor").intents == JOINED[:2]
    assert niyet.load_dataset("a.csv", out_of_scope_label="sor").intents == ("kur",)


@pytest.mark.parametrize(
    "rows",
    [
        [(scenario, f"{scenario}_{intent}", text) for scenario, intent, text in SCENARIOS],
        SCENARIOS[:3],
        [(site, "selam", text) for site in ("web", "mobil") for text in ("merhaba", "günaydın")],
    ],
    ids=["each intent in one", "one stray row", "the same texts in each"],
)
def test_a_scenario_that_splits_no_intent_changes_nothing(rows):
    found = pairs(table("a.csv", "scenario;intent;text", rows))
    assert found == [(text, intent) for _, intent, text in rows]


def test_any_two_columns_can_be_joined():
    path = table("a.csv", "ürün;işlem;text", SCENARIOS)
    for columns in ("ürün+işlem", "ÜRÜN + İşlem", "1+2"):
        assert niyet.load_dataset(path, intent_column=columns).intents == JOINED
    with pytest.raises(InputError, match="no column 'ürünn'; did you mean 'ürün'"):
        niyet.load_dataset(path, intent_column="ürünn+işlem")
    with pytest.raises(InputError, match="name the same column"):
        niyet.load_dataset(path, intent_column="text+işlem")
    path = table("b.csv", "a;a+b;text", SCENARIOS)
    assert niyet.load_dataset(path, intent_column="a+b").intents == ("kur", "sor")


@pytest.mark.parametrize("invisible", "\u200b\u200d\u00ad\ufeff\u2060\u200e")
def test_an_invisible_character_makes_no_second_intent(invisible):
    rows = [("a", "iade"), ("b", f"iade{invisible}"), ("c", f"ia{invisible}de")]
    assert niyet.load_dataset(table("a.csv", "text;intent", rows)).intents == ("iade",)


def test_a_label_that_train_lacks_is_found_and_can_be_named_as_out_of_scope():
    write("d/train.csv", TRAIN), write("d/test.csv", TEST)
    [found] = [f for f in niyet.audit("d").findings if f.check == "unseen_intents"]
    assert found.severity == "error"
    assert [[row.text for row in case.rows] for case in found.cases] == [
        ["şarkı söyle", "maç kaçta"]
    ]
    run = ["run", "--model", PRIOR, "--split", "official", "--dry-run"]
    assert "2 of 4 test rows have an intent that" in niyet_here(*run, "--data", "d").stderr

    write("suite.yaml", "datasets: [{dataset: d, out_of_scope_label: DIŞI}]")
    for how in (["--data", "d", "--out-of-scope-label", "DIŞI"], ["suite.yaml"]):
        assert "d: 5 rows, 2 intents" in niyet_here(*run, *how).stderr
    named = niyet.load_dataset("d", out_of_scope_label="DIŞI")
    assert (named.intents, named.out_of_scope) == (("iade", "kargo"), ("şarkı söyle", "maç kaçta"))
    with pytest.raises(InputError, match=r"no row has the out-of-scope label 'dışı'.*'DIŞI'"):
        niyet.load_dataset("d", out_of_scope_label="dışı")
    write("d/card.yaml", "out_of_scope_label: DIŞI")
    assert niyet.load_dataset("d") == named


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("oos.txt", "şarkı söyle, lütfen\r\n\r\n maç kaçta\r\n"),
        ("oos.txt", '{"text": "şarkı söyle, lütfen"}\n{"text": "maç kaçta"}\n'),
        ("oos.jsonl", '{"text": "şarkı söyle, lütfen"}\n{"text": "maç kaçta"}\n'),
        ("oos.json", '["şarkı söyle, lütfen", {"text": "maç kaçta"}]'),
        ("oos.csv", 'no,Cümle\n1,"şarkı söyle, lütfen"\n2,maç kaçta\n'),
        ("oos.csv", "text\nşarkı söyle, lütfen\nmaç kaçta\n"),
        ("oos.csv", '"şarkı söyle, lütfen"\nmaç kaçta\n'),
        ("oos.csv", "Kapsam dışı örnekler\n\nid;text\n1;şarkı söyle, lütfen\n2;maç kaçta\n"),
        ("oos.csv", "Kapsam dışı\n\nMetin\nşarkı söyle, lütfen\nMetin\nmaç kaçta\n"),
        ("oos.csv", "sep=;\nMetin\nşarkı söyle, lütfen\nmaç kaçta\n"),
        ("oos.tsv", "Rapor\t\nNo\tMesaj\n1\tşarkı söyle, lütfen\n\t\n2\tmaç kaçta\n"),
    ],
)
def test_a_cards_out_of_scope_file_is_read_and_is_no_part_of_the_rows(name, content, caplog):
    write("rows.csv", TRAIN), write(name, content), write("card.yaml", f"out_of_scope: {name}")
    dataset = niyet.load_dataset(".")
    assert (len(dataset), dataset.out_of_scope) == (3, ("şarkı söyle, lütfen", "maç kaçta"))
    assert "WARNING" not in caplog.text


def test_out_of_scope_lines_are_in_the_cards_encoding():
    Path("rows.csv").write_text(TRAIN, encoding="cp1254")
    Path("oos.txt").write_text("şarkı söyle", encoding="cp1254")
    write("card.yaml", "out_of_scope: oos.txt\nencoding: cp1254")
    assert niyet.load_dataset(".").out_of_scope == ("şarkı söyle",)


def test_the_options_for_a_cards_rows_hold_for_its_out_of_scope_file_where_they_fit():
    workbook("rows.xlsx", {"Veri": [("gelen", "intent"), ("selam", "a")]})
    write("same.csv", "gelen,text\nŞarkı,x"), write("own.jsonl", '{"text": "Şarkı"}')
    Path("same.csv").write_bytes(Path("same.csv").read_text("utf-8").encode("cp1254"))
    workbook("own.xlsx", {"Başka": [("no", "text"), (1, "Şarkı")]})
    card = "files: [rows.xlsx]\nsheet: Veri\ntext_column: gelen\nencoding: cp1254\nout_of_scope: "
    for name in ("same.csv", "own.jsonl", "own.xlsx"):
        assert niyet.load_dataset(write("card.yaml", card + name)).out_of_scope == ("Şarkı",)
    write("empty.csv", ""), write("unclear.csv", "a,b\n1,x\n2,y")
    assert niyet.load_dataset(write("card.yaml", card + "empty.csv")).out_of_scope == ()
    with pytest.raises(InputError, match="can't tell the column of texts; name it 'text'"):
        niyet.load_dataset(write("card.yaml", card + "unclear.csv"))


def test_a_whole_number_is_one_intent_with_or_without_a_decimal(caplog):
    labels = ["1.0", "1", "2,00", "2", "3.0", "1.10", "1.1"]
    path = table("a.csv", "text;label", [("x", label) for label in labels])
    assert [intent for _, intent in pairs(path)] == ["1", "1", "2", "2", "3.0", "1.10", "1.1"]
    assert "read as one intent: '1.0' and '1', '2,00' and '2'" in caplog.text
