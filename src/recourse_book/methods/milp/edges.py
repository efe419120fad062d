"""Which side of each of the trees' edges a state is on, as variables of a program."""

from itertools import pairwise

import numpy as np

from recourse_book.methods.milp.moves import Moves
from recourse_book.models.trees import Trees
from recourse_book.problem.thresholds import move_to

# A real number aims this share of its range past an edge. That is far within the solver's
# tolerance, so it rules nothing out.
CLEARANCE = 1e-9
LAST_DIGITS = 1e-14


class Edges:
    """The edges as one applicant meets them in one box. Changes are on the scale of moves.

    Attributes:
        low: The least change of each feature, effects included. `high` is the greatest.
        down: For each edge, the greatest change that ends below it.
        up: The least that ends above it.
        is_above: The side that costs nothing more than the box's origin.
        size: The least size of the feature's own move on the other side; infinite if out of reach.
    """

    def __init__(self, trees: Trees, moves: Moves) -> None:
        self.trees = trees
        self.moves = moves
        box, schema = moves.box, moves.problem.schema
        self.now = box.problem.request.before[box.i]
        spans = np.add(moves.program.span(moves.change), moves.offset)
        self.low, self.high = np.where(moves.follows, spans, [box.low, box.high])
        self.is_above = self.now[trees.feature] >= trees.above
        self.down, self.up = np.zeros((2, len(trees.feature)))
        self.size = np.full(len(trees.feature), np.inf)
        for j in np.flatnonzero((self.low < 0) | (self.high > 0)).tolist():
            if schema.unordered[j]:
                self.size[trees.feature == j] = not moves.follows[j]
            else:
                self._measure(j, np.flatnonzero(trees.feature == j))

    def _measure(self, j: int, edges: np.ndarray) -> None:
        problem, i, is_own = self.moves.problem, self.moves.box.i, not self.moves.follows[j]
        below, above, now = self.trees.below[edges], self.trees.above[edges], self.now[j]
        if j in problem.options:
            values = np.union1d(problem.request.room.known_values[j], now)
            below = values[(np.searchsorted(values, below, "right") - 1).clip(min=0)].clip(
                max=below
            )
            above = values[np.searchsorted(values, above).clip(max=len(values) - 1)].clip(min=above)
        # Staying put crosses no edge, and nor does a move too small to count as one.
        was_above, least = self.is_above[edges], float(problem.least[i]) * is_own
        nearest = problem.schema.features[j].rounded(
            now + np.array([-least, least]) * float(problem.scale[i, j])
        )
        below = np.where(was_above, below.clip(max=nearest[0]), below)
        above = np.where(was_above, above, above.clip(min=nearest[1]))
        down = move_to(problem, i, j, below, -1, in_steps=is_own)
        up = move_to(problem, i, j, above, 1, in_steps=is_own)
        down = np.where(was_above, down.clip(max=-least), down.clip(min=0))
        up = np.where(was_above, up.clip(max=0), up.clip(min=least))
        low, high = self.low[j], self.high[j]
        hair = CLEARANCE * (high - low) + LAST_DIGITS * max(-low, high)
        can_fall, can_rise = down >= low - hair, up <= high + hair
        if is_own:
            can_fall &= ~was_above | (below >= problem.request.room.lowest[i, j])
            can_rise &= was_above | (above <= problem.request.room.highest[i, j])
        self.is_above[edges] = is_above = ~can_fall | (can_rise & (up <= self.moves.offset[j]))
        size = np.where(is_above, -down, up).clip(min=0) * is_own
        self.size[edges] = np.where(can_fall & can_rise, size, np.inf)
        self.down[edges], self.up[edges] = down, up

    def encode(self, edges: np.ndarray) -> np.ndarray:
        """Add a binary for each of these edges, which is 1 above it. Return their positions."""
        moves, features = self.moves, self.trees.feature[edges]
        sides = moves.program.variables(len(edges), whole=True)
        for j in np.unique(features).tolist():
            tie = self._tie_levels if moves.problem.schema.unordered[j] else self._tie_quantity
            tie(j, edges[features == j], sides[features == j].tolist())
        return sides

    def _tie_levels(self, j: int, edges: np.ndarray, sides: list[int]) -> None:
        moves, block = self.moves, self.moves.problem.schema.one_hots[j]
        for first, side in zip(self.trees.above[edges].astype(int), sides, strict=True):
            was = moves.start[block][first:].sum()
            row = -moves.shift[block][first:].sum(axis=0)
            moves.program.require(row, {side: 1}, least=was, most=was)

    def _tie_quantity(self, j: int, edges: np.ndarray, sides: list[int]) -> None:
        """The change lies between two staircases, with a stair for each edge that is passed."""
        program, start = self.moves.program, self.moves.offset[j]
        width = max(self.high[j] - self.low[j], LAST_DIGITS * abs(start))
        row = self.moves.change[j] / width
        low = (self.low[j] - start) / width
        high = (self.high[j] - start) / width
        down = (self.down[edges] - start) / width
        up = (self.up[edges] - start) / width
        if not self.moves.problem.request.room.discrete[j]:
            down, up = down - CLEARANCE * (down != 0), up + CLEARANCE * (up != 0)

        def stairs(heights: np.ndarray) -> dict[int, float]:
            return dict(zip(sides, -np.diff(heights), strict=True))

        program.require(row, stairs(np.append(low, up)), least=low)
        program.require(row, stairs(np.append(down, high)), most=down[0])
        if low < 0 < high:  # or else half a rise and half a fall would cancel, and cost nothing
            program.require(row.clip(min=0), stairs(np.append(0, up).clip(min=0)), least=0)
            program.require(
                row.clip(max=0), stairs(np.append(down, 0).clip(max=0)), most=min(down[0], 0)
            )
        for lower, upper in pairwise(sides):
            program.require(row[:0], {lower: 1, upper: -1}, least=0)
        if not self.moves.follows[j]:
            self.moves.landings[j] = (
                sides,
                np.append(-np.inf, self.up[edges]),
                np.append(self.down[edges], np.inf),
            )
