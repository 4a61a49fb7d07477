"""A model's YAML, read and checked."""

import dataclasses
import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from niyet.config import Section, find_config, read_yaml, validate
from niyet.errors import InputError, error_context, suggest
from niyet.files import BUILTIN
from niyet.models.families.rasa.project import RasaProject, is_rasa_config, read_project
from niyet.models.hardware import resolve_precision
from niyet.models.interface import Model
from niyet.models.own_code.classes import load_class, read_code
from niyet.models.own_code.search import strings_in
from niyet.models.own_code.sources import OwnCode
from niyet.models.path_parameters import CORPUS_KEY, corpus_of, names_content, with_absolute_paths
from niyet.models.registry import builtin_family, custom_target, import_class

MODELS_FOLDER = BUILTIN / "configs" / "models"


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
        if not (family := builtin_family(self.family)):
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
    layers = [Overrides(with_absolute_paths(file.params, path.parent), path, "params")]
    if overrides and overrides.params:
        layers.append(
            dataclasses.replace(overrides, params=with_absolute_paths(overrides.params, base))
        )
    if family := builtin_family(file.family):
        params = _checked(family.parameters, layers)
        _require_corpus(params, layers)
        config = params["config"] if file.family == "rasa" else None
        project = read_project(Path(config)) if config else None
        return ModelSpec(name, file.family, family.target, params, project=project)
    folders = (str(path.parent.resolve()), str(Path.cwd()))
    with error_context(path, "family"):
        target = custom_target(file.family)
        code = read_code(target, folders, strings_in([dict(layer.params) for layer in layers]))
        model_class = load_class(target, code)
    return ModelSpec(name, file.family, target, _accepted(model_class, layers), code)


def _model_file(path: Path) -> ModelFile:
    content = read_yaml(path)
    if not is_rasa_config(content):
        return validate(ModelFile, content, path)
    # Nearly every project's is config.yml, so the folder says more.
    name = path.resolve().parent.name if path.stem == "config" else path.stem
    return ModelFile(family="rasa", name=name, params={"config": str(path.absolute())})


def _require_corpus(params: Mapping[str, Any], layers: list[Overrides]) -> None:
    if corpus := corpus_of(params):
        from niyet.collocations.corpus_files import SUFFIXES, corpus_files

        layer = next(layer for layer in reversed(layers) if "collocations" in layer.params)
        with error_context(layer.source, f"{layer.key}.collocations.corpus"):
            if not (Path(corpus).is_absolute() and names_content(Path(corpus), CORPUS_KEY)):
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
