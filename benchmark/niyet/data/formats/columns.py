"""Finds the columns of texts and intents by their usual English and Turkish names.

A name counts only if all its words are known ones. So 'Müşteri Mesajı' and 'intent_name' are found,
and 'Cevap Metni', 'answer_text' and 'Soru No' never are.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from niyet.data.formats.rows import OUT_OF_SCOPE_COLUMN, NoExamples, RawRow, plain_name
from niyet.data.read_options import DEFAULT_READ_OPTIONS, ReadOptions
from niyet.errors import InputError, first_few, nearest
from niyet.text import turkish

Kinds = tuple[str, ...]
"""The columns that a table must have."""
LABELLED, UNLABELLED = ("text", "intent"), ("text",)
OPTIONAL = ("id", "split", "fold", "entities", OUT_OF_SCOPE_COLUMN)
JOIN = "+"
MIN_ROWS_TO_TELL_NUMBERING = 5
"""Fewer numeric labels may rise from row to row by chance."""
_ROW_NUMBER = re.compile(r" *[0-9]{1,9}\.? *")

_TEXT = (
    "text|utterance|utt|sentence|query|queries|question|message|example|sample|phrase|pattern"
    "|input|prompt|request|expression|usersays|metin|metni|cumle|soru|mesaj|ifade|ornek|ornegi"
    "|sorgu|girdi|kalip|kalibi|desen|soylem|talep|talebi|yazi"
)
_INTENT = "intent|niyet"
_CLASS = (
    "label|class|classes|category|categories|tag|topic|target"
    "|etiket|sinif|kategori|konu|baslik|basligi|amac"
)
_WHOSE = (
    "user|customer|client|training|example|sample|raw|gold|true"
    "|kullanici|musteri|egitim|ornek|dogru|gercek"
)
_ENDING = "(?:s|i|u|si|su|l[ae]r|l[ae]ri)?"
_TEXT_NAME = f"(?:{_WHOSE})?(?:(?:{_TEXT}){_ENDING}){{1,2}}(?:tr)?"
_OF = f"(?:{_WHOSE}|{_TEXT})?"
_SPEAKER = ("user", "human", "kullanici")
"""Such a column holds a chat log's texts or people's names, so its cells are checked too."""
_SCENARIO = ("scenario", "domain", "senaryo", "alan")
_NAMED = "(?:name|text|adi|ismi)"
# Best first. Two columns on one level are ambiguous.
_LEVELS = {
    "text": ["text", _TEXT_NAME],
    "intent": [
        "intent",
        f"{_OF}(?:{_INTENT})(?:{_NAMED}|{_CLASS})?{_ENDING}",
        f"{_OF}(?:{_CLASS}){_NAMED}",
        f"{_OF}(?:{_CLASS}){_ENDING}",
    ],
}


def candidates(kind: str, names: Sequence[str], options: ReadOptions) -> list[int]:
    """The positions of the names that are equally likely to be the 'text' or 'intent' column."""
    wanted, other = asked(kind, options), asked("intent" if kind == "text" else "text", options)
    if wanted is not None:
        return _named(_parts(wanted, names)[-1] if kind == "intent" else wanted, names)
    free = [(i, name) for i, name in enumerate(names) if _letters(name) != _letters(other or "")]
    if exact := [i for i, name in free if plain_name(name) == kind]:
        return exact
    for level in _LEVELS.get(kind, ()):
        if found := [i for i, name in free if re.fullmatch(level, _letters(name))]:
            return found
    return []


def is_header(names: Sequence[str], options: ReadOptions, kinds: Kinds = LABELLED) -> bool:
    return all(candidates(kind, names, options) for kind in kinds)


def is_named(kind: str, cells: Sequence[str], options: ReadOptions) -> bool:
    """Whether a row names that column. One that is given by number needs a usual name."""
    if (wanted := asked(kind, options)) and wanted.isdigit():
        cells, options = [cells[at] for at in _numbered(wanted, cells)], DEFAULT_READ_OPTIONS
    return bool(candidates(kind, cells, options))


def is_certain(header: Sequence[str], options: ReadOptions, kinds: Kinds) -> bool:
    """Whether each column has the name that was asked for, or else its kind's own."""
    names = [asked(kind, options) or kind for kind in kinds]
    return all(_named(name, header) and not name.isdigit() for name in names)


def find_columns(
    names: Sequence[str], options: ReadOptions, place: object, kinds: Kinds = LABELLED
) -> dict[str, int]:
    """The position of each of a row's fields. Only a labelled row has optional ones."""
    given = {kind: asked(kind, options) for kind in kinds}
    if (joined := given.get("intent")) and len(parts := _parts(joined, names)) == 2:
        given["scenario"], given["intent"] = parts
    found = {
        kind: candidates(kind, names, options)
        if wanted is None
        else _named(wanted, names) or _numbered(wanted, names)
        for kind, wanted in given.items()
    }
    if found.get("text") == [] and given["text"] is None:
        found["text"] = _one_of(_SPEAKER, names)
    if missing := {kind: given[kind] for kind in found if not found[kind]}:
        raise _not_found(missing, names, place)
    if kinds == LABELLED:
        if options.intent_column is None:
            found["scenario"] = _one_of(_SCENARIO, names)[:1]
        found |= {k: [i for i, n in enumerate(names) if plain_name(n) == k] for k in OPTIONAL}
    for kind, positions in found.items():
        rivals = [f"'{names[i].strip()}'" for i in positions]
        if len(rivals) > len(set(map(plain_name, rivals))):
            raise InputError(f"{place}: two columns are named {plain_name(rivals[0])}")
        if len(rivals) > 1:
            raise InputError(
                f"{place}: the {kind}s could be in {' or '.join(rivals)}; "
                f"choose with --{kind}-column"
            )
    taken = [found[kind][0] for kind in given]
    if taken.count(taken[0]) > 1:
        raise InputError(f"{place}: --text-column and --intent-column name the same column")
    return {k: at[0] for k, at in found.items() if at and (k in given or at[0] not in taken)}


def reject_row_numbers(
    raw_rows: Iterable[RawRow], names: dict[str, str], options: ReadOptions, place: object
) -> Iterator[RawRow]:
    """Passes rows on, then refuses a guessed column, such as 'Soru', that held only 1, 2, 3..."""
    guessed: dict[str, list[str]] = {
        kind: []
        for kind in _LEVELS
        if not asked(kind, options) and plain_name(names.get(kind, kind)) != kind
    }
    for raw in raw_rows:
        for kind, cells in guessed.items():
            cells.append(str(raw.fields.get(kind)))
        yield raw
    for kind, cells in guessed.items():
        advice = f"name the column of {kind}s with --{kind}-column"
        if _are_row_numbers(cells):
            raise InputError(f"{place}: '{names[kind]}' holds row numbers; {advice}")
        if _letters(names[kind]) in _SPEAKER and 2 * sum(map(is_sentence, cells)) < len(cells):
            raise InputError(f"{place}: '{names[kind]}' seems to hold names; {advice}")


def _are_row_numbers(cells: Sequence[str]) -> bool:
    filled = [cell for cell in cells if cell.strip() not in ("", "None")]
    if len(filled) < MIN_ROWS_TO_TELL_NUMBERING or not all(map(_ROW_NUMBER.fullmatch, filled)):
        return False
    return all(float(above) < float(below) for above, below in pairwise(filled))


def is_sentence(cell: str) -> bool:
    """Three words or more, and not capitalised like a name."""
    return len(cell.split(maxsplit=2)) == 3 and not cell.istitle()


def _parts(wanted: str, names: Sequence[str]) -> list[str]:
    """Splits scenario+intent in two, unless a column has that very name."""
    whole = plain_name(wanted) in map(plain_name, names) if JOIN in wanted else True
    return [wanted] if whole else wanted.split(JOIN, 1)


def _named(wanted: str, names: Sequence[str]) -> list[int]:
    for spelt in (str.strip, plain_name, _letters):
        if found := [i for i, name in enumerate(names) if spelt(name) == spelt(wanted) != ""]:
            return found
    return []


def _numbered(wanted: str, names: Sequence[str]) -> list[int]:
    return [i for i in range(len(names)) if str(i + 1) == wanted.strip()]


def _one_of(known: Sequence[str], names: Sequence[str]) -> list[int]:
    return [i for i, name in enumerate(names) if _letters(name) in known]


def asked(kind: str, options: ReadOptions) -> str | None:
    return {"text": options.text_column, "intent": options.intent_column}.get(kind)


@lru_cache(maxsize=4096)
def _letters(name: str) -> str:
    plain = turkish.ascii_fold(turkish.lower(unicodedata.normalize("NFKC", name[:200])))
    return "".join(filter(str.isalnum, plain))


def _not_found(kinds: dict[str, str | None], names: Sequence[str], place: object) -> InputError:
    """Each kind comes with the name that was asked for, if any."""
    present = [name.strip()[:40] for name in names if name.strip()]
    listed = first_few([f"'{name}'" for name in present], 20) or "none"
    for wanted in kinds.values():
        if wanted is not None:
            close = nearest(wanted, present)
            advice = f"did you mean '{close}'?" if close else f"its columns are {listed}"
            return NoExamples(f"{place}: no column '{wanted}'; {advice}")
    return NoExamples(
        f"{place}: can't tell the column of {' or of '.join(f'{kind}s' for kind in kinds)} "
        f"among {listed}; choose with {' and '.join(f'--{kind}-column' for kind in kinds)}"
    )
