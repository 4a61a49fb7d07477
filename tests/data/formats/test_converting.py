"""`niyet convert` and `niyet init`."""

import csv
import io
import json
import os
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import Entity, Example, InputError
from niyet.runs.suite import read_suite
from support.command import niyet_here, write
from support.reading import AWKWARD_LABELS
from support.utterances import EXAMPLES, WITH_ENTITIES, write_jsonl

SUFFIXES = {"jsonl": "jsonl", "csv": "csv", "rasa": "yml"}
HARD_TEXTS = [
    "- a: b # c",
    '=1+1 "x"',
    "iki\nsatır",
    r"C:\u0041",
    "${HOME} 👍",
    "[acil] a",
    "\x1b[2J",
]
HARD = [
    *WITH_ENTITIES,
    *(Example(text, "zor") for text in HARD_TEXTS),
    *(Example("x", label) for label in [*AWKWARD_LABELS, "a: b", "true", "Kart İptali"]),
    Example("kk al", "al", (Entity(0, 2, "a:b", "k}]k"), Entity(0, 2, "ürün"))),
    Example("Van", "git", (Entity(0, 3, "il", role="nereye", group="1"),)),
]
UNSPELLABLE = [
    Example("[bak](http://a.b) [x]{y} a[1][2]", "bağlantı"),
    Example("bir iki üç", "iç içe", (Entity(0, 7, "a"), Entity(4, 10, "b", role="c"))),
]


def examples(path):
    return [row.example() for row in niyet.load_dataset(path).rows]


def converted(path, to):
    target = path.with_name(f"converted.{SUFFIXES[to]}")
    target.write_bytes(niyet.convert(path, to).encode())
    return target


def assert_round_trips(path):
    wanted = examples(path)
    assert examples(converted(path, "jsonl")) == wanted
    assert examples(converted(path, "csv")) == [Example(e.text, e.intent) for e in wanted]
    assert Counter(examples(converted(path, "rasa"))) == Counter(wanted)


def test_hard_rows_survive_every_format(caplog):
    assert_round_trips(write_jsonl(Path("a.jsonl"), HARD + UNSPELLABLE))
    assert "can't spell the square brackets or overlapping entities of 2 rows" in caplog.text
    assert "CSV has no place for entities" in caplog.text


letters = st.sampled_from([*"[](){}:\"'\\-=#, \n\taİ", "\\u0041"]) | st.characters(
    codec="utf-8", exclude_characters="\r"
)
words = st.lists(letters, max_size=10).map("".join)


@st.composite
def any_example(draw):
    text = f"a{draw(words)}b"[draw(st.integers(0, 1)) :]
    places = [i for i, letter in enumerate(text) if letter.isascii() and not letter.isspace()]
    details = st.lists(words, max_size=3)
    span = st.tuples(st.sampled_from(places), st.sampled_from(places), words, details)
    spans = [
        Entity(min(one, other), max(one, other) + 1, f"{kind}t", *(word or None for word in more))
        for one, other, kind, more in draw(st.lists(span, max_size=2))
    ]
    return Example(text, draw(words).replace("/", "") + "i", tuple(spans))


@given(st.lists(any_example(), min_size=1, max_size=5))
def test_any_rows_survive_every_format(rows):
    with tempfile.TemporaryDirectory() as folder:
        assert_round_trips(write_jsonl(Path(folder, "a.jsonl"), rows))


def test_the_mark_of_a_source_without_entities_is_kept_or_named(caplog):
    write_jsonl(Path("d/a.jsonl"), [*WITH_ENTITIES[:1], EXAMPLES[0]])
    write("d/b.csv", "text,intent\nVan bileti,bilet\n")
    for path in (Path("d"), converted(Path("d"), "jsonl")):
        assert [example.annotated for example in examples(path)] == [True, True, False]
    niyet.convert("d", "rasa")
    assert "no mark for the 1 rows whose source marks no entities" in caplog.text


def test_csv_keeps_the_fingerprint_and_opens_safely_in_excel():
    rows = [{"text": "=çıkış()", "intent": "-1", "id": "@a", "split": "test", "fold": "2"}]
    path = write_jsonl(Path("a.jsonl"), [*rows, {"text": "'=\x1b", "intent": "b", "id": "x"}])
    text = niyet.convert(path, "csv")
    assert text.startswith("\ufefftext,intent,") and "\x1b" not in text
    assert not [c for row in csv.reader(io.StringIO(text)) for c in row if c[:1] in [*"=+-@"]]
    assert (
        niyet.load_dataset(write("b.csv", text)).fingerprint == niyet.load_dataset(path).fingerprint
    )
    assert niyet.convert(write("c.csv", "text,intent\n'=a,b\n"), "csv") == "text,intent\n'=a,b\n"


def test_an_edited_stand_in_is_read_as_it_stands():
    text = niyet.convert(write_jsonl(Path("a.jsonl"), UNSPELLABLE[:1]), "rasa")
    [row] = examples(write("a.yml", text.replace("(bak)", "gör")))
    assert row.text.startswith("gör(http")


def test_a_name_that_rasa_refuses_is_refused():
    with pytest.raises(InputError, match=r"one / .* a/b/c"):
        niyet.convert(write("a.csv", "text,intent\nx,a/b/c"), "rasa")


READ_WITH_RASA = """
import json, sys
from rasa.shared.nlu.training_data.loading import load_data
for path in sys.argv[1:]:
    data = load_data(path)
    rows = [
        [m.get("text"), m.get_full_intent(),
         [[e["start"], e["end"], e["entity"], e["value"]] for e in m.get("entities", [])]]
        for m in data.training_examples
    ]
    print(json.dumps([rows, data.entity_synonyms, data.regex_features, data.lookup_tables]))
"""


@pytest.mark.slow
def test_real_rasa_reads_what_we_meant(rasa):
    write_jsonl(Path("d/a.jsonl"), HARD + UNSPELLABLE)
    write("d/card.yaml", "synonyms: {kart: [krt]}\nregexes: {n: ['\\d+']}\nlookups: {il: [Van]}")
    write("hard.yml", niyet.convert("d", "rasa"))
    write("ascii.yml", niyet.convert(write("a.csv", "text,intent\na\\u0041,b"), "rasa"))
    done = subprocess.run(
        [rasa, "-I", "-c", READ_WITH_RASA, "hard.yml", "ascii.yml"],
        capture_output=True,
        check=True,
        env=os.environ | {"RASA_TELEMETRY_ENABLED": "false"},
    )
    (rows, synonyms, regexes, lookups), (plain, *_) = map(json.loads, done.stdout.splitlines())
    for e in HARD:
        spans = [[s.start, s.end, s.type, s.value or e.text[s.start : s.end]] for s in e.entities]
        assert [e.text, e.intent, spans] in rows
    assert len(rows) == len(HARD + UNSPELLABLE)
    assert (synonyms["krt"], regexes) == ("kart", [{"name": "n", "pattern": r"\d+"}])
    assert lookups == [{"name": "il", "elements": ["Van"]}]
    assert plain == [["a\\u0041", "b", []]]


def test_init_writes_a_suite_that_runs_from_anywhere(monkeypatch):
    lines = "".join(f"{example.text};{example.intent}\n" for example in EXAMPLES)
    Path("it's: #1.csv").write_bytes(f"a;no\n{lines}".encode("cp1254"))
    flags = ["--text-column", "a", "--intent-column", "no", "--encoding", "cp1254"]
    command = ["init", "it's: #1.csv", *flags, "--output", "suites/ours.yaml"]
    assert "niyet run suites/ours.yaml" in niyet_here(*command).stderr
    before = Path("suites/ours.yaml").read_text(encoding="utf-8")
    again = niyet_here(*command)
    assert again.returncode == 2 and "--output" in again.stderr
    monkeypatch.chdir("suites")
    assert Path("ours.yaml").read_text(encoding="utf-8") == before
    assert niyet.run("ours.yaml", models="tfidf-svm", progress=False).leaderboard.results[0].n == 60


def test_init_names_only_models_that_exist_and_keeps_a_given_split():
    write_jsonl(Path("d/train.jsonl"), EXAMPLES[::2])
    write_jsonl(Path("d/test.jsonl"), EXAMPLES[1::2])
    write("all.yaml", niyet.init("d").read_text(encoding="utf-8").replace("# - ", "- "))
    suite = read_suite("all.yaml")
    assert suite.settings.split == "official"
    assert len({choice.model for choice, _ in suite.models} & set(niyet.available("models"))) == 5
