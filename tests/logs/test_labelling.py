import csv
import io
from pathlib import Path

import openpyxl
import pytest

from niyet.data.dataset import Entity
from niyet.data.read_options import ReadOptions
from niyet.data.workbooks import Sheet
from niyet.errors import InputError
from niyet.logs.labelling import ToLabel, read_labels, to_label, written

ODD = ["=1+1", "-5 lira", "[a](b)", "iki\nsatır", "zil\x07", "_x0041_", 'a, "b"; c', "'tek", "007"]
ROWS = [
    ToLabel("İzmir'e bilet", "bilet", 3, 1, [Entity(0, 5, "şehir", "İzmir")]),
    ToLabel("uçak bileti", "bilet", 1, 1),
    ToLabel("şifremi unuttum", "kart", 1, 1),
    ToLabel("kartım kayıp", "kart", 2, extra={"confidence": 0.25}),
]


def filled_in(path, rows, labels):
    """`labels` has cells by their row's position and their column's name."""
    content = written([to_label(rows)], ["kart", "bilet"], path.suffix)
    if path.suffix == ".xlsx":
        book = openpyxl.load_workbook(io.BytesIO(content))
        header = [cell.value for cell in book.active[1]]
        for (row, name), value in labels.items():
            book.active.cell(row + 2, header.index(name) + 1, value)
        book.save(path)
        return path
    header, *lines = csv.reader(io.StringIO(content.removeprefix("\ufeff"), newline=""))
    for (row, name), value in labels.items():
        lines[row][header.index(name)] = value
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([header, *lines])
    return path


def pairs(path):
    return [(row.text, row.intent) for row in read_labels(path)]


@pytest.fixture(params=[".xlsx", ".csv"])
def path(request, tmp_path):
    return tmp_path / f"labels{request.param}"


def test_the_intent_column_is_empty_and_its_drop_down_takes_new_names():
    sheets = [to_label(ROWS), Sheet("Groups", ["group", "rows"], [[1, 3]])]
    book = openpyxl.load_workbook(io.BytesIO(written(sheets, ["kart", "bilet"], ".xlsx")))
    assert list(book.active.values)[:2] == [
        (
            "text",
            "count",
            "predicted_intent",
            "intent",
            "group",
            "group_intent",
            "markup",
            "confidence",
        ),
        ("İzmir'e bilet", 3, "bilet", None, 1, None, "[İzmir](şehir)'e bilet", None),
    ]
    own, _ = book.active.data_validations.dataValidation
    assert (str(own.sqref), own.formula1) == ("D2:D5", "Intents!$A$1:$A$4")
    assert not own.showErrorMessage
    assert [name for (name,) in book["Intents"].values][:3] == ["bilet", "kart", "out of scope"]


def test_one_label_reaches_a_whole_group_and_a_rows_own_comes_first(path):
    filled_in(path, ROWS, {(1, "group_intent"): "seyahat", (2, "intent"): "şifre"})
    assert [intent for _, intent in pairs(path)] == ["seyahat", "seyahat", "şifre"]
    assert read_labels(path)[0].entities == (Entity(0, 5, "şehir"),)
    filled_in(path, ROWS, {(1, "group_intent"): "seyahat", (2, "intent"): "skip this row"})
    assert len(pairs(path)) == 2


def test_any_text_comes_back_as_it_was(path):
    rows = [ToLabel(text, "kart") for text in ODD]
    filled_in(path, rows, {(at, "intent"): "kart" for at in range(len(ODD))})
    assert [text for text, _ in pairs(path)] == ODD


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({}, "no row has a label; fill in its column 'intent'"),
        ({(0, "group_intent"): "a", (1, "group_intent"): "b"}, "3: group 1 has two labels"),
        ({(3, "group_intent"): "a"}, "5: this row is in no group"),
        ({(0, "intent"): "a", (0, "markup"): "[İzmir](şehir'e bilet"}, "2: 'markup' spells"),
    ],
)
def test_unclear_labels_are_refused_with_their_row(path, labels, message):
    with pytest.raises(InputError, match=message):
        read_labels(filled_in(path, ROWS, labels))


def test_a_groups_label_is_found_under_a_retyped_header(tmp_path):
    (tmp_path / "a.csv").write_text("Text,Intent,Group,Group intent\na,,1,x\nb,,1,\n")
    assert pairs(tmp_path / "a.csv") == [("a", "x"), ("b", "x")]


@pytest.mark.parametrize(("column", "label"), [("doğru", "y"), ("Konu", "x"), ("3", "x")])
def test_the_datas_intent_column_counts_where_the_labels_have_one_of_that_name(column, label):
    (path := Path("a.csv")).write_text("text,intent,doğru\na,x,y\n", "utf-8")
    assert read_labels(path, ReadOptions(intent_column=column))[0].intent == label


def test_a_csv_file_is_read_as_turkish_excel_saves_it(tmp_path):
    lines = "text;count;intent;group;confidence\r\nşifrem, kayıp;1;şifre;;0,25\r\n;;;;\r\n"
    (tmp_path / "a.csv").write_bytes(lines.encode("cp1254"))
    with pytest.raises(InputError, match="--encoding cp1254"):
        pairs(tmp_path / "a.csv")
    [row] = read_labels(tmp_path / "a.csv", ReadOptions(encoding="cp1254"))
    assert (row.text, row.intent) == ("şifrem, kayıp", "şifre")
