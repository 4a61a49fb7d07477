"""The user's Rasa config and custom components, as they were when a run began."""

import json
import tarfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from niyet.config import read_yaml
from niyet.errors import InputError, summarize
from niyet.files import sha256_of
from niyet.models.custom import OwnCode
from niyet.models.custom.search import Search, strings_in
from niyet.models.families.rasa.environment import editable_folders

ARCHIVE = "model.tar.gz"
_CONFIG_KEYS = {"pipeline", "policies", "recipe", "language", "assistant_id"}


@dataclass(frozen=True)
class RasaProject:
    config: dict[str, Any]
    config_digest: str
    code: OwnCode


def is_rasa_config(content: Mapping[str, Any]) -> bool:
    return not _CONFIG_KEYS.isdisjoint(content) and {"family", "params"}.isdisjoint(content)


def read_project(path: Path) -> RasaProject:
    config, folder = read_yaml(path), str(path.resolve().parent)
    pipeline = config.get("pipeline")
    steps = pipeline if isinstance(pipeline, list) else []
    custom = [s for s in steps if isinstance(s, dict) and _is_custom(str(s.get("name")))]
    search = Search([folder, *(editable_folders() if custom else [])], other_python=True)
    search.follow(strings_in(custom))
    return RasaProject(config, sha256_of(path), search.code())


def archived_components(folder: Path) -> list[str]:
    """The classes other than Rasa's own that opening a saved model would import."""
    try:
        with tarfile.open(folder / ARCHIVE) as archive:
            copies = [m for m in archive if Path(m.name) == Path("metadata.json")]
            metadata = json.load(archive.extractfile(copies[-1]))  # type: ignore[arg-type]
        schemas = (metadata[name]["nodes"] for name in ("train_schema", "predict_schema"))
        return sorted({n["uses"] for s in schemas for n in s.values() if _is_custom(n["uses"])})
    except (OSError, EOFError, LookupError, ValueError, tarfile.TarError, zlib.error) as error:
        raise InputError(
            f"{folder} can't be opened, and may be damaged: {summarize(error)}"
        ) from None


def _is_custom(component: str) -> bool:
    return "." in component and not component.startswith("rasa.")
