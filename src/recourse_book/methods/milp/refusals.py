"""Whether someone who does more than an answer asks can be refused."""

import math
import time
from typing import Any

import numpy as np
import torch
from scipy.special import expit

from recourse_book.methods.milp import network, trees
from recourse_book.methods.milp.box import Box
from recourse_book.methods.milp.effects import obstacle
from recourse_book.methods.milp.moves import Moves
from recourse_book.problem import Problem
from recourse_book.problem.check import check, is_allowed
from recourse_book.problem.moves import to_moves
from recourse_book.problem.plans import Plans

# For each changed column, the values that a box gives it, the nearest to the applicant's first.
Sides = dict[int, np.ndarray]
SAMPLES = 1024  # a box with no more points is tried whole
MOST_VALUES = 200_000  # on one side; with more steps than that, it is treated as real
CLOSE = 3e-5  # in probability: nearer than this to the cut-off, only the model itself may judge
SECONDS = 20  # for one proof
NEAR = 3e-4  # in logit: the solver's worst point counts only if it is no safer than this


def further(problem: Problem, i: int, acted: np.ndarray, share: float = math.inf) -> Sides:
    """From each changed value on, as far as is allowed, or until it has gone this share further."""
    request, room = problem.request, problem.request.room
    sides = {}
    for j in np.flatnonzero(np.abs(acted - request.before[i]) > 0).tolist():
        change = acted[j] - request.before[i, j]
        step, hair = room.step[i, j], room.hair[i, j]
        way, end = (1, room.highest[i, j]) if change > 0 else (-1, room.lowest[i, j])
        extra = max(share * abs(change), request.goal.extra_steps * step) if share else 0
        span = min(way * (end - acted[j]), extra) * ~problem.schema.unordered[j]
        if j in room.known_values:
            values = room.known_values[j][::way]
            values = values[np.abs(values - acted[j]) <= span + hair]
        elif step and span / step <= MOST_VALUES:
            values = acted[j] + way * step * np.arange(math.floor(span / step + 1e-6) + 1)
        else:  # round numbers, of which there are a thousand or more, and the very end
            unit = 10.0 ** math.floor(math.log10(max(span / 1000, hair)))
            first = math.ceil(way * acted[j] / unit)
            values = way * unit * np.arange(first, (way * acted[j] + span) / unit - 1e-3)
            last = end if span == way * (end - acted[j]) else acted[j] + way * span
            values = np.append(values.round(max(-round(math.log10(unit)), 0)), last)
            values = acted[j] + np.fix((values - acted[j]) / step) * step if step else values
        values = values if room.continuous else problem.schema.features[j].rounded(values)
        sides[j] = np.append(acted[j], values[way * (values - acted[j]) > hair])
    return sides


def refused_near(problem: Problem, i: int, acted: np.ndarray) -> np.ndarray:
    """Some refused points within the request's leeway of an answer, if there are any."""
    return refused_in(problem, i, further(problem, i, acted, problem.request.goal.leeway))[0]


def refused_in(problem: Problem, i: int, sides: Sides) -> tuple[np.ndarray, bool]:
    """Some allowed points of a box that are refused, and whether finding none is a proof."""
    request = problem.request
    refused = sampled(problem, i, sides)
    encoding = trees if problem.model.reading else network
    structure: Any = problem.trees if problem.model.reading else problem.model.structure
    if len(refused) or structure is None:
        return refused, False
    counted = [len(v) == 1 or request.room.step[i, j] > 0 for j, v in sides.items()]
    if all(counted) and math.prod(map(len, sides.values())) <= SAMPLES:
        return refused, True

    ends = np.tile(request.before[i], (2, 1))
    ends[:, list(sides)] = np.array([values[[0, -1]] for values in sides.values()]).T
    changes = np.nan_to_num(ends - request.before[i])
    low, high = np.sort(to_moves(request, changes, np.full(2, i)), axis=0)
    if obstacle(problem, i, low < high):
        return refused, False
    moves = Moves(Box(problem, i, problem.d**2, low, high), time.monotonic() + SECONDS)
    if encoding.too_wide(structure, moves) is not None:
        return refused, False
    logit, constant = encoding.encode(structure, moves)
    moves.program.require(logit, most=problem.threshold + NEAR - constant)
    values, _, finished = moves.program.minimise(logit)
    if values is not None:
        worst = problem.plans(moves.solution(values), torch.tensor(i)).acted
        refused = refused_among(problem, i, np.clip(worst, *np.sort(ends, axis=0)))
    return refused, finished


def sampled(problem: Problem, i: int, sides: Sides) -> np.ndarray:
    """The refused points among all of a small box, or among random ones, many on its faces."""
    counts = np.array([len(values) for values in sides.values()])
    if math.prod(counts.tolist()) <= SAMPLES:
        places = np.indices(counts.tolist()).reshape(len(counts), -1).T
    else:
        draws = np.random.default_rng(0).uniform(-0.2, 1.2, (SAMPLES, len(counts)))
        places = np.unique((draws * counts).astype(int).clip(0, counts - 1), axis=0)
    points = np.tile(problem.request.before[i], (len(places), 1))
    for (j, values), place in zip(sides.items(), places.T, strict=True):
        points[:, j] = values[place]
    return refused_among(problem, i, points)


def refused_among(problem: Problem, i: int, points: np.ndarray) -> np.ndarray:
    """Those of one applicant's points that are allowed, and refused."""
    plans = Plans(problem.request, np.full(len(points), i), points)
    ok = is_allowed(plans)
    margin = np.where(ok, 0, np.inf)
    if problem.trees and ok.any():  # our copy is far quicker, and sure but for close calls
        states = problem.schema.features_of(plans.after[ok])
        margin[ok] = problem.model.quick_logit(states, problem.continuous) - problem.threshold
    is_refused = margin < 0
    is_close = ~(np.abs(expit(problem.threshold + margin) - expit(problem.threshold)) > CLOSE)
    if (is_close & ok).any():
        is_refused[is_close & ok] = ~check(problem.model, plans[is_close & ok])[0]
    return plans.acted[is_refused]
