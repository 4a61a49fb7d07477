"""Headers, columns, workbooks and Parquet."""

import csv
import datetime
import io
import json
import warnings
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import python_calamine
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import InputError
from niyet.data.formats.columns import UNLABELLED
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.table import read_table
from niyet.data.read_options import ReadOptions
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


GREETINGS = [
    *((text, "SELAM") for text in ("iyi günler", "selam", "merhaba", "kolay gelsin size")),
    *((text, "VEDA") for text in ("hoşça kal", "görüşürüz", "ben artık kaçtım", "bay bay")),
    *((text, "TESEKKUR") for text in ("sağ ol", "teşekkürler", "çok teşekkür ederim", "eyvallah")),
]


@pytest.mark.parametrize("line", ["{},{}", "{1}\t{0}", ";{};{};", "{} | {}"])
def test_short_texts_need_no_header(line):
    assert pairs(write("a.csv", "\n".join(line.format(*row) for row in GREETINGS))) == GREETINGS


def test_numbers_or_single_words_beside_labels_are_not_guessed_to_be_texts():
    for texts in (range(12), "abcdefghijkl"):
        lines = (f"{text},{intent}\n" for text, (_, intent) in zip(texts, GREETINGS, strict=True))
        with pytest.raises(InputError, match="by number"):
            niyet.load_dataset(write("a.csv", "".join(lines)))


@pytest.mark.parametrize(
    "content",
    [
        json.dumps({"intents": [{"tag": i, "patterns": [t]} for t, i in ROWS]}, indent=1),
        "".join(json.dumps({"text": t, "intent": i}) + "\n" for t, i in ROWS),
        json.dumps([{"text": t, "intent": i} for t, i in ROWS]),
        "version: '3.1'\nnlu:\n"
        + "".join(f"- intent: {i}\n  examples: |\n    - {t}\n" for t, i in ROWS),
        "".join(f"## intent:{i}\n- {t}\n" for t, i in ROWS),
    ],
)
def test_a_txt_file_is_told_by_its_content(content):
    assert pairs(write("a.txt", content)) == ROWS


def test_merged_cells_are_asked_for_where_they_no_longer_load_by_default(monkeypatch):
    rows = [("text", "intent"), ("a", "kart"), ("b", None)]
    path = workbook("a.xlsx", {"a": rows}, merge="B2:B3")
    book = python_calamine.CalamineWorkbook.from_path(path)

    class LaterWorkbook:
        sheets_metadata = book.sheets_metadata

        @classmethod
        def from_filelike(cls, _):
            return cls()

        def get_sheet_by_name(self, name, *, load_merged_cells=False):
            assert load_merged_cells
            with warnings.catch_warnings(action="ignore"):
                return book.get_sheet_by_name(name)

    monkeypatch.setattr(python_calamine, "CalamineWorkbook", LaterWorkbook)
    assert pairs(path) == [("a", "kart"), ("b", "kart")]


def test_sheets_without_headers_make_a_split_or_are_asked_for():
    path = workbook("a.xlsx", {"Kapak": [["Rapor"]], "train": GREETINGS, "test": TRAVEL})
    assert [row.split for row in niyet.load_dataset(path).rows] == ["train"] * 12 + ["test"] * 6
    with pytest.raises(InputError, match=r"Ocak, Şubat all hold examples.*--sheet"):
        niyet.load_dataset(workbook("b.xlsx", {"Ocak": GREETINGS, "Şubat": GREETINGS}))


def texts_of(path, **reading):
    found = read_table(InputFile(Path(path), ReadOptions(**reading)), UNLABELLED)
    return [found.fields(cells)["text"] for _, cells in found.rows]


def test_a_text_that_is_a_columns_name_or_number_is_no_header():
    texts = ["iki\nsatır", "soru", "2", "mesaj"]
    assert texts_of(write("a.csv", '"iki\nsatır"\nsoru\n2\nmesaj')) == texts
    write("b.csv", '2;"iki\nsatır"\n1;soru\n2;2\n3;mesaj')
    assert texts_of("b.csv", text_column="2") == texts


def test_columns_that_pandas_named_by_number_are_found_by_those_names():
    path = write("a.csv", "0,1,2\n" + "".join(f"x,{text},{intent}\n" for text, intent in ROWS))
    assert pairs(path, text_column="1", intent_column="2") == ROWS


@given(
    st.lists(st.sampled_from(["a, b", "c; d", 'e "f"', "soru", "2", "g\nh", "i|j"]), min_size=1),
    st.sampled_from(",;\t|"),
    st.sampled_from([[], [["Müşteri Mesajları"]], [["Rapor, Ocak"], ["Tarih", "1.2.2024"], []]]),
    st.permutations(["No", "Müşteri\nMesajı", "Niyet"]),
    st.booleans(),
)
def test_a_table_has_the_same_texts_for_every_purpose(texts, separator, titles, header, by_number):
    cells = ({"No": "7", "Müşteri\nMesajı": text, "Niyet": "a"} for text in texts)
    content = io.StringIO()
    rows = ([row[name] for name in header] for row in cells)
    csv.writer(content, delimiter=separator).writerows([*titles, header, *rows])
    Path("a.csv").write_bytes(content.getvalue().encode())
    reading = {"text_column": str(header.index("Müşteri\nMesajı") + 1)} if by_number else {}
    assert [text for text, _ in pairs("a.csv", **reading)] == texts
    assert texts_of("a.csv", **reading) == texts
    card = write("card.yaml", "files: [b.csv]\nout_of_scope: a.csv")
    write("b.csv", "text,intent\na,b")
    assert list(niyet.load_dataset(card).out_of_scope) == texts
