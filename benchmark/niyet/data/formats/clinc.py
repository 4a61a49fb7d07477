"""CLINC150's layout: a list of [text, intent] under each split, and under oos_ and the split."""

from collections.abc import Iterator

from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import SPLITS, NoExamples, RawRow, plain_name
from niyet.errors import InputError


def matches(file: InputFile) -> bool:
    return any(
        plain_name(key) in SPLITS and isinstance(pairs, list) and pairs and _is_pair(pairs[0])
        for key, pairs in file.as_object().items()
    )


def read(file: InputFile) -> Iterator[RawRow]:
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
