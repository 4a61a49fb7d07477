"""Whether a published entry is still what its built-in model's name stands for."""

from dataclasses import replace
from functools import cache

from niyet.errors import first_few
from niyet.models.families.rasa.environment import RASA_VERSION
from niyet.models.identity import builtin_identity
from niyet.models.spec import MODELS_FOLDER, ModelSpec, read_model
from niyet.results.schema import Entry


def difference_from_recipe(entry: Entry) -> str | None:
    """None too for a model that isn't built in. It needs no download, and no Rasa."""
    spec = _builtin_models().get(entry.model)
    if spec is None or entry.self_reported:
        return None
    params = dict(spec.params)
    if "revision" in params:  # a later commit on the Hub is no change of ours
        params["revision"] = params["revision"] or entry.params.get("revision")
    engine = RASA_VERSION if spec.family == "rasa" else None
    if builtin_identity(replace(spec, params=params), engine) == entry.identity:
        return None
    if entry.family != spec.family:
        return f"its family is now {spec.family}"
    if entry.search:
        return "it ran a search"
    names = [name for name, value in params.items() if value != entry.params.get(name)]
    return f"it differs in {first_few(names)}" if names else "its family's code has changed"


@cache
def _builtin_models() -> dict[str, ModelSpec]:
    return {path.stem: read_model(path.stem) for path in MODELS_FOLDER.glob("*.yaml")}
