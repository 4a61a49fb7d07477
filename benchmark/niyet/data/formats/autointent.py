"""AutoIntent's JSON: labels are numbers, named under `intents`. No label means out of scope."""

from collections.abc import Iterator

from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import SPLITS, RawRow, one_intent
from niyet.data.formats.trees import dicts_in
from niyet.errors import InputError


def matches(file: InputFile) -> bool:
    document = file.as_object()
    rows = dicts_in(document.get("train") or document.get("train_0"))
    intents = dicts_in(document.get("intents"))
    labelled = any({"utterance", "label"} <= row.keys() for row in rows)
    return labelled and any("id" in intent for intent in intents)


def read(file: InputFile) -> Iterator[RawRow]:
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
