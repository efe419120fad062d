"""The one search behind `ordered` and `sampling`: recombine, vary and trim, while that pays."""

import torch
from torch import Tensor

from recourse_book.methods.search import sizes
from recourse_book.methods.search.archive import Archive
from recourse_book.methods.search.variation import vary
from recourse_book.problem.batch import SAFETY
from recourse_book.problem.thresholds import to_thresholds

TURNS = 8  # the most; an applicant's search ends sooner, once it runs out of patience
POINTS = 8  # amounts each way at which a feature is tried; the first turn tries three times as many
# The mixtures' rates of exchange run from the best that any rung offers down to this share of it.
LEAST_RATE = 0.003
SCATTER = 2.0  # each feature's own rate is off by up to this factor, so that mixtures differ
CHEAPER = 0.8  # a near miss is worth following up if it costs this share of the best advice
# What a change is cut to. The smallest shares undo an overshoot by many powers of ten. A
# whole number always loses a step, so 1 takes off just that.
SHARES = (0, 1e-4, 0.03, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99, 0.998, 1)
DEAREST = 6  # how many of a move's changes are tried in one round of trimming
MOST_TRIMS = 24


def refine(archive: Archive, slope: Tensor, *, rounds: int, samples: int, patience: int) -> None:
    """Improve on what the archive holds, until `patience` turns in a row gain nothing.

    `slope` hints at the helpful directions.
    """
    idle = torch.zeros(archive.problem.n, dtype=torch.long)
    around = torch.zeros_like(archive.best)
    for turn in range(TURNS):
        rows = (idle < patience).nonzero()[:, 0]
        if not len(rows):
            break
        part = archive.take(rows)
        before = part.standing
        hint = slope[rows, :, : part.m]
        points = POINTS if turn else 3 * POINTS
        near_miss = recombine(part, around[rows, :, : part.m], hint, points, 2 * samples)
        vary(part, hint, rounds=(rounds + turn) // TURNS, samples=samples)
        trim(part, 1)
        # The turns take it in turn to build on a cheaper near miss, and on the best so far.
        around[rows, :, : part.m] = part.best if turn % 2 else near_miss
        if turn:
            idle[rows] = torch.where(part.standing.beats(before), 0, idle[rows] + 1)
        archive.put(rows, part)
    trim(archive, MOST_TRIMS)


def recombine(archive: Archive, around: Tensor, slope: Tensor, points: int, mixes: int) -> Tensor:
    """Put each feature of one move on each of its rungs, and then mix the rungs that pay best.

    If gains in margin simply added up, good advice would give each feature the rung whose gain
    most exceeds its cost, at some rate of exchange. Return the most promising cheaper mixture.
    """
    problem, who = archive.problem, archive.who

    # Try each rung alone. `choices` is shaped (applicant, rung, rank).
    choices = torch.cat([0 * around, around, _rungs(archive, points)], dim=1)
    one = torch.eye(archive.m, dtype=torch.bool)
    tries = torch.where(one, choices[..., None], around[:, None]).flatten(1, 2)
    moves = problem.snap(archive.unsort(tries), who)
    # A rung is asked about once, although rounding may have made it several.
    ends = archive.sort(moves).view(*choices.shape, -1).diagonal(dim1=2, dim2=3)
    asked = torch.cat([torch.ones_like(one[0]).expand_as(around), ends.diff(dim=1) != 0], dim=1)
    margin = archive.margin_where(moves, asked.flatten(1)).view_as(choices)
    cost = problem.cost(moves, who).view_as(choices)
    cheapest = cost.where(margin > SAFETY, torch.inf).argmin(dim=1, keepdim=True)
    alone = torch.where(one, choices.gather(1, cheapest), around)

    # At each of many rates, let every feature take its most profitable rung.
    gain = margin - margin[:, :1]
    cost = cost - cost[:, :1]
    gain = gain.where(cost < archive.budget[..., None], -torch.inf)  # a leap that cannot pay
    rates = (gain / cost).nan_to_num(0, 0, 0).amax(dim=(1, 2), keepdim=True)
    rates = rates * LEAST_RATE ** archive.uniform(1, mixes)
    rates = rates * SCATTER ** (2 * archive.uniform(archive.m, mixes) - 1)
    profit, best = (gain[:, None] - rates[:, :, None] * cost[:, None]).max(dim=2)
    mixtures = choices.gather(1, best) * sizes.within_cap(archive, profit)
    offers = torch.cat([alone, around, mixtures], dim=1)
    if not archive.in_cone:
        archive.offer(offers)
    if problem.has_order:
        archive.offer(sizes.in_order(archive, offers, slope))

    # Of the mixtures that are clearly cheaper, the one nearest to approval is worth building on.
    moves = problem.snap(archive.unsort(mixtures), who)
    margin = archive.margin_where(moves, problem.cost(moves, who) < CHEAPER * archive.budget)
    return archive.sort(moves).take_along_dim(margin.argmax(dim=1)[:, None, None], dim=1)


def _rungs(archive: Archive, points: int) -> Tensor:
    """What each feature may try, shaped (applicant, any, rank), and filled up with 0.

    That is every level of an unordered category. For a number it is the trees' thresholds within
    the budget, or without trees `points` amounts each way, most of them small.
    """
    problem = archive.problem
    offset = archive.uniform(1, 1).item()  # so that each turn tries other amounts
    shares = ((torch.arange(points).double() + offset) / (points - 1)).clamp(max=1) ** 2
    shares = shares.repeat(2)[:, None]
    ways = torch.tensor([1.0, -1.0]).double().repeat_interleave(points)[:, None]
    affordable = archive.budget[..., None] / archive.weights
    amounts = ways * sizes.part_of(archive, sizes.room(archive, ways).minimum(affordable), shares)
    if problem.trees:
        own = archive.sort(
            to_thresholds(problem, problem.trees, archive.budget, 2 * points, offset)
        )
        # A cause may also carry its effects across their thresholds.
        amounts = torch.cat([own, amounts], dim=1) if problem.has_effects else own
    most = archive.high * archive.unordered
    levels = torch.arange(1.0, int(most.max()) + 1).double()[:, None]
    return torch.cat([amounts * ~archive.unordered, levels * (levels <= most)], dim=1)


def trim(archive: Archive, rounds: int) -> None:
    """Undo or shrink the best valid move's changes, one or all, until nothing more can go."""
    shares = torch.tensor(SHARES, dtype=torch.float64)[:, None]
    rows = archive.valid.any(dim=1).nonzero()[:, 0]
    for _ in range(rounds):
        if not len(rows):
            break
        part = archive.take(rows)
        best = part.best
        size, sign = sizes.split(part, best)
        dearest = (size * part.weights).argsort(dim=2, descending=True, stable=True)
        one = torch.arange(part.m) == dearest[:, 0, :DEAREST, None]
        which = torch.cat([torch.ones_like(one[:, :1]), one], dim=1)[:, :, None]
        less = (size * shares).minimum((size - part.step).clamp(min=0))
        cut = torch.where(which, less[:, None], size[:, None]).flatten(1, 2)
        cut = cut.cummin(dim=2).values if part.in_cone else cut
        part.offer(sizes.rounded(part, cut, sign, 0.5, upwards=False), along=False)
        archive.put(rows, part)
        rows = rows[(part.best != best).any(dim=2)[:, 0]]
