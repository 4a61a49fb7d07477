"""Sends each change to the file that holds its row, or that should hold it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from niyet.data.dataset import Dataset, Row
from niyet.data.formats import FORMATS, format_of
from niyet.data.formats.input_file import InputFile
from niyet.data.read_options import ReadOptions
from niyet.errors import InputError
from niyet.files import cache_folder, real_path
from niyet.logs.changes import Changes
from niyet.logs.editing.json_lines import JsonLinesFile
from niyet.logs.editing.rasa import RasaFile
from niyet.logs.editing.tables import CsvFile
from niyet.logs.editing.workbook import WorkbookFile

Editor = CsvFile | JsonLinesFile | RasaFile | WorkbookFile
_PLACE = re.compile(r"(?P<path>.*?): (?:line|[^:]*: row) \d+", re.DOTALL)


class DatasetFiles:
    def __init__(self, dataset: Dataset, data: Path, options: ReadOptions) -> None:
        self._data, self._options = data, options
        self.rows = (*dataset.out_of_scope_rows, *dataset.rows)
        self.editors: dict[Path, Editor] = {}
        self.merged: list[Row] = []
        """Those that a label made the twin of another in Rasa's YAML. Rasa reads twins as one."""
        self._renames: Mapping[str, str] = {}
        self._paths = {row.place: self._path_in(row.place) for row in self.rows}
        self._files = {path: InputFile(path, options) for path in set(self._paths.values())}
        self._kinds = {path: _editor_of(file) for path, file in self._files.items()}

    @property
    def yaml_files(self) -> list[Path]:
        return sorted(path for path, kind in self._kinds.items() if kind is RasaFile)

    def edit(self, changes: Changes) -> list[Row]:
        """Returns the new rows as their files hold them, and notes the `merged` ones."""
        self._renames = changes.renames
        homes = self._homes(changes)
        for change in changes.renamed:
            if not isinstance(editor := self._editor(change.row), RasaFile):  # it renames blocks
                editor.relabel(change, homes.get(change.intent, change.row))
        moving = {id(change.row) for change in changes.relabelled}
        staying = (row for row in self.rows if moving and id(row) not in moving)
        held = {_twin(row, changes.renames.get(row.intent, row.intent)) for row in staying}
        for change in changes.relabelled:
            row, editor = change.row, self._editor(change.row)
            like = homes.get(change.intent, row)
            if isinstance(editor, RasaFile):
                # Its split would change with its file.
                is_open = like.split == row.split and self._kind(like) is RasaFile
                other = self._editor(like) if is_open else editor
                target = other if isinstance(other, RasaFile) else editor
                piece = editor.take(row)
                if _twin(row, change.intent) in held and not piece.is_item:  # that has metadata
                    self.merged.append(row)
                else:
                    target.put(change.intent, piece)
                held.add(_twin(row, change.intent))
            else:
                editor.relabel(change, like)
        added = []
        for change in changes.added:
            like = homes.get(change.intent) or homes[None]
            added.append(replace(self._editor(like).add(change, like), split=like.split))
        return added

    def _homes(self, changes: Changes) -> dict[str | None, Row]:
        """For each intent, the last training row of the file that has most of them.

        None stands for any other intent. Test rows are only joined where there are no others.
        """
        training = [row for row in self.rows if row.split in (None, "train")] or self.rows
        groups: dict[str | None, dict[Path, list[Row]]] = {}
        for row in list(filter(self._kind, training)) or training:
            for intent in (changes.renames.get(row.intent, row.intent), None):
                groups.setdefault(intent, {}).setdefault(self._paths[row.place], []).append(row)
        return {intent: max(files.values(), key=len)[-1] for intent, files in groups.items()}

    def _path_in(self, place: str) -> Path:
        """The whole data stands in for a place of another form, which no editable format gives."""
        return Path(found["path"]) if (found := _PLACE.fullmatch(place)) else self._data

    def _editor(self, row: Row) -> Editor:
        path = self._paths[row.place]
        if not (kind := self._kind(row)):
            raise InputError(
                f"{path}: only Rasa's YAML, CSV, xlsx and JSON Lines with one text a line can be "
                f"edited; make a copy with `niyet convert {self._data} --to rasa > nlu.yml`, and "
                "apply to that"
            )
        if path not in self.editors:
            self.editors[path] = editor = kind(self._files[path])
            if isinstance(editor, RasaFile):
                editor.rename_intents(self._renames)
        return self.editors[path]

    def _kind(self, row: Row) -> type[Editor] | None:
        return self._kinds[self._paths[row.place]] if _PLACE.fullmatch(row.place) else None


def _twin(row: Row, intent: str) -> tuple[object, ...]:
    return row.text, row.entities, row.split, intent


def _editor_of(file: InputFile) -> type[Editor] | None:
    if not file.path.is_file() or real_path(file.path).is_relative_to(real_path(cache_folder())):
        return None
    kind = format_of(file)
    if kind in (FORMATS["jsonl"], FORMATS["json"]):
        # Either ending may hold a list or lines.
        is_lines = file.json is None if kind == FORMATS["json"] else file.text.lstrip()[:1] != "["
        return JsonLinesFile if is_lines else None
    editors: dict[str, type[Editor]] = {"csv": CsvFile, "xlsx": WorkbookFile, "yaml": RasaFile}
    return next((editor for name, editor in editors.items() if FORMATS[name] == kind), None)
