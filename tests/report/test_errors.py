import csv
import json
from collections import Counter
from pathlib import Path

import openpyxl
import pytest
from sklearn.metrics import f1_score

import niyet
from niyet import Example
from support.command import NOISY, niyet_here, write
from support.results import Simulated, first_choices
from support.utterances import write_jsonl

ROWS = [
    Example(f'{intent} çığ; "{number}",\x1b[2J', intent)
    for intent in ("=1+1", "şifre", "10")
    for number in range(30)
]


@pytest.fixture
def ran():
    model = write("m.yaml", f"family: {NOISY}\nparams: {{skill: 0.7}}")
    niyet.run(data=write_jsonl(Path("tickets.jsonl"), ROWS), models=model)


def test_the_report_equals_a_count_of_the_stored_predictions():
    gold, answers, confidence = first_choices(Simulated(intents=12).add("m", 0.6))
    report = niyet.mistakes("results", "m")
    f1 = dict(zip(sorted(set(gold)), f1_score(gold, answers, average=None), strict=True))
    assert {one.intent: one.f1 for one in report.intents} == pytest.approx(f1)
    assert report.intents[0].f1 == pytest.approx(min(f1.values()))
    pairs = Counter(zip(gold[gold != answers], answers[gold != answers], strict=True))
    assert {(pair.intent, pair.answer): pair.rows for pair in report.confusions} == pairs
    assert all(pair.reverse == pairs[pair.answer, pair.intent] for pair in report.confusions)
    assert report.confusions[0].rows == max(pairs.values())
    wrong = sorted(confidence[gold != answers], reverse=True)
    assert [mistake.confidence for mistake in report.mistakes] == wrong


def test_compare_lists_the_intents_that_each_model_wins():
    data = Simulated(intents=12)
    a, b = (f1_score(*first_choices(data.add(m, 0.7))[:2], average=None) for m in "ab")
    names = sorted(data.intents.to_pylist())
    [found] = niyet.compare("results", "a", "b")
    assert {gap.intent for gap in found.wins_a} == {n for i, n in enumerate(names) if a[i] > b[i]}
    assert {gap.intent for gap in found.wins_b} == {n for i, n in enumerate(names) if b[i] > a[i]}
    assert found.wins_a[0].f1_a - found.wins_a[0].f1_b == pytest.approx(max(a - b))
    shown = niyet_here("compare", "results", "a", "b", "--top", 1).stdout
    assert "can't tell" in shown
    assert shown.count("banking_intent") == 2
    [listed] = json.loads(niyet_here("compare", "results", "a", "b", "--format", "json").stdout)[
        "differences"
    ]
    assert listed["p_value"] == found.p_value


def test_texts_are_joined_by_name_or_by_path_and_only_from_the_rows_that_were_run(ran):
    expected = niyet.mistakes("results", "m")
    assert expected.mistakes
    assert all(mistake.text.startswith(mistake.intent) for mistake in expected.mistakes)
    assert all(pair.example.startswith(pair.intent) for pair in expected.confusions)
    assert niyet.mistakes("results", "m", "tickets") == expected
    Path("tickets.jsonl").rename("moved.jsonl")
    assert niyet.mistakes("results", "m", "moved.jsonl").confusions == expected.confusions
    write_jsonl(Path("tickets.jsonl"), ROWS[::-1])
    without = niyet_here("errors", "--model", "m")
    assert (without.returncode, "çığ" in without.stdout) == (0, False)
    assert "tickets.jsonl has changed since the run" in without.stderr
    refused = niyet_here("errors", "--model", "m", "--data", "tickets.jsonl")
    assert (refused.returncode, "has other rows than were run" in refused.stderr) == (2, True)


def test_the_terminal_shows_texts_without_their_escape_codes(ran):
    shown = niyet_here("errors", "results", "--model", "m", "--top", 2).stdout
    assert shown.count("\\x1b[2J") == 4
    assert "\x1b" not in shown


def test_the_csv_is_as_turkish_excel_wants_it_and_runs_no_formula(ran):
    niyet_here("errors", "--model", "m", "--output", "Hatalar.CSV")
    assert Path("Hatalar.CSV").read_bytes().startswith(b"\xef\xbb\xbfConfidence;")
    with Path("Hatalar.CSV").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter=";"))
    assert len(rows) == len(niyet.mistakes("results", "m").mistakes)
    assert {row["Confidence"] for row in rows} == {"1,0000"}
    assert {row["Intent"] for row in rows} == {"'=1+1", "şifre", "10"}
    assert all(row["Text"].startswith(f"{row['Intent']} çığ; ") for row in rows)


def test_the_workbook_keeps_text_as_text_and_numbers_as_numbers(ran):
    niyet_here("errors", "--model", "m", "--output", "errors.xlsx")
    intents, pairs, mistakes = openpyxl.load_workbook("errors.xlsx").worksheets
    assert {(cell.value, cell.data_type) for cell in intents["A"][1:]} == {
        (name, "s") for name in ("=1+1", "şifre", "10")
    }
    assert [cell.value for cell in intents["B"]] == ["Rows", 30, 30, 30]
    assert sum(cell.value for cell in pairs["C"][1:]) == mistakes.max_row - 1
    assert {cell.data_type for cell in mistakes["E"]} == {"s"}


def run_on(suffix):
    rows = [Example(f"{intent} {number}{suffix}", intent) for intent in "ab" for number in range(9)]
    model = write("m.yaml", f"family: {NOISY}\nparams: {{skill: 0.1}}")
    niyet.run(data=write_jsonl(Path("odd.jsonl"), rows), models=model, progress=False)


def test_a_workbook_opens_whatever_the_texts_hold_and_keeps_their_line_breaks():
    run_on(" \uffff\ufffe\x0b bir\r\niki\nüç")
    niyet_here("errors", "--model", "m", "--output", "e.xlsx")
    cell = openpyxl.load_workbook("e.xlsx").worksheets[2]["E2"]
    assert cell.value.endswith("\\uffff\\ufffe\\u000b bir\niki\nüç")
    assert cell.alignment.wrap_text


def test_a_long_text_is_cut_in_the_terminal_alone():
    run_on(" uzun" * 1000)
    lines = niyet_here("errors", "--model", "m").stdout.splitlines()
    assert max(map(len, lines)) < 170
    assert lines[-1].endswith("…")
    for name in ("csv", "json"):
        assert " uzun" * 1000 in niyet_here("errors", "--model", "m", "--format", name).stdout


def test_a_mistake_is_given_by_file_and_line_and_exports_keep_its_id(ran):
    first = niyet.mistakes("results", "m").mistakes[0]
    assert first.place == f"tickets.jsonl: line {first.row_id}"
    table, sheet, listed = (
        niyet_here("errors", "--model", "m", "--format", name).stdout
        for name in ("table", "csv", "json")
    )
    assert (first.place in table, " Row " in table) == (True, False)
    assert f";{first.row_id};{first.place};" in sheet
    assert json.loads(listed)["mistakes"][0]["row_id"] == first.row_id
    Path("tickets.jsonl").unlink()
    assert " Row" in niyet_here("errors", "--model", "m").stdout.split("Confident")[1]


def test_texts_are_found_from_another_folder(ran, monkeypatch, tmp_path_factory):
    results = Path("results").resolve()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert "çığ" in niyet.mistakes(results, "m").mistakes[0].text


def test_a_model_without_mistakes_or_confidences_has_a_report():
    data = Simulated()
    data.add("perfect", 1)
    data.add("vendor", 0.8, hardware=None)
    assert "0 mistakes in 600 rows" in niyet_here("errors", "--model", "perfect").stdout
    for model in ("perfect", "vendor"):
        for suffix in ("txt", "csv", "json", "xlsx"):
            assert niyet_here("errors", "--model", model, "--output", f"e.{suffix}").returncode == 0
    assert "Confidence" not in Path("e.txt").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("errors --model mm", "did you mean 'm'"),
        ("errors --model m", "choose a dataset with --data: d, tickets"),
        ("errors --model m --data tikets", "The results are for: d, tickets"),
        ("errors --model m --data d --format xlsx", "pass --output"),
        ("errors --model m --data tickets.jsonl --output tickets.jsonl", "can't write"),
        ("leaderboard --precision 95", "such as 0.95"),
        ("leaderboard --cost latency", "did you mean 'latency_ms'"),
        ("leaderboard --output board.xlsx", "can't write this report as board.xlsx"),
        ("leaderboard --output board.pdf", "end its name in one of .txt, .json, .csv, .md"),
        ("leaderboard --format html --output board.pdf", "one of .txt, .html, .htm"),
        ("leaderboard --format csv --output board.json", "the format csv as board.json"),
        ("leaderboard --open --output board.md", "the format html as board.md"),
        ("errors --model m --data d --output e.html", "one of .txt, .json, .csv, .xlsx"),
        ("errors --model m --data d --format csv --output e.xlsx", "the format csv as e.xlsx"),
        ("init tickets.jsonl --output suite.pdf", "can't write a suite as suite.pdf"),
        ("collocations tickets.jsonl --pool pool.xlsx", "can't write a pool as pool.xlsx"),
        ("leaderboard --encoding cp1254", "only --with-texts reads data"),
        ("leaderboard --open --format csv", "--open shows the page"),
        ("leaderboard --with-texts", "only the page holds utterances"),
    ],
)
def test_bad_input_is_named(ran, command, message):
    Simulated().add("m", 0.8)
    done = niyet_here(*command.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
