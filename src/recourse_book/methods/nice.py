"""NICE (Brughmans, Leyman and Martens, 2024): copy values from the nearest approved person."""

import numpy as np
import torch
from torch import Tensor

from recourse_book.methods.options import Count
from recourse_book.problem import Candidates, Problem

AT_ONCE = 25  # neighbours tried together; the first few are usually enough


def nice(problem: Problem, *, neighbours: Count = 250) -> Candidates:
    """Copy a rightly approved training row's values, the most helpful first, until approval.

    Unlike the original, it copies the nearest value that the applicant is allowed, so it takes
    the nearest row whose copy is still approved. An order only says which features may move.

    Args:
        problem: The applicants.
        neighbours: How many of the nearest rows to try.
    """
    target, who = _nearest_approved(problem, neighbours)
    moves = torch.zeros_like(target)
    copied = torch.zeros_like(target, dtype=torch.bool)
    going = torch.arange(len(who))
    while len(going):
        own = who[going]
        left = (target[going] != 0) & ~copied[going]
        row, j = left.nonzero().T
        with_one_more = copied[going][row].scatter(1, j[:, None], True)
        tried = problem.snap(target[going][row] * with_one_more, own[row])
        gain = torch.full(left.shape, -torch.inf, dtype=target.dtype)
        gain[row, j] = problem.margin(tried, own[row]).to(gain)
        copied[going, gain.argmax(dim=1)] = True
        moves[going] = problem.snap(target[going] * copied[going], own)
        going = going[~problem.passes(moves[going], own) & (left.sum(dim=1) > 1)]
    return Candidates(moves, who)


def _nearest_approved(problem: Problem, neighbours: int) -> tuple[Tensor, Tensor]:
    """For those who have such a neighbour: the move that copies all that they may, and `who`."""
    data, schema = problem.model.data, problem.schema.table
    rows = schema.to_numbers(data.train[data.labels.loc[data.train.index]])
    rows = rows[problem.model.approves_numbers(rows)]
    copyable = np.where(schema.holds_code(rows) & (not problem.continuous), np.nan, rows)
    by_distance = (problem.distances(i, rows).argsort(kind="stable") for i in range(problem.n))
    nearest = np.array([own[:neighbours].copy() for own in by_distance])
    targets = torch.zeros_like(problem.low)
    found = torch.zeros(problem.n, dtype=torch.bool)
    for first in range(0, nearest.shape[1], AT_ONCE):
        who = (~found).nonzero()[:, 0]
        if not len(who):
            break
        some = nearest[who.numpy(), first : first + AT_ONCE]
        own = who.repeat_interleave(some.shape[1])
        allowed = problem.snap(problem.moves_towards(copyable[some.ravel()], own), own)
        found[who], best = problem.passes(allowed, own).view(some.shape).max(dim=1)
        targets[who] = allowed.view(*some.shape, -1)[torch.arange(len(who)), best]
    return targets[found], found.nonzero()[:, 0]
