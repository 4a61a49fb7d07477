"""fastText's supervised format: a text a line, with __label__NAME before or after it."""

import re
from collections.abc import Iterator

from niyet.data.formats.input_file import InputFile, lines_of
from niyet.data.formats.rows import SPLITS, RawRow, one_intent

# fastText's own scripts put a comma between the label and the text.
_LABEL = re.compile(r"(?<!\S)__label__(\S+)(?:\s+,(?!\S))?\s*")
_ROW = re.compile(r"^__label__[^\s,;|]+ +[^\s,;|]", re.MULTILINE)
_CHARACTERS_SAMPLED = 2_000
_OPENING = re.compile(r"\S[^\r\n]*")


def matches(file: InputFile) -> bool:
    """A table may have such labels in a column too."""
    if _ROW.search(file.text, 0, _CHARACTERS_SAMPLED):
        return True
    line = found[0] if (found := _OPENING.search(file.text)) else ""
    if file.options.intent_column and re.search(r"\t|[,;|] *__label__", line):
        return False
    return any(not set(label) & set(",;|") for label in _LABEL.findall(line))


def read(file: InputFile) -> Iterator[RawRow]:
    path = file.path
    # As in cooking.train and cooking.valid.
    split = SPLITS.get(path.suffix[1:].lower()) if len(file.together) > 1 else None
    for number, line in enumerate(lines_of(file.text, path), 1):
        if line.strip():
            place = f"{path}: line {number}"
            labels = list(dict.fromkeys(_LABEL.findall(line)))
            intent = one_intent(labels, "__label__", place)
            yield RawRow(place, {"text": _LABEL.sub("", line), "intent": intent, "split": split})
