"""An NLP.js corpus with `tests`, which are its test part. The intent None is out of scope."""

from collections.abc import Iterator

from niyet.data.formats.input_file import InputFile
from niyet.data.formats.objects import group_rows
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import dicts_in


def matches(file: InputFile) -> bool:
    """Without tests it is an ordinary list of intents."""
    groups = dicts_in(file.as_object().get("data"))
    tested = any("intent" in group and group.get("tests") for group in groups)
    return tested and any("utterances" in group for group in groups)


def read(file: InputFile) -> Iterator[RawRow]:
    for place, group in file.objects(file.as_object(), "data"):
        intent = group.get("intent")
        parts = {"train": group.get("utterances"), "test": group.get("tests")}
        for split, texts in parts.items():
            # An intent with no text at all is reported as a skipped row.
            if texts or (split == "train" and not parts["test"]):
                texts = texts if isinstance(texts, list) else [texts]
                fields = {"text": texts, "intent": intent, "split": split}
                for raw in group_rows(fields, place, file):
                    yield raw._replace(out_of_scope=intent == "None")
