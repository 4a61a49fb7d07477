"""Settles what a model's jobs rest on: hashes all that decides its predictions, and fetches it."""

import dataclasses
import uuid
from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from niyet.collocations.query import FEATURES_VERSION, FeatureQuery
from niyet.errors import InputError, UnavailableError, summarize
from niyet.files import content_digest, digest
from niyet.models.custom import OwnCode
from niyet.models.custom.classes import code_digest
from niyet.models.hardware import HERE, Machine, resolve_device, resolve_precision
from niyet.models.nn.checkpoints import pin_revision
from niyet.models.registry import BUILTINS, builtin_family
from niyet.models.spec import ModelSpec, Search, corpus_of, names_content, with_paths

_FETCHED = ("checkpoint", "revision", "config", "collocations")


def pin(spec: ModelSpec, device: str, machine: Machine = HERE) -> ModelSpec:
    """Settles the device and the Hub revision, and so the model's identity."""
    if spec.search:
        return _pin_search(spec, spec.search, device, machine)
    family = builtin_family(spec.family)
    device = resolve_device(device, machine) if family is None or family.uses_device else "cpu"
    params = dict(spec.params)
    if family is None:
        code = code_digest(spec.target, spec.code or OwnCode())
        identity = digest([code, with_paths(params, content_digest)])
        return dataclasses.replace(spec, device=device, identity=identity)
    if params.get("precision", "auto") != "auto":  # refuses one that the device lacks
        resolve_precision(params["precision"], device, family.fp16, machine)
    if params.get("checkpoint") and not names_content(Path(params["checkpoint"])):
        params["revision"] = pin_revision(params["checkpoint"], params["revision"])
    spec = dataclasses.replace(spec, params=params, device=device)
    engine = family.engine_version() if family.engine_version else None
    return dataclasses.replace(spec, identity=builtin_identity(spec, engine))


def builtin_identity(spec: ModelSpec, engine: str | None) -> str:
    """Of a model whose revision is settled. `engine` is the version of the program that it runs."""
    family, params = builtin_family(spec.family), spec.params
    assert family
    settings = _without_unset({**params, **dict.fromkeys(family.parameters.unkeyed)})
    if family.remote:  # a name, even where it is also a path here
        settings["model"] = digest(settings["model"])
    if "collocations" in settings:
        settings["collocations"] = _without_unset(params["collocations"])
        settings["collocations"]["version"] = FEATURES_VERSION
    if spec.project:
        settings["config"] = spec.project.config_digest
        if spec.project.code.files:
            settings["components"] = spec.project.code.digest
    if engine:
        settings["engine"] = engine
    return digest([spec.family, family.version, with_paths(settings, content_digest)])


def _pin_search(spec: ModelSpec, search: Search, device: str, machine: Machine) -> ModelSpec:
    models = [pin(model, device, machine) for model in search.models]
    space = {
        name: [with_paths(value, content_digest, (name,)) for value in values]
        if isinstance(values, list)
        else values.model_dump()
        for name, values in search.space.items()
    }
    return dataclasses.replace(
        models[0],
        # One checkpoint's revision says nothing of another's.
        params=spec.params if "checkpoint" in space else models[0].params,
        identity=digest(["search", space, [model.identity for model in models]]),
        search=dataclasses.replace(search, models=models),
    )


def under_one_limit(specs: Sequence[ModelSpec]) -> list[ModelSpec]:
    """The models of one run, whose LLMs share the lowest of their spending limits."""
    remote = [spec for spec in specs if spec.access]
    for one, other in combinations(remote, 2):
        alike = {**one.params, "price": None} == {**other.params, "price": None}
        if alike and one.access["base_url"] != other.access["base_url"]:
            raise InputError(
                f"{one.name} and {other.name} differ only in their endpoints, so they would share "
                "their results; give one a model_version"
            )
    if not (limits := [limit for spec in remote if (limit := spec.access["spending_limit"])]):
        return list(specs)
    for spec in (spec for spec in remote if not spec.params["price"]):
        raise InputError(f"{spec.name}: this run has a spending_limit, so it needs a price, or 0s")
    shared = {"spending_limit": min(limits), "run": uuid.uuid4().hex}

    def limited(spec: ModelSpec) -> ModelSpec:
        search = spec.search and dataclasses.replace(
            spec.search, models=list(map(limited, spec.search.models))
        )
        return dataclasses.replace(spec, access={**spec.access, **shared}, search=search)

    return [limited(spec) if spec.access else spec for spec in specs]


def _without_unset(params: Mapping[str, Any]) -> dict[str, Any]:
    """Leaving them out lets a release add a parameter without disowning finished jobs."""
    return {key: value for key, value in params.items() if value is not None}


def fetch(spec: ModelSpec) -> None:
    """Downloads and tries what a built-in family will need, so that no job fails for lack of it."""
    if spec.family not in BUILTINS:
        return
    if spec.search:
        needs = {repr([m.params.get(key) for key in _FETCHED]): m for m in spec.search.models}
        for trial in needs.values():
            fetch(trial)
        return
    if corpus_of(spec.params):
        from niyet.collocations.lexicon import mine_outside

        mine_outside(FeatureQuery(**spec.params["collocations"]))
    model = spec.load_class()(**spec.params)
    try:
        getattr(model, "prepare", lambda: None)()
    except InputError:
        raise
    except Exception as error:
        raise UnavailableError(summarize(error)) from None
