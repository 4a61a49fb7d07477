"""Edits cells in a workbook's XML, and copies its other parts as they are.

openpyxl would drop charts, images and the values of formulas on saving.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

from niyet.data.dataset import Row
from niyet.data.formats.columns import LABELLED
from niyet.data.formats.input_file import InputFile
from niyet.data.formats.workbook import read_tables
from niyet.errors import InputError
from niyet.logs.changes import Change
from niyet.logs.editing.tables import WHOLE_NUMBER, Columns, number_of
from niyet.logs.editing.text import Splice, spliced

_PREFIX = r"(?:\w+:)?"
_ELEMENT = r"<{0}{1}\b(?P<attributes>[^>]*?)(?:/>|>(?P<inside>.*?)</{0}{1}>)"
_ROW, _CELL, _DATA = (
    re.compile(_ELEMENT.format(_PREFIX, name), re.DOTALL) for name in ("row", "c", "sheetData")
)
_FORMULA = re.compile(rf"<{_PREFIX}f[\s>/]")
_MERGED = re.compile(rf"""<{_PREFIX}mergeCell\s[^>]*?ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_RANGE_END = re.compile(
    rf"""(<{_PREFIX}(dimension|autoFilter|table)\s[^>]*?\bref=["'][A-Z]+\d+:[A-Z]+)(\d+)"""
)
_CALCULATION = re.compile(rf"(<{_PREFIX}calcPr\b)(?![^>]*fullCalcOnLoad)")
_BEYOND_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")

Cells = dict[int, dict[int, str]]
"""By their row's number, and their column's position from 0."""


class WorkbookFile:
    def __init__(self, file: InputFile) -> None:
        self.file, self.path = file, file.path
        tables = read_tables(file, LABELLED).items()
        self._sheets = {name: Columns(table) for name, table in tables if table.rows}
        self._ends = {name: number_of(c.table.rows[-1][0]) for name, c in self._sheets.items()}
        self._cells: dict[str, Cells] = {name: {} for name in self._sheets}
        self._next = {name: end + 1 for name, end in self._ends.items()}

    def relabel(self, change: Change, like: Row) -> None:
        name, number = _sheet_of(change.row), number_of(change.row.place)
        self._cells[name][number] = self._sheets[name].relabelled(change, like)

    def add(self, change: Change, like: Row) -> Row:
        """Below the last row, so that no formula's references have to move."""
        name = _sheet_of(like)
        self._cells[name][self._next[name]], row = self._sheets[name].added(change, like)
        self._next[name] += 1
        return row

    def content(self) -> bytes:
        output = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self.file.content())) as book:
            try:
                edited = dict(self._edited_parts(book))
            except (KeyError, StopIteration, ValueError, ElementTree.ParseError):
                raise InputError(
                    f"{self.path}: this workbook is stored in an unusual way; "
                    "save it again with Excel or LibreOffice"
                ) from None
            with zipfile.ZipFile(output, "w") as copy:
                for part in book.infolist():
                    copy.writestr(part, edited.get(part.filename) or book.read(part))
        return output.getvalue()

    def diff(self) -> str:
        """A line for each row, with tabs between its cells."""
        lines = [f"--- {self.path}", f"+++ {self.path}"]
        for name, columns in self._sheets.items():
            for number, cells in sorted(self._cells[name].items()):
                old = columns.cells.get(f"{self.path}: {name}: row {number}", [])
                new = (dict(enumerate(old)) | cells).get
                lines += [f"@@ {name}: row {number} @@", *["-" + "\t".join(old)] * bool(old)]
                lines.append("+" + "\t".join(new(at, "") for at in range(len(columns.names))))
        return "".join(f"{line}\n" for line in lines)

    def _edited_parts(self, book: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
        main = next(part for part in _related(book, "").values() if "workbook" in part.lower())
        parts = _related(book, main)
        for sheet in ElementTree.fromstring(book.read(main)).iterfind("{*}sheets/{*}sheet"):
            if not self._cells.get(name := sheet.attrib["name"]):
                continue
            part = parts[next(v for key, v in sheet.attrib.items() if key.endswith("}id"))]
            place, end = f"{self.path}: {name}", self._ends[name]
            xml = _with_cells(book.read(part).decode(), self._cells[name], end, place)
            yield part, self._stretched(xml, name)
            for other in _related(book, part).values():
                if "/tables/" in other:
                    yield other, self._stretched(book.read(other).decode(), name)
        # The values that formulas have stored may now be out of date.
        sheets = (part for part in parts.values() if "/worksheets/" in part)
        if any(_FORMULA.search(book.read(part).decode()) for part in sheets):
            yield main, _CALCULATION.sub(r'\1 fullCalcOnLoad="1"', book.read(main).decode())

    def _stretched(self, xml: str, name: str) -> str:
        """A filter or an Excel table that reached the last row reaches the new ones."""

        def stretch(found: re.Match[str]) -> str:
            has_totals = found[2] == "table" and 'totalsRowCount="1"' in xml
            if has_totals or int(found[3]) < self._ends[name]:
                return found[0]
            return f"{found[1]}{max(int(found[3]), self._next[name] - 1)}"

        return _RANGE_END.sub(stretch, xml)


def _sheet_of(row: Row) -> str:
    return row.place.rpartition(": ")[0].rpartition(": ")[2]  # a sheet's name has no colon


def _related(book: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts that one refers to, by their ids."""
    folder, name = posixpath.split(part)
    if (listing := posixpath.join(folder, "_rels", f"{name}.rels")) not in book.namelist():
        return {}
    return {
        each.attrib["Id"]: posixpath.normpath(posixpath.join("/", folder, each.attrib["Target"]))[
            1:
        ]
        for each in ElementTree.fromstring(book.read(listing))
        if each.get("TargetMode") != "External"
    }


def _attribute(element: re.Match[str] | None, name: str) -> str:
    found = element and re.search(rf"""\s{name}=["']([^"']*)""", element["attributes"])
    return found[1] if found else ""


def _cells_in(row: re.Match[str] | None) -> dict[int, re.Match[str]]:
    cells = _CELL.finditer(row["inside"] or "") if row else ()
    return {column_index_from_string(_attribute(c, "r").rstrip("0123456789")) - 1: c for c in cells}


def _with_cells(xml: str, edits: Cells, last: int, place: str) -> str:
    """A new cell looks like the one in the `last` row."""
    data = next(_DATA.finditer(xml))
    prefix = data[0][1 : data[0].index("sheetData")]
    rows = {int(_attribute(row, "r")): row for row in _ROW.finditer(xml, *data.span("inside"))}
    above, later = _cells_in(rows.get(last)), [number for number in rows if number > last]
    splices: list[Splice] = []
    for number, values in sorted(_outside_merged_cells(xml, edits, place).items()):
        old = _cells_in(row := rows.get(number))
        cells = {at: cell[0] for at, cell in old.items()}
        for at, value in values.items():
            name = f"{get_column_letter(at + 1)}{number}"
            if at in old and _FORMULA.search(old[at][0]):
                raise InputError(
                    f"{place}: {name} holds a formula, which would be lost; paste it as a value"
                )
            like = old.get(at) if number <= last else above.get(at)
            cells[at] = _cell(prefix, name, value, _attribute(old.get(at) or like, "s"), like)
        # `spans` is a hint at the columns in use, which may now be wrong.
        attributes = re.sub(r'\sspans="[^"]*"', "", row["attributes"]) if row else f' r="{number}"'
        new = f"<{prefix}row{attributes}>{''.join(cells[at] for at in sorted(cells))}</{prefix}row>"
        if row:
            splices.append((*row.span(), new))
        else:
            point = next((rows[n].start() for n in later if n > number), data.end("inside"))
            splices.append((point, point, new))
    return spliced(xml, splices)


def _outside_merged_cells(xml: str, edits: Cells, place: str) -> Cells:
    """A merged cell takes a new value at its top, and only if all its rows take the same."""
    kept = {number: dict(values) for number, values in edits.items()}
    for area in _MERGED.findall(xml):
        left, top, _, bottom = (int(bound or 0) for bound in range_boundaries(area))
        if len({_value(edits, number, left - 1) for number in range(top, bottom + 1)}) > 1:
            raise InputError(
                f"{place}: the cells {area} are merged, and their rows would no longer agree; "
                "unmerge them, and fill in each"
            )
        for number in range(top + 1, bottom + 1):
            kept.get(number, {}).pop(left - 1, None)
    return kept


def _value(edits: Mapping[int, Mapping[int, str]], number: int, at: int) -> str | None:
    return edits.get(number, {}).get(at)


def _cell(prefix: str, name: str, value: str, style: str, like: re.Match[str] | None) -> str:
    """As an inline string, which is never a formula, unless its column holds numbers."""
    opening = f'<{prefix}c r="{name}"' + (f' s="{style}"' if style else "")
    is_numeric = like and like["inside"] and _attribute(like, "t") in ("", "n")
    if not value:
        return f"{opening}/>"
    if is_numeric and WHOLE_NUMBER.fullmatch(value):
        return f"{opening}><{prefix}v>{value}</{prefix}v></{prefix}c>"
    text = _BEYOND_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(value))
    inside = f'<{prefix}t xml:space="preserve">{text}</{prefix}t>'
    return f'{opening} t="inlineStr"><{prefix}is>{inside}</{prefix}is></{prefix}c>'
