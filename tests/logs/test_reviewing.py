import csv
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import niyet
from niyet.inference.refusals import letter_runs
from niyet.logs import reviewing
from niyet.logs.choosing import most_useful, needs_of
from niyet.logs.labelling import read_labels
from niyet.logs.naming import suggested_names
from support.command import environment, niyet_here, write
from support.utterances import EXAMPLES, TEXTS, WITH_ENTITIES, write_jsonl

STORED = Path(__file__).parents[1] / "stored"
NEW = [
    "konut kredisi çekmek istiyorum",
    "konut kredisi faizleri yüksek mi",
    "emekliye konut kredisi veriliyor mu",
    "en uzun vadeli konut kredisi",
    "konut kredisi başvurusu hangi belgelerle yapılır",
    "ilk evimize uygun konut kredisi",
]
KNOWN = [
    *("kartımı iptal et çalındı", "eski kartı kapat artık", "ek kart kapansın yarın"),
    *("sanal kartım iptal olsun derhal", "eşimin kartını iptal ettir", "kapat şu kartı"),
    *("maaş hesabımda bakiyem ne kadar", "vadesiz hesapta kaç para var", "dolar bakiye göster"),
    *("param ne kadar kalmış", "güncel bakiyemi göstersene", "bakiyem yeterli mi"),
    *("mobil şifremi unuttum yine", "telefonuma yeni şifre gönder", "internet şifre değişsin"),
    *("parolam çalışmıyor sabahtan beri", "şifremi yenile", "unuttum parolamı"),
]
LOG = [*KNOWN, *NEW]


@pytest.fixture(scope="module")
def bot(train_once):
    return train_once(EXAMPLES, threshold=0.5)


def reviewed(bot, texts, output="out.csv", *flags):
    log = write("log.txt", "\n".join(texts))
    return niyet_here("review", bot, "--file", log, "--output", output, *flags)


def read_csv(name="out.csv"):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_missing_intent_is_the_first_group_and_is_described(bot):
    done = reviewed(bot, [*LOG, NEW[0]])
    rows = read_csv()
    first = [row for row in rows if row["group"] == "1"]
    assert len(first) >= 4 and first == rows[: len(first)]
    assert {row["text"] for row in first} <= set(NEW)
    [(size, name)] = {(row["group_size"], row["suggested_name"]) for row in first}
    assert int(size) == sum(int(row["count"]) for row in first) > len(first)
    assert name == "konut_kredisi"
    assert name in done.stdout and first[0]["nearest_intent"] in done.stdout
    assert not any(row["intent"] for row in rows) and not rows[-1]["group"]
    answers = niyet.load_model(bot).predict([row["text"] for row in rows])
    assert [row["predicted_intent"] for row in rows] == [one.intent for one in answers]


def test_one_cell_labels_a_group_and_the_filled_in_workbook_is_never_replaced(bot):
    for _ in range(2):
        assert reviewed(bot, [*LOG, "asdfghjk"], "out.xlsx").returncode == 0
    book = openpyxl.load_workbook("out.xlsx")
    assert book.sheetnames[:3] == ["To label", "Groups", "Set aside"]
    book.active.cell(2, [cell.value for cell in book.active[1]].index("group_intent") + 1, "kredi")
    book.save("out.xlsx")
    filled = Path("out.xlsx").read_bytes()
    done = reviewed(bot, LOG, "out.xlsx")
    assert done.returncode == 2 and "has been edited" in done.stderr
    assert Path("out.xlsx").read_bytes() == filled
    labelled = {(row.text, row.intent) for row in read_labels(Path("out.xlsx"))}
    assert len(labelled) >= 4 and labelled <= {(text, "kredi") for text in NEW}


def test_copies_are_one_row_and_gibberish_is_set_aside(bot):
    copies = ["Kartımı iptal edin!", "kartimi iptal edin", "kartımı iptal edin lütfennn"]
    mashed = ["asdfghjk", "asdfghjk", "", "???", "x" * 10_001]
    found = niyet.review(bot, [*copies, copies[1], "vize randevusu almak", *mashed])
    assert {row.text: row.count for row in found.rows} == {copies[1]: 4, "vize randevusu almak": 1}
    assert found.set_aside == {"asdfghjk": 2, "": 1, "???": 1}
    assert (found.messages, found.distinct, found.unreadable) == (10, 2, 1)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 9])
def test_any_small_log_gives_each_text_once_and_no_more_rows_than_asked(bot, size):
    texts = random.Random(size).sample(LOG, size)
    assert sorted(row.text for row in niyet.review(bot, texts).rows) == sorted(texts)
    assert len({row.text for row in niyet.review(bot, LOG, rows=size).rows}) == size


def test_rows_that_the_model_was_trained_on_come_last(bot):
    rows = niyet.review(bot, [*TEXTS[:4] * 9, *NEW], rows=6).rows
    assert {row.text for row in rows} == set(NEW)


def test_a_large_log_is_sampled_and_keeps_its_frequent_texts(bot, monkeypatch):
    monkeypatch.setattr(reviewing, "MOST_COMPARED", 12)
    log = [*LOG, *["yurt dışı harcı nereye yatırılır"] * 50]
    found = niyet.review(bot, log, rows=12)
    assert (found.distinct, found.compared) == (25, 12)
    assert 50 in [row.count for row in found.rows]
    assert sorted(row.text for row in niyet.review(bot, log).rows) == sorted(set(log))


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx"])
def test_no_part_of_the_output_holds_a_private_number(bot, output):
    numbers = ["TR77 7777 7777 7777 7777 7777 77", "7777-7777-7777-7777", "0(777) 777 77 77"]
    log = [*KNOWN, *(f"{text} {numbers[at % 3]}" for at, text in enumerate(NEW))]
    log += ["77777777777", "asdfghjk 77777777777"]
    done = reviewed(bot, log, output)
    if output.endswith(".csv"):
        cells = [cell for row in read_csv() for name, cell in row.items() if name != "confidence"]
    else:
        cells = [cell for sheet in openpyxl.load_workbook(output) for cell in sheet.values]
        cells = [cell for row in cells for cell in row if isinstance(cell, str)]
    assert "TR00 0000" in " ".join(cells) and "in 8 messages" in done.stdout
    assert "777" not in " ".join([*cells, done.stdout, done.stderr])
    reviewed(bot, log, "plain.csv", "--no-mask")
    assert numbers[0] in Path("plain.csv").read_text(encoding="utf-8")


def test_a_table_as_excel_saves_it_gives_the_rows_of_a_plain_file(bot):
    lines = ["Müşteri mesajları", "", "No;Mesaj", *(f"{n};{t}" for n, t in enumerate(LOG))]
    Path("log.csv").write_bytes("\r\n".join(lines).encode("cp1254"))
    assert niyet.review(bot, "log.csv", encoding="cp1254") == niyet.review(bot, LOG)


@pytest.mark.parametrize(
    ("log", "output", "problem"),
    [
        ("text\nkart\n", "out.json", "name a .xlsx or .csv file"),
        ("text\nkart\n", "log.csv", "is the file of messages"),
        ("text\nasdfghjk\n", "out.csv", "all are gibberish"),
        ("text\n", "out.csv", "there are none"),
        ("a,0532 777 77 77\nb,kart\n", "out.csv", "'0000 000 00 00'; choose with --text-column"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(bot, log, output, problem):
    done = niyet_here("review", bot, "--file", write("log.csv", log), "--output", output)
    [line] = done.stderr.splitlines()
    assert done.returncode == 2 and problem in line
    assert not list(Path().glob("out.*")) and Path("log.csv").read_text() == log


@pytest.mark.parametrize("family", ["tfidf-svm", "frozen"])
def test_an_export_needs_neither_torch_nor_scikit_learn(family):
    code = "import sys, niyet; niyet.review(sys.argv[1], sys.argv[2:], 'out.xlsx'); "
    code += "assert not {'torch', 'sklearn', 'transformers', 'pyarrow'} & set(sys.modules)"
    command = [sys.executable, "-c", code, STORED / "exports-v1" / family, *LOG]
    subprocess.run(command, env=environment(), check=True)
    assert Path("out.xlsx").is_file()


@pytest.mark.slow
@pytest.mark.parametrize("folder", sorted(STORED.glob("models-v3/*")), ids=lambda path: path.name)
def test_every_stored_family_can_review(folder):
    found = niyet.review(folder, LOG, trust_code=True)
    assert sum(row.count for row in found.rows) == len(LOG)


def test_a_model_of_your_own_needs_only_probabilities():
    found = niyet.review(STORED / "own-class-v1", LOG, trust_code=True)
    assert sum(row.count for row in found.rows) == len(LOG)


@pytest.mark.slow
def test_predicted_entities_are_markup(checkpoint):
    model = write("m.yaml", f"family: instant\nparams: {{checkpoint: {checkpoint()}}}")
    data = write_jsonl(Path("cities.jsonl"), WITH_ENTITIES)
    niyet.train(model, data, "bot", threshold=0.5, progress=False)
    niyet.review("bot", ["Ankara şubesi bakiye göster tel 0532 777 77 77"], "out.csv")
    [row] = read_csv()
    assert row["markup"].startswith("[Ankara](şehir) şubesi") and "777" not in row["markup"]


def test_rows_are_unsure_and_spread_out():
    corners = np.repeat(np.eye(4, dtype=np.float32), 5, axis=0)
    margins = np.repeat(np.float32([0.9, 0.1, 0.3, 0.2]), 5)
    needs, none = needs_of(margins, np.ones(20)), np.zeros(20, dtype=bool)
    assert [at // 5 for at in most_useful(corners, needs, none, [], 4)] == [1, 3, 2, 0]
    assert [at // 5 for at in most_useful(corners, needs, none, [5], 2)] == [1, 3]


def test_a_suggested_name_is_new_and_has_no_number():
    texts = ["kart iptal 5555", "Kart iptal 5555 olsun", "bakiye", "şifre", "12 34"]
    groups = [np.array([0, 1]), np.array([0, 1]), np.array([4])]
    assert list(suggested_names(texts, groups, [], ())) == ["kart_iptal", "iptal", ""]
    assert next(suggested_names(texts, groups, ["kart_İptal"], ())) == "iptal"
    assert next(suggested_names(texts, groups, ["kart_iptal"], letter_runs("iptal"))) == "kart"
