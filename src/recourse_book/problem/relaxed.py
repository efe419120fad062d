"""A problem as a descent sees it: a box of real numbers, with a margin and a cost."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple, Self

import torch
from torch import Tensor

from recourse_book.problem.batch import Problem

# Enough to pay for each call into torch, and few enough to stay in the processor's cache.
VALUES_AT_ONCE = 200_000


class Point(NamedTuple):
    """What a loss is a function of. Each has an entry for every point of a descent.

    Attributes:
        margin: z, the logit less that which advice must exceed.
        cost: The distance from the applicant, Σ weight × size.
        inputs: x′ as the network reads it, with all that follows from the move.
        shifts: The point itself.
        slope: ∇z in the inputs. It counts as constant, as it is between a network's bends.
        weights: What a unit of each shift counts for in `apart`.
    """

    margin: Tensor
    cost: Tensor
    inputs: Tensor
    shifts: Tensor
    slope: Tensor
    weights: Tensor

    def apart(self) -> Tensor:
        """The distance between each two points of a row, Σ weight × size."""
        places = self.shifts * self.weights
        return torch.cdist(places, places, p=1)


Loss = Callable[[Point], Tensor]


class Relaxed:
    """The moves from `low` to `high` of the applicants `who`, with nothing rounded.

    A point in it is a *shift* of the network's inputs, and then of the actions. Unlike a move, it
    can hold a mixture of categories. Points are shaped (row, any, input), or (row, input).

    Args:
        problem: The applicants.
        who: Each row's applicant, shaped (row, 1), or (row,).
        low: Each row's least move, such as `problem.low[who]`.
        high: Its greatest.
        weights: (n, d). How much each size counts in a distance, besides the applicant's weights.
    """

    def __init__(
        self, problem: Problem, who: Tensor, low: Tensor, high: Tensor, weights: Tensor | float = 1
    ) -> None:
        self.problem, self.who = problem, who
        self.origin = torch.nn.functional.pad(problem.inputs, (0, len(problem.schema.actions)))[who]
        self.low = self.lift(low * ~problem.unordered)
        self.high = self.lift(high * ~problem.unordered)
        self.weights = self._by_input(weights * torch.ones_like(problem.weights))
        self.prices = self._by_input(weights * problem.weights)
        self.blocks = self._open_categories(high) if high[..., problem.unordered].any() else None

    def _by_input(self, weights: Tensor) -> Tensor:
        """Weights for the shifts. A new category shifts two inputs, so each gets half."""
        schema = self.problem.schema
        weights = (weights / self.problem.stretch)[self.who]
        spread = torch.zeros_like(self.origin)
        spread[..., schema.slots] = weights[..., schema.quantities]
        for j, block in schema.one_hots.items():
            spread[..., block] = weights[..., j, None] / 2
        return spread

    def _open_categories(self, high: Tensor) -> Tensor:
        """Let a category become any mixture of real levels. Return which inputs share a block."""
        schema = self.problem.schema
        blocks = torch.zeros(schema.width, schema.width)
        for j, block in schema.one_hots.items():
            is_free = high[..., j, None] > 0
            own = self.origin[..., block]
            is_real = torch.zeros_like(own)
            is_real[..., list(schema.features[j].trained_levels)] = 1
            self.low[..., block] = -own * is_free
            self.high[..., block] = is_real * (1 - own) * is_free
            blocks[block, block] = 1
        return blocks

    def lift(self, moves: Tensor) -> Tensor:
        """Moves as points."""
        return self.problem.lift(moves, self.who)

    def lower(self, shifts: Tensor) -> Tensor:
        """Points as moves. A mixture of categories becomes its largest level."""
        return self.problem.lower(shifts, self.who)

    def chunks(self, shifts: Tensor) -> Iterator[tuple[Self, Tensor]]:
        """The box and these points, a few rows at a time, laid out for speed."""
        size = max(VALUES_AT_ONCE // shifts.shape[1:].numel(), 1)
        is_flat = len(self.prices.unique()) == 1  # one number is quicker than a tensor full of it
        for rows in torch.arange(len(shifts)).split(size):
            part, own = copy(self), shifts[rows]
            part.who = self.who[rows]
            part.weights = self.weights[rows].float()
            for name in ("origin", "low", "high", "prices"):
                setattr(part, name, _by_feature(getattr(self, name)[rows].expand_as(own)))
            if is_flat:
                part.prices = part.prices.amax()
            yield part, _by_feature(own)

    def slopes(self, loss: Loss, shifts: Tensor) -> tuple[Tensor, Tensor]:
        """The loss's gradient, as `smooth + toll × sign(shifts)`, where `toll` is the cost's part.

        Autograd differentiates the loss alone. The chain rule through the model is written out,
        which is quicker.
        """
        problem = self.problem
        inputs = self.origin + shifts
        if problem.has_effects:
            moves = self.lower(shifts)
            effects = problem.effects(moves, self.who, rounded=False)
            inputs += problem.lift(0 * moves, self.who, effects)
            inputs = inputs[..., : problem.inputs.shape[1]]  # the model does not read the actions
        logit, slope = problem.logit_and_slope(inputs)
        cost = shifts.abs().mul_(self.prices).sum(dim=-1)

        at = Point(logit - problem.threshold, cost, inputs, shifts.detach(), slope, self.weights)
        for term in (at.margin, at.cost, at.inputs, at.shifts):
            term.requires_grad_()
        with torch.enable_grad():
            loss(at).sum().backward()

        smooth = slope * _pull(at.margin)
        if at.inputs.grad is not None:
            smooth += at.inputs.grad
        if problem.has_effects:
            smooth = problem.pull_back(smooth, moves, self.who)
        if at.shifts.grad is not None:
            smooth += at.shifts.grad
        return smooth, self.prices * _pull(at.cost)

    def clamp(self, shifts: Tensor) -> Tensor:
        """Bring points back into the box. One's own category loses what the others gain."""
        shifts = shifts.clamp_(self.low, self.high)
        if self.blocks is None:
            return shifts
        own = self.origin * self.blocks.diagonal()
        others = shifts * (1 - own)
        gained = others @ self.blocks
        return (others - own * gained) / gained.clamp(min=1)


def _pull(term: Tensor) -> Tensor | float:
    """How hard the loss pulls on one of its terms."""
    return 0.0 if term.grad is None else term.grad[..., None]


def _by_feature(values: Tensor) -> Tensor:
    """A single-precision copy with each feature's values adjacent in memory, as the model likes."""
    laid_out = torch.empty(values.movedim(-1, 0).shape, dtype=torch.float32).movedim(0, -1)
    return laid_out.copy_(values)
