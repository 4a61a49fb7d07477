"""The JSON layouts of research datasets: CLINC150, AutoIntent and the NLU Evaluation Corpora."""

from collections.abc import Iterator

from niyet.data.formats import spans
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import SPLITS, NoExamples, RawRow, one_intent, plain_name
from niyet.data.formats.trees import dicts_in
from niyet.errors import InputError


def matches_clinc(file: InputFile) -> bool:
    return any(
        plain_name(key) in SPLITS and isinstance(pairs, list) and pairs and _is_pair(pairs[0])
        for key, pairs in file.as_object().items()
    )


def read_clinc(file: InputFile) -> Iterator[RawRow]:
    """A list of [text, intent] under each split, and under oos_ and the split."""
    path = file.path
    if path != (whole := path.with_name("data_full.json")) and whole in file.together:
        raise NoExamples(f"{path}: it is another draw of {whole.name}")
    for key, pairs in file.as_object().items():
        for number, pair in enumerate(pairs if isinstance(pairs, list) else (), 1):
            place = f"{path}: {key:.60} item {number}"
            if not _is_pair(pair):
                raise InputError(f"{place}: expected [text, intent]")
            outside = plain_name(key).startswith("oos") or pair[1] == "oos"
            fields = {"text": pair[0], "intent": pair[1], "split": key}
            yield RawRow(place, fields, out_of_scope=outside)


def _is_pair(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2


def matches_autointent(file: InputFile) -> bool:
    document = file.as_object()
    rows = dicts_in(document.get("train") or document.get("train_0"))
    intents = dicts_in(document.get("intents"))
    labelled = any({"utterance", "label"} <= row.keys() for row in rows)
    return labelled and any("id" in intent for intent in intents)


def read_autointent(file: InputFile) -> Iterator[RawRow]:
    """Labels are numbers, named under `intents`. No label means out of scope."""
    document = file.as_object()
    names = {str(i.get("id")): i.get("name") for _, i in file.objects(document, "intents")}
    for key in document:
        if key == "intents" or not dicts_in(document[key]):
            continue
        # A split may come in parts: train_0, train_1.
        split = SPLITS.get(key.rstrip("_0123456789"), key)
        for place, row in file.objects(document, key):
            if isinstance(label := row.get("label"), list):
                hot = [str(at) for at, bit in enumerate(label) if bit == "1"]
                label = one_intent(hot, "label", place)
            if label is not None and str(label) not in names:
                raise InputError(f"{place}: 'intents' has no id {label!s:.60}")
            fields = {"text": row.get("utterance"), "intent": names.get(str(label)) or label}
            yield RawRow(place, {**fields, "split": split}, out_of_scope=label is None)


def matches_nlu_corpora(file: InputFile) -> bool:
    return spans.have_offset_key("stop", file.as_object().get("sentences"))


def read_nlu_corpora(file: InputFile) -> Iterator[RawRow]:
    """Those of Braun et al. (2017), whose entities are counted in tokens."""
    for place, row in file.objects(file.as_object(), "sentences"):
        text, entities = spans.text_of(row, place), []
        for _, label in file.objects(row, "entities"):
            first, last = spans.offsets(label, place, "start", "stop")
            span = spans.from_tokens(text, first, last, label.get("entity"), label.get("text"))
            entities.append(span)
        split = {"True": "train", "False": "test"}.get(str(row.get("training")))
        yield RawRow(place, {**row, "entities": spans.in_order(entities, place), "split": split})
