import pytest

from niyet import Entity, InputError
from support.exports import load, spans


def choice(name, *chosen):
    return {"from_name": name, "type": "choices", "value": {"choices": list(chosen)}}


@pytest.mark.parametrize("start", [2, 3], ids=["characters", "utf-16"])
def test_label_studio_in_full_and_as_json_min(start):
    span = {"start": start, "end": start + 3, "text": "Van", "labels": ["il"]}
    result = [choice("duygu", "iyi"), choice("niyet", "bilet"), {"type": "labels", "value": span}]
    skipped = {"was_cancelled": True, "result": [choice("niyet", "hava")]}
    data = {"message": "🚌 Van bileti", "kanal": "web"}
    full = load([{"id": 7, "data": data, "annotations": [skipped, {"result": result}]}])
    flat = {"id": 7, "annotator": 1, "annotation_id": 3, "niyet": "bilet", "label": [span], **data}
    assert (full.intents, spans(full)) == (("bilet",), [("Van", "il")])
    assert load([flat]).rows == full.rows


def test_label_studio_with_several_annotators_or_none():
    def task(text, *intents, truth=None):
        done = [{"result": [choice("c", i)], "ground_truth": i == truth} for i in intents]
        return {
            "data": {"body": text},
            "annotations": done,
            "predictions": [{"result": [choice("c", "p")]}],
        }

    dataset = load(
        [task("a", "x", "x"), task("b", "x", "y"), task("c", "x", "y", truth="y"), task("d")]
    )
    assert [row.text + row.intent for row in dataset.rows] == ["ax", "bx", "by", "cy"]
    assert len(dataset.skipped) == 1


def test_label_studio_asks_between_fields():
    tasks = [
        {"data": {"text": "a"}, "annotations": [{"result": [choice("x", "1"), choice("y", "2")]}]}
    ]
    with pytest.raises(InputError, match="among x, y; choose with --intent-column"):
        load(tasks)
    assert load(tasks, intent_column="y").intents == ("2",)


def test_json_min_never_takes_a_tasks_data_for_its_intent():
    span = {"start": 0, "end": 3, "labels": ["il"]}
    with pytest.raises(InputError, match="choose with --intent-column"):
        load([{"annotation_id": 1, "text": "Van", "kanal": "web", "ner": [span]}])


def test_a_taxonomys_path_is_one_intent():
    task = {"annotation_id": 1, "text": "a", "intent": [{"taxonomy": [["kart", "kayip"]]}]}
    assert load([task]).intents == ("kart/kayip",)


def marked(start, words, kind):
    return {"value": {"start": start, "end": start + len(words), "text": words, "labels": [kind]}}


def test_a_dialogues_paragraphs_are_one_text():
    said = [{"author": "Human", "text": text} for text in ("Van mı", "yok Van değil")]
    offsets = {"start": "1", "end": "1", "startOffset": 4, "endOffset": 7}
    span = {**offsets, "text": "Van", "paragraphlabels": ["il"]}
    result = [choice("intent", "hava"), {"value": span}]
    full = load([{"data": {"dialogue": said}, "annotations": [{"result": result}]}])
    flat = load([{"annotation_id": 1, "text": said, "intent": "hava", "slots": [span]}])
    for [row] in (full.rows, flat.rows):
        assert (row.text, row.entities) == ("Van mı\nyok Van değil", (Entity(11, 14, "il"),))


def test_every_annotators_entities_are_kept_or_named(caplog):
    results = [
        [choice("c", "git")],
        [choice("c", "git"), marked(0, "Van", "il")],
        [marked(0, "Van ", "il"), marked(4, "yarın", "gün")],
        [choice("c", "git"), marked(4, "yarın", "kişi")],
    ]
    dataset = load(
        [{"data": {"text": "Van yarın"}, "annotations": [{"result": r} for r in results]}]
    )
    assert spans(dataset) == [("Van", "il"), ("yarın", "gün")]
    [warning] = caplog.messages
    assert "annotators differ on an entity; kept the first's, and left out 'kişi'" in warning


def test_a_line_break_of_two_characters_moves_no_span():
    result = [choice("c", "git"), marked(4, "Van", "il")]
    task = {"data": {"text": "a\r\nb Van git"}, "annotations": [{"result": result}]}
    assert spans(load([task])) == [("Van", "il")]
