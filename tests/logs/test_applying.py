"""What `apply` does in any format."""

import errno
import os
from pathlib import Path
from unittest import mock

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import niyet
from niyet import InputError, NiyetError
from niyet.data.duplicates import text_key
from support.bots import NLU, ODD, labels, pairs, project
from support.command import NOISY, niyet_here, write
from support.disk import full_disk, snapshot

ROWS = [("merhaba", "selam"), ("selamlar", "selam"), ("kartım kayıp", "kayip_kart")]
TABLE = "text,intent\n" + "".join(f"{text},{intent}\n" for text, intent in ROWS)


def data_as(suffix):
    table = write("table.csv", TABLE)
    if suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in [("text", "intent"), *ROWS]:
            book.active.append(row)
        book.save("data.xlsx")
        return Path("data.xlsx")
    if suffix == "tsv":
        return write("data.tsv", TABLE.replace(",", "\t"))
    return write(f"data.{suffix}", niyet.convert(table, "rasa" if suffix == "yml" else suffix))


@pytest.fixture(params=["csv", "tsv", "jsonl", "yml", "xlsx"])
def data(request):
    return data_as(request.param)


def test_it_adds_relabels_and_renames_and_a_second_time_changes_nothing(data):
    file = labels(("SELAMLAR!", "veda"), ("merhaba", "selam"), ("çalındı", "kayip_kart"), ("x", ""))
    applied = niyet.apply(file, data, rename={"kayip_kart": "kart"})
    assert dict(pairs(data)) == {
        "merhaba": "selam",
        "selamlar": "veda",
        "kartım kayıp": "kart",
        "çalındı": "kart",
    }
    assert (len(applied.added), len(applied.relabelled), applied.renamed) == (1, 1, 1)
    assert (applied.unchanged, applied.new_intents) == (1, {"kart": 2, "veda": 1})
    before = snapshot()
    assert niyet.apply(file, data, rename={"kayip_kart": "kart"}).files == ()
    assert snapshot() == before


def test_texts_and_names_that_look_like_something_else_stay_text(data):
    new = [(text, ("no", "1.10", "a: b")[at % 3]) for at, text in enumerate(ODD)]
    niyet.apply(labels(*new), data)
    assert pairs(data) == sorted(ROWS + new)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.text("aş:#-[](){}|\"',;=\\ \t\n", min_size=1).map(str.strip).filter(bool)
            | st.sampled_from([text for text, _ in ROWS]),
            st.sampled_from(["selam", "kayip_kart", "veda"]),
        ),
        min_size=1,
        max_size=6,
        unique_by=lambda pair: text_key(pair[0]),
    )
)
def test_any_labels_are_read_back_beside_the_other_rows(new):
    for suffix in ("csv", "jsonl", "yml"):
        niyet.apply(labels(*new), data := data_as(suffix))
        assert dict(pairs(data)) == dict(ROWS + new)


def test_a_dry_run_prints_the_diff_and_writes_nothing():
    data, file = write("a.csv", TABLE), labels(("selamlar", "veda"), ("zil\x1b[2J", "selam"))
    before = snapshot()
    done = niyet_here("apply", file, "--to", data, "--dry-run")
    assert done.stdout == (
        "--- a.csv\n+++ a.csv\n@@ -1,4 +1,5 @@\n text,intent\n merhaba,selam\n-selamlar,selam\n"
        '+selamlar,veda\n kartım kayıp,kayip_kart\n+" zil\\u001b[2J",selam\n'
    )
    assert "Would change a.csv." in done.stderr
    assert snapshot() == before


@pytest.mark.parametrize("name", ["Kayip_Kart", "kayıp kart", "kayip_krat", "kayip_kar", "selamm"])
def test_a_misspelt_intent_is_refused_unless_it_is_said_to_be_new(name):
    data, file = write("a.csv", TABLE), labels(("bir", "veda"), ("iki", name))
    done = niyet_here("apply", file, "--to", data)
    likely = "selam" if name == "selamm" else "kayip_kart"
    assert f"line 3: no intent '{name}'; did you mean '{likely}'?" in done.stderr
    assert (done.returncode, data.read_text("utf-8")) == (2, TABLE)
    assert niyet_here("apply", file, "--to", data, "--new-intent", name).returncode == 0
    assert ("iki", name) in pairs(data)


def test_names_that_differ_in_a_word_or_a_number_are_new():
    names = ["light_on", "light_off", "light_up", "paket_1", "paket_2", "kayip_cek"]
    applied = niyet.apply(labels(*((name, name) for name in names)), write("a.csv", TABLE))
    assert list(applied.new_intents) == names


@pytest.mark.parametrize(
    ("rows", "rename", "message"),
    [
        ([("a", "kargo"), ("b", "kargo"), ("c", "krago")], {}, "4: .* did you mean 'kargo'"),
        ([("a", "?")], {}, "'\\?' can't be an intent's name.$"),
        ([("a", "#N/A")], {}, "can't be an intent's name"),
        ([("Selam!", "veda"), ("selam", "selam")], {}, "2: .* 'veda', and 'selam' in line 3"),
        ([("", "selam")], {}, "no row has both a text and an intent"),
        ([("a", "selam")], {"selm": "veda"}, "no intent 'selm'; did you mean 'selam'"),
        ([("a", "selam")], {"selamm": "kayip_kart"}, "no intent 'selamm'"),
        ([("a", "selam")], {"selam": "kayip_krat"}, "did you mean 'kayip_kart'"),
        ([("a", "selam")], {"selam": "kayip_kart", "kayip_kart": "x"}, "renamed too"),
    ],
)
def test_unclear_labels_and_renames_are_refused(rows, rename, message):
    data = write("a.csv", TABLE)
    with pytest.raises(InputError, match=message):
        niyet.apply(labels(*rows), data, rename=rename)
    assert data.read_text("utf-8") == TABLE


@pytest.mark.parametrize(
    ("more", "label", "name"),
    [
        ("", None, "out_of_scope"),
        ("hava,oos\n", None, "oos"),
        ("", "diger", "diger"),
        ("hava,diger\n", "diger", "diger"),
    ],
)
def test_out_of_scope_gets_the_name_that_the_data_has_for_it(more, label, name):
    data = write("a.csv", TABLE + more)
    file = labels(("maç kaç kaç", "Out of scope"), ("selamlar", "kapsam dışı"))
    niyet.apply(file, data, out_of_scope_label=label)
    found = niyet.load_dataset(data, out_of_scope_label=name).out_of_scope
    assert {"maç kaç kaç", "selamlar"} <= set(found)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
def test_a_file_that_marks_its_out_of_scope_rows_gets_and_loses_the_mark(kind):
    marked = niyet.convert(write("a.csv", TABLE + "hava,diger\n"), kind, out_of_scope_label="diger")
    data = write(f"b.{kind}", marked)
    niyet.apply(labels(("maç", "out of scope"), ("selamlar", "diger"), ("hava", "selam")), data)
    assert niyet.load_dataset(data).out_of_scope == ("selamlar", "maç")


def test_a_cards_options_hold_and_new_rows_join_the_training_part():
    write("d/card.yaml", "text_column: a\nintent_column: b\nout_of_scope_label: diger")
    train = write("d/train.csv", "a,b\nmerhaba,selam\nhava,diger\n")
    test = write("d/test.csv", "a,b\nselamlar,selam\nhey,selam\nkayıp,selam\n")
    niyet.apply(labels(("sa", "selam"), ("maç", "out of scope"), ("kayıp", "kart")), "d")
    assert train.read_text("utf-8").endswith("hava,diger\nsa,selam\nmaç,diger\n")
    assert test.read_text("utf-8").endswith("hey,selam\nkayıp,kart\n")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.json", '[{"text": "a", "intent": "selam"}]', "niyet convert a.json --to rasa"),
        ("a.md", "## intent:selam\n- a", "only Rasa's YAML, CSV, xlsx and JSON Lines"),
        ("a.yml", "- {text: a, intent: selam}", "only Rasa's can be edited"),
        ("a.yml", "nlu:\n- intent: selam\n  examples: [{text: a}]", "no line of its own"),
        ("a.jsonl", '{"text": ["a", "b"], "intent": "selam"}', "with one text a line"),
        (
            "a.yml",
            "nlu:\n- intent: b\n  examples: &e |\n    - a\n    - c\n- regex: r\n  examples: *e",
            "its regexes would be read wrongly",
        ),
        ("card.yaml", "part_of: bnkd-mini", "a card with 'part_of' stands for fixed rows"),
    ],
)
def test_what_it_cannot_edit_is_refused_with_what_to_do(name, content, message):
    data, file = write(name, content), labels(("a", "veda"))
    before = snapshot()
    with pytest.raises(InputError, match=message):
        niyet.apply(file, data)
    assert snapshot() == before


def test_built_in_data_and_the_labels_own_file_are_no_targets():
    file = labels(("a", "veda"))
    with pytest.raises(InputError, match="first copy it"):
        niyet.apply(file, "bnkd-mini")
    with pytest.raises(InputError, match="is read as a part of"):
        niyet.apply(file, ".")


def second_rename_fails():
    calls, rename = [], Path.replace

    def replace(draft, target):
        calls.append(target)
        if len(calls) == 2:
            raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))
        return rename(draft, target)

    return mock.patch.object(Path, "replace", replace)


@pytest.mark.parametrize(
    "fault",
    [
        lambda: full_disk(fitting=1),
        second_rename_fails,
        lambda: mock.patch("os.access", lambda path, _: path.name != "domain.yml"),
    ],
)
def test_all_files_are_written_or_none(fault):
    bot, file = project(), labels(("kargom nerede", "kargo"))
    before = snapshot()
    with fault(), pytest.raises(NiyetError, match="can't write"):
        niyet.apply(file, bot)
    assert snapshot() == before


def test_a_link_and_a_files_mode_stay():
    real = write("elsewhere/nlu.yml", NLU)
    real.chmod(0o640)
    Path("link.yml").symlink_to(real)
    niyet.apply(labels(("sa", "selam")), "link.yml")
    assert Path("link.yml").is_symlink()
    assert (("sa", "selam") in pairs(real), real.stat().st_mode & 0o777) == (True, 0o640)


def test_an_encoding_that_was_meant_for_the_labels_leaves_utf8_data_as_it_is():
    Path("labels.csv").write_bytes("Mesaj;Niyet\r\ngünaydın;selam\r\n".encode("cp1254"))
    niyet.apply("labels.csv", data := write("a.csv", TABLE), encoding="cp1254")
    assert data.read_text("utf-8") == TABLE + "günaydın,selam\n"


def test_fixes_in_the_workbooks_of_errors_and_audit_go_the_same_way():
    rows = "".join(f"{intent} {n},{intent}\n" for intent in ("kart", "borç") for n in range(9))
    data = write("a.csv", f"text,intent\n{rows}kart 1!,borç\n")
    niyet.run(
        data=data,
        models=write("m.yaml", f"family: {NOISY}\nparams: {{skill: 0.1}}"),
        progress=False,
    )
    assert not niyet_here("errors", "--model", "m", "--output", "errors.xlsx").stderr
    niyet_here("audit", data, "--output", "audit.xlsx")
    for name, title, column in (
        ("errors", "Confident mistakes", "Text"),
        ("audit", "To label", "text"),
    ):
        book = openpyxl.load_workbook(f"{name}.xlsx")
        first = dict(zip(next(book[title].values), book[title][2], strict=True))
        assert first["intent"].value is None
        first["intent"].value = name
        book.save(f"{name}.xlsx")
        applied = niyet.apply(f"{name}.xlsx", data)
        assert not applied.added
        assert (first[column].value, name) in pairs(data)
