"""A range of moves for each of one applicant's features."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import torch

from recourse_book.problem import Problem
from recourse_book.problem.cost import price

THIN = 0.8  # a box whose floor is this share of its budget is not split by cost


@dataclass(frozen=True)
class Box:
    """The moves from `low` to `high`. None of them costs less than `floor`, and none is of
    interest above `budget`.

    An ordinary table needs one box. A wild value makes it too wide for a solver's arithmetic,
    and it is then cut in halves.
    """

    problem: Problem
    i: int
    max_violations: int
    low: np.ndarray
    high: np.ndarray
    floor: float = 0.0
    budget: float = math.inf

    @classmethod
    def around(cls, problem: Problem, i: int, max_violations: int) -> Self:
        """All the moves of applicant `i`."""
        return cls(problem, i, max_violations, problem.low[i].numpy(), problem.high[i].numpy())

    @property
    def order(self) -> np.ndarray:
        """The ranked features, most preferred first."""
        rank = self.problem.rank[self.i].numpy()
        return np.argsort(rank)[: (rank < self.problem.d).sum()]

    @property
    def cone(self) -> np.ndarray:
        """The same, if every pair of them must be kept, and else none."""
        return self.order if self.max_violations == 0 else self.order[:0]

    @property
    def origin(self) -> np.ndarray:
        """The move that is nearest to staying put."""
        return np.clip(0, self.low, self.high)

    @property
    def reach(self) -> np.ndarray:
        """The greatest size of each move."""
        return self.problem.sizes(torch.from_numpy(np.maximum(-self.low, self.high))).numpy()

    def on_grid(self, moves: np.ndarray, *, up: bool) -> np.ndarray:
        """Each move, rounded down or up to whole steps unless it is within a hair of one."""
        step = self.problem.step[self.i].numpy()
        way = -1 if up else 1
        steps = np.floor(way * moves / np.where(step > 0, step, 1) + 1e-6)
        return np.where(step > 0, way * steps * step, moves)

    def halves(self, j: int) -> list[Self]:
        """The box, cut in the middle of one feature."""
        cut = np.arange(self.problem.d) == j
        below = self.on_grid((self.low + self.high) / 2, up=False)
        return [
            replace(self, high=np.where(cut, below, self.high)),
            replace(self, low=np.where(cut, below + self.problem.step[self.i].numpy(), self.low)),
        ]

    def shells(self) -> list[Self]:
        """The cheaper moves and the dearer, or nothing if their costs are much the same."""
        most = min(self.budget, float(price(self.reach, self.problem.weights[self.i].numpy())))
        middle = (self.floor + most) / 2
        is_thick = self.floor < THIN * most
        return [replace(self, budget=middle), replace(self, floor=middle)] if is_thick else []

    def within(self, budget: float) -> Self | None:
        """The part that the budget, the order and the cap leave, if there is any."""
        problem, cone = self.problem, self.cone
        weights = problem.weights[self.i].numpy()
        most_changes = int(problem.max_changes[self.i])
        budget = min(budget, self.budget)
        hair = float(problem.least[self.i]) / 2
        need = np.abs(self.origin)
        for above, below in reversed(list(pairwise(cone))):
            need[above] = max(need[above], self.on_grid(need[[below]], up=True)[above])
        floor = float(price(need, weights))
        reach = np.minimum(self.reach, need + (budget - floor) / weights)
        # In the cone a feature takes along all those above it, and outruns none of them.
        reach[cone] = np.minimum(reach[cone], budget / weights[cone].cumsum())
        reach[cone[most_changes:]] = 0
        reach = self.on_grid(reach, up=False)
        for above, below in pairwise(cone):
            reach[below] = min(reach[below], self.on_grid(reach[[above]], up=False)[below])
        floor = max(floor, self.floor)
        if floor > budget or (need > reach + hair).any() or (need > 0).sum() > most_changes:
            return None

        reach = np.where(problem.schema.unordered & (reach > 0), math.inf, reach)
        low, high = np.maximum(self.low, -reach), np.minimum(self.high, reach)
        for j, gap in enumerate(problem.gap[self.i].tolist()):
            if j in problem.options or gap:
                ends = np.array([0, gap, -gap, low[j], high[j]])
                if j in problem.options:
                    ends = problem.options[j][self.i].numpy()
                ends = ends[(low[j] - hair <= ends) & (ends <= high[j] + hair)]
                ends = ends[(ends == 0) | (np.abs(ends) >= gap - hair)]
                if not len(ends):
                    return None
                low[j], high[j] = ends.min(), ends.max()
        return replace(self, low=low, high=np.maximum(low, high), floor=floor, budget=budget)
