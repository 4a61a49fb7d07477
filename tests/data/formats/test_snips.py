import json

import niyet
from support.command import write
from support.exports import load, roles, splits
from support.reading import pairs


def test_the_snips_benchmark_is_read_once_with_its_split(caplog):
    def phrases(*texts):
        return json.dumps({"Hava": [{"data": [{"text": text}]} for text in texts]})

    write("b/Hava/train_Hava.json", phrases("a"))
    write("b/Hava/train_Hava_full.json", phrases("a", "b"))
    write("b/Hava/validate_Hava.json", phrases("c"))
    write("b/Hava/Luis_metrics.json", '{"city": {"precision": [1], "recall": [1]}}')
    for folder in ("b", "b/Hava"):
        assert splits(niyet.load_dataset(folder)) == {"train": 2, "test": 1}
    assert "train_Hava.json: it is a sample of train_Hava_full.json" in caplog.text
    assert pairs("b/Hava/train_Hava.json") == [("a", "Hava")]


def test_snips_yaml():
    text = (
        "---\ntype: entity\nname: il\nvalues:\n- Muş\n- [Van, Tuşba]\n---\n"
        "type: intent\nname: bilet\n"
        "utterances:\n- yarın [nereye:il](Van) bileti\n- bir [nereye] bileti\n"
    )
    dataset = niyet.load_dataset(write("a.yaml", text))
    assert roles(dataset) == [("Van", "il", "nereye"), ("Muş", "il", "nereye")]
    assert (dataset.lookups, dataset.synonyms) == (
        {"il": ["Muş", "Van", "Tuşba"]},
        {"Van": ["Tuşba"]},
    )


def test_bare_slots_take_turns_at_the_values_of_any_file(caplog):
    write(
        "bot/a.yaml",
        "type: intent\nname: ucus\n"
        "slots: [{name: nereden, entity: il}, {name: gün, entity: snips/datetime}]\n"
        "utterances: ['[nereden] çıkışlı', selam, '[gün] uç', '[nereden] kalkan', '[il] yolu']",
    )
    write("bot/b.yaml", "type: entity\nname: il\nvalues: [Van, Muş]")
    dataset = niyet.load_dataset("bot")
    assert [row.text for row in dataset.rows] == ["Van çıkışlı", "selam", "Muş kalkan", "Van yolu"]
    assert roles(dataset) == [
        ("Van", "il", "nereden"),
        ("Muş", "il", "nereden"),
        ("Van", "il", None),
    ]
    assert len(dataset.skipped) == 1
    assert "no values to fill the templates that name gün" in caplog.text


def test_an_engines_slot_names_are_roles():
    parts = [
        {"text": "Van", "entity": "il", "slot_name": "nereye"},
        {"text": " yarın", "entity": "snips/datetime", "slot_name": "gün"},
    ]
    entities = {"il": {"data": [{"value": "Van", "synonyms": ["Tuşba"]}]}}
    dataset = load({"entities": entities, "intents": {"a": {"utterances": [{"data": parts}]}}})
    assert roles(dataset) == [("Van", "il", "nereye"), ("yarın", "gün", None)]
    assert dataset.entity_values == {"il": {"Van": ["Tuşba"]}}
