"""Writes labels back into a team's own data."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from niyet.data.labels import as_read, cleaned_renames
from niyet.data.read_options import ReadKeywords, ReadOptions
from niyet.errors import InputError
from niyet.files import Location, several
from niyet.logs.applying import Applied, apply_labels


def apply(
    file: Location | None = None,
    to: Location | None = None,
    *,
    rename: Mapping[str, str] | None = None,
    new_intents: str | Sequence[str] = (),
    dry_run: bool = False,
    **reading: Unpack[ReadKeywords],
) -> Applied:
    """Write labels into your own data, and change nothing else in its files.

    A text that the data lacks is added, and one that it has gets the label. All files are written
    or none, and applying the same labels again changes nothing more.

    Parameters
    ----------
    file : str or path, optional
        The labels: a workbook or CSV file of `review`, `errors` or `audit` that was filled in, or
        any table of texts and intents. Rows without a label are passed over.
    to : str or path
        The data to edit: a Rasa project or its YAML, CSV, xlsx or JSON Lines, or a folder of them.
    rename : mapping of str to str, optional
        New names for intents. A name that the data has already merges the two.
    new_intents : str or sequence of str, default=()
        Names that are meant to be new, though they look like a misspelt intent.
    dry_run : bool, default=False
        Write nothing, and return the change as `diff`.
    **reading
        How to read the data; see `load_dataset`. Rows that are labelled "out of scope" get the
        `out_of_scope_label`, or else the name that the data has for them, or "out_of_scope".

    Returns
    -------
    Applied
        The rows that were `added` and `relabelled`, the `new_intents`, and the `files`.

    Raises
    ------
    InputError
        If a label looks misspelt, a text has two labels, or a file can't be edited without loss.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("bank.csv").write_text(niyet.convert("bnkd-mini", to="csv"), "utf-8")
    >>> _ = Path("labels.csv").write_text("text,intent\\nkargom nerede,kargo\\n", "utf-8")
    >>> niyet.apply("labels.csv", "bank.csv").new_intents
    {'kargo': 1}
    """
    if to is None:
        raise InputError("to: name the data to edit")
    if file is None and not rename:
        raise InputError("nothing to apply; name a file of labels, or pass --rename FROM=TO")
    return apply_labels(
        None if file is None else Path(file).expanduser(),
        Path(to).expanduser(),
        cleaned_renames(rename or {}),
        list(map(as_read, several(new_intents))),
        ReadOptions.of(reading),
        dry_run,
    )
