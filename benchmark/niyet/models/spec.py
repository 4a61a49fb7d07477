"""A model's YAML, checked and then pinned down to all that decides its predictions."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from niyet.collocations.query import FEATURES_VERSION, FeatureQuery
from niyet.config import Section, find_config, read_yaml, validate
from niyet.errors import InputError, UnavailableError, blaming, suggest, summarize
from niyet.files import BUILTIN, content_digest, digest
from niyet.models.checkpoints import pin_revision
from niyet.models.families import BUILTINS, custom_target, import_class
from niyet.models.hardware import HERE, Machine, resolve_device, resolve_precision
from niyet.models.interface import Model
from niyet.models.own_code.classes import code_digest, load_class, read_code
from niyet.models.own_code.search import strings_in
from niyet.models.own_code.sources import OwnCode
from niyet.models.rasa.project import RasaProject, is_rasa_config, read_project

MODELS_FOLDER = BUILTIN / "configs" / "models"
_PATH_KEYS = ("checkpoint", "config")
_CORPUS_KEY = ("collocations", "corpus")


class ModelFile(Section):
    family: str
    name: str | None = None
    description: str = ""
    params: dict[str, JsonValue] = {}


@dataclass(frozen=True)
class Overrides:
    """A suite's changes to a model's parameters, and where they were written."""

    params: Mapping[str, Any]
    source: object
    key: str


@dataclass(frozen=True)
class ModelSpec:
    name: str
    family: str
    target: str
    params: Mapping[str, Any]
    code: OwnCode | None = None
    """A custom class's. Jobs run this, whatever has become of its files."""
    project: RasaProject | None = None
    """Likewise for a Rasa pipeline of the user's."""
    device: str = "cpu"
    identity: str = ""
    """Set by `pin`."""

    @property
    def precision(self) -> str | None:
        """What it trains in on this process's machine; unknown for a custom class."""
        if not (family := BUILTINS.get(self.family)):
            return None
        return resolve_precision(self.params.get("precision", "fp32"), self.device, family.fp16)

    def load_class(self) -> type[Model]:
        if self.code:
            return load_class(self.target, self.code)
        family = import_class(self.target)
        return family.of(self.project) if self.project else family


def read_model(
    reference: str, base: Path = Path(), overrides: Overrides | None = None
) -> ModelSpec:
    """Checks everything that needs no download. Paths in `overrides` start from `base`."""
    if ":" in reference and not Path(reference).suffix.lower().startswith((".yaml", ".yml")):
        path, file = base / reference, ModelFile(family=reference, name=reference.split(":")[-1])
    else:
        path = find_config(reference, MODELS_FOLDER, "model", base)
        file = _model_file(path)
    name = file.name or path.stem
    layers = [Overrides(_located(file.params, path.parent), path, "params")]
    if overrides and overrides.params:
        layers.append(dataclasses.replace(overrides, params=_located(overrides.params, base)))
    if file.family in BUILTINS:
        family = BUILTINS[file.family]
        params = _checked(family.parameters, layers)
        _require_corpus(params, layers)
        config = params["config"] if file.family == "rasa" else None
        project = read_project(Path(config)) if config else None
        return ModelSpec(name, file.family, family.target, params, project=project)
    folders = (str(path.parent.resolve()), str(Path.cwd()))
    with blaming(path, "family"):
        target = custom_target(file.family)
        code = read_code(target, folders, strings_in([dict(layer.params) for layer in layers]))
        model_class = load_class(target, code)
    return ModelSpec(name, file.family, target, _accepted(model_class, layers), code)


def pin(spec: ModelSpec, device: str, machine: Machine = HERE) -> ModelSpec:
    """Settles the device and the Hub revision, and so the model's identity."""
    family = BUILTINS.get(spec.family)
    device = resolve_device(device, machine) if family is None or family.uses_device else "cpu"
    params = dict(spec.params)
    if family is None:
        code = code_digest(spec.target, spec.code or OwnCode())
        identity = digest([code, with_paths(params, content_digest)])
        return dataclasses.replace(spec, device=device, identity=identity)
    if params.get("precision", "auto") != "auto":  # refuses one that the device lacks
        resolve_precision(params["precision"], device, family.fp16, machine)
    if params.get("checkpoint") and not _names_content(Path(params["checkpoint"])):
        params["revision"] = pin_revision(params["checkpoint"], params["revision"])
    settings = _without_unset(params)
    if "collocations" in settings:
        settings["collocations"] = _without_unset(params["collocations"])
        settings["collocations"]["version"] = FEATURES_VERSION
    if spec.project:
        settings["config"] = spec.project.config_digest
        if spec.project.code.files:
            settings["components"] = spec.project.code.digest
    if family.engine_version:
        settings["engine"] = family.engine_version()
    identity = digest([spec.family, family.version, with_paths(settings, content_digest)])
    return dataclasses.replace(spec, params=params, device=device, identity=identity)


def fetch(spec: ModelSpec) -> None:
    """Downloads and tries what a built-in family will need, so that no job fails for lack of it."""
    if spec.family not in BUILTINS:
        return
    if _corpus(spec.params):
        from niyet.collocations.features import mine_outside

        mine_outside(FeatureQuery(**spec.params["collocations"]))
    model = spec.load_class()(**spec.params)
    try:
        getattr(model, "prepare", lambda: None)()
    except InputError:
        raise
    except Exception as error:
        raise UnavailableError(summarize(error)) from None


def _model_file(path: Path) -> ModelFile:
    content = read_yaml(path)
    if not is_rasa_config(content):
        return validate(ModelFile, content, path)
    # Nearly every project's is config.yml, so the folder says more.
    name = path.resolve().parent.name if path.stem == "config" else path.stem
    return ModelFile(family="rasa", name=name, params={"config": str(path.absolute())})


def _without_unset(params: Mapping[str, Any]) -> dict[str, Any]:
    """Leaving them out lets a release add a parameter without disowning finished jobs."""
    return {key: value for key, value in params.items() if value is not None}


def _corpus(params: Mapping[str, Any]) -> str | None:
    return (params.get("collocations") or {}).get("corpus")


def _require_corpus(params: Mapping[str, Any], layers: list[Overrides]) -> None:
    if corpus := _corpus(params):
        from niyet.collocations.reading import SUFFIXES, corpus_files

        layer = next(layer for layer in reversed(layers) if "collocations" in layer.params)
        with blaming(layer.source, f"{layer.key}.collocations.corpus"):
            if not (Path(corpus).is_absolute() and _names_content(Path(corpus), _CORPUS_KEY)):
                raise InputError(f"no such file or folder: {corpus}")
            if not corpus_files(Path(corpus)):
                kinds = " or ".join(SUFFIXES)
                raise InputError(f"{corpus}: expected a {kinds} file, or a folder of them")


def _checked(schema: type[Section], layers: list[Overrides]) -> dict[str, Any]:
    """A mistake is blamed on the file that made it, unless a later layer mends it."""
    merged = {key: value for layer in layers for key, value in layer.params.items()}
    try:
        return validate(schema, merged, layers[-1].source, layers[-1].key).model_dump(mode="json")
    except InputError:
        validate(schema, layers[0].params, layers[0].source, layers[0].key)
        raise


def _accepted(model_class: type[Any], layers: list[Overrides]) -> dict[str, Any]:
    signature = inspect.signature(model_class)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
    merged: dict[str, Any] = {}
    for layer in layers:
        for key in layer.params:
            if not takes_any and key not in signature.parameters:
                raise InputError(
                    f"{layer.source}: {layer.key}.{key}: unknown key; "
                    f"{suggest(key, signature.parameters)}"
                )
        merged |= layer.params
    try:
        signature.bind(**merged)
    except TypeError as error:
        raise InputError(f"{layers[0].source}: params: {error}") from None
    return merged


def _names_content(path: Path, keys: tuple[str, ...] = ()) -> bool:
    """Whether it is a file, or the folder of a checkpoint or a corpus. `keys` lead to it."""
    try:
        if keys[-2:] == _CORPUS_KEY and path.is_dir():
            return True
        return path.is_file() or (path / "config.json").is_file()
    except (OSError, ValueError):
        return False


def _located(value: Any, base: Path, keys: tuple[str, ...] = ("",)) -> Any:
    """With each path made absolute. A plain word is no path, whatever files lie nearby."""
    if isinstance(value, Mapping):
        return {name: _located(item, base, (*keys, name)) for name, item in value.items()}
    if isinstance(value, list):
        return [_located(item, base) for item in value]
    is_path = keys[-1] in _PATH_KEYS or keys[-2:] == _CORPUS_KEY
    if isinstance(value, str) and (is_path or "." in value or "/" in value):
        path = base / os.path.expanduser(value)  # noqa: PTH111 (Path's raises on unknown users)
        if value.strip("./") and _names_content(path, keys):
            return str(path.resolve())
    return value


def with_paths(value: Any, change: Callable[[Path], str], keys: tuple[str, ...] = ()) -> Any:
    """Parameters, with each file or folder that they name passed through `change`."""
    if isinstance(value, Mapping):
        return {name: with_paths(item, change, (*keys, name)) for name, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, change) for item in value]
    if isinstance(value, str) and Path(value).is_absolute() and _names_content(Path(value), keys):
        return change(Path(value))
    return value
