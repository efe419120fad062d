"""The algorithm as Wachter, Mittelstadt and Russell gave it."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from recourse_book.methods.descent import descend
from recourse_book.methods.mad import mad_weights
from recourse_book.methods.options import Count, Flag, Positive, Share, UpTo10000
from recourse_book.problem import Candidates, Point, Problem, Relaxed
from recourse_book.problem.cost import price
from recourse_book.util.validation import require_number

# Beyond this, Adam's squared gradients would overflow.
GREATEST_WEIGHT = 1e15


def original_loss(at: Point, λ: float, y: float, threshold: float) -> Tensor:
    """L(x′) = λ (h(x′) − y′)² + Σ |x′ⱼ − xⱼ| ÷ MADⱼ. The box measures its cost in MADs."""
    # By way of the logarithm, h keeps its slope where single precision rounds it to 1.
    h = logsigmoid(at.margin + threshold).exp()
    return λ * (h - y) ** 2 + at.cost


def wachter_original(
    problem: Problem,
    *,
    target: float | None = None,
    tolerance: Share = 0.05,
    restarts: UpTo10000 = 5,
    return_all: Flag = False,
    rounds: Count = 36,
    steps: Count = 40,
    first_weight: Positive = 10.0,
    growth: float = 2.0,
    learning_rate: Positive = 0.05,
) -> Candidates:
    """Minimise λ(h(x′) − y′)² + Σ |Δⱼ| ÷ MADⱼ, and raise λ until h(x′) is within ε of y′.

    In `Result.candidates`, `stage` is the round in which a restart ended.

    Args:
        problem: The applicants.
        target: y′, any probability above the confidence level. The default is a fifth of the way
            from that level to 1, which is 0.6.
        tolerance: ε. It holds on the rounded answer.
        restarts: Searches an applicant, each from a random point.
        return_all: Return every restart's distinct answer, nearest by MAD first, and not only the
            nearest.
        rounds: How many values of λ to try before giving up. A model that is very sure of a
            refusal has almost no slope there, and needs many.
        steps: Steps of Adam in a round.
        first_weight: λ in the first round.
        growth: What λ is multiplied by after each round.
        learning_rate: Adam's step size at the start of a round.
    """
    confidence = problem.confidence
    aim = confidence + (1 - confidence) / 5 if target is None else target
    if aim != 1:
        require_number("target", aim, confidence, 1)
    require_number("growth", growth, 1)

    def arrived(moves: Tensor, who: Tensor) -> Tensor:
        probability = (problem.margin(moves, who) + problem.threshold).sigmoid()
        return (probability > confidence + 1e-6) & ((probability - aim).abs() < tolerance * 0.999)

    weights = mad_weights(problem)
    who = torch.arange(problem.n).repeat_interleave(restarts)
    low, high = problem.low[who], problem.high[who]
    moves = problem.random_moves(who)
    answers = torch.zeros_like(moves)
    ended = torch.zeros_like(who)  # the round in which each restart arrived
    λ = min(first_weight, GREATEST_WEIGHT)
    for number in range(1, rounds + 1):
        going = (ended == 0).nonzero()[:, 0]
        if not len(going):
            break
        own = who[going]
        box = Relaxed(problem, own, low[going], high[going], weights)
        loss = partial(original_loss, λ=λ, y=aim, threshold=problem.threshold)
        start = box.lift(moves[going])
        last = descend(box, start, loss, steps=steps, learning_rate=learning_rate, adaptive=True)
        moves[going] = box.lower(last)
        answers[going] = problem.snap(moves[going], own)
        ended[going] = number * arrived(answers[going], own)

        # Where rounding spoilt an answer, pin the feature that it moved most. The others make up.
        spoilt = going[(ended[going] == 0) & arrived(moves[going], own)]
        j = (moves - answers)[spoilt].abs().argmax(dim=1)
        # A move that was rounded to nothing would only be tried again, so take its first step.
        first_step = problem.step.maximum(problem.gap)[who[spoilt], j] * moves[spoilt, j].sign()
        pinned = answers[spoilt, j].where(answers[spoilt, j] != 0, first_step)
        low[spoilt, j] = high[spoilt, j] = pinned.clamp(low[spoilt, j], high[spoilt, j])
        λ = min(λ * growth, GREATEST_WEIGHT)

    done = ended > 0
    return Candidates(
        answers[done],
        who[done],
        stage=ended[done],
        trial=torch.arange(restarts).repeat(problem.n)[done],
        priority=price(problem.sizes(answers[done]), weights[who[done]]),
        keep=restarts if return_all else 1,
        window=(aim - tolerance, aim + tolerance),
    )
