"""`niyet setup` and `niyet doctor`."""

from typing import Annotated

from niyet.cli.options import argument, option
from niyet.cli.output import emit, say
from niyet.errors import require_choice


def setup(
    what: Annotated[str, argument("rasa", "The environment to build.")],
    python: Annotated[str, option("PATH", "The Python 3.10 to build it with.")] = "3.10",
) -> None:
    """Build the environment that Rasa runs in."""
    from niyet.models.families.rasa.environment import build_environment

    require_choice("environment", what, ["rasa"])
    say("Installing Rasa, about 2.5 GB.")
    say(f"rasa-diet will use {build_environment(python)}")


def doctor() -> None:
    """Show this machine's hardware, versions and downloads."""
    from niyet.api.doctor import examine
    from niyet.report.text import printable

    emit("".join(f"{name:16}{printable(fact)}\n" for name, fact in examine().items()))
