"""The models that `auto` tries, and in which order."""

from dataclasses import dataclass

from niyet.data.card import CARD_NAME
from niyet.data.dataset import Dataset

_RASA_SUFFIXES = (".yml", ".yaml", ".md")


@dataclass(frozen=True)
class Candidate:
    model: str
    entities: bool
    """Whether it extracts them."""
    early: bool = True
    """If not, it waits until the early ones have been scored on enough rows."""
    least_cost: float = 0
    """Until it is measured: its fold takes at least this many of the slowest fold so far."""
    best_guess: bool = False
    """It is the one to save where the rows are too few to compare models."""


def line_up(dataset: Dataset) -> list[Candidate]:
    """Cheap ones first. DIET seldom wins, so it comes last unless it is the one to beat."""
    is_rasa = any(f.suffix.lower() in _RASA_SUFFIXES and f.name != CARD_NAME for f in dataset.files)
    diet = Candidate("diet-fast", entities=True, early=is_rasa or has_entities(dataset))
    encoders = [
        Candidate("niyet-instant", entities=True, least_cost=1, best_guess=True),
        Candidate("niyet-small", entities=True, early=False, least_cost=3),
    ]
    others = [diet, *encoders] if diet.early else [*encoders, diet]
    return [Candidate("tfidf-svm", entities=False), *others]


def has_entities(dataset: Dataset) -> bool:
    return any(row.entities for row in dataset.rows)
