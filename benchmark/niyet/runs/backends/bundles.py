"""Carries the files that a model names to a machine that shares no disk with this one."""

import dataclasses
import hashlib
import io
import json
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from niyet.errors import NiyetError
from niyet.files import digest
from niyet.models.custom import OwnCode
from niyet.models.custom.classes import code_digest
from niyet.models.registry import builtin_family
from niyet.models.spec import ModelSpec, with_paths

_CODE = "code"
_HOME = "<bundle>"


@dataclass(frozen=True)
class ModelBundle:
    model: ModelSpec
    """Its paths start from the archive's top."""
    archive: bytes
    code_version: str

    def unpack(self, home: Path) -> ModelSpec:
        """The model, with its paths under `home`. Its jobs on one machine share the files."""
        folder = home / hashlib.sha256(self.archive).hexdigest()[:32]
        if not folder.exists():
            home.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=home) as scratch:
                draft = Path(scratch, "files")
                draft.mkdir()
                with tarfile.open(fileobj=io.BytesIO(self.archive)) as archive:
                    archive.extractall(draft, filter="data")
                try:
                    draft.rename(folder)
                except OSError:
                    if not folder.exists():  # or another job was quicker
                        raise
        params = json.dumps(self.model.params).replace(_HOME, json.dumps(str(folder))[1:-1])
        model = dataclasses.replace(self.model, params=json.loads(params))
        if model.code:
            code = model.code.moved_to(folder / _CODE)
            model = dataclasses.replace(model, code=code)
        if model.project:
            code = model.project.code.moved_to(folder / _CODE)
            model = dataclasses.replace(
                model, project=dataclasses.replace(model.project, code=code)
            )
        if _code_version(model) != self.code_version:
            raise NiyetError(
                f"this node has another version of {model.family} than the driver; "
                "install the same everywhere"
            )
        return model


def pack(model: ModelSpec) -> ModelBundle:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", dereference=True) as archive:

        def add(path: Path) -> str:
            place = f"{len(archive.getmembers())}/{path.name}"
            archive.add(path, place, filter=_visible)
            return f"{_HOME}/{place}"

        packed = dataclasses.replace(model, params=with_paths(model.params, add))
        if code := (model.project.code if model.project else model.code):
            with tempfile.TemporaryDirectory(prefix="niyet-") as copy:
                code.write(Path(copy))
                archive.add(copy, _CODE, filter=_without_mtime)
    return ModelBundle(packed, content.getvalue(), _code_version(model))


def _code_version(model: ModelSpec) -> str:
    """What a job's key assumes of the code that runs it."""
    if family := builtin_family(model.family):
        return digest([family.version, family.engine_version and family.engine_version()])
    return code_digest(model.target, model.code or OwnCode())


def _without_mtime(member: tarfile.TarInfo) -> tarfile.TarInfo:
    """So that the same code makes the same bundle, which a node unpacks once."""
    member.mtime = 0
    return member


def _visible(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """As in a job's key, what a folder hides is no part of it."""
    inside = PurePosixPath(member.name).parts[2:]
    return None if any(part.startswith(".") for part in inside) else member
