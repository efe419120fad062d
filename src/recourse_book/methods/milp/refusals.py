"""Whether someone who does more than an answer asks can be refused."""

import math
import time
from itertools import product
from typing import Any

import numpy as np

from recourse_book.data.formulas import Formula
from recourse_book.methods.milp import network, trees
from recourse_book.methods.milp.box import Box
from recourse_book.methods.milp.moves import Moves
from recourse_book.methods.search.thresholds import trees_of
from recourse_book.problem import Problem
from recourse_book.problem.causal import Linear
from recourse_book.problem.check import check, is_allowed
from recourse_book.problem.effects import act, settle, to_moves

# For each changed column, the values that a box gives it, the nearest to the applicant's first.
Sides = dict[int, np.ndarray]
SAMPLES = 1024  # a box with no more points is tried whole
MOST_VALUES = 200_000  # on one side; with more steps than that, it is treated as real
SECONDS = 20  # for one proof
NEAR = 3e-4  # in logit: the solver's worst point counts only if it is no safer than this
# In logit, about 0.01 in probability. A proof about a copy that is further off says too little.
MOST_NOISE = 0.04


def obstacle(problem: Problem, i: int, moving: np.ndarray) -> str:
    """Why a program for these moves of applicant `i` would prove nothing, if there is a reason."""
    model, request, moving = problem.model, problem.request, moving.copy()
    if not model.has_threshold:
        return "The model's own decision is no cut-off on its probability, so nothing is proved."
    if model.noise > MOST_NOISE:
        return "The model's own rounding error is too large for a proof. Fit it in float64."
    for a, (moved, changes) in request.tables.items():
        moving[moved] |= moving[a] & changes[i].any(axis=0)
    rounded = np.zeros_like(moving)
    for effect, causes, function, applies, rounding in request.equations:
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


def further(problem: Problem, i: int, acted: np.ndarray, share: float = math.inf) -> Sides:
    """From each changed value on, as far as is allowed, or until it has gone this share further."""
    request, sides = problem.request, {}
    for j in np.flatnonzero(np.abs(acted - request.numbers[i]) > 0).tolist():
        change, step = acted[j] - request.numbers[i, j], request.step[i, j]
        way, end = (1, request.highest[i, j]) if change > 0 else (-1, request.lowest[i, j])
        span = min(way * (end - acted[j]), share * abs(change)) * ~problem.schema.unordered[j]
        if j in request.known_values:
            values = request.known_values[j][::way]
            values = values[np.abs(values - acted[j]) <= span + request.hair[i, j]]
        elif step and span / step <= MOST_VALUES:
            values = acted[j] + way * step * np.arange(math.floor(span / step + 1e-6) + 1)
        else:  # round numbers, of which there are a thousand or more, and the very end
            unit = 10.0 ** math.floor(math.log10(max(span / 1000, request.hair[i, j])))
            first = math.ceil(way * acted[j] / unit)
            values = way * unit * np.arange(first, (way * acted[j] + span) / unit - 1e-3)
            last = end if span == way * (end - acted[j]) else acted[j] + way * span
            values = np.append(values.round(max(-round(math.log10(unit)), 0)), last)
            values = acted[j] + np.fix((values - acted[j]) / step) * step if step else values
        values = values if request.continuous else problem.schema.features[j].rounded(values)
        sides[j] = np.append(acted[j], values[way * (values - acted[j]) > request.hair[i, j]])
    return sides


def refused_in(problem: Problem, i: int, sides: Sides) -> tuple[np.ndarray, bool]:
    """Some allowed points of a box that are refused, and whether finding none is a proof."""
    request, model = problem.request, problem.model
    refused = sampled(problem, i, sides)
    structure: Any = trees_of(problem) if model.reading else model.structure
    if len(refused) or structure is None:
        return refused, False
    counted = [len(v) == 1 or request.step[i, j] > 0 for j, v in sides.items()]
    if all(counted) and math.prod(map(len, sides.values())) <= SAMPLES:
        return refused, True

    ends = np.tile(request.numbers[i], (2, 1))
    ends[:, list(sides)] = np.array([values[[0, -1]] for values in sides.values()]).T
    changes = np.nan_to_num(ends - request.numbers[i])
    low, high = np.sort(to_moves(request, changes, np.full(2, i)), axis=0)
    if obstacle(problem, i, low < high):
        return refused, False
    encoding = trees if model.reading else network
    moves = Moves(Box(problem, i, problem.d**2, low, high), time.monotonic() + SECONDS)
    if encoding.too_wide(structure, moves) is not None:
        return refused, False
    logit, constant = encoding.encode(structure, moves)
    moves.program.require(logit, most=problem.threshold + NEAR - constant)
    values, _, finished = moves.program.minimise(logit)
    if values is not None:
        worst = act(request, moves.solution(values).numpy(), np.array([i]))
        refused = _refused(problem, i, np.clip(worst, *np.sort(ends, axis=0)))
    return refused, finished


def sampled(problem: Problem, i: int, sides: Sides) -> np.ndarray:
    """The refused points among all of a small box, or among random ones, many on its faces."""
    counts = np.array([len(values) for values in sides.values()])
    if math.prod(counts.tolist()) <= SAMPLES:
        places = np.array(list(product(*map(range, counts))))
    else:
        draws = np.random.default_rng(0).uniform(-0.2, 1.2, (SAMPLES, len(counts)))
        places = np.unique((draws * counts).astype(int).clip(0, counts - 1), axis=0)
    points = np.tile(problem.request.numbers[i], (len(places), 1))
    for (j, values), place in zip(sides.items(), places.T, strict=True):
        points[:, j] = values[place]
    return _refused(problem, i, points)


def _refused(problem: Problem, i: int, points: np.ndarray) -> np.ndarray:
    request, who = problem.request, np.full(len(points), i)
    failed = ~check(problem.model, request, points, who)[0]
    points, who = points[failed], who[failed]
    return points[is_allowed(request, points, settle(request, points, who), who)]
