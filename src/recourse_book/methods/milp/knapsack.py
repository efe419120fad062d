"""A scorecard needs no solver where features move apart: one bin a feature is a knapsack problem.

Rules and the cap on changes are left out. That can only make advice cheaper, so an answer that
passes the one check is the optimum, and any other applicant goes on to the full program.
"""

import numpy as np
import torch
from torch import Tensor

from recourse_book.methods.milp.effects import obstacle
from recourse_book.methods.milp.proof import MARGINS
from recourse_book.methods.milp.trees import as_logit
from recourse_book.models.trees import Trees
from recourse_book.problem import Problem
from recourse_book.problem.thresholds import move_to

MOST_PLANS = 1_000_000  # partial plans at once: beyond that, the solver is left to it


def settle_by_bins(problem: Problem, trees: Trees) -> dict[int, Tensor]:
    """For each applicant who is settled: the cheapest move as one row, or no row if none exists."""
    if problem.has_order or problem.has_effects or problem.request.goal.leeway:
        return {}
    if obstacle(problem, 0, np.zeros(problem.d, dtype=bool)):  # then it is the model's, for all
        return {}
    moves, ends = _to_each_bin(problem, trees)
    rate, constant = as_logit(trees, problem)
    points = rate * trees.points(ends)  # the first option of a feature is to stay put
    needs = problem.threshold - constant - points[:, 0].sum(axis=1)[:, None] + MARGINS
    costs = (problem.sizes(moves) * problem.weights[:, None]).numpy()
    nothing = moves[:0, 0]
    settled: dict[int, Tensor] = {}
    offers, who = [nothing], []
    for i in np.flatnonzero(~problem.gap.numpy().any(axis=1)).tolist():
        plans = _cheapest(costs[i], points[i] - points[i, 0], needs[i])
        if plans is not None:
            offers.append(moves[i].gather(0, torch.from_numpy(plans)))
            who += [i] * len(plans)
            if not len(plans):
                settled[i] = nothing
    offered = torch.cat(offers)
    for k in problem.passes(offered, torch.tensor(who, dtype=torch.long)).nonzero()[:, 0].tolist():
        settled.setdefault(who[k], offered[k, None])
    return settled


def _to_each_bin(problem: Problem, trees: Trees) -> tuple[Tensor, np.ndarray]:
    """The least move into each bin, and where it ends, shaped (applicant, option, feature)."""
    request = problem.request
    who = problem.everyone().numpy()
    # By feature: the moves, and the least and the greatest value at which each counts as ending.
    found: dict[int, tuple[np.ndarray, np.ndarray | float, np.ndarray | float]] = {}
    least, low, high = (part.numpy() for part in (problem.least, problem.low, problem.high))
    for j in np.unique(trees.feature).tolist():
        below, above = trees.below[trees.feature == j], trees.above[trees.feature == j]
        if j in problem.options:
            found[j] = problem.options[j].numpy(), -np.inf, np.inf
        elif problem.schema.unordered[j]:
            found[j] = np.arange(high[:, j].max() + 1) * (high[who, j] > 0), -np.inf, np.inf
        else:
            rises = request.before[who, j] < above
            up = move_to(problem, who, j, above, 1).clip(min=least[who])
            down = move_to(problem, who, j, below, -1).clip(max=-least[who])
            own = np.where(rises, up, down)
            fits = np.isclose(own, own.clip(low[who, j], high[who, j]), atol=0)
            # A move counts as crossing its edge. If rounding leaves it short, the check says so.
            sides = np.where(fits & rises, above, -np.inf), np.where(fits & ~rises, below, np.inf)
            found[j] = np.where(fits, own, 0), *sides
    most = max((own.shape[1] for own, *_ in found.values()), default=0)
    moves = np.zeros((problem.n, 1 + most, problem.d))
    floor, ceiling = moves - np.inf, moves + np.inf
    for j, parts in found.items():
        for whole, part in zip((moves, floor, ceiling), parts, strict=True):
            whole[:, 1 : 1 + parts[0].shape[1], j] = part
    ends = problem.plans(torch.from_numpy(moves), problem.everyone()).acted
    return torch.from_numpy(moves), ends.reshape(moves.shape).clip(floor, ceiling)


def _cheapest(costs: np.ndarray, gains: np.ndarray, needs: np.ndarray) -> np.ndarray | None:
    """For each need that can be met, the cheapest option a feature. None if there are too many.

    Features are added in turn, and a plan is kept only if every cheaper one gains less.
    """
    turns = np.argsort(-gains.max(axis=0), kind="stable")
    cost, gain, plans = np.zeros(1), np.zeros(1), np.zeros((1, len(turns)), dtype=int)
    for k, j in enumerate(turns):
        options = _front(costs[:, j], gains[:, j])
        if len(cost) * len(options) > MOST_PLANS:
            return None
        cost = np.add.outer(costs[options, j], cost).ravel()
        gain = np.add.outer(gains[options, j], gain).ravel().clip(max=needs.max())
        kept = _front(cost, gain)
        kept = kept[gain[kept] + gains[:, turns[k + 1 :]].max(axis=0).sum() >= needs.min()]
        option, earlier = np.divmod(kept, max(len(plans), 1))
        cost, gain, plans = cost[kept], gain[kept], plans[earlier]
        plans[:, j] = options[option]
    firsts = np.unique(np.searchsorted(gain, needs))
    return np.asarray(plans[firsts[firsts < len(gain)]])


def _front(cost: np.ndarray, gain: np.ndarray) -> np.ndarray:
    """In order of cost, the entries that gain more than all before them."""
    order = np.argsort(cost, kind="stable")
    best = np.maximum.accumulate(gain[order])
    return order[np.diff(best, prepend=-np.inf) > 0]
