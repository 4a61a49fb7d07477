"""What the page can tell a visitor: of the built-in datasets and models, and of the project."""

import os
from functools import cache
from pathlib import Path
from typing import Any

from niyet.config import read_yaml
from niyet.data.card import Card, builtin_cards, read_card
from niyet.files import BUILTIN
from niyet.results.groups import ResultGroup
from niyet.results.schema import Entry


@cache
def cards() -> dict[str, Card]:
    """Those of known rows. The others are slots, which a user may fill with anything."""
    read = {name: read_card(path) for name, path in builtin_cards().items()}
    return {name: card for name, card in read.items() if card.fingerprint}


@cache
def models() -> dict[str, dict[str, Any]]:
    return {path.stem: read_yaml(path) for path in sorted(BUILTIN.glob("configs/models/*.yaml"))}


def descriptions() -> dict[str, str]:
    """As phrases of the page, in English."""
    return {f"dataset.{name}": card.description for name, card in cards().items()} | {
        f"model.{name}": config["description"].replace("`", "") for name, config in models().items()
    }


def dataset_facts(group: ResultGroup) -> dict[str, Any] | None:
    """A dataset is known by its rows, since a user's file may have any name."""
    for name, card in cards().items():
        if card.fingerprint == group.benchmark.fingerprint:
            return {"name": name, **card.model_dump(include={"shots", "source", "license"})}
    return None


def is_described(entry: Entry) -> bool:
    """Whether the entry is the built-in model of its name, and not another under that name."""
    config = models().get(entry.model, {})
    params = {"checkpoint": None, **config.get("params", {})}
    same_encoder = entry.params.get("checkpoint") == params["checkpoint"]
    return entry.family == config.get("family") and same_encoder


def project() -> dict[str, str | None]:
    """Where a published board's visitor finds Niyet. Only the workflow knows the repository."""
    if not Path("benchmark/niyet").is_dir():  # a team's own board, in a repository of its own
        return {"link": None, "install": None}
    server, repository = map(os.environ.get, ("GITHUB_SERVER_URL", "GITHUB_REPOSITORY"))
    if server and repository:
        return {"link": f"{server}/{repository}", "install": f"git+{server}/{repository}"}
    return {"link": "README.md", "install": None}  # beside the page that `--open` writes
