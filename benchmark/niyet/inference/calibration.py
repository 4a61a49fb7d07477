"""From a blend's scores to probabilities whose top one is the chance of being right."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from niyet.inference.heads import NEVER

Floats = NDArray[np.float64]
# Keeps the intents' order when the probabilities are stored in float32.
_LEAST_LEAD = 1e-3


@dataclass(frozen=True)
class Calibration:
    """Platt scaling of the top probability, less a penalty for a text unlike every training row.

    It changes no prediction. The other intents share what the top one leaves.
    """

    slope: float = 1.0
    intercept: float = 0.0
    floor: float = 0.0
    ceiling: float = 1.0
    usual_similarity: float = -1.0
    penalty: float = 0.0
    """In log-odds, for each unit by which a similarity is under the usual one."""

    def __call__(self, scores: Floats, similarities: Floats) -> Floats:
        probabilities, uniform, lead = _split(scores)
        wanted = self.lead(self.evidence(scores, similarities))[:, None]
        one_hot = np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]
        flatter = uniform + (probabilities - uniform) * wanted / lead
        sharper = probabilities + (one_hot - probabilities) * (wanted - lead) / (1 - lead)
        return np.where(wanted < lead, flatter, sharper)

    def evidence(self, scores: Floats, similarities: Floats) -> Floats:
        shortfall = (self.usual_similarity - similarities).clip(min=0)
        return np.asarray(logit(_split(scores)[2][:, 0]) - self.penalty * shortfall)

    def lead(self, evidence: Floats) -> Floats:
        """The confidence, on a scale from 0 for chance to 1 for certainty."""
        floor = max(self.floor, _LEAST_LEAD)
        rise = expit(self.slope * evidence + self.intercept)
        return np.asarray(floor + (self.ceiling - floor) * rise)


def _split(scores: Floats) -> tuple[Floats, Floats, Floats]:
    """The probabilities, chance among the intents that were trained, and the top one's lead."""
    probabilities, trained = softmax(scores, axis=1), scores > NEVER / 2
    uniform = trained / trained.sum(axis=1, keepdims=True)
    chance = uniform.max(axis=1, keepdims=True)
    lead = (probabilities.max(axis=1, keepdims=True) - chance) / (1 - chance).clip(min=1e-9)
    return probabilities, uniform, lead.clip(1e-9, 1 - 1e-9)
