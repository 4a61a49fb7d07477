"""What holds in every format: clear errors, trimmed spans and the right counts."""

import json
import re
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import niyet
from niyet import Entity, InputError
from support.command import write
from support.reading import pairs, zipped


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
