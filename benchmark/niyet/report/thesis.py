"""The scores that the thesis reports. Its data was never published, so they are only quoted."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from niyet.results.schema import Entry

SOURCE = "Karahan (2020), MSc thesis, İstanbul Aydın University"
COLUMNS = ("Mean", "BNKD", "INVD", "SCLD")
REPORTED_F1 = {
    "DIET": (85.0, 81.4, 89.5, 84.2),
    "ALBERT": (82.7, 77.6, 90.8, 79.7),
    "DistilBERT": (82.6, 76.4, 91.2, 80.3),
    "BERT": (81.4, 74.9, 90.1, 79.4),
}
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
