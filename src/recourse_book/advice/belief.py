"""What an interview believes about one person, and what it asks next. `belief.js` repeats it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from recourse_book.problem.cost import typical_weights

GUESSES = 2048
SHARPNESS = 8  # a person picks a plan with a chance that is proportional to its cost ** -SHARPNESS
SLIPS = 0.05  # but this share of their choices are slips, which say nothing about them
APART = 0.15  # two plans really differ if this share of their combined effort is not common to both
TIE = 1e-9  # costs that agree to this share are equal, so that rounding decides nothing


def draw_guesses(features: int, seed: int) -> np.ndarray:
    """A row a guess at how hard each feature is. Every column holds the same values, of mean 1."""
    values = typical_weights(GUESSES)
    return np.random.default_rng(seed).permuted([values / values.mean()] * features, axis=1).T


@dataclass(frozen=True, eq=False)
class Belief:
    """A chance for each guess. Under one, a plan costs Σ hardness × effort."""

    guesses: np.ndarray  # by guess and feature, the hardness
    efforts: np.ndarray  # by plan and feature, the size times any weight known beforehand
    chances: np.ndarray
    asked: tuple[list[int], ...] = ()  # the plans of each question that was answered
    passed_over: np.ndarray | bool = False  # by plan: is it like one that they saw, and left?

    @property
    def hardness(self) -> np.ndarray:
        """Each feature's expected hardness. Nothing is learnt about one that was never shown."""
        shown = self.efforts[[plan for plans in self.asked for plan in plans]]
        return np.where(shown.any(axis=0), self.chances @ self.guesses, 1.0)

    @property
    def alike(self) -> np.ndarray:
        """For each pair of plans, whether one is nearly the other."""
        return cdist(self.efforts, self.efforts, "braycurtis") < APART - TIE

    def best(self) -> list[int]:
        """The plan of least expected cost among those that were not passed over, if any."""
        return _first_least(np.where(self.passed_over, np.inf, self.efforts @ self.hardness))

    def question(self, options: int) -> list[int]:
        """The best plan, and then each time the one that most lowers the expected least cost."""
        costs, plans = self.guesses @ self.efforts.T, self.best()
        alike = self.alike
        # The first rival is one that the best plan has not met, so that no question repeats.
        met = [plan for old in self.asked if alike[plans[0], old].any() for plan in old]
        for _ in range(min(options, len(self.efforts)) - 1):
            least = costs[:, plans].min(axis=1, keepdims=True)
            expected = self.chances @ np.minimum(costs, least)
            useless = expected >= (self.chances @ least) * (1 - TIE)
            expected[useless | alike[plans + met].any(axis=0)] = np.inf
            if np.isinf(expected).all():
                break
            plans, met = plans + _first_least(expected), []
        return plans if len(plans) > 1 else []

    def after(self, plans: list[int], position: int) -> Self:
        """Bayes' rule, for the choice of the plan at this position."""
        careful = softmax(-SHARPNESS * np.log(self.guesses @ self.efforts[plans].T), axis=1)
        chances = self.chances * ((1 - SLIPS) * careful[:, position] + SLIPS / len(plans))
        passed_over = self.passed_over | self.alike[np.delete(plans, position)].any(axis=0)
        passed_over[plans[position]] = False  # to choose a plan is to take back its refusal
        asked = (*self.asked, plans)
        return replace(self, chances=chances / chances.sum(), asked=asked, passed_over=passed_over)


def _first_least(values: np.ndarray) -> list[int]:
    return np.flatnonzero(values <= values.min(initial=np.inf) * (1 + TIE))[:1].tolist()
