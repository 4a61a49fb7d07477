"""Turns any model's top probability into the chance that its first choice is right."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

Floats = NDArray[np.float64]
# Keeps the intents' order when the probabilities are stored in float32.
LEAST_LEAD = 1e-3


@dataclass(frozen=True)
class Calibration:
    """Platt scaling of the top probability's lead, which runs from 0 at chance to 1 at certainty.

    The result lies between a floor and a ceiling. By default it changes nothing.
    """

    slope: float = 1.0
    intercept: float = 0.0
    floor: float = 0.0
    ceiling: float = 1.0

    def __call__(self, probabilities: Floats, doubt: Floats | float = 0.0) -> Floats:
        """The other intents keep their order, and share what the top one leaves."""
        intents = probabilities.shape[1]
        probabilities = probabilities / probabilities.sum(axis=1, keepdims=True)
        lead = lead_of(probabilities.max(axis=1), intents)
        wanted, lead = self._calibrated(lead, doubt)[:, None], lead[:, None]
        one_hot = np.arange(intents) == probabilities.argmax(axis=1)[:, None]
        flatter = 1 / intents + (probabilities - 1 / intents) * wanted / lead
        sharper = probabilities + (one_hot - probabilities) * (wanted - lead) / (1 - lead)
        return np.asarray(np.where(wanted < lead, flatter, sharper))

    def confidence(self, top: ArrayLike, intents: int) -> Floats:
        """From the top probabilities alone."""
        lead = self._calibrated(lead_of(np.asarray(top), intents), 0.0)
        return np.asarray((1 + (intents - 1) * lead) / intents)

    def _calibrated(self, lead: Floats, doubt: Floats | float) -> Floats:
        """`doubt` is taken off the log-odds first."""
        floor = max(self.floor, LEAST_LEAD)
        rise = expit(self.slope * (logit(lead) - doubt) + self.intercept)
        return np.asarray(floor + (self.ceiling - floor) * rise)


def lead_of(top: NDArray[Any], intents: int) -> Floats:
    return np.asarray((intents * top - 1) / max(intents - 1, 1)).clip(1e-9, 1 - 1e-9)
