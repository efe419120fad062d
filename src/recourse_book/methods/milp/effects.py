"""What follows from a move, and its rounding, as functions of a program's variables."""

import math
from itertools import pairwise

import numpy as np
import torch

from recourse_book.data.formulas import Formula
from recourse_book.data.rounding import Rounding
from recourse_book.methods.milp.box import Box
from recourse_book.methods.milp.program import MOST_STEPS, NO_ROW, Program
from recourse_book.problem import Problem
from recourse_book.problem.causal import Linear

# A program has no strict inequality, so the side that loses a tie in rounding starts this far off.
TIE = 1e-5
Affine = tuple[np.ndarray, float]
# In logit, about 0.01 in probability. A proof about a copy that is further off says too little.
MOST_NOISE = 0.04


def obstacle(problem: Problem, i: int, moving: np.ndarray) -> str:
    """Why a program for these moves of applicant `i` would prove nothing, if there is a reason."""
    model, request = problem.model, problem.request
    moving = moving.copy()
    if not model.has_threshold:
        return "The model's own decision is no cut-off on its probability, so nothing is proved."
    if model.noise > MOST_NOISE:
        return "The model's own rounding error is too large for a proof. Fit it in float64."
    for a, (moved, changes) in request.effects.tables.items():
        moving[moved] |= moving[a] & changes[i].any(axis=0)
    rounded = np.zeros_like(moving)
    for effect, causes, function, applies, rounding in request.effects.equations:
        if applies[i] and moving[causes].any():
            names = [problem.schema.names[j] for j in np.flatnonzero(moving)]
            is_linear = isinstance(function, Formula | Linear) and function.is_linear_in(names)
            if not is_linear or rounded[causes].any():
                return (
                    f"{problem.schema.names[effect]!r} is not linear in what may change, so "
                    f"nothing is proved. Freeze one of {[problem.schema.names[j] for j in causes]}."
                )
            moving[effect] = True
            rounded[effect] = rounding is not None
    return ""


def add_effects(
    box: Box, program: Program, move: np.ndarray, base: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What follows from `box.origin + move @ variables`, where each variable starts from `base`.

    That is a row and a constant for each feature, and a row for each of the network's inputs with
    what follows for unordered categories.
    """
    problem, request = box.problem, box.problem.request
    who = torch.tensor(box.i)
    ends = problem.effects(
        torch.from_numpy(np.stack([base.T, (base + move).T])), who, rounded=False
    )
    constants = problem.effects(torch.from_numpy(box.origin[None]), who, rounded=False).numpy()[0]
    levels = problem.lift(0 * ends, who, ends * problem.unordered).diff(dim=0)[0].numpy().T
    smooth = ends.diff(dim=0)[0].numpy()
    smooth[np.abs(smooth) < 1e-9 * request.room.hair[box.i]] = 0
    rows = list(smooth.T)
    follows = smooth.any(axis=0) | (constants != 0)
    stored = {
        equation.effect: (
            equation.rounding,
            equation.function(*request.before[box.i, equation.causes]),
        )
        for equation in request.effects.equations
        if equation.rounding and equation.applies[box.i]
    }
    for j in np.flatnonzero(follows & ~problem.schema.unordered).tolist():
        now, scale = request.before[box.i, j], request.prices.scale[box.i, j]
        is_whole = request.room.discrete[j]
        if j in stored:
            rows[j], constants[j] = _as_stored(program, (rows[j], constants[j]), *stored[j])
        elif is_whole:
            rows[j], constants[j] = _rounded(program, rows[j], constants[j])
        action, acted = move[j] * scale, now + box.origin[j] * scale
        end = program.padded(rows[j]) + program.padded(action), constants[j] + acted
        values = request.values_of(j)
        if len(values):
            end = _nearest(program, end, np.union1d(values, now), is_whole)
            rows[j], constants[j] = end[0] - program.padded(action), end[1] - acted
        for code in request.schema.features[j].special_codes if is_whole else ():
            low, high = np.add(program.span(end[0]), end[1])
            if low - 1 < code < high + 1:
                _side(program, end, code - 1, code + 1)
    return np.array([program.padded(row) for row in rows]), constants, levels


def _as_stored(program: Program, effect: Affine, rounding: Rounding, formula: np.ndarray) -> Affine:
    """The effect on a derived column that is stored rounded, where its `formula` starts so."""
    row, constant = effect
    start = (float(formula) + constant) / rounding.unit + rounding.shift + 2 * TIE * rounding.ties
    row, units = _rounded(program, row / rounding.unit, start)
    return row * rounding.unit, units * rounding.unit - float(rounding(formula))


def _rounded(program: Program, row: np.ndarray, constant: float) -> Affine:
    """The same, give or take a half, such that it is whole. A half goes to the even number."""
    terms = np.append(row, constant)
    if program.whole[np.flatnonzero(row)].all() and np.allclose(terms, terms.round(), 0, 1e-12):
        return row, constant
    # Add a variable from 0 to 1, less a half, and require the sum to be 2 × pairs + odd.
    row = np.append(program.padded(row), 1)
    constant -= 0.5
    error = program.variable()
    low, high = np.add(program.span(row), constant)
    if high - low <= MOST_STEPS:
        even = 2 * math.floor(low / 2)
        pairs, odd = (program.variable(top, whole=True) for top in ((high - even) // 2 + 1, 1))
        program.require(row, {pairs: -2, odd: -1}, least=even - constant, most=even - constant)
        program.require(NO_ROW, {error: 1, odd: -TIE}, least=0)
        program.require(NO_ROW, {error: 1, odd: TIE}, most=1)
    return row, constant


def _nearest(program: Program, end: Affine, values: np.ndarray, is_whole: bool) -> Affine:
    """The nearest of the values, or the lower of two: a staircase, with a binary a stair."""
    first = len(program.top)
    for below, above in pairwise(values):
        edge = (below + above) / 2
        _side(program, end, edge, edge + (0.5 if is_whole else TIE * (above - below)))
    return np.append(np.zeros(first), np.diff(values)), values[0]


def _side(program: Program, end: Affine, below: float, above: float) -> None:
    """Add a binary that is 0 if `end` is at most `below`, and 1 if it is at least `above`."""
    row, constant = end
    side = program.variable(whole=True)
    width = np.abs(np.add(program.span(row), constant) - below).max() + above - below
    least, most = (above - constant) / width - 1, (below - constant) / width
    program.require(row / width, {side: -1}, least=least, most=most)
