import csv
import json
import tempfile
import unicodedata
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import Entity, InputError
from niyet.data.formats.columns import OPTIONAL
from support.command import write
from support.utterances import write_jsonl

AWKWARD_LABELS = ["şifre", "10", "2", "no", "NA", "faq/ücret", "007", "1.10", "null"]
CLEAN = 'text,intent\n"Kartım kayıp, acil",kart\nşifre yenile,şifre\n'


def pairs(path):
    return [(row.text, row.intent) for row in niyet.load_dataset(path).rows]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        unicodedata.normalize("NFD", CLEAN),
        "text;intent\nKartım kayıp, acil;kart\nşifre yenile;şifre",
        "TEXT\tİNTENT\nKartım kayıp, acil\tkart\nşifre yenile\tşifre\n",
        "sep=;\nNiyet listesi;;\n;;\n;Intent ; Text\n"
        ";kart;Kartım kayıp, acil\n;;\n\n;şifre;şifre yenile\n",
        'text, intent\n"Kartım kayıp, acil", kart,,\ntext,intent\n şifre yenile , "şifre"\n',
    ],
)
def test_a_table_as_people_save_it_gives_the_same_rows(saved):
    Path("saved.CSV").write_bytes(saved.encode())
    clean = niyet.load_dataset(write("clean.csv", CLEAN))
    assert pairs("saved.CSV") == [("Kartım kayıp, acil", "kart"), ("şifre yenile", "şifre")]
    assert niyet.load_dataset("saved.CSV").fingerprint == clean.fingerprint


def test_labels_are_strings_in_every_format():
    table = write("a.csv", "text,intent\n" + "".join(f"x,{label}\n" for label in AWKWARD_LABELS))
    lines = write("a.jsonl", niyet.convert(table))
    assert [intent for _, intent in pairs(table)] == AWKWARD_LABELS
    assert pairs(lines) == pairs(table)
    bare = write("b.jsonl", '{"Text":5,"Intent":1.10}\n\n{"text":"x","intent":false}\n')
    assert pairs(bare) == [("5", "1.10"), ("x", "false")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "the file is empty"),
        ("a.csv", b"soru,cevap\na,b\n", "intents among 'soru', 'cevap'.*--intent-column"),
        ("a.csv", b"text,intent\n", "no row has both"),
        ("a.csv", b"text,intent\na,b\nx, y,z\n", "line 3: 3 cells under 2 columns"),
        ("a.csv", b'text,intent\n"a,b\nc,d\n', "line 2: broken quotes"),
        ("a.csv", b"text,intent,TEXT\na,b,c\n", "two columns are named 'text'"),
        ("a.csv", "text,intent\nşifre,b\n".encode("cp1254"), "line 2: not UTF-8.*cp1254"),
        ("a.csv", b"text,intent,split\na,b,trian\n", "did you mean 'train'"),
        ("a.csv", b"text,intent\n" + b"a" * 10_001 + b",b\n", "limit of 10,000"),
        ("a.jsonl", b'{"text":"a","intent":"b"}\n{"text":', "line 2: not one whole JSON"),
        ("a.jsonl", b'{"utterance":"a","answer":"b"}', "--intent-column"),
        ("a.jsonl", b'{"text":"a","intent":["b","c"]}', "one intent a row"),
        ("a.jsonl", b'{"text":"\\ud83d","intent":"b"}', "half of a character"),
        ("a.jsonl", b"[" * 100_000, "levels of nesting"),
        (
            "a.jsonl",
            b'{"text":"a","intent":"b","entities":[{"start":0,"end":9,"type":"t"}]}',
            "offsets",
        ),
        ("a.pdf", b"", "not a kind of file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_a_message_that_names_the_cause(name, content, message):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        niyet.load_dataset(name)


def test_a_no_break_space_is_a_space():
    assert pairs(write("a.csv", "text,intent\na\xa0b,c\xa0d\n")) == [("a b", "c d")]


def test_a_key_that_only_late_rows_have_is_read():
    late = '{"text":"Van","intent":"b","split":"test","entities":[{"start":0,"end":3,"type":"il"}]}'
    row = niyet.load_dataset(write("a.jsonl", '{"text":"a","intent":"b"}\n' * 500 + late)).rows[-1]
    assert (row.split, row.entities[0].type) == ("test", "il")


def test_skipped_rows_are_reported_with_their_lines(caplog):
    assert pairs(write("a.csv", "text,intent\na,b\nc,\n\n,d\n")) == [("a", "b")]
    assert "skipped 2 rows" in caplog.text
    assert "a.csv: line 3, line 5" in caplog.text


def test_entity_offsets_survive_decomposed_letters_and_spaces():
    text = unicodedata.normalize("NFD", "  İPTAL İzmir şubesi")
    span = {"start": 9, "end": 15, "entity": "sehir", "value": "izmir"}
    path = write_jsonl(Path("a.jsonl"), [{"text": text, "intent": "x", "entities": [span]}])
    [row] = niyet.load_dataset(path).rows
    assert row.entities == (Entity(6, 11, "sehir", "izmir"),)
    assert row.text[6:11] == "İzmir"
    assert niyet.load_dataset(write("b.jsonl", niyet.convert(path))).rows == (row,)


def test_massive_slots_become_spans():
    annotated = "[date : yarın] beni [time : 7:30 da] uyandır"
    line = {"id": "7", "partition": "dev", "intent": "alarm_set", "annot_utt": annotated}
    write_jsonl(Path("m/tr.jsonl"), [line | {"utt": "yarın beni 7:30 da uyandır"}])
    write("m/card.yaml", "format: massive")
    [row] = niyet.load_dataset("m").rows
    assert (row.id, row.split) == ("7", "dev")
    assert row.entities == (Entity(0, 5, "date"), Entity(11, 18, "time"))


def test_conll_tags_become_spans():
    tags = {"Yarın": "B-time", "4'e": "I-time", "Ali": "B-who", "Can": "B-who", "?": "O"}
    tokens = "".join(f"{n}\t{token}\ta/b\t{tag}\n" for n, (token, tag) in enumerate(tags.items()))
    path = write("a.conll", f"# text = Yarın 4'e Ali Can?\n# intent = a/b\n{tokens}")
    [row] = niyet.load_dataset(path).rows
    assert row.intent == "a/b"
    assert row.entities == (Entity(0, 9, "time"), Entity(10, 13, "who"), Entity(14, 17, "who"))


cells = st.text(st.characters(codec="utf-8", exclude_characters="\r"), min_size=1, max_size=20)


@given(st.lists(st.tuples(cells, cells), max_size=8), st.sampled_from(",;\t|"))
def test_any_text_survives_csv_and_jsonl(rows, separator):
    rows = [("a", "b"), *rows]
    cleaned = [
        tuple(unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip() for cell in row)
        for row in rows
    ]
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "a.csv")
        with table.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=separator).writerows([("text", "intent"), *rows])
        converted = write(Path(folder, "a.jsonl"), niyet.convert(table))
        assert pairs(table) == pairs(converted) == [row for row in cleaned if all(row)]


json_values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["start", "end", "type"]), inner)
    ),
    max_leaves=6,
)


@given(
    st.text('#=",;\t\n\r\0 {}[]Ba-', max_size=40),
    st.dictionaries(st.sampled_from(["text", "intent", *OPTIONAL]), json_values),
)
def test_any_content_gives_rows_or_our_own_error(noise, fields):
    files = {
        "a.csv": f"text,intent\n{noise}",
        "b.csv": noise,
        "a.conll": f"# text = a\n# intent = b\n{noise}",
        "a.jsonl": json.dumps({"text": "abc", "intent": "b", **fields}),
        "b.jsonl": noise,
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            with suppress(InputError):
                assert all(
                    text and intent for text, intent in pairs(write(Path(folder, name), content))
                )
