"""A model's YAML, read and checked."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import JsonValue

from niyet.config import Section, find_config, read_yaml, validate
from niyet.errors import InputError, error_context, suggest
from niyet.files import BUILTIN
from niyet.interface import Model
from niyet.models.custom.classes import load_class, read_code
from niyet.models.custom.search import strings_in
from niyet.models.custom.sources import OwnCode
from niyet.models.families import FamilySpec
from niyet.models.families.rasa.project import RasaProject, is_rasa_config, read_project
from niyet.models.hardware import resolve_precision
from niyet.models.nn.parameters import TrainingParameters
from niyet.models.path_parameters import CORPUS_KEY, corpus_of, names_content, with_absolute_paths
from niyet.models.registry import builtin_family, custom_target, import_class
from niyet.models.search_space import (
    SearchChoice,
    SearchKeys,
    SearchRequest,
    Space,
    as_written,
    propose,
    requested,
    typed_like,
    values_to_check,
)

MODELS_FOLDER = BUILTIN / "configs" / "models"


class ModelFile(SearchKeys):
    family: str  #: A built-in family, a package's, or `module:Class`.
    name: str | None = None  #: Shown in tables; null is the file's stem.
    description: str = ""  #: Free text.
    params: dict[str, JsonValue] = {}  #: The family's parameters, or the constructor's arguments.


@dataclass(frozen=True)
class Overrides:
    """A suite's changes to a model's parameters, and where they were written."""

    params: Mapping[str, Any]
    source: object
    key: str


@dataclass(frozen=True)
class Search:
    space: Space
    values: Sequence[Mapping[str, Any]]
    """Of the searched parameters, for each trial."""
    models: Sequence["ModelSpec"]
    """For each trial."""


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
    search: Search | None = None
    """With one, `params` are those of the first trial."""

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
    reference: str,
    base: Path = Path(),
    overrides: Overrides | None = None,
    searches: Sequence[SearchChoice] = (),
    name: str | None = None,
) -> ModelSpec:
    """Checks everything that needs no download. Paths in `overrides` start from `base`.

    Each of `searches` replaces the keys of the one before, and of the model's own file.
    """
    if ":" in reference and not Path(reference).suffix.lower().startswith((".yaml", ".yml")):
        path, file = base / reference, ModelFile(family=reference, name=reference.split(":")[-1])
    else:
        path = find_config(reference, MODELS_FOLDER, "model", base)
        file = _model_file(path)
    name = name or file.name or path.stem
    layers = [Overrides(with_absolute_paths(file.params, path.parent), path, "params")]
    if overrides and overrides.params:
        layers.append(
            dataclasses.replace(overrides, params=with_absolute_paths(overrides.params, base))
        )
    family = builtin_family(file.family)
    is_encoder = family is not None and issubclass(family.parameters, TrainingParameters)
    applying = [one for one in searches if is_encoder or not one.encoders_only]
    search = requested([SearchChoice(file, path), *applying])
    if family:
        build = partial(_builtin, name, file.family, family)
    else:
        folders = (str(path.parent.resolve()), str(Path.cwd()))
        given = [*(dict(layer.params) for layer in layers), search and as_written(search.space)]
        with error_context(path, "family"):
            target = custom_target(file.family)
            code = read_code(target, folders, strings_in(given))
            model_class = load_class(target, code)
        build = partial(_custom, ModelSpec(name, file.family, target, {}, code), model_class)
    return _searching(search, build, layers) if search else build(layers)


def _searching(
    search: SearchRequest, build: Callable[[list[Overrides]], ModelSpec], layers: list[Overrides]
) -> ModelSpec:
    def with_values(values: Mapping[str, Any]) -> ModelSpec:
        spec = build([*layers, Overrides(values, search.source, search.key)])
        for name in values.keys() - spec.params.keys():  # a preset, which only sets others
            raise InputError(f"{search.source}: {search.key}.{name}: can't be searched")
        return spec

    corner = {name: values_to_check(values)[0] for name, values in search.space.items()}
    try:
        defaults = _with_defaults(build(layers))
    except InputError as error:
        defaults = {}
        try:  # a required parameter may be given by the search alone
            with_values(corner)
        except InputError:
            raise error from None
    space = typed_like(typed_like(search.space, defaults), with_values(corner).params)
    tried = propose(space, search.trials, defaults)
    for name, values in space.items():
        for value in values_to_check(values):  # whether or not a trial drew it
            with_values(tried[0] | {name: value})
    models = list(map(with_values, tried))
    return dataclasses.replace(models[0], search=Search(space, tried, models))


def _with_defaults(spec: ModelSpec) -> dict[str, Any]:
    taken = inspect.signature(spec.load_class()).parameters.values() if spec.code else ()
    return {p.name: p.default for p in taken if p.default is not p.empty} | dict(spec.params)


def _builtin(name: str, kind: str, family: FamilySpec, layers: list[Overrides]) -> ModelSpec:
    params = _checked(family.parameters, layers)
    _require_corpus(params, layers)
    config = params["config"] if kind == "rasa" else None
    project = read_project(Path(config)) if config else None
    return ModelSpec(name, kind, family.target, params, project=project)


def _custom(spec: ModelSpec, model_class: type[Any], layers: list[Overrides]) -> ModelSpec:
    return dataclasses.replace(spec, params=_accepted(model_class, layers))


def _model_file(path: Path) -> ModelFile:
    content = read_yaml(path)
    if not is_rasa_config(content):
        return validate(ModelFile, content, path)
    # Nearly every project's is config.yml, so the folder says more.
    name = path.resolve().parent.name if path.stem == "config" else path.stem
    return ModelFile(family="rasa", name=name, params={"config": str(path.absolute())})


def _require_corpus(params: Mapping[str, Any], layers: list[Overrides]) -> None:
    if corpus := corpus_of(params):
        from niyet.collocations.corpus import SUFFIXES, corpus_files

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
