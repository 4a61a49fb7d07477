"""The light install, which answers with exported models and has no library for training."""

from importlib.util import find_spec

from niyet.errors import InputError

_FOR_TRAINING = ("torch", "transformers", "sklearn", "plotly")


def is_light() -> bool:
    """Installed over the full one, it finds that one's libraries, and so is as good."""
    if all(map(find_spec, _FOR_TRAINING)):
        return False
    from importlib.metadata import distributions

    return any(found.version.endswith("+light") for found in distributions(name="niyet-bench"))


def needs_full_install(what: str) -> InputError:
    return InputError(
        f"{what} needs Niyet's full install, and this is the light one; "
        "run `pip install .` in a clone of it"
    )


def require_full_install(what: str) -> None:
    if is_light():
        raise needs_full_install(what)
