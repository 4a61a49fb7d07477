"""Other tools' exports and published datasets' layouts. The samples are model-written."""

import json
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import InputError
from support.command import write
from support.exports import load, spans, splits
from support.reading import pairs, zipped

SAMPLES = Path(__file__).with_name("samples")
TRIPS = ("bilet", "hava")
CITIES = {("Van", "sehir"): 2, ("Rize", "sehir"): 2, ("Muş", "sehir"): 2}
THIRDS = {"train": 2, "dev": 2, "test": 2}


@pytest.mark.parametrize(
    ("name", "intents", "parts", "entities", "out_of_scope"),
    [
        ("clinc_splits.json", TRIPS, THIRDS, {}, 3),
        ("seqin", TRIPS, THIRDS, CITIES, 0),
        ("snips", TRIPS, {None: 6}, CITIES, 0),
        ("luis.json", TRIPS, {None: 6}, CITIES, 0),
        ("clu.json", TRIPS, {"train": 4, "test": 2}, CITIES, 0),
        ("dialogflow_v1", TRIPS, {None: 6}, CITIES, 0),
        ("dialogflow_v1/intents", TRIPS, {None: 6}, CITIES, 0),
        ("label_studio.json", ("bakiye", "kayip"), {None: 2}, {}, 0),
        ("fasttext.txt", ("bakiye", "kayip"), {None: 3}, {}, 0),
        ("nlpjs_corpus.json", ("iade", "kargo"), {"train": 6, "test": 2}, {}, 1),
        ("autointent.json", ("iade", "kargo"), {"train": 6, "test": 2}, {}, 1),
        (
            "snips_engine.json",
            ("isikAc", "isikKapat"),
            {None: 4},
            {("salon", "oda"): 1, ("mutfak", "oda"): 1},
            0,
        ),
        (
            "token_offsets.json",
            ("iptal", "sefer"),
            {"train": 2, "test": 2},
            {("Konya", "sehir"): 1, ("Sivas", "sehir"): 1},
            0,
        ),
    ],
)
def test_a_sample_loads_whole(name, intents, parts, entities, out_of_scope, caplog):
    dataset = niyet.load_dataset(SAMPLES / name)
    assert (dataset.intents, splits(dataset), Counter(spans(dataset))) == (intents, parts, entities)
    assert (len(dataset.out_of_scope), caplog.text) == (out_of_scope, "")


def test_the_same_rows_have_one_fingerprint_in_any_format():
    archive = shutil.make_archive("agent", "zip", SAMPLES, "dialogflow_v1")
    paths = [archive, *(SAMPLES / name for name in ("dialogflow_v1", "luis.json", "snips"))]
    assert len({niyet.load_dataset(path).fingerprint for path in paths}) == 1


def test_an_nlpjs_corpus_has_its_entities_with_or_without_tests():
    entities = {"il": {"options": {"Van": ["Van", "Tuşba"]}}, "pnr": r"/[a-z]\d{4}/gi"}
    data = [
        {"intent": "bilet", "utterances": ["@il bileti"]},
        {"intent": "None", "utterances": ["şey"]},
    ]
    dataset = load({"entities": entities, "data": data})
    assert (spans(dataset), splits(dataset), dataset.out_of_scope) == (
        [("Van", "il")],
        {None: 1},
        ("şey",),
    )
    assert dataset.entity_values == {"il": {"Van": ["Tuşba"]}}
    assert dataset.regexes == {"pnr": [r"(?i:[a-z]\d{4})"]}


def test_a_card_names_any_format():
    shutil.copy(SAMPLES / "luis.json", "app.export")
    assert len(niyet.load_dataset(write("a.yaml", "files: [app.export]\nformat: luis"))) == 6


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (lambda: SAMPLES / "multi_label.json", "line 2: 'intents' has several"),
        (lambda: SAMPLES / "label_studio_two_choices.csv", "line 3: 'intent' has several"),
        (lambda: write("a.txt", "__label__a x\n__label__a __label__b y"), "line 2: .* has several"),
    ],
)
def test_several_intents_in_a_row_are_refused(path, message):
    with pytest.raises(InputError, match=f"{message}.*multi-label.*one intent a row"):
        niyet.load_dataset(path())


def test_a_text_is_measured_as_a_model_reads_it():
    with pytest.raises(InputError, match="limit of 10,000 characters"):
        load([{"text": "ﷺ" * 1_000, "intent": "a"}])


def test_a_list_of_one_intent_is_that_intent():
    assert load([{"text": "a", "intents": ["b"]}]).intents == ("b",)


def test_an_unknown_markdown_section_is_named_and_skipped(caplog):
    assert [intent for _, intent in pairs(SAMPLES / "unknown_section.md")] == ["selam"] * 2 + [
        "veda"
    ]
    assert "line 7: left out the section '## entity:hayvan'" in caplog.text


ROW = {"text": "a", "intent": "b"}


@pytest.mark.parametrize(
    ("content", "key"),
    [
        ({"data": [ROW], "test": [ROW]}, "test"),
        ({"data": [ROW], "more": [ROW]}, "more"),
        ({"train": [ROW], "oos": ["c"]}, "oos"),
        (
            {"intents": [{"intent": "b", "examples": ["a"]}], "counterexamples": [{"text": "c"}]},
            "counterexamples",
        ),
        (
            [{"tag": "b", "patterns": ["a"], "testPhrases": ["c"], "responses": ["d"]}],
            "testPhrases",
        ),
        (
            {"b": {"patterns": ["a"], "tests": ["c"]}, "d": {"patterns": [], "tests": ["c"]}},
            "tests",
        ),
    ],
)
def test_a_key_of_rows_that_is_not_read_is_named_once(content, key, caplog):
    assert len(load(content)) == 1
    assert [m for m in caplog.messages if "left out" in m] == [
        f"a.json: left out the texts under '{key}'"
    ]


@pytest.mark.parametrize(
    "files",
    [
        {
            "intents/f.json": {"fallbackIntent": True},
            "intents/f_usersays_tr.json": [{"data": [{"text": "şey"}]}],
            "intents/a_usersays_tr.json": [{"data": [{"text": "selam"}]}],
        },
        {
            "intents/f/f.json": {"isFallback": True},
            "intents/f/trainingPhrases/tr.json": {
                "trainingPhrases": [{"parts": [{"text": "şey"}]}]
            },
            "intents/a/trainingPhrases/tr.json": {
                "trainingPhrases": [{"parts": [{"text": "selam"}]}]
            },
        },
        {
            "intents/f.json": {"fallbackIntent": True, "userSays": [{"data": [{"text": "şey"}]}]},
            "intents/a.json": {
                "fallbackIntent": False,
                "userSays": [{"data": [{"text": "selam"}]}],
            },
        },
    ],
    ids=["es", "cx", "v1"],
)
def test_dialogflows_fallback_phrases_are_out_of_scope(files):
    dataset = niyet.load_dataset(zipped("a.zip", files))
    assert (dataset.intents, dataset.out_of_scope) == (("a",), ("şey",))


def test_of_clincs_draws_the_full_one_is_read(caplog):
    Path("data").mkdir()
    for name in ("data_full.json", "data_small.json"):
        shutil.copy(SAMPLES / "clinc_splits.json", Path("data", name))
    assert len(niyet.load_dataset("data")) == 6
    assert "left out data/data_small.json" in caplog.text.replace("\\", "/")


def test_seqin_draws_and_single_parts(caplog):
    shutil.copytree(SAMPLES / "seqin", "d")
    shutil.copytree("d/train", "d/train_5")
    assert splits(niyet.load_dataset("d")) == THIRDS
    assert "left out train_5" in caplog.text
    shutil.copytree("d/test", "d/oos/test")
    write("d/more.json", "[]")
    assert niyet.load_dataset("d").out_of_scope == ("Muş seferi istiyorum", "Muş kaç derece")
    assert {row.split for row in niyet.load_dataset("d").out_of_scope_rows} == {"test"}
    assert "left out more.json" in caplog.text
    shutil.rmtree("d/train")
    assert splits(niyet.load_dataset("d")) == THIRDS
    assert (
        pairs("d/dev")
        == pairs("d/dev/seq.in")
        == [("Rize için yer ayır", "bilet"), ("Rize yağmurlu mu", "hava")]
    )


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("label", "bilet\n", "line 2: label ends before"),
        ("label", "bilet\nhava\nhava\n", "line 3: seq.in ends before"),
        ("seq.out", "O O O O\nO\n", "line 2: 3 words, but 1 tags"),
    ],
)
def test_seqin_files_that_do_not_line_up(name, content, message):
    shutil.copytree(SAMPLES / "seqin/dev", "d")
    write(f"d/{name}", content)
    with pytest.raises(InputError, match=message):
        niyet.load_dataset("d")


@pytest.mark.parametrize(
    "line",
    ["__label__a bir, iki", "bir, iki __label__a", "__label__a , bir, iki", "bir, iki\t__label__a"],
)
def test_fasttext_keeps_texts_whole(line):
    assert (
        pairs(write("a.txt", f"\n{line}\r\n"))
        == pairs(write("a.train", line))
        == [("bir, iki", "a")]
    )


def test_fasttext_is_no_table_whatever_the_flags():
    columns = {"intent_column": "1", "text_column": "2"}
    assert pairs(SAMPLES / "fasttext.txt", **columns)[0] == ("kartım kayboldu, ne yapayım", "kayip")
    assert pairs(write("a.txt", "Niyetler\n__label__a bir, iki"), **columns) == [("bir, iki", "a")]
    assert pairs(write("a.csv", "__label__a,bir iki\n"), **columns) == [("bir iki", "__label__a")]


def nodes(value):
    keys = (
        range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    )
    for key in keys:
        yield value, key
        yield from nodes(value[key])


DAMAGE = [None, True, -1, 99, "", "a", [], [[]], ["a"], [{}], {}, {"a": 1}]
JSON_SAMPLES = sorted(SAMPLES.rglob("*.json"))


@pytest.mark.parametrize("path", JSON_SAMPLES, ids=lambda path: path.stem)
@given(st.integers(0, 10_000), st.sampled_from(DAMAGE))
def test_any_damage_gives_rows_or_our_own_error(path, position, value):
    document = json.loads(path.read_bytes())
    places = list(nodes(document))
    parent, key = places[position % len(places)]
    parent[key] = value
    with tempfile.TemporaryDirectory() as folder, suppress(InputError):
        assert all(row.text and row.intent for row in load(document, Path(folder, "a.json")).rows)


ZIPPED = {
    "lex": {
        "B/BotLocales/tr_TR/Intents/A/Intent.json": {
            "name": "A",
            "sampleUtterances": [{"utterance": "{S} al"}],
        },
        "B/BotLocales/tr_TR/Intents/A/Slots/S/Slot.json": {"slotTypeName": "T"},
        "B/BotLocales/tr_TR/SlotTypes/T/SlotType.json": {
            "slotTypeValues": [{"sampleValue": {"value": "a"}, "synonyms": [{"value": "b"}]}],
            "valueSelectionSetting": {"regexFilter": {"pattern": "a"}},
        },
    },
    "wit": {
        "entities/e.json": {"name": "e", "keywords": [{"keyword": "a", "synonyms": ["b"]}]},
        "utterances/utterances-1.json": {"utterances": [{"text": "a", "intent": {"name": "b"}}]},
    },
    "dialogflow": {
        "intents/a/a.json": {"priority": 1, "parameters": [{"id": "p", "entityType": "@e"}]},
        "intents/a/trainingPhrases/tr.json": {
            "trainingPhrases": [{"parts": [{"text": "a", "parameterId": "p"}]}]
        },
        "intents/a/trainingPhrases/en.json": {"trainingPhrases": []},
    },
}


@pytest.mark.parametrize("name", ZIPPED)
def test_any_damage_to_a_zipped_export_gives_rows_or_our_own_error(name):
    files = json.loads(json.dumps(ZIPPED[name]))
    assert len(pairs(zipped("a.zip", files))) == 1
    for parent, key in list(nodes(files)):
        sound = parent[key]
        for value in DAMAGE:
            parent[key] = value
            with suppress(InputError):
                assert all(text and intent for text, intent in pairs(zipped("a.zip", files)))
        parent[key] = sound


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "parts", "intents", "out_of_scope"),
    [
        ("clinc150", {"train": 15_000, "dev": 3_000, "test": 4_500}, 150, 1_200),
        ("clinc150/data_full.json", {"train": 15_000, "dev": 3_000, "test": 4_500}, 150, 1_200),
        ("banking77", {"train": 10_003, "test": 3_080}, 77, 0),
        ("banking77/test.csv", {None: 3_080}, 77, 0),
        ("banking77-10shot", {"train": 770, "test": 3_080}, 77, 0),
        ("banking77-10shot/train/seq.in", {None: 770}, 77, 0),
    ],
)
def test_published_files_have_their_published_counts(real_data, name, parts, intents, out_of_scope):
    if not (real_data / name).exists():
        pytest.skip(f"needs {name} in NIYET_DATA_DIR")
    dataset = niyet.load_dataset(real_data / name)
    assert (splits(dataset), len(dataset.intents), len(dataset.out_of_scope)) == (
        parts,
        intents,
        out_of_scope,
    )
