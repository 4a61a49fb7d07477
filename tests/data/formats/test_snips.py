import json

import niyet
from support.command import write
from support.exports import spans, splits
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
    assert (spans(dataset), dataset.skipped) == ([("Van", "nereye")], ("a.yaml: line 12",))
    assert (dataset.lookups, dataset.synonyms) == (
        {"il": ["Muş", "Van", "Tuşba"]},
        {"Van": ["Tuşba"]},
    )
