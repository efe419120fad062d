"""Search one applicant's boxes of moves, until the cheapest advice is proved or time is up."""

import math
import time
from typing import Any

import numpy as np
import torch
from torch import Tensor

from recourse_book.methods.milp import network, trees
from recourse_book.methods.milp.box import Box
from recourse_book.methods.milp.effects import obstacle
from recourse_book.methods.milp.moves import Moves
from recourse_book.methods.milp.refusals import refused_near
from recourse_book.problem import Problem
from recourse_book.problem.check import check, score
from recourse_book.problem.moves import to_moves

# How far the logit must clear its threshold. The second is tried if the solver's own tolerance
# swallows the first. With a user's model's own allowance, it is 0.0001 in probability at most.
MARGINS = (1e-5, 3e-4)
# The solver looks for advice that is cheaper than the best known by this share of its cost.
IMPROVEMENT = 1e-6
# Rounding an answer may add this share to its cost before it stops counting as the optimum.
ROUNDING = 1e-4
# The solver's tolerance is a share of the budget, so an answer this far below it is solved again.
FAR_BELOW = 0.01
MOST_BOXES = 600  # a wild value takes a few for each of its digits
# Under leeway, each refused point that is found rules out the moves that lead to it.
MOST_CUTS = 60
TRAPS_AT_ONCE = 4
REAL_STEP = 1e-5
TOO_MANY_TRAPS = "Too many cheaper answers lacked the leeway for a proof to rule them all out."
OUT_OF_TIME = "Time ran out."
TOO_WIDE = (
    "The values span too many powers of ten for a proof. Give bounds for the widest features."
)
TOO_COARSE = "The solver's answer did not survive rounding, so nothing is proved."


class Proof:
    """The cheapest advice known for applicant `i`, and how much of its cost is proved necessary.

    Attributes:
        best: The advice, as one row of moves, or no row.
        cost: What it costs.
        floor: What no advice costs less than, in the boxes that were left open.
        cause: Why some were left open.
    """

    def __init__(self, problem: Problem, i: int, max_violations: int, time_limit: float) -> None:
        self.problem = problem
        self.i = i
        self.max_violations = max_violations
        self.deadline = time.monotonic() + time_limit
        self.best = problem.low[:0]
        self.cost = self.floor = math.inf
        self.cause = ""
        self._traps = np.empty(0)  # the refusals within the leeway of the last move offered

    @property
    def gap(self) -> float:
        if self.floor >= self.cost * (1 - ROUNDING):
            return 0.0
        return 1 - self.floor / self.cost

    def offer(self, moves: Tensor) -> float:
        """Keep the cheapest of these that passes the one check, if it is better. Give its cost."""
        problem = self.problem
        plans = problem.plans(moves, torch.tensor(self.i))
        scores = score(plans)
        usable = check(problem.model, plans)[0] & ~(scores["violations"] > self.max_violations)
        self._traps = plans.acted[:0]
        for k in np.flatnonzero(usable)[scores["cost"][usable].argsort(kind="stable")]:
            if problem.request.goal.leeway:
                self._traps = refused_near(problem, self.i, plans.acted[k])
            if not len(self._traps):
                cost = float(scores["cost"][k])
                if cost < self.cost:
                    self.best, self.cost = moves[k, None], cost
                return cost
        return math.inf

    def search(self) -> None:
        """Improve on the best advice, and prove it the cheapest where the model allows that."""
        problem = self.problem
        doubt = obstacle(problem, self.i, (problem.low < problem.high)[self.i].numpy())
        # A formula that bends cannot even be written into a program.
        if not (doubt and problem.request.effects.equations):
            self._search_boxes()
        if doubt:
            self.floor, self.cause = 0.0, doubt

    def _search_boxes(self) -> None:
        """Rule out every box, the most promising first, or solve it."""
        boxes = [Box.around(self.problem, self.i, self.max_violations)]
        for _ in range(MOST_BOXES):
            narrowed = (box.within(self.cost * (1 - IMPROVEMENT)) for box in boxes)
            boxes = sorted(filter(None, narrowed), key=lambda box: -box.floor)
            if not boxes:
                return
            if time.monotonic() > self.deadline:
                return self._leave_open(boxes[-1].floor, OUT_OF_TIME)
            boxes += self._visit(boxes.pop())
        if boxes:
            self._leave_open(min(box.floor for box in boxes), TOO_WIDE)

    def _visit(self, box: Box) -> list[Box]:
        """Deal with a box. Return what must be visited in its place."""
        problem = self.problem
        encoding = trees if problem.trees else network
        structure: Any = problem.trees or problem.model.structure
        moves = Moves(box, self.deadline)
        if encoding.ceiling(structure, moves) < problem.threshold + MARGINS[0]:
            return []
        widest = encoding.too_wide(structure, moves)
        if widest is not None:
            return box.halves(widest)
        if problem.trees and trees.too_large(problem.trees, moves) and box.shells():
            return box.shells()
        if not moves.cost.any():
            self.offer(torch.from_numpy(box.origin)[None])
            return []

        program = moves.program
        dearest = float(program.span(moves.cost)[1])
        budget = min(box.budget - moves.base, dearest)
        if budget <= 0:
            return []
        program.require(moves.cost / budget, most=1)
        logit, constant = encoding.encode(structure, moves)
        for margin in MARGINS:
            program.require(logit, least=problem.threshold + margin - constant)
            if problem.trees and self.cost == math.inf:  # ruling all out is quicker with no cost
                values, _, finished = program.minimise(0 * moves.cost)
                if finished and values is None:
                    return []
            for _ in range(MOST_CUTS):
                values, bound, finished = program.minimise(moves.cost / budget)
                floor = max(moves.base + bound * budget, box.floor)
                cost = math.inf if values is None else self.offer(moves.solution(values))
                if values is None or not len(self._traps):
                    break
                for trap in self._traps[:: math.ceil(len(self._traps) / TRAPS_AT_ONCE)]:
                    moves.exclude(*self._leading_to(trap))
            else:
                self._leave_open(floor, TOO_MANY_TRAPS)
                return []
            if not finished or values is None or cost < math.inf:
                break
        if not finished:
            self._leave_open(floor, OUT_OF_TIME if time.monotonic() > self.deadline else TOO_COARSE)
        elif cost < FAR_BELOW * budget:
            return [box]
        elif values is not None:
            self._leave_open(floor, TOO_COARSE)
        return []

    def _leading_to(self, trap: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Ends that just enclose the moves whose leeway reaches a refused point, or its like."""
        problem, request, i = self.problem, self.problem.request, self.i
        ends = np.stack([trap, trap])
        room, forest = request.room, problem.trees
        if forest and not request.effects.equations:
            # Between the same two edges, all values are alike to the trees.
            is_real = room.movable[i] & (room.step[i] == 0) & ~room.discrete
            for j in np.flatnonzero(is_real):
                if j not in room.known_values and not any(r.terms[:, j].any() for r in room.rules):
                    below = forest.below[forest.feature == j]
                    above = forest.above[forest.feature == j]
                    ends[0, j] = above.max(where=above <= trap[j], initial=-np.inf)
                    ends[1, j] = below.min(where=below >= trap[j], initial=np.inf)
        amounts = np.where(request.room.stuck[i], 0, ends - request.before[i])
        low, high = to_moves(request, amounts, np.array([i, i]))
        shrink = 1 / (1 + request.goal.leeway * ~problem.schema.unordered)
        low, high = np.minimum(low, low * shrink), np.maximum(high, high * shrink)
        step = problem.step[i].numpy()
        unit = np.where(step > 0, step, REAL_STEP)
        low = np.where(step > 0, np.ceil(low / unit - 1e-6) * unit, low)
        high = np.where(step > 0, np.floor(high / unit + 1e-6) * unit, high)
        return low - unit, high + unit

    def _leave_open(self, floor: float, cause: str) -> None:
        if floor < self.floor:
            self.floor, self.cause = floor, cause
