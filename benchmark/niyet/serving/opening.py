"""Opens a trained or an exported folder, after checking its files."""

import os
from pathlib import Path
from typing import Any

from niyet.errors import InputError, NiyetError, summarize
from niyet.files import real_path
from niyet.installation import is_light
from niyet.serving.export.loading import is_export, load_export
from niyet.serving.manifest import Manifest, read_manifest


def open_model(folder: str | os.PathLike[str], trust_code: bool = False) -> tuple[Any, Manifest]:
    path = real_path(Path(folder).expanduser())
    manifest = read_manifest(path)
    if not is_export(manifest) and is_light():
        raise InputError(
            f"{folder} isn't an export, so it needs Niyet's full install; run `niyet export` there"
        )
    manifest.verify(path)
    try:
        if is_export(manifest):
            return load_export(path, manifest.family), manifest
        from niyet.models.own_code.saved import saved_class

        return saved_class(path, manifest.family, manifest.target, trust_code).load(path), manifest
    except NiyetError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(
            f"{folder} can't be opened, and may be damaged: {summarize(error)}"
        ) from None
