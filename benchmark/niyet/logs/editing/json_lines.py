"""Edits JSON Lines. A new line has the keys, spacing and escapes of the lines around it."""

import json
import re
from dataclasses import replace
from itertools import islice
from typing import Any

from niyet.data.dataset import Row
from niyet.data.escaping import spell_out
from niyet.data.formats.documents import OBJECTS_SAMPLED, find_keys, json_lines
from niyet.data.formats.entity_columns import column_kind
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.rows import OUT_OF_SCOPE_COLUMN, is_marked, plain_name
from niyet.logs.changes import Change
from niyet.logs.editing.tables import (
    MASSIVE_MARKUP,
    WHOLE_NUMBER,
    label_fields,
    massive_markup,
    number_of,
)
from niyet.logs.editing.text import TextFile

_DECODER = json.JSONDecoder()
_BETWEEN = re.compile(r"[\s,:]*")
_SPLIT_KEYS = ("split", "partition")


class JsonLinesFile(TextFile):
    def __init__(self, file: InputFile) -> None:
        super().__init__(file)
        sample = list(islice(json_lines(self.text, file), OBJECTS_SAMPLED))
        names = find_keys(sample, file.options)[0]
        self._keys = {kind: plain_name(name) for kind, name in names.items()}
        if f'"{OUT_OF_SCOPE_COLUMN}"' in self.text:
            self._keys[OUT_OF_SCOPE_COLUMN] = OUT_OF_SCOPE_COLUMN
        self._is_ascii = self.text.isascii() and "\\u0" in self.text
        spacing = re.search(r'":(\s?)', self.text)
        self._separators = (", ", ": ") if spacing and spacing[1] else (",", ":")
        # As Rasa and Hugging Face name an entity's type.
        self._type_key = "entity" if '"entity":' in self.text else "type"
        self._end = len(self.text.rstrip())

    def relabel(self, change: Change, like: Row) -> None:
        members = self._members(change.row)
        for kind, value in self._label(change, like).items():
            if (key := self._keys[kind]) in members:
                _, old, start, end = members[key]
                is_same = is_marked(old) == value if kind == OUT_OF_SCOPE_COLUMN else old == value
                if not is_same:
                    self.replace(start, end, self._dumped(_like(old, value)))
            elif value:
                end = max(end for *_, end in members.values())
                self.replace(end, end, self._separators[0] + self._dumped({key: value})[1:-1])

    def add(self, change: Change, like: Row) -> Row:
        row, members = change.row, self._members(like)
        fields = {"text": row.text, "id": row.id, "fold": row.fold} | self._label(change, like)
        values = {self._keys[kind]: fields[kind] for kind in self._keys if fields.get(kind)}
        values = {k: _like(members[k][1], v) if k in members else v for k, v in values.items()}
        values |= {key: members[key][1] for key in _SPLIT_KEYS if key in members}
        key = next((key for key in members if column_kind(key) == "entities"), "entities")
        old = members[key][1] if key in members else []
        if key == MASSIVE_MARKUP:
            values[key], row = massive_markup(row)
        elif not isinstance(old, list | None) or any(isinstance(tag, str) for tag in old or ()):
            row = replace(row, entities=())  # BIO tags depend on how the team splits words
        elif row.entities or key in members:
            values[key] = [
                {self._type_key if name == "type" else name: v for name, v in e.fields().items()}
                for e in row.entities
            ]
        ordered = {name: values.pop(key) for key, (name, *_) in members.items() if key in values}
        self.insert_lines(self._end, [self._dumped(ordered | values)])
        return row

    def _label(self, change: Change, like: Row) -> dict[str, Any]:
        fields = label_fields(change, like, self._keys).items()
        return {kind: bool(v) if kind == OUT_OF_SCOPE_COLUMN else v for kind, v in fields}

    def _members(self, row: Row) -> dict[str, tuple[str, Any, int, int]]:
        """By plain name: each key of the row's line, its value, and where that starts and ends."""
        members = {}

        def after(position: int) -> int:
            return next(_BETWEEN.finditer(self.text, position)).end()

        position = after(self.text.index("{", self.starts[number_of(row.place) - 1]) + 1)
        while self.text[position] != "}":
            key, position = _DECODER.raw_decode(self.text, position)
            value, end = _DECODER.raw_decode(self.text, start := after(position))
            members[plain_name(key)] = key, value, start, end
            position = after(end)
        return members

    def _dumped(self, value: object) -> str:
        return spell_out(
            json.dumps(value, ensure_ascii=self._is_ascii, separators=self._separators)
        )


def _like(old: Any, new: Any) -> Any:
    """A number stays a number, and a list of one a list."""
    if isinstance(old, list):
        return [_like(old[0] if old else "", new)]
    is_number = type(old) in (int, float) and isinstance(new, str) and WHOLE_NUMBER.fullmatch(new)
    return int(new) if is_number else new
