"""Exports a saved model, for machines that have no torch."""

from pathlib import Path
from typing import Unpack

from niyet.api.catalog import load_dataset
from niyet.data.read_options import ReadKeywords
from niyet.errors import require_choice
from niyet.exports.agreement import ExportReport
from niyet.exports.writing import PRECISIONS, export_model
from niyet.files import Location, real_path
from niyet.installation import require_full_install


def export(
    model: Location,
    out: Location,
    *,
    data: Location | None = None,
    precision: str = "auto",
    **reading: Unpack[ReadKeywords],
) -> ExportReport:
    """Write a small copy of a saved model that predicts without torch, and check it.

    Parameters
    ----------
    model : str or path
        A folder that `train` saved.
    out : str or path
        The folder to export it as, which `load_model` opens. An earlier export there is replaced
        atomically.
    data : str or path, optional
        A dataset to check the copy on. Without one, texts are made from the model's words.
    precision : {"auto", "int8", "fp32"}, default="auto"
        The weights' type. "auto" takes int8 if that copy agrees with the original, and else fp32.
    **reading
        How to read a data file; see `load_dataset`.

    Returns
    -------
    ExportReport
        The `precision`, the `size` and `original_size` in bytes, and the `agreement`: the fractions
        of its `texts` that keep their `intents`, `fallbacks` and `entities`, and with `data` the
        `accuracy` and `original_accuracy`.

    Raises
    ------
    InputError
        If the model's family or architecture can't be exported.
    NiyetError
        If no copy agrees with the original. Nothing is written then.

    Examples
    --------
    >>> report = niyet.export("bank-model", "bank-export", data="bnkd-mini")
    >>> report.agreement.intents > 0.99
    True
    """
    require_full_install("export")
    require_choice("precision", precision, PRECISIONS)
    source, folder = (real_path(Path(path).expanduser()) for path in (model, out))
    rows = () if data is None else load_dataset(data, **reading).rows
    return export_model(source, folder, rows, precision)
