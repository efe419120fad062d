"""GRACE (Le, Wang and Lee, 2020): step to the boundary with a few features that differ."""

import numpy as np
import pandas as pd
import torch
from scipy.stats import entropy
from torch import Tensor

from recourse_book.methods.options import UpTo10000
from recourse_book.methods.search.archive import steady
from recourse_book.models.sample import training_sample
from recourse_book.problem import Candidates, Problem
from recourse_book.problem.batch import SAFETY
from recourse_book.util.validation import require_number

OVERSHOOT = 1.02  # the true boundary bends away from the straight one
BINS = 10


def grace(problem: Problem, *, redundancy: float = 0.5, steps: UpTo10000 = 30) -> Candidates:
    """For k = 1, 2, …, step to the linearised boundary with the k steepest features.

    The least k that is approved wins. Unlike the original, it ranks only what may move the way
    that helps, by slope for its cost. An order only says which features may move.

    Args:
        problem: The applicants.
        redundancy: A feature is skipped if its symmetrical uncertainty with one that was taken is
            this much or more. An action has no column in the table, and is never skipped.
        steps: The most steps for each k.
    """
    require_number("redundancy", redundancy, high=2)
    place = _places(problem, redundancy)
    # A row for each applicant and each k that they have features for.
    who, last = (torch.arange(problem.d) < place.isfinite().sum(dim=1, keepdim=True)).nonzero().T
    taken = place[who] <= last[:, None]
    going = torch.arange(len(who))
    aim = torch.zeros(len(who), problem.d, dtype=torch.float64)
    moves = aim.clone()
    for _ in range(steps):
        if not len(going):
            break
        own = who[going]
        margin, slope = map(steady, problem.margin_and_slope(moves[going], own))
        slope = slope * (taken[going] & _has_room(problem, aim[going], slope, own))
        way = slope / problem.weights[own] ** 2
        length = (OVERSHOOT * margin.abs() + 10 * SAFETY) / (slope * way).sum(dim=1)
        aim[going] += (length[:, None] * way).nan_to_num(0, 0, 0)
        aim[going] = aim[going].clamp(problem.low[own], problem.high[own])
        moves[going] = problem.snap(aim[going], own)
        going = going[~problem.passes(moves[going], own) & length.isfinite()]
    return Candidates(moves, who, stage=last + 1, priority=last)


def symmetrical_uncertainty(first: np.ndarray, second: np.ndarray) -> float:
    """What two columns tell of each other, from 0 to 1, with numbers cut into tenths."""
    a, b = (_binned(column) for column in (first, second))
    own = entropy(np.bincount(a)) + entropy(np.bincount(b))
    return float(2 - 2 * entropy(np.bincount(a * (b.max() + 1) + b)) / own) if own else 0.0


def _binned(column: np.ndarray) -> np.ndarray:
    if len(np.unique(column)) > BINS:
        column = np.ceil(pd.Series(column).rank(method="min", pct=True).to_numpy() * BINS)
    return np.unique(column, return_inverse=True)[1]


def _has_room(problem: Problem, moves: Tensor, slope: Tensor, who: Tensor) -> Tensor:
    return (slope > 0) & (moves < problem.high[who]) | (slope < 0) & (moves > problem.low[who])


def _places(problem: Problem, redundancy: float) -> Tensor:
    """Each feature's place among those that an applicant takes, from 0, or infinity."""
    who = torch.arange(problem.n)
    still = torch.zeros_like(problem.low)
    slope = steady(problem.margin_and_slope(still, who)[1])
    useful = _has_room(problem, still, slope, who)
    rows = training_sample(problem.model.data)[0]
    alike = torch.zeros(problem.d, problem.d, dtype=torch.bool)
    for j, k in torch.combinations(useful[:, : rows.shape[1]].any(dim=0).nonzero()[:, 0]):
        alike[j, k] = alike[k, j] = symmetrical_uncertainty(rows[:, j], rows[:, k]) >= redundancy
    place = torch.full_like(still, torch.inf)
    for j in (slope.abs() / problem.weights).argsort(dim=1, descending=True, stable=True).T:
        taken = place.isfinite()
        is_new = useful[who, j] & ~(alike[j] & taken).any(dim=1)
        place[who, j] = taken.sum(dim=1).double().where(is_new, torch.inf)
    return place
