"""Columns, workbooks and Parquet."""

import csv
import datetime
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import niyet
from niyet import InputError
from support.command import niyet_here, write
from support.reading import AWKWARD_LABELS, pairs, workbook

ROWS = [("şifremi unuttum", "şifre"), ("kartım kayıp", "kart")]


def table(header, *more):
    lines = [";".join([text, intent, *more]) for text, intent in ROWS]
    return write("a.csv", "\n".join([header, *lines]))


@pytest.mark.parametrize(
    "header",
    [
        "Cumle;KategoriAdi",
        "CÜMLE;NİYET",
        "Müşteri Mesajı;Etiket",
        "Örnek Cümleler;Sınıfı",
        "Soru Metni;Soru Kategorisi;Soru No",
        "soru;niyet;Cevap Metni",
        "user_utterance;Intent Name;answer_text",
        "Training Phrases;class;Unnamed: 0",
        "text;intent;question",
        "sentence;niyet;kategori",
        "query;label_text;label",
        "ＴＥＸＴ;label;intent_id",
    ],
)
def test_columns_are_found_by_their_usual_names(header):
    assert pairs(table(header, *["7"] * (header.count(";") - 1))) == ROWS


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("soru;cevap;x", "column of intents among 'soru', 'cevap', 'x'.*--intent-column"),
        ("Cevap Metni;niyet;Soru No", "column of texts.*--text-column"),
        ("a;b;c", "--text-column and --intent-column"),
        ("soru;niyet;mesaj", "'soru' or 'mesaj'; choose with --text-column"),
        ("text;label;category", "'label' or 'category'; choose with --intent-column"),
    ],
)
def test_unclear_columns_are_named_and_asked_for(header, message):
    with pytest.raises(InputError, match=message):
        niyet.load_dataset(table(header, "x"))
    text, intent, _ = header.upper().split(";")
    assert pairs("a.csv", text_column=text, intent_column=intent) == ROWS


def test_row_numbers_are_not_taken_whatever_their_name():
    lines = "".join(f"{n},selam {n},a\n" for n in range(1, 9))
    with pytest.raises(InputError, match=r"'Soru' holds row numbers.*--text-column"):
        niyet.load_dataset(write("a.csv", f"Soru,Açıklama,Niyet\n{lines}"))
    with pytest.raises(InputError, match=r"'label' holds row numbers.*--intent-column"):
        niyet.load_dataset(write("b.csv", f"label,text,grup\n{lines}"))
    assert len(niyet.load_dataset(write("c.csv", f"label,text,grup\n{lines}1,x,a")).intents) == 8


def test_columns_stand_in_flags_cards_and_suites():
    table("a;b")
    flags = ["--text-column", "a", "--intent-column", "b"]
    assert "kartım kayıp" in niyet_here("convert", "a.csv", *flags).stdout
    assert pairs(write("card.yml", "files: [a.csv]\ntext_column: a\nintent_column: b")) == ROWS
    with pytest.raises(InputError, match="no column 'bb'; did you mean 'b'"):
        niyet.load_dataset("a.csv", text_column="a", intent_column="bb")
    with pytest.raises(InputError, match="name the same column"):
        niyet.load_dataset("a.csv", text_column="a", intent_column="a")
    assert len(niyet.load_dataset("bnkd-mini", text_column="a", encoding="cp1254")) == 300


def test_a_file_without_a_header_loses_no_row():
    path = write("a.txt", "şifre\tşifremi unuttum, acil\nkart\tkartım kayıp\n")
    with pytest.raises(InputError, match="by number"):
        niyet.load_dataset(path)
    found = pairs(path, text_column="2", intent_column="1")
    assert found == [("şifremi unuttum, acil", "şifre"), ROWS[1]]


def test_a_quote_mark_between_tabs_is_a_character():
    path = write("a.tsv", 'text\tintent\n"Gold" kart\tkart\n5" ekran\türün\n')
    assert pairs(path) == [('"Gold" kart', "kart"), ('5" ekran', "ürün")]


@pytest.mark.parametrize("encoding", ["cp1254", "utf-16", "utf-16-le"])
def test_another_encoding_is_read_only_when_it_is_named(encoding):
    Path("b.txt").write_bytes(table("text;intent").read_text(encoding="utf-8").encode(encoding))
    with pytest.raises(InputError, match="--encoding cp1254"):
        niyet.load_dataset("b.txt")
    assert pairs("b.txt", encoding=encoding) == ROWS


def test_a_sheet_as_people_make_it(caplog):
    rows = [["Niyet listesi"], [], [None, "Sıra", "Niyet", "Cümle"], [None, 1, "kart", "a"]]
    rows += [[None, 2, None, "b"], [], [None, 3, 10, 1.5], [None, 4, None, "d"]]
    rows += [[None, 5, True, datetime.date(2025, 1, 31)]]
    path = workbook("a.xlsx", {"Kapak": [["Rapor"]], "Veri": rows}, merge="C4:C5")
    assert pairs(path) == [("a", "kart"), ("b", "kart"), ("1.5", "10"), ("2025-01-31", "true")]
    assert "a.xlsx: Veri: row 8" in caplog.text


def test_sheets_are_chosen_or_make_a_split():
    header = ["text", "intent"]
    path = workbook("a.xlsx", {"Ocak": [header, ROWS[0]], "Şubat": [header, ROWS[1]]})
    with pytest.raises(InputError, match=r"Ocak, Şubat all hold examples.*--sheet"):
        niyet.load_dataset(path)
    assert pairs(path, sheet="ŞUBAT") == ROWS[1:]
    with pytest.raises(InputError, match="no sheet 'ocakk'"):
        niyet.load_dataset(path, sheet="ocakk")
    path = workbook("b.xlsx", {"Eğitim": [header, ROWS[0]], "Test": [header, ROWS[1]]})
    assert [row.split for row in niyet.load_dataset(path).rows] == ["train", "test"]


def test_labels_stay_strings_in_typed_files():
    rows = [("x", label) for label in AWKWARD_LABELS]
    assert pairs(workbook("a.xlsx", {"a": [("text", "intent"), *rows]})) == rows
    pq.write_table(pa.table({"Text": ["x"] * len(rows), "Label": AWKWARD_LABELS}), "a.parquet")
    assert pairs("a.parquet") == rows
    pq.write_table(pa.table({"text": [*"abc"], "label": [1.0, float("nan"), None]}), "b.parquet")
    assert pairs("b.parquet") == [("a", "1")]


def test_parquet_keeps_class_names_and_entities():
    names = '{"info": {"features": {"label": {"names": ["no", "şifre"]}}}}'
    span = {"start": 0, "end": 1, "type": "t"}
    columns = {"text": ["a", "b"], "label": [1, 0], "entities": [[span], []]}
    pq.write_table(pa.table(columns, metadata={"huggingface": names}), "a.parquet")
    assert pairs("a.parquet") == [("a", "şifre"), ("b", "no")]
    assert niyet.load_dataset("a.parquet").rows[0].entities == (niyet.Entity(0, 1, "t"),)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.zip"])
def test_a_file_that_is_not_what_its_name_says(name):
    with pytest.raises(InputError, match=f"{name}: not a"):
        niyet.load_dataset(write(name, "text,intent\na,b\n"))


@pytest.mark.slow
def test_a_real_workbook_has_the_rows_that_another_parser_finds(real_data):
    path = real_data / "user-files" / "textile.xlsx"
    if not path.is_file():
        pytest.skip("needs user-files in NIYET_DATA_DIR")
    _, *rows = openpyxl.load_workbook(path, read_only=True).active.values
    assert pairs(path) == [(text.strip(), intent.strip()) for intent, text in rows]


TRAVEL = [
    ("Van için bilet al", "bilet"),
    ("Rize için yer ayır", "bilet"),
    ("Muş seferi istiyorum", "bilet"),
    ("Van bugün soğuk mu", "hava"),
    ("Rize yağmurlu mu", "hava"),
    ("Muş kaç derece", "hava"),
]


@pytest.mark.parametrize(
    "reading",
    [
        {},
        {"text_column": "user"},
        {"text_column": "1"},
        {"intent_column": "3"},
        {"text_column": "1", "intent_column": "3"},
    ],
)
def test_a_chat_logs_columns_are_found_or_given_by_number(reading):
    rows = [("user", "chat", "kategori"), *((text, "Bakıyorum.", i) for text, i in TRAVEL)]
    assert pairs(write("a.csv", "\n".join(map(",".join, rows))), **reading) == TRAVEL
    assert pairs(workbook("a.xlsx", {"a": rows}), **reading) == TRAVEL


def test_users_names_are_not_taken_for_texts():
    lines = "".join(f"Ali Can Kaya,{text},{intent}\n" for text, intent in TRAVEL)
    with pytest.raises(InputError, match=r"'user' seems to hold names.*--text-column"):
        niyet.load_dataset(write("a.csv", f"user,chat,kategori\n{lines}"))


def test_two_columns_of_sentences_and_labels_need_no_header():
    path = write("a.csv", "\n".join(map(",".join, TRAVEL)))
    assert pairs(path) == pairs(path, text_column="1", intent_column="2") == TRAVEL
    assert pairs(workbook("a.xlsx", {"a": [row[::-1] for row in TRAVEL]})) == TRAVEL
    # A first label that no other row has may be a header, and a sentence may be an answer.
    for rows in ([("a", "b"), *TRAVEL], [(text, f"{i} için bakıyorum") for text, i in TRAVEL]):
        with pytest.raises(InputError, match="by number"):
            niyet.load_dataset(write("b.csv", "\n".join(map(",".join, rows))))


def test_a_first_row_whose_label_is_a_usual_column_name_stays_a_row():
    rows = [("kargom nerede", "konu"), ("iade kodu", "iade"), ("kargo takip", "konu")]
    path = write("a.csv", "\n".join(map(",".join, rows)))
    assert pairs(path, text_column="1", intent_column="2") == rows


def test_long_cells_and_many_columns_beside_the_rows_do_no_harm():
    limit = csv.field_size_limit()
    assert pairs(write("a.csv", f"text,intent,body\na,b,{'x ' * 70_000}\n")) == [("a", "b")]
    assert csv.field_size_limit() == limit
    names = "".join(f"feature_{number}," for number in range(10_000))
    assert pairs(write("b.csv", f"{names}text,intent\n{',' * 10_000}a,b\n")) == [("a", "b")]
    with pytest.raises(InputError, match="limit of 100,000 columns"):
        niyet.load_dataset(write("c.csv", f"{',' * 100_000}text,intent\n"))
    with pytest.raises(InputError, match="line 2: a quoted cell runs past the limit of 1,000,000"):
        niyet.load_dataset(write("d.csv", 'text,intent\na,"' + f"{'x' * 1000}\n" * 1001))
