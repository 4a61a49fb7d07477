import re
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

import niyet
from niyet import InputError
from support.bots import labels, pairs
from support.command import write


def edit(data, **reading):
    rows = [("hey", "veda", ""), ("Van, şimdi", "bilet", "[Van](il), şimdi")]
    return niyet.apply(labels(*rows, header=("text", "intent", "markup")), data, **reading)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            '\ufeffRapor\r\n\r\nNiyet;Not;Soru\r\nselam;"a\nb";hey\r\nselam;"x";sa\r\n;;\r\n',
            '\ufeffRapor\r\n\r\nNiyet;Not;Soru\r\nveda;"a\nb";hey\r\nselam;"x";sa\r\n'
            'bilet;"";Van, şimdi\r\n;;\r\n',
        ),
        (
            "a.csv",
            '"text", "intent"\n"hey", "selam"',
            '"text", "intent"\n"hey", "veda"\n"Van, şimdi", "bilet"',
        ),
        (
            "a.tsv",
            'text\tintent\n"sa" de\tselam\nhey\tselam\n',
            'text\tintent\n"sa" de\tselam\nhey\tveda\nVan, şimdi\tbilet\n',
        ),
        (
            "a.csv",
            "id,text,intent,split,annot_utt\nt-08,sa,a,eğitim,sa\nt-09,hey,a,test,hey\n",
            "id,text,intent,split,annot_utt\nt-08,sa,a,eğitim,sa\nt-09,hey,veda,test,hey\n"
            't-10,"Van, şimdi",bilet,eğitim,"[il : Van], şimdi"\n',
        ),
        (
            "a.csv",
            "text,intent,entities\nhey,a,\n",
            'text,intent,entities\nhey,veda,\n"Van, şimdi",bilet,'
            '"[{""start"": 0, ""end"": 3, ""type"": ""il""}]"\n',
        ),
        (
            "a.jsonl",
            '{"id":7,"x":{"label":1.50},"label":  "a","Cümle":"hey"}\r\n\r\n',
            '{"id":7,"x":{"label":1.50},"label":  "veda","Cümle":"hey"}\r\n'
            '{"id":8,"label":"bilet","Cümle":"Van, şimdi",'
            '"entities":[{"start":0,"end":3,"type":"il"}]}\r\n\r\n',
        ),
        (
            "a.json",
            '{"utt": "hey", "intent": "a", "annot_utt": "hey", "partition": "train"}\n'
            '{"utt": "\\u015f", "intent": "a", "annot_utt": "\\u015f", "partition": "test"}',
            '{"utt": "hey", "intent": "veda", "annot_utt": "hey", "partition": "train"}\n'
            '{"utt": "\\u015f", "intent": "a", "annot_utt": "\\u015f", "partition": "test"}\n'
            '{"utt": "Van, \\u015fimdi", "intent": "bilet", '
            '"annot_utt": "[il : Van], \\u015fimdi", "partition": "train"}',
        ),
    ],
)
def test_a_file_keeps_its_form_and_a_new_row_takes_it(name, before, after):
    Path(name).write_bytes(before.encode())
    edit(name)
    assert Path(name).read_bytes().decode() == after


@pytest.mark.parametrize(
    ("encoding", "codec", "mark"),
    [
        ("cp1254", "cp1254", ""),
        ("utf-16", "utf-16-le", "\ufeff"),
        ("utf-16", "utf-16-be", "\ufeff"),
    ],
)
def test_the_encoding_stays(encoding, codec, mark, caplog):
    Path("a.csv").write_bytes(f"{mark}text;intent\nhey;ağ\n".encode(codec))
    edit("a.csv", encoding=encoding)
    assert (
        Path("a.csv").read_bytes().decode(codec)
        == f"{mark}text;intent\nhey;veda\nVan, şimdi;bilet\n"
    )
    assert "left out the entities of 1 new row" in caplog.text


def test_a_character_that_the_encoding_lacks_is_refused():
    Path("a.csv").write_bytes("text;intent\nhey;ağ\n".encode("cp1254"))
    with pytest.raises(InputError, match="cp1254 has no '🙂'"):
        niyet.apply(labels(("sa 🙂", "ağ")), "a.csv", encoding="cp1254")


def test_a_spreadsheet_would_run_no_new_cell():
    plain, guarded = (
        write("a.csv", "text,intent\na,x\n"),
        write("b.csv", "text,intent,escaped\na,x,\n"),
    )
    for data, line in ((plain, '" =1+1",x'), (guarded, "'=1+1,x,text")):
        niyet.apply(labels(("=1+1", "x")), data)
        assert data.read_text().splitlines()[-1] == line


def test_joined_columns_and_given_folds_are_filled_in():
    data = write("a.csv", "text,scenario,intent,fold\na,kart,aç,1\nb,kart,aç,2\n")
    niyet.apply(
        labels(("b", "hesap/kapat"), ("c", "kart/aç")), data, intent_column="scenario+intent"
    )
    *_, relabelled, added = data.read_text("utf-8").splitlines()
    assert relabelled == "b,hesap,kapat,2"
    assert added in ("c,kart,aç,1", "c,kart,aç,2")


def parts(path):
    with zipfile.ZipFile(path) as book:
        return {name: book.read(name) for name in book.namelist()}


def team_book():
    book = openpyxl.Workbook()
    report, rows = book.active, book.create_sheet("Örnekler")
    report["A1"] = '=COUNTIF(Örnekler!C:C,"selam")'
    report.add_chart(chart := BarChart())
    chart.add_data(Reference(report, 1, 1))
    for row in [["Liste"], [], ["id", "Soru", "Niyet"], [1, "hey", "selam"], [2, "sa", "selam"]]:
        rows.append(row)
    rows["C4"].font = rows["B5"].font = Font(bold=True)
    rows["A9"].font = Font(italic=True)
    rows.add_table(Table(displayName="T", ref="A3:C5"))
    return book


def test_a_workbook_keeps_its_other_sheets_styles_charts_and_formulas():
    team_book().save("a.xlsx")
    before = parts("a.xlsx")
    assert "-1\they\tselam\n+1\they\tveda\n" in edit("a.xlsx", dry_run=True).diff
    edit("a.xlsx")
    after = parts("a.xlsx")
    assert list(after) == list(before)
    edited = {name for name in before if before[name] != after[name]}
    assert edited == {"xl/worksheets/sheet2.xml", "xl/tables/table1.xml"}
    rows = openpyxl.load_workbook("a.xlsx")["Örnekler"]
    assert list(rows.values)[3:6] == [
        (1, "hey", "veda"),
        (2, "sa", "selam"),
        (3, "Van, şimdi", "bilet"),
    ]
    assert rows["C4"].font.b and rows["B6"].font.b and rows["A9"].font.i
    assert rows.tables["T"].ref == "A3:C6"


def test_a_merged_label_can_be_renamed_and_not_split():
    book = team_book()
    book["Örnekler"].merge_cells("C4:C5")
    book.save("a.xlsx")
    with pytest.raises(InputError, match="the cells C4:C5 are merged"):
        edit("a.xlsx")
    niyet.apply(to="a.xlsx", rename={"selam": "merhaba"})
    assert pairs("a.xlsx") == [("hey", "merhaba"), ("sa", "merhaba")]


def test_a_label_that_a_formula_gives_is_not_overwritten():
    team_book().save("a.xlsx")
    content = parts("a.xlsx")
    with zipfile.ZipFile("a.xlsx", "w") as book:
        for name, part in content.items():
            book.writestr(name, with_a_formula(part) if "sheet2.xml" in name else part)
    with pytest.raises(InputError, match="C4 holds a formula"):
        edit("a.xlsx")


def with_a_formula(sheet):
    """With its value, as Excel stores it and openpyxl can't."""
    return re.sub(rb'<c r="C4".*?</c>', b'<c r="C4" t="str"><f>C5</f><v>selam</v></c>', sheet)


def test_new_rows_go_to_the_training_sheet():
    book = openpyxl.Workbook()
    for name, text in (("train", "sa"), ("test", "hey")):
        sheet = book.create_sheet(name)
        sheet.append(["text", "intent"])
        sheet.append([text, "bilet"])
    book.save("a.xlsx")
    edit("a.xlsx")
    assert [(row.text, row.intent, row.split) for row in niyet.load_dataset("a.xlsx").rows] == [
        ("sa", "bilet", "train"),
        ("Van, şimdi", "bilet", "train"),
        ("hey", "veda", "test"),
    ]
