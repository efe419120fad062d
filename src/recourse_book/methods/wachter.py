"""The three methods of Singh et al. They share a loss, and differ in what may move."""

from functools import partial
from typing import Literal

import torch
from torch import Tensor
from torch.nn.functional import softplus

from recourse_book.methods.descent import descend
from recourse_book.methods.options import Count, Positive, UpTo10000, Weight
from recourse_book.problem import Candidates, Point, Problem, Relaxed

Start = Literal["random", "applicant"]


def wachter_loss(at: Point, λ: float) -> Tensor:
    """L(δ) = −log h(x′) + λ Σ |δⱼ|, where −log h is the softplus of −z."""
    return softplus(-at.margin) + λ * at.cost


def wachter(
    problem: Problem,
    *,
    trials: UpTo10000 = 50,
    steps: Count = 100,
    distance_weight: Weight = 0.05,
    learning_rate: Positive = 0.01,
    start: Start = "random",
) -> Candidates:
    """Minimise BCE(h(x′), favourable) + λ‖x′ − x‖₁ by plain gradient descent.

    As `wachter` it moves every feature that is not frozen; as `wachter_m`, only those in the
    order. The defaults are the paper's.

    Args:
        problem: The applicants.
        trials: Descents an applicant, each from a start of its own.
        steps: Steps a descent.
        distance_weight: λ.
        learning_rate: The step size.
        start: `random` draws each movable feature uniformly from its range. `applicant` starts
            with no change; all trials would then be the same, so one is run.
    """
    everything = torch.ones(problem.n, 1, problem.d, dtype=torch.bool)
    return descend_stages(problem, everything, trials, steps, distance_weight, learning_rate, start)


def staged(
    problem: Problem,
    *,
    trials: UpTo10000 = 50,
    steps: Count = 100,
    distance_weight: Weight = 0.05,
    learning_rate: Positive = 0.01,
    start: Start = "random",
) -> Candidates:
    """Run `wachter` on the top K features of the order, for each K. It takes the same options.

    Of all valid candidates, the one with the fewest violations wins, then the cheapest. Without
    an order there is one stage, in which everything may move.
    """
    top = torch.ones(problem.n, 1, problem.d, dtype=torch.bool)
    if problem.has_order:
        K = torch.arange(1, problem.d + 1)[:, None]
        top = problem.rank[:, None] < K
        top &= top.sum(dim=2, keepdim=True) == K  # no stage beyond the size of M
    return descend_stages(problem, top, trials, steps, distance_weight, learning_rate, start)


def descend_stages(
    problem: Problem,
    masks: Tensor,
    trials: int,
    steps: int,
    distance_weight: float,
    learning_rate: float,
    start: Start,
) -> Candidates:
    """One descent for each applicant, stage and trial. `masks` is (applicant, stage, feature)."""
    # A row for each stage that an applicant has, and a column for each trial.
    who, stage = masks.any(dim=2).nonzero().T[..., None]
    allowed = masks[who, stage]
    first = torch.zeros_like(problem.low[who])
    if start == "random":
        first = problem.random_moves(who.expand(-1, trials)) * allowed

    box = Relaxed(problem, who, problem.low[who] * allowed, problem.high[who] * allowed)
    loss = partial(wachter_loss, λ=distance_weight)
    last = descend(box, box.lift(first), loss, steps=steps, learning_rate=learning_rate)
    moves = problem.snap(box.lower(last), who, allowed)

    who, stage, trial = torch.broadcast_tensors(who, stage + 1, torch.arange(moves.shape[1]))
    return Candidates(moves.flatten(0, 1), who.flatten(), stage.flatten(), trial.flatten())
