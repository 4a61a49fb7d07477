import csv
import datetime
import json
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from openpyxl import Workbook, load_workbook

import niyet
from support.command import environment, niyet_here, write
from support.utterances import EXAMPLES

TEXTS = ["şifremi unuttum", "hmm, bilmem ki", "", "kartı kapat", "şifremi unuttum"]
ADDED = ["predicted_intent", "confidence", "fallback", "reason", "other_intents"]


@pytest.fixture(scope="module")
def bot(train_once):
    return train_once(EXAMPLES, threshold=0.9)


def save_csv(name, rows, delimiter=","):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return name


def read_csv(name, delimiter=","):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def predicted(bot, file, output="out.csv", *flags):
    done = niyet_here("predict", bot, "--file", file, "--output", output, *flags)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    return output


def test_every_row_keeps_its_cells_and_gets_what_predict_gives(bot):
    others = ["00123", "01.02.2024", " iki\r\nsatır ", "-12,50", "+905551112233"]
    rows = [["Not", "Müşteri Mesajı"], *zip(others, TEXTS, strict=True)]
    header, *found = read_csv(predicted(bot, save_csv("in.csv", rows)))
    assert header == [*rows[0], *ADDED]
    assert [tuple(row[:2]) for row in found] == rows[1:]
    for row, answer in zip(found, niyet.load_model(bot).predict(TEXTS), strict=True):
        assert (row[2], float(row[3])) == (
            answer.intent,
            pytest.approx(answer.confidence, abs=1e-6),
        )
        assert row[4:6] == [json.dumps(answer.fallback), answer.reason or ""]
    printed = niyet_here("predict", bot, "--file", "in.csv").stdout
    assert printed.encode() == Path("out.csv").read_bytes()
    _, *ordered = read_csv(predicted(bot, "in.csv", "sorted.csv", "--least-sure-first"))
    assert sorted(ordered) == sorted(found)
    assert ordered == sorted(ordered, key=lambda row: float(row[3])) != found


def test_no_column_is_overwritten_and_semicolons_stay(bot):
    save_csv("in.csv", [["text", "intent", "Confidence"], [TEXTS[0], "mine", "high"]], ";")
    header, row = read_csv(predicted(bot, "in.csv"), ";")
    assert header[3:] == [f"{name}_2" for name in ADDED]
    assert (row[:4], row[4][:3]) == ([TEXTS[0], "mine", "high", "şifre"], "0,9")
    assert niyet.load_dataset("out.csv").intents == ("mine",)


def test_text_stays_text_and_is_read_back_as_it_was(bot):
    texts = ["=1+1", "@SUM(A1)", " -2+3", "bakiye\x1b[2J", "'=alıntı"]
    save_csv("in.csv", [["Mesaj", "intent", "=x"], *([text, "a", "+cmd|x"] for text in texts)])
    cells = [cell for row in read_csv(predicted(bot, "in.csv")) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) or "\x1b" in cell for cell in cells)
    assert [row.text for row in niyet.load_dataset("out.csv").rows] == list(map(str.strip, texts))
    again = niyet_here("predict", bot, "--file", "out.csv", "--format", "json").stdout
    assert [json.loads(line)["text"] for line in again.splitlines()] == texts
    sheet = load_workbook(predicted(bot, "in.csv", "out.xlsx")).active
    assert not any(cell.data_type == "f" for row in sheet for cell in row)
    assert (sheet["A2"].value, sheet["C1"].value) == ("=1+1", "=x")
    assert sheet["A2"].quotePrefix  # or editing the cell would make it a formula


def test_a_workbook_keeps_a_text_that_looks_like_a_character_code(bot):
    save_csv("in.csv", [["text", "intent"], ["kart _x0041_ iptal", "a"]])
    [row] = niyet.load_dataset(predicted(bot, "in.csv", "out.xlsx")).rows
    assert row.text == "kart _x0041_ iptal"


def test_a_workbooks_cells_keep_their_types_and_formats(bot):
    book, when = Workbook(), datetime.datetime(2024, 2, 1, 9, 30)
    values = ["kartı kapat", "00123", 6100, when, 0.25, True, "#N/A"]
    for row in (["Müşteri Mesajları"], [], ["Mesaj", *"abcdef"], values):
        book.active.append(row)
    book.active["C4"].number_format, book.active["E4"].number_format = "00000", "0%"
    book.create_sheet("Notlar").append(["hazırlayan", "ekip"])
    book.save("in.xlsx")
    header, row = load_workbook(predicted(bot, "in.xlsx", "out.xlsx")).active
    assert [cell.value for cell in row[:8]] == [*values, "kart_iptal"]
    assert (header[0].value, row[2].number_format, row[4].number_format) == ("Mesaj", "00000", "0%")
    as_text = ["00123", "06100", "2024-02-01 09:30:00", "0.25", "true", "#N/A"]
    assert read_csv(predicted(bot, "in.xlsx"))[1][1:7] == as_text


@pytest.mark.parametrize(
    ("name", "content", "flags"),
    [
        ("in.csv", "text\nkartı kapat\nsoru, cevap\n", []),
        ("in.csv", "kartı kapat\nsoru, cevap\n", []),
        ("in.csv", "Mesajlar\n\nno;mesaj\n1;kartı kapat\n2;soru, cevap\n", []),
        ("in.csv", 'no, text\n1, kartı kapat\n2, "soru, cevap"', []),
        ("in.csv", "no;gelen\n1;kartı kapat\n2;soru, cevap\n", ["--text-column", "gelen"]),
        ("in.tsv", "1\tkartı kapat\n2\tsoru, cevap\n", ["--text-column", 2]),
        ("in.txt", "kartı kapat\nsoru, cevap\n", []),
        ("in.json", '["kartı kapat", "soru, cevap"]', []),
        ("in.jsonl", '{"text": "kartı kapat"}\n{"text": "soru, cevap", "tags": [1]}', []),
    ],
)
def test_the_texts_are_found_in_tables_as_people_save_them(bot, name, content, flags):
    done = niyet_here("predict", bot, "--file", write(name, content), "--format", "json", *flags)
    found = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    assert found == ["kartı kapat", "soru, cevap"], done.stderr
    assert len(list(load_workbook(predicted(bot, name, "out.xlsx", *flags)).active)) == 3


def test_a_single_column_keeps_its_commas_and_tabs(bot):
    texts = ["a, b", "c, d\te", "f, g"]
    write("in.csv", "\n".join(["text", *texts]))
    assert [row[0] for row in read_csv(predicted(bot, "in.csv"))] == ["text", *texts]


def test_a_long_id_keeps_its_digits(bot):
    pq.write_table(pa.table({"id": [2**60 + 1], "text": TEXTS[:1]}), "in.parquet")
    sheet = load_workbook(predicted(bot, "in.parquet", "out.xlsx")).active
    assert (sheet["A2"].value, sheet["C2"].value) == (str(2**60 + 1), "şifre")


def test_a_text_that_is_too_long_is_named_and_its_row_stays(bot):
    save_csv("in.csv", [["text", "no"], ["a" * 40_000, 1], [TEXTS[0], 2]])
    done = niyet_here("predict", bot, "--file", "in.csv", "--output", "out.csv")
    assert (done.returncode, "in.csv: line 2: longer" in done.stderr) == (2, True)
    assert [row[5] for row in read_csv("out.csv")] == ["reason", "error", ""]
    done = niyet_here("predict", bot, "--file", "in.csv", "--output", "out.xlsx")
    assert ("32,767" in done.stderr, Path("out.xlsx").exists()) == (True, False)


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("text\nkart", ["--output", "in.csv"], "is the file of texts"),
        ("text\nkart", ["--output", "link.csv"], "is the file of texts"),
        ("text\nkart", ["--output", "out.pdf"], ".xlsx"),
        ("text\nkart", ["--output", "out.csv", "--format", "json"], "writes a table"),
        ("a,b\n1,kart\n2,şifre", [], "--text-column"),
        ("soru,mesaj\nkart,şifre", [], "'soru' or 'mesaj'"),
        ("a,b\n1,kart", ["--text-column", "c"], "no column 'c'"),
        ("", [], "empty"),
    ],
)
def test_what_is_unclear_or_unsafe_is_refused(bot, content, flags, message):
    Path("link.csv").symlink_to(write("in.csv", content))
    done = niyet_here("predict", bot, "--file", "in.csv", *flags)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert Path("in.csv").read_text("utf-8") == content


def test_the_file_on_standard_input_is_not_written_over(bot):
    write("in.csv", "text,note\nkart,keep")
    command = [sys.executable, "-m", "niyet", "predict", bot, "--output", "in.csv"]
    with Path("in.csv").open("rb") as texts:
        done = subprocess.run(command, stdin=texts, capture_output=True, env=environment())
    assert (done.returncode, Path("in.csv").read_text("utf-8")) == (2, "text,note\nkart,keep")
    assert b"is the file of texts" in done.stderr
