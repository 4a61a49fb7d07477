"""One Dialogflow intent, as the console downloads it."""

from collections.abc import Iterator

from niyet.data.formats.dialogflow import phrase_rows
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import RawRow
from niyet.data.formats.trees import dicts_in


def matches(file: InputFile) -> bool:
    return any("data" in phrase for phrase in dicts_in(file.as_object().get("userSays")))


def read(file: InputFile) -> Iterator[RawRow]:
    intent = {"name": file.path.stem, **file.as_object()}
    return phrase_rows(intent, intent, "userSays", str(file.path))
