"""The scores that the thesis reports. Its data was never published, so they are only quoted."""

import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from niyet.results.schema import Entry

SOURCE = "Karahan (2020), MSc thesis, İstanbul Aydın University"
COLUMNS = ("Mean", "BNKD", "INVD", "SCLD")
REPORTED_F1 = {
    "DIET": (85.0, 81.4, 89.5, 84.2),
    "ALBERT": (82.7, 77.6, 90.8, 79.7),
    "DistilBERT": (82.6, 76.4, 91.2, 80.3),
    "BERT": (81.4, 74.9, 90.1, 79.4),
}
_MODELS = {"DIET": "diet-lm", "ALBERT": "albert", "DistilBERT": "distilbert", "BERT": "bert"}
_CHECKPOINTS = {
    "DIET": "dbmdz/bert-base-turkish-cased",
    "ALBERT": "loodos/albert-base-turkish-uncased",
    "DistilBERT": "dbmdz/distilbert-base-turkish-cased",
    "BERT": "dbmdz/bert-base-turkish-cased",
}


class Member(NamedTuple):
    family: str
    stand_in: bool
    """It lacks the Turkish checkpoint that the thesis gave that family."""


def concerns(datasets: Iterable[str]) -> bool:
    """Whether one of them is a set of the thesis, or stands in for one."""
    return any(name.removesuffix("-synth").upper() in COLUMNS[1:] for name in datasets)


def table_of(datasets: Collection[str]) -> dict[str, Any]:
    """Its table for a board of these datasets, with the command that fills each family's row."""
    own = [column.lower() for column in COLUMNS[1:]]
    return {
        "columns": COLUMNS[1:],
        "datasets": [name if name in datasets else f"{name}-synth" for name in own],
        "families": [
            {
                "name": family,
                "reported": REPORTED_F1[family],
                "checkpoint": _CHECKPOINTS[family],
                # In a folder of its own, so that no run on private data is submitted with it.
                "command": f"niyet run thesis --model {model} --out results-{model} "
                f"&& niyet submit results-{model} --model {model}",
            }
            for family, model in _MODELS.items()
        ],
    }


def membership(entry: Entry) -> Member | None:
    """Which of the four families an entry is of. Results keep only an encoder's name."""
    checkpoint = str(entry.params.get("checkpoint") or "")
    words = re.split(r"[^a-z]+", checkpoint.rpartition("/")[2].lower())
    if entry.family in ("diet", "rasa"):
        found = ["DIET"]
    else:
        encoders = [family for family in _CHECKPOINTS if family != "DIET"]
        found = [name for name in encoders if entry.family == "finetune" and name.lower() in words]
    return Member(found[0], checkpoint != _CHECKPOINTS[found[0]]) if found else None
