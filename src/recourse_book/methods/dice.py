"""DiCE: several counterfactuals at once, pushed apart by a determinant."""

from functools import partial
from typing import Literal

import torch
from torch import Tensor

from recourse_book.methods.descent import descend
from recourse_book.methods.mad import mad_weights
from recourse_book.methods.options import Count, Flag, Positive, UpTo100, Weight
from recourse_book.problem import Candidates, Point, Problem, Relaxed
from recourse_book.problem.batch import SAFETY

HINGE_MARGIN = 0.1  # μ: the hinge lets go once the margin is this large
RIDGE = 1e-4  # on K's diagonal, so that det K has a slope even where two answers coincide
STRETCHES = (1.0, 1.02, 1.05, 1.1, 1.2, 1.35, 1.6, 2.0, 3.0, 5.0, 10.0)
# Two answers that differ only in real numbers must be this far apart to count as distinct.
APART = 0.01
DRAWS = 256
REFILLS = 4


def dice_loss(at: Point, λ1: float, λ2: float) -> Tensor:
    """The loss of each applicant's k answers together."""
    k = at.margin.shape[1]
    hinge = (HINGE_MARGIN - at.margin).relu()
    K = 1 / (1 + at.apart()) + RIDGE * torch.eye(k)
    # det K is like a product of k − 1 distances. Above k = 4, a root keeps it from vanishing.
    det_K = (K.slogdet().logabsdet * 3 / max(k - 1, 3)).exp()
    return hinge.mean(dim=1) + λ1 * at.cost.mean(dim=1) - λ2 * det_K


def dice(
    problem: Problem,
    *,
    k: UpTo100 = 4,
    proximity_weight: Weight = 0.5,
    diversity_weight: Weight = 1.0,
    distance: Literal["range", "mad"] = "range",
    sparse: Flag = True,
    steps: Count = 150,
    learning_rate: Positive = 0.05,
) -> Candidates:
    """Minimise mean hinge + λ₁ · mean dist(cᵢ, x) − λ₂ · det K, with Kᵢⱼ = 1 ÷ (1 + dist(cᵢ, cⱼ)).

    The features to vary are those of `order`, and their ranges are the constraints' `bounds`.
    For k above 4, det K is raised to the power 3 ÷ (k − 1), so that its push does not fade.

    Args:
        problem: The applicants.
        k: How many distinct answers each should get, at most 100. Fewer may be found.
        proximity_weight: λ₁.
        diversity_weight: λ₂.
        distance: `range` measures a change as the cost does. `mad` also weighs it by the inverse
            of the feature's median absolute deviation, with the weights scaled to average 1.
        sparse: Afterwards, put features back while the answer stays valid.
        steps: Steps of Adam.
        learning_rate: Adam's first step size, which falls to 0.
    """
    weights = mad_weights(problem) if distance == "mad" else torch.ones_like(problem.weights)
    weights = weights / weights.mean(dim=1, keepdim=True)
    who = problem.everyone()
    box = Relaxed(problem, who, problem.low[who], problem.high[who], weights)
    start = box.lift(problem.snap(problem.random_moves(who.expand(-1, k)), who)) / 2
    loss = partial(dice_loss, λ1=proximity_weight, λ2=diversity_weight)
    last = descend(box, start, loss, steps=steps, learning_rate=learning_rate, adaptive=True)

    # From here on, moves are shaped (applicant, k, feature).
    moves = fill_up(problem, round_to_valid(box, last), weights)
    if sparse:
        moves = sparsify(problem, moves)
    trial = torch.arange(k).repeat(problem.n)
    return Candidates(moves.flatten(0, 1), who.repeat_interleave(k), trial=trial, keep=k)


def round_to_valid(box: Relaxed, points: Tensor) -> Tensor:
    """Round each answer, and stretch it by the least that makes it valid."""
    problem = box.problem
    moves = torch.stack([problem.snap(box.lower(points * s), box.who) for s in STRETCHES], dim=2)
    first = _is_valid(problem, moves, box.who[..., None]).int().argmax(dim=2)
    return moves.take_along_dim(first[..., None, None], dim=2)[:, :, 0]


def fill_up(problem: Problem, moves: Tensor, weights: Tensor) -> Tensor:
    """Replace each invalid or repeated answer by the nearest new one among random variations."""
    moves = moves.clone()
    k = moves.shape[1]
    for _ in range(REFILLS):
        wanting = _is_repeated(problem, moves) | ~_is_valid(problem, moves, problem.everyone())
        rows = wanting.any(dim=1).nonzero()[:, 0]
        if not len(rows):
            break
        who = rows[:, None]
        draws = max(DRAWS, 8 * k)
        # Reaching past the bounds gives their ends, and so the corners, a fair chance.
        anywhere = problem.random_moves(who.expand(-1, draws)) * (1.5 - problem.unordered / 2)
        redrawn = problem.uniform(*anywhere.shape) < problem.uniform(len(rows), draws, 1)
        pool = problem.snap(anywhere.where(redrawn, moves[rows][:, torch.arange(draws) % k]), who)
        distance = (problem.sizes(pool) * (weights * problem.weights)[who]).sum(dim=-1)
        distance[~_is_valid(problem, pool, who)] = torch.inf
        for i in range(k):
            distance[_alike(problem, pool, moves[rows, i, None], rows)[..., 0]] = torch.inf
        for i in range(k):
            nearest, choice = distance.min(dim=1)
            new = pool[torch.arange(len(rows)), choice]
            replaced = wanting[rows, i] & nearest.isfinite()
            moves[rows[replaced], i] = new[replaced]
            is_taken = _alike(problem, pool, new[:, None], rows)[..., 0] & replaced[:, None]
            distance[is_taken] = torch.inf
    # What is still a near copy of another is withdrawn: no change at all is never valid.
    return moves * ~_is_repeated(problem, moves)[..., None]


def sparsify(problem: Problem, moves: Tensor) -> Tensor:
    """Put features back, least useful first, while each answer stays valid and distinct."""
    who = problem.everyone()
    others = ~torch.eye(moves.shape[1], dtype=torch.bool)
    _, slope = problem.margin_and_slope(moves, who)
    turns = (slope * moves).masked_fill(moves == 0, torch.inf).argsort(dim=2, stable=True)
    for turn in turns[..., : int((moves != 0).sum(dim=2).max())].unbind(dim=2):
        trial = problem.snap(moves.scatter(2, turn[..., None], 0), who, along=False)
        clashes = (_alike(problem, trial, moves) & others).any(dim=2) | _is_repeated(problem, trial)
        better = _is_valid(problem, trial, who) & ~clashes
        better &= (trial != 0).sum(dim=2) < (moves != 0).sum(dim=2)
        moves = trial.where(better[..., None], moves)
    return moves


def _is_valid(problem: Problem, moves: Tensor, who: Tensor) -> Tensor:
    return (problem.margin(moves, who) > SAFETY) & problem.allows(moves, who)


def _is_repeated(problem: Problem, moves: Tensor) -> Tensor:
    return _alike(problem, moves, moves).tril(-1).any(dim=2)


def _alike(
    problem: Problem, these: Tensor, those: Tensor, rows: Tensor | slice = slice(None)
) -> Tensor:
    """For each pair, whether the two are in effect the same advice."""
    apart = (these[:, :, None] - those[:, None]).abs()
    unit = problem.step.where(problem.step > 0, APART * 2)[rows]
    return (apart @ (1 / unit[:, None, :, None]))[..., 0] < 0.5
