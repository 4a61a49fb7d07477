"""Downloads what a model needs, before any job starts."""

from niyet.collocations.query import FeatureQuery
from niyet.errors import InputError, UnavailableError, summarize
from niyet.models.path_parameters import corpus_of
from niyet.models.registry import BUILTINS
from niyet.models.spec import ModelSpec

_FETCHED = ("checkpoint", "revision", "config", "collocations")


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
