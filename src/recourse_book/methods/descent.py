"""The one gradient descent behind every method that minimises a loss."""

import torch
from torch import Tensor

from recourse_book.problem.relaxed import Loss, Relaxed
from recourse_book.util.adam import Adam


def descend(
    box: Relaxed,
    start: Tensor,
    loss: Loss,
    *,
    steps: int,
    learning_rate: float,
    adaptive: bool = False,
) -> Tensor:
    """Slope, step and clamp, from every starting point at once. Return the last points.

    Args:
        box: Where the points may go.
        start: Points in it, from `box.lift`.
        loss: A function of a `Point`, in torch. Its values are summed.
        steps: How many steps to take.
        learning_rate: The step size.
        adaptive: Use Adam with a falling rate, and let a feature come to rest at exactly no
            change. Otherwise the descent is plain, as in the paper.
    """
    ends = []
    for part, shifts in box.chunks(start):
        adam = Adam(shifts) if adaptive else None
        for step in range(steps):
            smooth, toll = part.slopes(loss, shifts)
            if adam:
                rate = learning_rate * (1 - step / steps)
                shifts = _resting_step(shifts, smooth, toll, adam, rate)
            else:
                shifts.sub_(smooth.addcmul_(toll, shifts.sign()), alpha=learning_rate)
            shifts = part.clamp(shifts)
        ends.append(shifts)
    return torch.cat(ends).double()


def _resting_step(shifts: Tensor, smooth: Tensor, toll: Tensor, adam: Adam, rate: float) -> Tensor:
    """An Adam step that stops at zero, and leaves it only if the slope outweighs the toll."""
    side = shifts.sign()
    at_rest = 1 - side.abs()
    gradient = smooth + side * toll - at_rest * smooth.clamp(-toll, toll)
    side -= at_rest * gradient.sign()
    stepped = shifts.sub(adam.direction(gradient), alpha=rate)
    return (stepped * side).relu() * side
