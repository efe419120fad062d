"""One applicant's moves as the variables of a program, with every rule that binds them."""

from itertools import combinations, pairwise
from math import comb

import numpy as np
import torch
from torch import Tensor

from recourse_book.methods.milp.box import Box
from recourse_book.methods.milp.effects import add_effects
from recourse_book.methods.milp.program import MOST_STEPS, NO_ROW, Program
from recourse_book.problem.moves import to_amounts


class Moves:
    """The moves within a box. Each is the box's origin plus a linear function of the variables.

    Every row of the program is scaled to numbers near 1, so that the solver's tolerances mean the
    same in any units.

    Attributes:
        move: A row a feature, a column a variable: what one unit of it adds to the move.
        size: The same for the move's size.
        change: The same for the move with its knock-on effects, on top of `offset`.
        follows: Which features such effects reach.
        shift: The same for the network's inputs, a row each, with any knock-on effects.
        start: Those inputs where every variable is 0.
        cost: What one unit of each variable costs, on top of the `base` that the origin does.
        landings: By feature: some binaries, and the least and greatest move for each count of them.
    """

    def __init__(self, box: Box, deadline: float) -> None:
        self.box = box
        self.problem = problem = box.problem
        self.program = Program(deadline)
        who = torch.tensor(box.i)
        self.origin, self.reach = box.origin, box.reach
        self._units: list[tuple[int, int, float]] = []  # variable, feature, the move of one unit
        self._stairs: dict[int, float] = {}  # by variable, the move of the stairs below it
        self._excuses: dict[tuple[int, int], int] = {}
        self._switches: dict[int, int] = {}
        self.landings: dict[int, tuple[list[int], np.ndarray, np.ndarray]] = {}
        for j in np.flatnonzero(box.low < box.high).tolist():
            if j in problem.request.effects.tables:
                self._add_action(j)
            elif j in problem.options or problem.schema.unordered[j]:
                self._add_choice(j)
            else:
                self._add_quantity(j)

        self.move, base = np.zeros((2, problem.d, len(self.program.top)))
        for variable, j, unit in self._units:
            self.move[j, variable], base[j, variable] = unit, self._stairs.get(variable, 0)
        rows, constants, levels = add_effects(box, self.program, self.move, base)
        self.move = self.program.padded(self.move)
        scale = problem.scale[box.i].numpy()
        self.change = self.move + rows / scale[:, None]
        self.offset = self.origin + constants / scale
        self.follows = rows.any(axis=1) | (constants != 0)
        units, origin = torch.from_numpy(self.move.T), torch.from_numpy(self.origin)
        self.size = problem.sizes(units).numpy().T
        shift = problem.lift(units, who.expand(len(units)), rows.T * ~problem.schema.unordered)
        self.shift = (shift.numpy().T + self.program.padded(levels))[: problem.inputs.shape[1]]
        start = problem.lift(origin, who, constants)[: problem.inputs.shape[1]]
        self.start = (problem.inputs[who] + start).numpy()
        self.cost = problem.cost(units, who).numpy()
        self.base = float(problem.cost(origin, who))
        self._add_rules(rows, constants)
        self._add_cap()
        self._add_order()

    def too_wide(self, rows: np.ndarray, widest: float) -> int | None:
        """The feature whose moves swing one of these rows most, if that is too far for a solver."""
        swings = np.abs(rows).max(axis=0, initial=0) * self.program.top[: rows.shape[1]]
        by_feature = ((self.move != 0) * swings).max(axis=1, initial=0)
        by_feature *= ~self.problem.schema.unordered
        return int(by_feature.argmax()) if by_feature.max() > widest else None

    def solution(self, values: np.ndarray) -> Tensor:
        """The solver's values as a move, rid of what its tolerances let through."""
        box, whole = self.box, self.program.whole
        values = np.where(whole, np.rint(values), values * (values > 1e-9))
        move = self.origin + self.program.padded(self.move) @ values
        for j, switch in self._switches.items():
            move[j] *= values[switch]
        size = np.abs(move)
        size = np.where(self.problem.schema.unordered, size > 0, box.on_grid(size, up=True))
        roomier = np.where(box.high >= -box.low, 1.0, -1.0)
        sign = np.where(
            move == 0, roomier, np.where(self.problem.schema.unordered, move, np.sign(move))
        )
        if box.max_violations < comb(len(box.order), 2):
            for pair in reversed(list(combinations(box.order.tolist(), 2))):
                above, below = pair
                if pair not in self._excuses or not values[self._excuses[pair]]:
                    size[above] = max(size[above], box.on_grid(size[[below]], up=True)[above])
        snapped = self.problem.snap(torch.from_numpy(sign * size)[None], torch.tensor([box.i]))
        for j, (binaries, least, most) in self.landings.items():
            count = int(values[binaries].sum())
            snapped[0, j].clamp_(least[count], most[count])
        return snapped

    def _add_quantity(self, j: int) -> None:
        """A move is a rise less a fall, and a binary for each lets only one of them happen."""
        box, program = self.box, self.program
        step = float(self.problem.step[self.box.i, j])
        gap = 0.0 if self.origin[j] else float(self.problem.gap[box.i, j])
        two_ways = box.low[j] < 0 < box.high[j]
        switches = {}
        for way, room in ((1, box.high[j] - self.origin[j]), (-1, self.origin[j] - box.low[j])):
            if room <= 0:
                continue
            is_counted = step > 0 and room / step <= MOST_STEPS
            unit, top = (step, round(room / step)) if is_counted else (room, 1)
            amount = program.variable(top, whole=is_counted)
            self._units.append((amount, j, way * unit))
            # Without an order, nothing is gained by rising and falling at once.
            if gap or (two_ways and len(box.order)):
                happens = program.variable(whole=True)
                program.require(NO_ROW, {amount: 1, happens: -top}, most=0)
                if gap:
                    program.require(NO_ROW, {amount: 1, happens: -gap / unit}, least=0)
                switches[happens] = 1.0
        if len(switches) > 1:
            program.require(NO_ROW, switches, most=1)

    def _add_action(self, j: int) -> None:
        """A staircase: a binary for each further amount, which needs the one below it."""
        step, gap = (float(size[self.box.i, j]) for size in (self.problem.step, self.problem.gap))
        further = np.arange(1, round((self.box.high[j] - self.origin[j]) / step) + 1) * step
        amounts = [move for move in self.origin[j] + further if move > gap - step / 2]
        stairs = self.program.variables(len(amounts), whole=True).tolist()
        for stair, (below, above) in zip(stairs, pairwise([self.origin[j], *amounts]), strict=True):
            self._units.append((stair, j, above - below))
            self._stairs[stair] = below
        for lower, upper in pairwise(stairs):
            self.program.require(NO_ROW, {lower: 1, upper: -1}, least=0)

    def _add_choice(self, j: int) -> None:
        """A binary for each other level or known value, of which at most one is chosen."""
        box, problem = self.box, self.problem
        options = (
            problem.options[j][box.i] if j in problem.options else torch.arange(box.high[j] + 1)
        )
        moves = torch.zeros(len(options), problem.d, dtype=torch.float64)
        moves[:, j] = options
        who = np.full(len(moves), box.i)
        is_change = to_amounts(problem.request, moves.numpy(), who)[:, j] != 0
        binaries = {}
        for move in np.unique(options.numpy() * is_change).tolist():
            if box.low[j] <= move <= box.high[j] and move != self.origin[j]:
                binary = self.program.variable(whole=True)
                binaries[binary] = 1.0
                self._units.append((binary, j, move - self.origin[j]))
        self.program.require(NO_ROW, binaries, most=1)

    def _add_rules(self, effects: np.ndarray, constants: np.ndarray) -> None:
        request, i = self.problem.request, self.box.i
        moves = np.vstack([self.move.T, self.origin])
        amounts = np.nan_to_num(to_amounts(request, moves, np.full(len(moves), i)))
        start = request.before[i] + amounts[-1] + constants
        for rule in request.room.rules:
            rooms = -rule.excess(start[None], np.array([i]))[0]
            if np.isfinite(rooms).all():
                self.program.require_any(rule.terms @ (amounts[:-1].T + effects), rooms)

    def exclude(self, low: np.ndarray, high: np.ndarray) -> None:
        """Require some move to be at most its `low`, or at least its `high`."""
        rows = np.vstack([self.move, -self.move])
        rooms = np.append(low - self.origin, self.origin - high)
        possible = self.program.span(rows)[0] <= rooms + 1e-12
        self.program.require_any(rows[possible], rooms[possible])

    def _add_cap(self) -> None:
        """A binary for each feature says whether it changes, and their sum is limited."""
        left = int(self.problem.max_changes[self.box.i]) - int(np.count_nonzero(self.origin))
        free = np.flatnonzero((self.reach > 0) & (self.origin == 0)).tolist()
        if len(free) > left:
            for j in free:
                self._switches[j] = self.program.variable(whole=True)
                self.program.require(self.size[j] / self.reach[j], {self._switches[j]: -1}, most=0)
            self.program.require(NO_ROW, dict.fromkeys(self._switches.values(), 1.0), most=left)

    def _add_order(self) -> None:
        """Each size is at least the next; or else a binary for each pair excuses it."""
        program = self.program
        order = self.box.order.tolist()
        excused = self.box.max_violations
        if excused >= comb(len(order), 2):
            return
        # One whole step that outruns all of the other feature needs no greater coefficient.
        limit = np.where(program.whole[: self.size.shape[1]], 1, MOST_STEPS)
        for pair in combinations(order, 2):
            above, below = pair
            reach = self.reach[below]
            # Neighbours are enough, unless a tolerance on the way could swallow the whole move.
            is_implied = (
                order.index(below) > order.index(above) + 1 and reach > self.reach[above] / 1000
            )
            if reach == 0 or (is_implied and not excused):
                continue
            row = self.size[below] / reach - np.minimum(self.size[above] / reach, limit)
            if excused:
                self._excuses[pair] = program.variable(whole=True)
            lead = (abs(self.origin[above]) - abs(self.origin[below])) / reach
            program.require(row, {self._excuses[pair]: -1} if excused else None, most=lead)
        if self._excuses:
            program.require(NO_ROW, dict.fromkeys(self._excuses.values(), 1.0), most=excused)
