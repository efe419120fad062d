"""The best moves that a search has seen, for each number of violations."""

import math
from functools import cached_property
from itertools import count
from typing import NamedTuple, Self

import torch
from torch import Tensor

from recourse_book.problem import Problem
from recourse_book.problem.batch import SAFETY
from recourse_book.problem.cost import count_violations, price

# Up to this many violations, each count has a shelf of its own. Beyond it, they share.
OWN_SHELVES = 24


GAIN = 1e-3  # the least share of the cost, or the least logit, that counts as a gain


class Standing(NamedTuple):
    """How each applicant's search stands: their best advice, or else their nearest miss."""

    violations: Tensor
    cost: Tensor
    margin: Tensor

    def beats(self, earlier: "Standing") -> Tensor:
        """Whether it is better, by enough to go on for."""
        is_cheaper = self.cost < earlier.cost * math.exp(-GAIN)
        return (
            (self.violations < earlier.violations)
            | is_cheaper
            | (self.margin > earlier.margin + GAIN)
        )


class Archive:
    """A shelf for each number of violations, with the move that is best so far.

    A valid move beats an invalid one. Of two valid moves the cheaper is better, and of two
    invalid ones, the one nearer the boundary. `merit` ranks them so: it is the margin of an invalid
    move, which is negative, and positive for a valid one.

    Moves are shaped (applicant, any, rank): `sort` puts the most preferred feature first, and fills
    a shorter order up with features that cannot move. The problem's `weights`, `step`, `gap`,
    `stretch` and `high` are kept in that form, with the room to move `up` and `down`. Advice must
    not depend on who else is in the batch, so every applicant gets the same random draws, and
    nothing may depend on `m`, the length of the longest order.
    """

    def __init__(self, problem: Problem, *, strict: bool) -> None:
        self.problem = problem
        self.who = problem.everyone()
        self.strict = strict
        self.in_cone = strict and problem.has_order
        key = problem.rank if problem.has_order else (problem.low == problem.high) * problem.d
        self.length = (key < problem.d).sum(dim=1).reshape(-1, 1, 1)
        self.m = max(int(self.length.max()), 1)
        self.columns = key.argsort(dim=1, stable=True)[:, None, : self.m]
        self.unordered = problem.unordered[self.columns]
        self.weights = self.sort(problem.weights)
        self.step = self.sort(problem.step)
        self.gap = self.sort(problem.gap)
        self.stretch = self.sort(problem.stretch)
        self.high = self.sort(problem.high)
        self.up = self.sort(problem.sizes(problem.high))
        self.down = self.sort(problem.sizes(problem.low))

        self.most_violations = 0 if strict or not problem.has_order else math.comb(self.m, 2)
        shelves = int(_shelf(torch.tensor(self.most_violations))) + 1
        self.signed = torch.zeros(problem.n, shelves, self.m, dtype=torch.float64)
        self.merit = torch.full(self.signed.shape[:2], -math.inf, dtype=torch.float64)
        self.draws = count()

    def sort(self, by_feature: Tensor) -> Tensor:
        """From the features' own order to the applicant's. A problem's (n, d) limits will do."""
        by_feature = by_feature[:, None] if by_feature.dim() == 2 else by_feature
        return by_feature.gather(2, self.columns.expand(-1, by_feature.shape[1], -1))

    def unsort(self, by_rank: Tensor) -> Tensor:
        """The inverse of `sort`."""
        moves = by_rank.new_zeros(*by_rank.shape[:2], self.problem.d)
        return moves.scatter_(2, self.columns.expand_as(by_rank), by_rank)

    def uniform(self, kinds: int, samples: int) -> Tensor:
        """Draws from [0, 1), shaped (1, samples, kinds). More kinds leave the first as they are."""
        seed = (self.problem.generator.initial_seed() + 7919 * next(self.draws)) % 2**64
        generator = torch.Generator().manual_seed(seed)
        return torch.rand(kinds, samples, generator=generator, dtype=torch.float64).T[None]

    def sizes(self, signed: Tensor) -> Tensor:
        """The size of each move, where a new category counts 1."""
        if not self.problem.schema.one_hots:
            return signed.abs()
        return torch.where(self.unordered, signed.sign(), signed.abs())

    def cost(self, signed: Tensor) -> Tensor:
        return price(self.sizes(signed), self.weights)

    def violations(self, signed: Tensor) -> Tensor:
        if not self.problem.has_order:
            return torch.zeros(signed.shape[:2], dtype=torch.long)
        hair = self.sort(self.problem.hair)
        return torch.from_numpy(count_violations(self.sizes(signed).numpy(), hair.numpy()))

    @property
    def valid(self) -> Tensor:
        return self.merit > 0

    @property
    def best(self) -> Tensor:
        """Each applicant's best move, shaped (applicant, 1, rank)."""
        return self.signed.take_along_dim(self.merit.argmax(dim=1)[:, None, None], dim=1)

    @property
    def standing(self) -> Standing:
        best, merit = self.best, self.merit.amax(dim=1)
        return Standing(
            violations=self.violations(best)[:, 0].where(merit > 0, math.inf),
            cost=self.cost(best)[:, 0].where(merit > 0, math.inf),
            margin=merit.clamp(max=0),
        )

    @property
    def budget(self) -> Tensor:
        """The cost of each applicant's best advice with no violation, or infinity."""
        return self.cost(self.signed[:, :1]).where(self.valid[:, :1], math.inf)

    @cached_property
    def best_levels(self) -> tuple[Tensor, Tensor]:
        """For each unordered category, the level that helps most alone, and its gain in margin."""
        problem = self.problem
        level = torch.ones_like(problem.low)
        gain = torch.zeros_like(problem.low)
        for j in problem.schema.one_hots:
            levels = int(problem.high[:, j].max())
            if levels:
                moves = level.new_zeros(problem.n, levels + 1, problem.d)
                moves[..., j] = torch.arange(levels + 1)
                moves = problem.snap(moves, self.who)
                margin = steady(problem.margin(moves, self.who))
                gains = (margin - margin[:, :1]).masked_fill(moves[..., j] == 0, -torch.inf)
                most, best = gains.max(dim=1)
                level[:, j] = best.clamp(min=1)
                gain[:, j] = most.nan_to_num(neginf=0)
        return self.sort(level), self.sort(gain)

    def margin_where(self, moves: Tensor, asked: Tensor) -> Tensor:
        """The margin of some snapped moves, in the features' own order, and −∞ for the rest."""
        margin = self.problem.margin(moves[asked], self.who.expand_as(asked)[asked])
        margin = steady(margin).nan_to_num(-math.inf, neginf=-math.inf)
        return moves.new_full(asked.shape, -math.inf).masked_scatter_(asked, margin)

    def offer(self, signed: Tensor, *, along: bool = True) -> None:
        """Judge moves, and shelve those that are better. `along` is as for `Problem.snap`."""
        problem = self.problem
        # A grid far finer than any real change absorbs the last bits, as `steady` does.
        grid = 2.0 ** (problem.least.log2().floor() - 10)[:, None, None]
        signed = (signed / grid).abs_().sub_(0.1).ceil_().mul_(grid).copysign_(signed)
        moves = problem.snap(self.unsort(signed), self.who, along=along)
        signed = self.sort(moves)

        # The model is asked only about allowed moves that would win their shelf if they were valid.
        violations = self.violations(signed)
        worth = _merit_if_valid(violations, self.cost(signed))
        shelf = _shelf(violations).clamp(max=self.merit.shape[1] - 1)
        could_win = (violations <= self.most_violations) & (worth > self.merit.gather(1, shelf))
        who = self.who.expand_as(could_win)[could_win]
        asked = could_win.masked_scatter(could_win, problem.allows(moves[could_win], who))
        margin = self.margin_where(moves, asked) - SAFETY
        merit = torch.where(margin > 0, worth, margin)

        best = self.merit.scatter_reduce(1, shelf, merit, "amax")
        # A tie goes to the newcomer, so that the search can drift across a plateau.
        wins = (merit == best.gather(1, shelf)) & merit.isfinite()
        number = torch.where(wins, torch.arange(merit.shape[1]), -1)
        winner = torch.full(best.shape, -1).scatter_reduce(1, shelf, number, "amax")[..., None]
        newcomer = signed.gather(1, winner.clamp(min=0).expand(-1, -1, self.m))
        self.signed = torch.where(winner >= 0, newcomer, self.signed)
        self.merit = best

    def draw(self, samples: int) -> tuple[Tensor, Tensor]:
        """Moves worth varying, and whether each is valid.

        Half the draws go to the best move. The rest go to near misses with fewer violations.
        """
        record = self.merit.cummax(dim=1).values
        rising = torch.nn.functional.pad(record[:, 1:] > record[:, :-1], (1, 0), value=True)
        closeness = rising * (rising.cumsum(dim=1) + 1.0)
        weight = closeness / closeness.sum(dim=1, keepdim=True)
        weight[torch.arange(len(weight)), self.merit.argmax(dim=1)] += 1
        draws = 2 * self.uniform(1, samples)[..., 0].expand(len(weight), -1).contiguous()
        chosen = torch.searchsorted(weight.cumsum(dim=1), draws).clamp(max=weight.shape[1] - 1)
        parents = self.signed.gather(1, chosen[..., None].expand(-1, -1, self.m))
        return parents, self.valid.gather(1, chosen)[..., None]

    def take(self, rows: Tensor) -> Self:
        """The archive of some applicants, to search further and then `put` back."""
        part = type(self)(self.problem.take(rows), strict=self.strict)
        shelves = part.merit.shape[1]
        part.signed = self.signed[rows, :shelves, : part.m]
        part.merit = self.merit[rows, :shelves]
        part.draws = self.draws
        return part

    def put(self, rows: Tensor, part: Self) -> None:
        shelves = part.merit.shape[1]
        self.signed[rows, :shelves, : part.m] = part.signed
        self.merit[rows, :shelves] = part.merit

    def answers(self) -> tuple[Tensor, Tensor]:
        """The valid moves, in the features' own order, and whose they are."""
        return self.unsort(self.signed)[self.valid], self.who.expand_as(self.merit)[self.valid]


def steady(values: Tensor) -> Tensor:
    """Without the last bits, which a sum or a matrix product gives differently in other company."""
    return (values * 2.0**32).round_().div_(2.0**32)


def _merit_if_valid(violations: Tensor, cost: Tensor) -> Tensor:
    """A positive number that falls with the violations, and among equals with the cost."""
    dearness = 0.5 + steady(cost.log().clamp(min=-1000)) / 2048  # between 0 and 1 for any cost
    return 1 / (1 + violations + dearness)


def _shelf(violations: Tensor) -> Tensor:
    shared = OWN_SHELVES + (6 * (violations.clamp(min=OWN_SHELVES) / OWN_SHELVES).log2()).long()
    return torch.where(violations < OWN_SHELVES, violations, shared)
