"""Rasa, tutorials' JSON, Dialogflow and folders."""

import json
import re
import tempfile
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import Entity, InputError
from niyet.data.folds import official_split
from support.command import write
from support.exports import roles
from support.reading import AWKWARD_LABELS, pairs, workbook, zipped

RASA_YAML = r"""version: "3.1"
nlu:
- intent: no
  examples: |
    - İPTAL [İzmir](şehir) şubesi
    - [kk](ürün:kredi kartı) iptal

- intent: faq/ücret
  metadata: {sentiment: neutral}
  examples:
  - text: |
      [Van]{"entity": "şehir", "role": "to", "group": "1"} kaç lira
    metadata: {checked: true}
  - text: '[5][{"entity": "adet"}, {"entity": "sayı"}] tane'
- synonym: kredi kartı
  examples: |
    - kart
- regex: iban
  examples: |
    - TR\d{24}
- lookup: şehir
  examples: |
    - Van
    - Muş
"""
RASA_MARKDOWN = r"""<!-- yorum
- bu değil -->
## intent:no
- İPTAL [İzmir](şehir) şubesi <!-- yorum -->
* [kk](ürün:kredi kartı) iptal

## intent: faq/ücret
+ [Van]{"entity": "şehir", "role": "to", "group": 1} kaç lira
- [5][{"entity": "adet"}, {"entity": "sayı"}] tane
## synonym:kredi kartı
- kart
## regex:iban
- TR\d{24}
## lookup:şehir
- Van
data/iller.txt
"""
EXPECTED = [
    ("İPTAL İzmir şubesi", "no", (Entity(6, 11, "şehir"),)),
    ("kk iptal", "no", (Entity(0, 2, "ürün", "kredi kartı"),)),
    ("Van kaç lira", "faq/ücret", (Entity(0, 3, "şehir", role="to", group="1"),)),
    ("5 tane", "faq/ücret", (Entity(0, 1, "adet"), Entity(0, 1, "sayı"))),
]
RASA_JSON = {
    "common_examples": [
        {
            "text": text,
            "intent": intent,
            "entities": [
                {"start": e.start, "end": e.end, "entity": e.type, "role": e.role}
                | {"value": e.value or text[e.start : e.end], "group": e.group}
                for e in spans
            ],
        }
        for text, intent, spans in EXPECTED
    ],
    "entity_synonyms": [{"value": "kredi kartı", "synonyms": ["kart"]}],
    "regex_features": [{"name": "iban", "pattern": r"TR\d{24}"}],
    "lookup_tables": [{"name": "şehir", "elements": ["Van", "Muş"]}],
}
RASA_FILES = {
    "nlu.yml": RASA_YAML,
    "nlu.md": RASA_MARKDOWN,
    "nlu.json": json.dumps({"rasa_nlu_data": RASA_JSON}),
    "windows.yaml": "\ufeff" + RASA_YAML.replace("\n", "\r\n"),
    "mac.yml": unicodedata.normalize("NFD", RASA_YAML),
}


def assert_is_the_rasa_sample(dataset):
    assert [(row.text, row.intent, row.entities) for row in dataset.rows] == EXPECTED
    assert dataset.synonyms == {"kredi kartı": ["kart"]}
    assert (dataset.regexes, dataset.lookups) == (
        {"iban": [r"TR\d{24}"]},
        {"şehir": ["Van", "Muş"]},
    )


@pytest.mark.parametrize("name", RASA_FILES)
def test_rasa_files_and_projects(name):
    write("bot/data/iller.txt", "Muş\n")
    assert_is_the_rasa_sample(niyet.load_dataset(write(f"bot/data/{name}", RASA_FILES[name])))
    write("bot/domain.yml", "version: '3.1'\nintents: [no]")
    write("bot/data/core/stories.yml", "stories: [{story: a, steps: [{intent: no}]}]")
    write("bot/data/stories.md", "## happy path\n* no\n  - utter_no")
    write("bot/train_test_split/test_data.yml", RASA_YAML)
    assert_is_the_rasa_sample(niyet.load_dataset("bot"))
    assert_is_the_rasa_sample(niyet.load_dataset("bot/data"))
    assert_is_the_rasa_sample(niyet.load_dataset(write("b.yml", niyet.convert("bot", "rasa"))))
    with pytest.raises(InputError, match=r"no 'nlu' key.*project's folder"):
        niyet.load_dataset("bot/domain.yml")


def test_rasa_lines_that_hold_no_example_are_reported():
    text = "nlu:\n- intent: a\n  examples: |\n    - bir\n    iki\n\n    -\n- intent: b\n"
    skipped = niyet.load_dataset(write("a.yml", text)).skipped
    assert skipped == ("a.yml: line 5", "a.yml: line 7", "a.yml: line 8")


def test_a_lookup_file_outside_the_data_is_not_read(caplog):
    write("private.txt", "gizli")
    path = write("bot/nlu.md", "## intent:a\n- b\n## lookup:c\n../private.txt\n")
    assert niyet.load_dataset(path).lookups == {}
    assert "line 4: left out the lookup file" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.yml",
            "nlu:\n- intent: a\n  examples: x\n  intent: b",
            "line 4: the key 'intent' occurs",
        ),
        ("a.yml", "nlu:\n- intnet: a\n  examples: x", "line 2: each item of 'nlu' needs"),
        ("a.yml", "nlu:\n- intent: a\n  examples: >\n    - x\n    - y", "run together"),
        ("a.yml", "nlu:\n- intent: a\n  examples: |\n    - [x]{y}", "line 4: .* is no entity"),
        ("a.yml", "nlu:\n- regex: a\n  examples: |\n    - (", "line 4: .* no regular expression"),
        ("a.yml", "nlu:\n- intent: a\n examples: x", "line 3: not valid YAML"),
        ("a.yml", "fles: [a.csv]", "did you mean 'files'"),
        ("a.md", "## intent:a\n- b\n## intnet:c\n- d", "line 3: expected '## KIND:NAME'"),
        ("a.md", "## intent:a\n<!-- b\n- c", "line 2: this comment is never closed"),
        ("a.json", '{"a": ["x"],\n"a": ["y"], "b": ["z"]}', "the key 'a' occurs twice"),
        ("a.json", '[{"tag": "a", "responses": ["b"]}]', "column of texts"),
        ("a.json", '{"sorular": ["a", "b"], "cevaplar": ["c", "d"]}', "column of intents"),
        ("a.json", '{"text": ["a", "b"], "intent": ["c"]}', "differ in length"),
        ("a.json", '[{"name": "Ali", "message": "selam"}]', "column of intents"),
        ("a.json", '[\n{"text": "a",}]', "line 2: not valid JSON"),
    ],
)
def test_a_mistake_is_named(name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        niyet.load_dataset(write(name, content))


ROWS = [("merhaba", "selam"), ("slm", "selam"), ("olmaz", "no")]
GROUPS = {"selam": ["merhaba", "slm"], "no": ["olmaz"]}


def tagged(tag, patterns):
    return [{tag: name, "responses": ["x"], patterns: texts} for name, texts in GROUPS.items()]


@pytest.mark.parametrize(
    "content",
    [
        tagged("tag", "patterns"),
        {"intents": tagged("Tag", "Patterns"), "entities": [{"a": 1}]},
        {"intents": tagged("intent", "text")},
        {"intents": tagged("name", "utterances")},
        {"niyetler": tagged("etiket", "sorular")},
        {
            "intents": [
                {"intent": k, "examples": [{"text": t} for t in v]} for k, v in GROUPS.items()
            ]
        },
        GROUPS,
        {"intents": {name: {"patterns": texts} for name, texts in GROUPS.items()}},
        [{"Cümle": text, "Niyet": intent} for text, intent in ROWS],
        {"version": 1, "rows": [{"utterance": text, "label": intent} for text, intent in ROWS]},
        {"text": [text for text, _ in ROWS], "intent": [intent for _, intent in ROWS]},
        {
            kind: dict(enumerate(cells))
            for kind, cells in zip(("soru", "tag"), zip(*ROWS, strict=True), strict=True)
        },
    ],
)
def test_the_usual_shapes_of_json(content):
    assert pairs(write("a.json", json.dumps(content, indent=1))) == ROWS


def test_json_and_json_lines_under_each_others_names():
    objects = [{"text": text, "intent": intent} for text, intent in ROWS]
    assert pairs(write("a.json", "\n".join(map(json.dumps, objects)))) == ROWS
    assert pairs(write("b.jsonl", json.dumps(objects, indent=1))) == ROWS
    parts = write("c.json", json.dumps({"train": objects[:2], "test": objects[2:]}))
    assert [row.split for row in niyet.load_dataset(parts).rows] == ["train", "train", "test"]


def test_json_rows_know_their_lines():
    text = '[\n{"text": "} [\\"", "intent": "a", "x": {}},\n\n{"text": "b",\n"intent": null}]'
    dataset = niyet.load_dataset(write("a.json", text))
    assert (dataset.rows[0].place, dataset.skipped) == ("a.json: line 2", ("a.json: line 4",))


def test_labels_stay_strings_in_yaml():
    items = "".join(f"- intent: {name}\n  examples: |\n    - x\n" for name in AWKWARD_LABELS)
    assert [intent for _, intent in pairs(write("a.yml", f"nlu:\n{items}"))] == AWKWARD_LABELS


CITY = {"text": "Van ", "alias": "şehir", "meta": "@il"}
DIALOGFLOW_ES = {
    "agent.json": {"language": "en"},
    "intents/faq_ücret.json": {"name": "faq/ücret", "responses": [{"speech": "10 lira"}]},
    "intents/faq_ücret_usersays_en.json": [{"data": [{"text": "how much"}]}],
    "intents/faq_ücret_usersays_tr.json": [
        {"data": [CITY, {"text": "kaç", "meta": "@sys.ignore"}, {"text": " lira"}]},
    ],
    "intents/Default Fallback Intent.json": {"name": "Default Fallback Intent"},
    "entities/il.json": {"name": "il"},
    "entities/il_entries_tr.json": [{"value": "Van", "synonyms": ["Van", "Tuşba"]}],
}
DIALOGFLOW_CX = {
    "intents/faq/faq.json": {
        "name": "0f3c",
        "displayName": "faq/ücret",
        "parameters": [{"id": "şehir", "entityType": "@il"}],
    },
    "intents/faq/trainingPhrases/tr.json": {
        "trainingPhrases": [
            {"parts": [{"text": "Van", "parameterId": "şehir"}, {"text": " kaç lira"}]}
        ]
    },
    "entityTypes/il/entities/tr.json": {"entities": [{"value": "Van", "synonyms": ["Tuşba"]}]},
}


@pytest.mark.parametrize("files", [DIALOGFLOW_ES, DIALOGFLOW_CX])
def test_dialogflow_as_a_folder_and_as_a_zip(files):
    for name, content in files.items():
        write(f"agent/{name}", json.dumps(content))
    wrapped = zipped("b.zip", {f"my agent/{name}": content for name, content in files.items()})
    for path in ("agent", zipped("a.zip", files), wrapped):
        dataset = niyet.load_dataset(path)
        [row] = dataset.rows
        assert (row.text, row.intent) == ("Van kaç lira", "faq/ücret")
        assert row.entities == (Entity(0, 3, "il", role="şehir"),)
        assert dataset.entity_values == {"il": {"Van": ["Tuşba"]}}
        assert (dataset.synonyms, dataset.lookups) == ({"Van": ["Tuşba"]}, {"il": ["Van", "Tuşba"]})


def phrases(*texts, **fields):
    return [{"data": [{"text": text}], **fields} for text in texts]


def test_a_dialogflow_synonym_keeps_its_type_also_through_rasas_yaml(caplog):
    files = {
        "intents/a_usersays_tr.json": phrases("altın kaç lira"),
        "entities/kart_entries_tr.json": [{"value": "gold", "synonyms": ["gold", "altın"]}],
        "entities/maden_entries_tr.json": [{"value": "XAU", "synonyms": ["altın", "sarı"]}],
    }
    typed = {"kart": {"gold": ["altın"]}, "maden": {"XAU": ["altın", "sarı"]}}
    assert niyet.load_dataset(zipped("a.zip", files)).entity_values == typed
    text = niyet.convert("a.zip", "rasa")
    assert "Rasa applies a synonym to every entity type" in caplog.text
    assert niyet.load_dataset(write("a.yml", text)).entity_values == typed
    edited = niyet.load_dataset(write("a.yml", text.replace("    - sarı\n", "")))
    assert edited.entity_values["maden"] == {"XAU": ["altın"]}


def test_dialogflows_templates_and_system_entities():
    date = {"text": "yarın", "alias": "gidiş", "meta": "@sys.date"}
    templates = phrases("@il:nereden ile @il:nereye arası", "@sys.any:ad kim", isTemplate=True)
    files = {
        "intents/a_usersays_tr.json": [*templates, {"data": [date]}],
        "entities/il_entries_tr.json": [{"value": "Van"}, {"value": "Muş"}],
    }
    dataset = niyet.load_dataset(zipped("a.zip", files))
    assert [row.text for row in dataset.rows] == ["Van ile Muş arası", "yarın"]
    assert roles(dataset) == [
        ("Van", "il", "nereden"),
        ("Muş", "il", "nereye"),
        ("yarın", "gidiş", None),
    ]
    assert len(dataset.skipped) == 1


def test_an_intent_that_dialogflow_ignores_is_left_out_and_named(caplog):
    files = {f"intents/{name}_usersays_tr.json": phrases(name) for name in ("yeni", "eski")}
    files |= {"intents/yeni.json": {"priority": 500000}, "intents/eski.json": {"priority": -1}}
    assert pairs(zipped("a.zip", files)) == [("yeni", "yeni")]
    assert "left out the intent 'eski'" in caplog.text


def test_intents_without_turkish_are_named_and_a_card_chooses_the_language(caplog):
    files = {
        "greet_usersays_tr": phrases("selam", "günaydın"),
        "greet_usersays_en": phrases("hello", "good morning"),
        "parcel_usersays_tr": [],
        "parcel_usersays_en": phrases("where is it", "track it", "has it shipped"),
        "refund_usersays_en": phrases("money back", "a refund", "return it"),
    }
    for name, content in files.items():
        write(f"agent/intents/{name}.json", json.dumps(content))
    assert len(niyet.load_dataset("agent")) == 2
    assert "no example in tr: parcel, refund; a card's `language`" in caplog.text
    for card in (
        write("en.yaml", "files: [agent]\nlanguage: en"),
        write("agent/card.yaml", "language: en"),
    ):
        english = niyet.load_dataset(card)
        assert (len(english), len(english.intents), english.language) == (8, 3, "en")
    with pytest.raises(InputError, match="has en, tr, and no de"):
        niyet.load_dataset(write("agent/card.yaml", "language: de"))


@pytest.mark.parametrize("kind", ["hesap", '"hesap"', "'hesap'", " “hesap” "])
def test_quotes_around_a_rasa_entitys_type_are_no_part_of_it(kind):
    path = write("a.md", f'## intent:a\n- [vadeli]({kind}) ve [vdsz]({kind}:"vadesiz")')
    [row] = niyet.load_dataset(path).rows
    assert row.entities == (Entity(0, 6, "hesap"), Entity(10, 14, "hesap", "vadesiz"))


SPACED = {"start": 5, "end": 12, "entity": "il", "value": " Konya "}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.yml", "nlu:\n- intent: a\n  examples: |\n    - yarın[ Konya ](il)hava[ ](il)ne"),
        ("a.md", "## intent:a\n- yarın [Konya\xa0](il)hava ne"),
        (
            "a.jsonl",
            {"text": "yarın Konya hava ne", "intent": "a", "entities": [SPACED | {"value": None}]},
        ),
        (
            "a.json",
            {
                "rasa_nlu_data": {
                    "common_examples": [
                        {"text": "yarın Konya hava ne", "intent": "a", "entities": [SPACED]}
                    ]
                }
            },
        ),
        (
            "a.json",
            {
                "a": [
                    {
                        "data": [
                            {"text": "yarın"},
                            {"text": " Konya ", "entity": "il"},
                            {"text": "hava ne"},
                        ]
                    }
                ]
            },
        ),
    ],
)
def test_a_span_is_trimmed(name, content):
    path = write(name, content if isinstance(content, str) else json.dumps(content))
    assert niyet.load_dataset(path).rows[0].entities == (Entity(6, 11, "il"),)


def test_no_name_in_a_zip_becomes_a_path(tmp_path, monkeypatch):
    Path("a/b").mkdir(parents=True)
    monkeypatch.chdir("a/b")
    phrases = [{"data": [{"text": "selam"}]}]
    files = {"../../intents/x_usersays_tr.json": phrases, "../intents/x.json": {"name": "../../y"}}
    assert pairs(zipped("a.zip", files)) == [("selam", "../../y")]
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["a.zip"]


@pytest.mark.parametrize(
    "names",
    [
        ("train.csv", "Valid.tsv", "test.csv"),
        ("train.txt", "dev.txt", "test.txt"),
        ("bank_train.csv", "bank_dev.csv", "bank.test.csv"),
        ("Eğitim.csv", "doğrulama.csv", "test.csv"),
    ],
)
def test_a_folder_of_parts_is_an_official_split(names):
    write("d/README.md", "# Veri")
    for number, name in enumerate(names):
        write(f"d/{name}", f"text,intent\na{number},x\nb{number},y\n")
    dataset = niyet.load_dataset("d")
    [fold] = official_split(dataset).folds
    texts = [dataset.rows[part[0]].text for part in (fold.train, fold.dev, fold.test)]
    assert texts == ["a0", "a1", "a2"]


def test_a_word_in_a_files_name_changes_no_fingerprint():
    for folder, names in {"d": ["a_train", "b_test"], "e": ["a", "b"]}.items():
        for name in names:
            write(f"{folder}/{name}.csv", f"text,intent\n{name[0]},x\n")
    assert niyet.load_dataset("d").fingerprint == niyet.load_dataset("e").fingerprint


def test_beside_a_table_only_a_missing_part_is_read(caplog):
    write("d/train.csv", "text,intent\na,x\n")
    for name in ("train", "test"):
        workbook(f"d/{name}.xlsx", {"a": [["text", "intent"], [name, "x"]]})
    assert pairs("d") == [("test", "x"), ("a", "x")]
    assert "left out train.xlsx" in caplog.text


@pytest.mark.slow
def test_real_files_have_the_counts_that_other_means_give(real_data):
    folder = real_data / "user-files"
    if not folder.is_dir():
        pytest.skip("needs user-files in NIYET_DATA_DIR")
    for path in (folder / "rasa_shop_nlu.yml", folder / "rasa_telecom_nlu.yml"):
        text, dataset = path.read_text(encoding="utf-8"), niyet.load_dataset(path)
        assert len(dataset) == len(re.findall(r"(?m)^ +- ", text))
        assert set(dataset.intents) == set(re.findall(r"- intent: (\S+)", text))
        assert sum(len(row.entities) for row in dataset.rows) == text.count("](")
    path = folder / "olivia_intents.json"
    counts = {tag["tag"]: len(tag["patterns"]) for tag in json.loads(path.read_bytes())}
    assert Counter(intent for _, intent in pairs(path)) == counts
    massive = niyet.load_dataset(real_data / "massive-tr" / "tr-TR.jsonl")
    assert massive.fingerprint == niyet.load_dataset("massive-tr").fingerprint


KEYS = (
    "nlu intent examples text metadata niyet_original entities start end entity type value role "
    "synonym regex lookup rasa_nlu_data common_examples lookup_tables elements name tag patterns "
    "intents train data parts alias meta synonyms utt annot_utt split"
)
PIECES = [*"[](){}:\"'-*#|>&\\\n\r\t\0 a1İ", "\n  ", "<!--", "-->", "## intent:", '{"entity":"a"}']
noise = st.lists(st.sampled_from(PIECES), max_size=16).map("".join)
trees = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | noise,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=8,
)


@given(noise, trees, st.sampled_from(KEYS.split()))
def test_any_content_gives_rows_or_our_own_error(text, tree, key):
    row = {"intent": "a", "text": "bcd", key: tree}
    documents = [
        tree,
        [row],
        {"a": tree, "b": ["c"]},
        {"nlu": [{"intent": "a", "examples": tree}]},
        {"nlu": [{"intent": "a", "examples": [row]}, {"lookup": tree, "examples": "- a"}]},
        {
            "rasa_nlu_data": {
                "common_examples": [row | {"entities": [{"start": 0, "end": 1, key: tree}]}]
            }
        },
        {"rasa_nlu_data": {"lookup_tables": [{"name": "a", "elements": tree}], key: tree}},
    ]
    files = {
        "a.yml": text,
        "b.yml": f"nlu:\n- intent: a\n  examples: |\n    - {text}",
        "a.md": f"## intent:a\n- {text}",
        "b.md": f"## lookup:a\n{text}",
        "a.json": text,
    } | {f"{n}.{kind}": json.dumps(d) for n, d in enumerate(documents) for kind in ("json", "yml")}
    agent = {
        "intents/a.json": {key: tree},
        "intents/a_usersays_tr.json": [{"data": [{"text": "a", key: tree}], key: tree}],
        "entities/a_entries_tr.json": [{"value": "a", key: tree}],
    }
    with tempfile.TemporaryDirectory() as folder:
        paths = [write(Path(folder, name), content) for name, content in files.items()]
        for path in [*paths, zipped(Path(folder, "a.zip"), agent)]:
            with suppress(InputError):
                assert all(text and intent for text, intent in pairs(path))
