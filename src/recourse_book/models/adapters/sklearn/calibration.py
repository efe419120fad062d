"""A calibration that rises leaves the boundary on the logit of the model beneath it."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator

from recourse_book.models.adapters.probes import TOLERANCE
from recourse_book.models.tolerance import OfNumbers

FARTHEST = 27.0  # in logit: a probability is clipped just beyond it
# What a calibrator may be given: the logit, the probability, or a two-class score.
FORMS = (np.positive, expit, partial(np.multiply, 0.5))


@dataclass(frozen=True)
class Calibration:
    """The map that a scikit-learn calibrator makes.

    Attributes:
        way: 1 if the favourable class is the second, which it describes, and −1 if the first.
        wins_ties: Whether the estimator's `predict` approves a probability that is at its cut-off.
    """

    calibrator: BaseEstimator
    form: OfNumbers
    way: int
    wins_ties: bool

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        chance = self.calibrator.predict(self.form(self.way * logits)).reshape(len(logits), -1)
        return np.asarray(chance[:, -1] if self.way > 0 else 1 - chance[:, -1], dtype=float)

    def threshold(self, level: float, *, is_verdict: bool) -> float:
        """The logit above which the probability exceeds a level. A step may lie right on that."""
        low, high = -FARTHEST, FARTHEST
        if self.wins_ties and is_verdict:
            level -= 1e-15
        for _ in range(6):
            logits = np.linspace(low, high, 513)
            first = np.append(self(logits[1:-1]) > level, True).argmax()
            low, high = logits[first : first + 2]
        return float(low)


def find_calibration(
    calibrator: BaseEstimator,
    way: int,
    wins_ties: bool,
    logits: np.ndarray,
    probabilities: np.ndarray,
) -> Calibration:
    """The map that rises, and takes these logits to these probabilities."""
    for form in FORMS:
        curve = Calibration(calibrator, form, way, wins_ties)
        rises = np.diff(curve(np.sort(logits))).min() >= -1e-7
        if rises and np.abs(curve(logits) - probabilities).max() <= TOLERANCE:
            return curve
    raise ValueError("The calibration is no rising function of the logit.")
