"""Rasa's YAML, Markdown and JSON, and its projects."""

import json
import unicodedata

import pytest

import niyet
from niyet import Entity, InputError
from support.command import write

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


@pytest.mark.parametrize("kind", ["hesap", '"hesap"', "'hesap'", " “hesap” "])
def test_quotes_around_a_rasa_entitys_type_are_no_part_of_it(kind):
    path = write("a.md", f'## intent:a\n- [vadeli]({kind}) ve [vdsz]({kind}:"vadesiz")')
    [row] = niyet.load_dataset(path).rows
    assert row.entities == (Entity(0, 6, "hesap"), Entity(10, 14, "hesap", "vadesiz"))
