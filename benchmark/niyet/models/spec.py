"""A model's YAML, read and checked, and the files that its parameters name."""

import dataclasses
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, cast

from pydantic import JsonValue

from niyet.config import Section, find_config, read_yaml, validate
from niyet.errors import InputError, error_context, suggest
from niyet.files import BUILTIN, digest
from niyet.interface import Model
from niyet.models.custom import OwnCode
from niyet.models.custom.classes import load_class, read_code
from niyet.models.custom.search import strings_in
from niyet.models.families import FamilySpec
from niyet.models.families.rasa.project import RasaProject, is_rasa_config, read_project
from niyet.models.hardware import resolve_precision
from niyet.models.nn.parameters import TrainingParameters
from niyet.models.registry import builtin_family, custom_target, import_class
from niyet.models.search_space import (
    Range,
    SearchChoice,
    SearchKeys,
    Space,
    as_written,
    propose,
    typed_like,
    values_to_check,
)

MODELS_FOLDER = BUILTIN / "configs" / "models"
_PATH_KEYS = ("checkpoint", "config")
CORPUS_KEY = ("collocations", "corpus")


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
class SearchRequest:
    space: Space
    trials: int | None
    source: Path | None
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
    access: Mapping[str, Any] = dataclasses.field(default_factory=dict, repr=False)
    """How to reach its endpoint. Apart from `params`, so that no key or result can hold it."""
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
        if self.access:
            return cast("type[Model]", partial(cast("Any", family), **self.access))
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
    elif (named := builtin_family(reference)) and named.remote:
        raise InputError(
            f"'{reference}' is a family: write a YAML file with 'family: {reference}' and the "
            "params 'model' and 'base_url', and pass that file"
        )
    else:
        path = find_config(reference, MODELS_FOLDER, "model", base)
        file = _model_file(path)
    name = name or file.name or path.stem
    family = builtin_family(file.family)
    layers = [Overrides(_located(file.params, path.parent, family), path, "params")]
    if overrides and overrides.params:
        located = _located(overrides.params, base, family)
        layers.append(dataclasses.replace(overrides, params=located))
    is_encoder = family is not None and issubclass(family.parameters, TrainingParameters)
    applying = [one for one in searches if is_encoder or not one.encoders_only]
    search = _requested([SearchChoice(file, path), *applying])
    if family:
        build = partial(_builtin, name, file.family, family)
    else:
        folders = (str(path.parent.resolve()), str(Path.cwd()))
        given = [*(dict(layer.params) for layer in layers), search and as_written(search.space)]
        with error_context(path, "family"):
            target = custom_target(file.family)
            code = read_code(target, folders, strings_in(given))
        build = partial(_custom, ModelSpec(name, file.family, target, {}, code))
    return _searching(search, build, layers) if search else build(layers)


def _located(params: Mapping[str, Any], base: Path, family: FamilySpec | None) -> dict[str, Any]:
    """An endpoint's name for a model stays as it is, even if it is also a file here."""
    kept = {"model": params["model"]} if family and family.remote and "model" in params else {}
    return {**with_absolute_paths(params, base), **kept}


def _requested(choices: Sequence[SearchChoice]) -> SearchRequest | None:
    """The last `search` and the last `trials` count. An empty `search` turns it off."""
    spaces = [one for one in choices if one.keys.search is not None]
    counts = [one for one in choices if one.keys.trials]
    for one in counts:
        if not spaces and not one.encoders_only:
            raise InputError(f"{one.source}: {one.key}trials: there is no 'search' to try")
    if not (spaces and (given := spaces[-1].keys.search)):
        return None
    source, key = spaces[-1].source, f"{spaces[-1].key}search"
    trials = counts[-1].keys.trials if counts else None
    return SearchRequest(_read_space(given, source, key), trials, source, key)


def _read_space(given: Mapping[str, Any], source: Path | None, key: str) -> Space:
    folder = source.parent if source else Path()
    space: dict[str, list[Any] | Range] = {}
    for name, values in sorted(given.items()):
        if isinstance(values, Mapping):
            space[name] = validate(Range, values, source, f"{key}.{name}")
        elif isinstance(values, list) and values:
            found = [with_absolute_paths(value, folder, ("", name)) for value in values]
            space[name] = list({digest(value): value for value in found}.values())
        else:
            raise InputError(
                f"{source}: {key}.{name}: expected a list of values, or a range such as "
                f"{{low: 0.1, high: 10, log: true}}, not {values!r:.60}"
            )
    return space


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
    access = {key: params.pop(key) for key in family.parameters.access}
    return ModelSpec(name, kind, family.target, params, project=project, access=access)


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


def _custom(spec: ModelSpec, layers: list[Overrides]) -> ModelSpec:
    signature = inspect.signature(spec.load_class())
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
    return dataclasses.replace(spec, params=merged)


def corpus_of(params: Mapping[str, Any]) -> str | None:
    return (params.get("collocations") or {}).get("corpus")


def names_content(path: Path, keys: tuple[str, ...] = ()) -> bool:
    """Whether it is a file, or the folder of a checkpoint or a corpus. `keys` lead to it."""
    try:
        if keys[-2:] == CORPUS_KEY and path.is_dir():
            return True
        return path.is_file() or (path / "config.json").is_file()
    except (OSError, ValueError):
        return False


def with_absolute_paths(value: Any, base: Path, keys: tuple[str, ...] = ("",)) -> Any:
    """With each path made absolute. A plain word is no path, whatever files lie nearby."""
    if isinstance(value, Mapping):
        return {key: with_absolute_paths(item, base, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_absolute_paths(item, base) for item in value]
    is_path = keys[-1] in _PATH_KEYS or keys[-2:] == CORPUS_KEY
    if isinstance(value, str) and (is_path or "." in value or "/" in value):
        path = base / os.path.expanduser(value)  # noqa: PTH111 (Path's raises on unknown users)
        if value.strip("./") and names_content(path, keys):
            return str(path.resolve())
    return value


def with_paths(value: Any, change: Callable[[Path], str], keys: tuple[str, ...] = ()) -> Any:
    """Parameters, with each file or folder that they name passed through `change`."""
    if isinstance(value, Mapping):
        return {name: with_paths(item, change, (*keys, name)) for name, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, change) for item in value]
    if isinstance(value, str) and Path(value).is_absolute() and names_content(Path(value), keys):
        return change(Path(value))
    return value
