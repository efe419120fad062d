"""A ReLU network's logit, as a function of a program's variables."""

import numpy as np

from recourse_book.methods.milp.moves import Moves
from recourse_book.methods.milp.program import NO_ROW, Program
from recourse_book.models.relu_stack import ReluStack

# A unit that swings further than this within one box would drown the solver's tolerances.
WIDEST_SWING = 1e3
SLACK = 1e-5  # added to a bound that a linear program found, for its own error


def too_wide(network: ReluStack, moves: Moves) -> int | None:
    """The feature in which the box must be cut before it can be solved, if any."""
    return moves.too_wide(network.layers[0][0].numpy() @ moves.shift, WIDEST_SWING)


def ceiling(network: ReluStack, moves: Moves) -> float:
    """What the logit cannot exceed in the box. It needs no solver, so any width will do.

    Each unit is held between two linear functions of the variables, with the constant last.
    """

    def span(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(end + rows[:, -1] for end in moves.program.span(rows[:, :-1]))

    lower = upper = np.column_stack([moves.shift, moves.start])
    for depth, (weight, bias) in enumerate(network.layers, start=1):
        plus, minus = weight.numpy().clip(min=0), weight.numpy().clip(max=0)
        lower, upper = plus @ lower + minus @ upper, plus @ upper + minus @ lower
        lower[:, -1] += bias.numpy()
        upper[:, -1] += bias.numpy()
        low, high = span(upper)
        if depth < len(network.layers):
            low, high = low.clip(max=0), high.clip(min=0)
            upper[:, -1] -= low
            upper *= (high / (high - low).clip(min=1e-300))[:, None]  # the chord of the ReLU
            lower *= (np.add(*span(lower)) > 0)[:, None]  # whichever of its two lines is nearer
    return float(high[0])


def encode(network: ReluStack, moves: Moves) -> tuple[np.ndarray, float]:
    """Add the units to the program. Return the logit's coefficients, and its constant."""
    program, rows, constants = moves.program, moves.shift, moves.start
    for depth, (weight, bias) in enumerate(network.layers, start=1):
        rows, constants = weight.numpy() @ rows, weight.numpy() @ constants + bias.numpy()
        if depth == len(network.layers):
            break
        bounds = [_bounds(program, *unit) for unit in zip(rows, constants, strict=True)]
        bent = {
            u: relu_unit(program, rows[u], constants[u], *b)
            for u, b in enumerate(bounds)
            if b[0] < 0 < b[1]
        }
        # A unit that is always on passes its input on, and one that is always off gives nothing.
        is_on = np.array([low >= 0 for low, _ in bounds])
        rows, constants = program.padded(rows) * is_on[:, None], constants * is_on
        rows[list(bent), list(bent.values())] = 1
    return rows[0], float(constants[0])


def _bounds(program: Program, row: np.ndarray, constant: float) -> tuple[float, float]:
    """Interval bounds, narrowed by two linear programs, which know the budget and the order."""
    ends = [float(end) + constant for end in program.span(row)]
    for side, sign in enumerate((1, -1)):
        if ends[0] < 0 < ends[1]:
            least = program.minimise(sign * row, relaxed=True).bound
            if np.isfinite(least):
                ends[side] = sign * (least - SLACK) + constant
    return ends[0], ends[1]


def relu_unit(program: Program, row: np.ndarray, constant: float, L: float, U: float) -> int:
    """Add y = max(s, 0), for an input s = row · variables + constant between L < 0 and U > 0."""
    L, U = min(L, -SLACK), max(U, SLACK)
    y = program.variable(U)  # y ≥ 0
    v = program.variable(whole=True)  # 1 if the unit is on
    program.require(-row, {y: 1}, least=constant)  # y ≥ s
    program.require(-row, {y: 1, v: -L}, most=constant - L)  # y ≤ s − L (1 − v)
    program.require(NO_ROW, {y: 1, v: -U}, most=0)  # y ≤ U v
    return y
