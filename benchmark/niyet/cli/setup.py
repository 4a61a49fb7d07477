"""`niyet setup` and `niyet doctor`."""

from typing import Annotated

from typer import Argument, Option

from niyet.cli.output import Commands, emit, say
from niyet.errors import require_choice


def setup(
    what: Annotated[str, Argument(metavar="rasa")],
    python: Annotated[str, Option(metavar="PATH", help="A Python 3.10 to build on.")] = "3.10",
) -> None:
    """Build the environment that real Rasa runs in."""
    from niyet.models.families.rasa.environment import build_environment

    require_choice("environment", what, ["rasa"])
    say("Installing Rasa, about 2.5 GB.")
    say(f"rasa-diet will use {build_environment(python)}")


def doctor() -> None:
    """Say what this machine has, and what a run would use."""
    from niyet.api.doctor import examine
    from niyet.report.text import printable

    emit("".join(f"{name:16}{printable(fact)}\n" for name, fact in examine().items()))


COMMANDS: Commands = {"setup": setup, "doctor": doctor}
