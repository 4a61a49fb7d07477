"""Keeps a text from acting as a formula or steering a terminal, in a way that can be undone."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Sequence

ESCAPED = "escaped"
"""The CSV column that names a row's guarded cells."""

_CONTROLS = "\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff"
CONTROL = re.compile(f"[{_CONTROLS}]")
_CONTROL_OR_BACKSLASH = re.compile(rf"[{_CONTROLS}\\]")


def spell_out(text: str, characters: re.Pattern[str] = CONTROL) -> str:
    return characters.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def needs_guard(cell: str) -> bool:
    return cell.startswith(("=", "+", "-", "@")) or bool(CONTROL.search(cell))


def guard(cell: str) -> str:
    return "'" + spell_out(cell, _CONTROL_OR_BACKSLASH)


def unguard(cell: str) -> str:
    return re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), cell.removeprefix("'"))


def with_guards(
    lines: Iterable[Sequence[str]],
    names: Sequence[str],
    column: str = ESCAPED,
    is_risky: Callable[[str], bool] = needs_guard,
) -> list[list[str]]:
    """A header and its rows. A last column has the `names` of a row's guarded cells, if any has."""
    table = []
    for cells in lines:
        risky = [at for at, cell in enumerate(cells) if is_risky(cell)]
        named = " ".join(names[at] for at in risky)
        table.append([guard(cell) if at in risky else cell for at, cell in enumerate(cells)])
        table[-1].append(guard(named) if needs_guard(named) else named)
    table[0][-1] = column
    return table if any(cells[-1] for cells in table[1:]) else [cells[:-1] for cells in table]


def as_csv(lines: Iterable[Iterable[object]], separator: str = ",") -> str:
    """Excel garbles Turkish letters without a byte order mark, and scripts trip on one."""
    output = io.StringIO()
    csv.writer(output, delimiter=separator, lineterminator="\n").writerows(lines)
    return text if (text := output.getvalue()).isascii() else f"\ufeff{text}"


def quoted(value: object) -> str:
    """As a YAML value that can be taken for nothing else."""
    return spell_out(json.dumps(value, ensure_ascii=False))
