"""ROAR and PROBE: advice with room for a model that shifts, or for a person who is imprecise."""

from collections.abc import Callable
from functools import partial

import torch
from scipy.special import ndtri
from torch import Tensor
from torch.nn.functional import softplus
from torch.special import ndtr

from recourse_book.methods.descent import descend
from recourse_book.methods.options import Count, Positive, Share, UpTo100, Weight
from recourse_book.problem import Candidates, Point, Problem, Relaxed
from recourse_book.problem.batch import SAFETY

LEARNING_RATE = 0.05
# A descent overshoots or, once rounded, falls short. These multiples of its end are tried.
STRETCHES = torch.logspace(-1, 0.25, 101, dtype=torch.float64)
SHORT = "The model would approve some advice, but none was found with the room that was asked for."


def worst_margin(z: Tensor, x: Tensor, Δ: float) -> Tensor:
    """The least margin of a linear model whose intercept and weights may each shift by Δ."""
    return z - Δ * (x.abs().sum(dim=-1) + 1)


def roar_loss(at: Point, λ: Tensor, Δ: float) -> Tensor:
    """The cross-entropy under the worst model, plus λ × cost."""
    return softplus(-worst_margin(at.margin, at.inputs, Δ)) + λ * at.cost


def probe_loss(at: Point, λ: Tensor, s: float, target: float) -> Tensor:
    """Wachter's loss, plus any excess of the chance of failing, 1 − Φ(z ÷ s‖∇z‖), over a target."""
    failing = 1 - ndtr(at.margin / (s * at.slope.norm(dim=-1) + 1e-12))
    return (failing - target).relu() + softplus(-at.margin) + λ * at.cost


def roar(
    problem: Problem, *, shift: Weight = 0.1, trials: UpTo100 = 8, steps: Count = 100
) -> Candidates:
    """Minimise the worst cross-entropy of a linear model whose weights may shift, plus λ × cost.

    A model that is not linear is replaced by its tangent at the current point. The answer is the
    cheapest found that the worst model approves. Advice that falls short of that is not given.

    Args:
        problem: The applicants.
        shift: How far the intercept and each weight may move, for inputs scaled to [0, 1].
        trials: How many values of λ to try, from 1 down by thirds.
        steps: Steps of Adam for each.
    """

    def spare(z: Tensor, x: Tensor, slope: Tensor) -> Tensor:
        return worst_margin(z, x, shift)

    return _cheapest(problem, partial(roar_loss, Δ=shift), spare, trials, steps)


def probe(
    problem: Problem,
    *,
    noise: Positive = 0.1,
    invalidation: Share = 0.35,
    trials: UpTo100 = 8,
    steps: Count = 100,
) -> Candidates:
    """Minimise max(0, chance of failing under noise − target) + cross-entropy + λ × cost.

    That chance is estimated from the tangent, as 1 − Φ(f ÷ s‖∇f‖), with f the logit above the
    cut-off. The answer is the cheapest found that meets the target.

    Args:
        problem: The applicants.
        noise: s, the standard deviation of the error in every input, scaled to [0, 1].
        invalidation: The target.
        trials: As for `roar`.
        steps: As for `roar`.
    """

    def spare(z: Tensor, x: Tensor, slope: Tensor) -> Tensor:
        return z + ndtri(invalidation) * noise * slope.norm(dim=-1)

    loss = partial(probe_loss, s=noise, target=invalidation)
    return _cheapest(problem, loss, spare, trials, steps)


def _cheapest(
    problem: Problem,
    loss: Callable[..., Tensor],
    spare: Callable[[Tensor, Tensor, Tensor], Tensor],
    trials: int,
    steps: int,
) -> Candidates:
    """Descend for each λ, and keep the cheapest answer that has some margin to `spare`."""
    who = problem.everyone()
    box = Relaxed(problem, who, problem.low[who], problem.high[who])
    start = torch.zeros_like(box.low).expand(-1, trials, -1)
    loss = partial(loss, λ=3.0 ** -torch.arange(trials))
    last = descend(box, start, loss, steps=steps, learning_rate=LEARNING_RATE, adaptive=True)

    who = who[..., None]  # moves are now shaped (applicant, trial, stretch, feature)
    moves = problem.snap(box.lower(last)[:, :, None] * STRETCHES[:, None], who)
    states = problem.state(moves, who)
    logit, slope = problem.logit_and_slope(states)
    margin = logit - problem.threshold
    valid = (margin > SAFETY) & problem.allows(moves, who)
    enough = valid & (spare(margin, states, slope) > SAFETY)
    cost, stretch = problem.cost(moves, who).where(enough, torch.inf).min(dim=2)
    owner, trial = cost.isfinite().nonzero().T
    short = valid.any(dim=(1, 2)) & ~enough.any(dim=(1, 2))
    return Candidates(
        moves[owner, trial, stretch[owner, trial]],
        owner,
        trial=trial,
        priority=cost[owner, trial],
        causes=dict.fromkeys(short.nonzero()[:, 0].tolist(), SHORT),
    )
