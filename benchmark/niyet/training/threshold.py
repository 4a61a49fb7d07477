"""Changes a saved model's threshold, and nothing else in its folder."""

import json
import os
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from niyet.errors import InputError, NiyetError, checked_fraction
from niyet.files import read_text, real_path, write_output
from niyet.inference.manifest import MAX_MEGABYTES, NAME, Manifest, read_manifest
from niyet.scoring.thresholds import (
    CoveragePoint,
    check_precision,
    out_of_reach,
    point_at,
    point_for,
)


def set_threshold(
    folder: str | os.PathLike[str],
    threshold: float | None = None,
    *,
    target_precision: float | None = None,
) -> CoveragePoint | None:
    """Change a saved model's fallback threshold, without training it again.

    Parameters
    ----------
    folder : str or path
        A trained or exported model. Its manifest is replaced atomically.
    threshold : float, optional
        Fall back below this confidence, from 0 to 1.
    target_precision : float, optional
        In place of `threshold`: take the lowest that had this precision in cross-validation.

    Returns
    -------
    CoveragePoint or None
        The `threshold`, with its `coverage`, `precision` and `out_of_scope_recall` in
        cross-validation. None for a model that was saved without those figures.

    Raises
    ------
    NiyetError
        If `target_precision` can't be reached. The model is then as it was.

    Examples
    --------
    >>> niyet.set_threshold("bank-model", target_precision=0.9).precision >= 0.9
    True
    """
    if (threshold is None) == (target_precision is None):
        raise InputError("give a threshold or --target-precision, and only one of them")
    path = real_path(Path(folder).expanduser())
    curve = saved_curve(path, read_manifest(path))
    if target_precision is not None:
        threshold = _threshold_for(curve, target_precision, folder)
    assert threshold is not None
    threshold = float(checked_fraction("threshold", threshold))
    # As plain JSON, so that the folder keeps its format, and opens wherever it did before.
    fields = json.loads(read_text(path / NAME, MAX_MEGABYTES))
    fields |= {"threshold": threshold} | ({"fallback": None} if "fallback" in fields else {})
    write_output(path / NAME, json.dumps(fields, ensure_ascii=False, indent=1))
    return point_at(curve, threshold) if curve else None


def saved_curve(folder: Path, manifest: Manifest) -> list[CoveragePoint]:
    """Of its cross-validation. Empty if none was kept."""
    try:
        curve = TypeAdapter(list[CoveragePoint]).validate_python(manifest.coverage_curve)
        if all(point.coverage > 0 for point in curve):
            return curve
    except ValidationError:
        pass
    raise InputError(f"{folder / NAME} is damaged: its coverage_curve can't be read")


def _threshold_for(curve: list[CoveragePoint], precision: float, folder: object) -> float:
    check_precision(precision)
    if not curve:
        raise InputError(
            f"{folder} was saved without the figures of a cross-validation, so give the threshold "
            "itself; `niyet evaluate` shows what each gives on labelled rows"
        )
    if point := point_for(curve, precision):
        return point.threshold
    raise NiyetError(f"{out_of_reach(curve, precision)}, so {folder} is as it was")
