"""What every method receives, and what it returns.

A method searches over *moves*: δ = (x′ − x) ÷ scale, a number a feature, with 0 for staying
put. For an unordered category, a move of s ≥ 1 means its s-th level among the training rows.
After the features comes a column for each action. A move is what the person does, and
`Problem.state` adds what follows, from actions, derived columns and knock-on effects alike.
`who` says to which applicant each move belongs, and broadcasts against the moves' rows.
"""

import math
from copy import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import torch
from torch import Tensor

from recourse_book.data.formulas import Formula
from recourse_book.metrics import TOLERANCE
from recourse_book.models.classifier import Classifier
from recourse_book.problem.check import check, is_allowed
from recourse_book.problem.cost import price
from recourse_book.problem.moves import (
    amounts_towards,
    knock_on,
    level_of,
    pull_back,
    to_amounts,
    to_moves,
)
from recourse_book.problem.plans import Plans
from recourse_book.problem.request import Request
from recourse_book.problem.rules import mend

if TYPE_CHECKING:  # the adapters are loaded only for a model that needs one
    from recourse_book.models.trees import Trees

# A search sees a copy of a user's model, whose logit differs from the model's own by rounding.
STAND_IN_ERROR = 1e-4
# A search keeps advice clear of the boundary by more than a model's own rounding error.
SAFETY = 1e-5
WILD = 4  # someone with this many ranges to move in holds a wild value, or may move to one
PROBE_TURNS = (6, 12, 60, 180)  # a move that fails at so many probes is spared the rest


@dataclass(frozen=True)
class Candidates:
    """A method's proposals. They need not be valid: `find_recourse` checks each one.

    Attributes:
        moves: A row a candidate.
        who: Its applicant.
        stage: Its stage, where the method has stages.
        trial: Its trial or restart.
        priority: Lower is better. Without it, the highest UPS wins, then the lowest cost.
        keep: How many distinct answers an applicant gets.
        window: The probabilities that the method accepts, beyond being favourable.
        max_violations: The most violations that it accepts.
        gaps: From a solver, by applicant: the relative distance from proof. 0 is proved.
        causes: By applicant: why there is no proof, or no advice, in a sentence.
    """

    moves: Tensor
    who: Tensor
    stage: Tensor | None = None
    trial: Tensor | None = None
    priority: Tensor | None = None
    keep: int = 1
    window: tuple[float, float] = (0.0, 1.0)
    max_violations: float = math.inf
    gaps: dict[int, float] = field(default_factory=dict)
    causes: dict[int, str] = field(default_factory=dict)


class Problem:
    """A batch of n applicants with d features and actions, as tensors.

    It answers a method's three questions: `cost`, `state` and `margin`.

    Attributes:
        model: The classifier.
        generator: The only source of randomness that a method may use.
        inputs: The applicants as the network reads them.
        low: (n, d). The most negative move allowed; 0 where a feature may not fall.
        high: (n, d). The most positive.
        gap: (n, d). The least size of a move: above 0 for an applicant outside the bounds.
        step: (n, d). The size of one whole step; 0 for a real number.
        rank: (n, d). A feature's place in the order, from 0; d outside it.
        weights: (n, d). What a move of size 1 costs.
        scale: (n, d). What a move of size 1 is, in the data's units.
        stretch: (n, d). The share of a feature's range that a move of size 1 is.
        max_changes: (n,). How many features may move.
        hair: (n, d). Sizes that differ by less than this are the same.
        least: (n,). A move smaller than this is no move.
        options: For a feature of which the model knows only some values, (n, any): its moves.
        has_order: Whether the applicants gave an order.
        has_effects: Whether anything follows from a move.
        continuous: Whether this is the paper's setting.
        confidence: The probability that advice must exceed: the model's cut-off, or more.
        threshold: The same as a logit, beneath any calibration.
    """

    def __init__(self, model: Classifier, request: Request, generator: torch.Generator) -> None:
        self.model = model
        self.request = request
        self.generator = generator
        schema, before, room, prices = request.schema, request.before, request.room, request.prices
        self.schema = schema
        self.n, self.d = before.shape
        self.has_order = prices.has_order
        self.has_effects = bool(request.effects.follows.any())
        self.continuous = room.continuous
        self.confidence = max(request.goal.confidence, model.cutoff)
        self.threshold = model.threshold(request.goal.confidence)
        if model.judge and model.underlying.logit:
            self.threshold += max(STAND_IN_ERROR, model.noise)

        self.inputs = torch.from_numpy(schema.to_inputs(before))
        self.rank = torch.from_numpy(prices.rank)
        self.weights = torch.from_numpy(prices.weights)
        self.scale = torch.from_numpy(prices.scale)
        self.stretch = torch.from_numpy(prices.scale / schema.scale)
        self.max_changes = torch.from_numpy(room.max_changes)
        self.unordered = torch.from_numpy(schema.unordered)
        self.step = torch.from_numpy(room.step / prices.scale)
        self.hair = torch.from_numpy(room.hair / prices.scale)
        self.least = self.hair.amin(dim=1)

        ends = ([room.lowest, room.highest] - before) / prices.scale
        self._own_level = torch.zeros_like(self.step)
        for j in schema.one_hots:
            ends[..., j] = [[0], [len(schema.features[j].trained_levels)]]
            self._own_level[:, j] = torch.from_numpy(level_of(before[:, j], schema.features[j]))
        first, last = torch.from_numpy(np.where(room.movable, ends, 0))
        self.low = first.clamp(max=0)
        self.high = last.clamp(min=0)
        self.gap = first.clamp(min=0) - last.clamp(max=0)
        self.options = {j: self._moves_to(j, values) for j, values in room.known_values.items()}
        self._has_traps = _has_traps(request)

    def _moves_to(self, j: int, values: np.ndarray) -> Tensor:
        """A column a value: the move that leads there, or 0 where that is not allowed."""
        room = self.request.room
        change = values - self.request.before[:, [j]]
        allowed = (room.lowest[:, [j]] <= values) & (values <= room.highest[:, [j]])
        steps = change / np.where(room.step[:, [j]] > 0, room.step[:, [j]], np.inf)
        allowed &= room.movable[:, [j]] & (change != 0) & np.isclose(steps, np.rint(steps), rtol=0)
        moves = change / self.request.prices.scale[:, [j]]
        if self.schema.unordered[j]:
            moves = level_of(values, self.schema.features[j])
        return torch.from_numpy(np.pad(np.where(allowed, moves, 0), [(0, 0), (1, 0)]))

    @property
    def trees(self) -> "Trees | None":
        """The model's trees, if it has any, with edges for the values that these moves allow."""
        return self.model.reading.trees(self.continuous) if self.model.reading else None

    @property
    def is_smooth(self) -> Tensor:
        """Whose moves fill a box of real numbers, with no step, hole, cap, rule or effect."""
        is_rough = (self.step > 0) | (self.gap > 0) | ((self.high - self.low) * self.stretch > WILD)
        is_rough[:, list(self.options)] = True
        is_rough = (is_rough & (self.low < self.high)).any(dim=1) | (self.max_changes < self.d)
        return ~(is_rough | self.is_tied.any(dim=1))

    @property
    def is_tied(self) -> Tensor:
        """(n, d). What moves other features, or is named by a rule. A slope misses its worth."""
        effects = self.request.effects
        tied = np.zeros((self.n, self.d), dtype=bool)
        tied[:, list(effects.tables)] = self.request.room.movable[:, list(effects.tables)]
        for equation in effects.equations:
            tied[:, equation.causes] |= equation.applies[:, None]
        for rule in self.request.room.rules:
            tied |= rule.binds[:, None] & rule.terms.any(axis=0)
        return torch.from_numpy(tied)

    def take(self, rows: Tensor) -> Self:
        """The problem of some of the applicants."""
        part = copy(self)
        part.n = len(rows)
        part.request = self.request.take(rows.numpy())
        for name, value in vars(self).items():
            if isinstance(value, Tensor) and value is not self.unordered:
                setattr(part, name, value[rows])
        part.options = {j: moves[rows] for j, moves in self.options.items()}
        return part

    def only(self, kept: Tensor) -> Self:
        """The problem in which only these features, (n, d), may move."""
        room = replace(self.request.room, movable=self.request.room.movable & kept.numpy())
        return type(self)(self.model, replace(self.request, room=room), self.generator)

    def everyone(self) -> Tensor:
        """`who` for moves shaped (n, any, d)."""
        return torch.arange(self.n)[:, None]

    def uniform(self, *shape: int) -> Tensor:
        """Seeded draws from [0, 1)."""
        return torch.rand(shape, generator=self.generator, dtype=torch.float32)

    def random_moves(self, who: Tensor, draws: Tensor | None = None) -> Tensor:
        """For each entry of `who`, a move drawn uniformly from all that is allowed."""
        low = torch.where(self.high > 0, self.low + self.gap, self.low)[who]
        high = torch.where(self.low < 0, self.high - self.gap, self.high)[who]
        draws = self.uniform(*low.shape) if draws is None else draws
        return torch.addcmul(low, draws.double(), high - low)

    def moves_towards(self, rows: np.ndarray, who: Tensor) -> Tensor:
        """The moves that lead to these rows of features, or for an action as near as it can."""
        amounts = amounts_towards(self.request, rows, who.numpy())
        return torch.from_numpy(to_moves(self.request, amounts, who.numpy()))

    def distances(self, i: int, rows: np.ndarray) -> np.ndarray:
        """How far each row of features lies from applicant `i`, at that applicant's prices."""
        table, prices = self.schema.table, self.request.prices
        own = np.s_[i, : len(table)]
        return (
            table.changes(self.request.before[own], rows, prices.scale[own]) @ prices.weights[own]
        )

    def sizes(self, moves: Tensor) -> Tensor:
        """The size of each move, where a new category counts 1."""
        if not self.schema.one_hots:
            return moves.abs()
        return torch.where(self.unordered, moves.sign(), moves.abs())

    def cost(self, moves: Tensor, who: Tensor) -> Tensor:
        """What each move costs its applicant."""
        return price(self.sizes(moves), self.weights[who])

    def snap(
        self, moves: Tensor, who: Tensor, allowed: Tensor | None = None, *, along: bool = True
    ) -> Tensor:
        """A nearby move that a person could make: whole steps, in bounds, and keeping the rules.

        To keep a rule, other features are taken `along` where they can be. Otherwise the changes
        that break it are held back.
        """
        low, high = self.low[who], self.high[who]
        if allowed is not None:
            low, high = low * allowed, high * allowed
        moves = to_grid(moves.double(), self.step[who]).clamp(low, high).contiguous()
        if self.request.room.rules:
            self._keep_rules(moves, who, low < high, along)
        if self.gap.any() or self.schema.one_hots or self.options:
            moves = self._out_of_holes(moves, who)
        return moves.masked_fill_(moves.abs() < self.least[who][..., None], 0)

    def _out_of_holes(self, moves: Tensor, who: Tensor) -> Tensor:
        """Not all between `low` and `high` is a move: mind the gap, one's own level and options."""
        if self.gap.any():
            gap = self.gap[who]
            short = moves.abs() < gap
            # Half way rounds up, or one step into a gap of two would come to nothing.
            goes_on = moves.abs() > gap / 2 - TOLERANCE
            moves = torch.where(short, moves.sign() * gap * goes_on, moves)
        moves = moves * (moves != self._own_level[who])
        for j, options in self.options.items():
            choices = options[who].expand(*moves.shape[:-1], -1)
            nearest = (choices - moves[..., j, None]).abs().argmin(dim=-1, keepdim=True)
            moves[..., j] = choices.gather(-1, nearest)[..., 0]
        return moves

    def _keep_rules(self, moves: Tensor, who: Tensor, free: Tensor, along: bool) -> None:
        """Mend, in place, the moves that break a rule."""
        request, room = self.request, self.request.room
        flat, owners = _flat(moves, who)
        after = self._ends(flat, owners)
        broken = np.flatnonzero(~self._keeps_rules(after, owners))
        if not len(broken):
            return
        after, owners = after[broken], owners[broken]
        amounts = to_amounts(request, flat[broken], owners)
        ends = np.nan_to_num([room.lowest, room.highest] - request.before)[:, owners]
        ends *= free.expand_as(moves).numpy()[np.unravel_index(broken, moves.shape[:-1])]
        for rule in room.rules * 2:  # twice, since to mend one may break another
            for k in reversed(range(len(rule.terms))):
                i = np.flatnonzero(~rule.is_kept(after, owners))
                if len(i):
                    excess = rule.excess(after[i], owners[i])[:, k]
                    step = room.step[owners[i]]
                    added = mend(rule.terms[k], excess, amounts[i], ends[:, i], step, along)
                    amounts[i] += added
                    after[i] += added
        flat[broken] = to_moves(request, amounts, owners)

    def _ends(self, moves: np.ndarray, who: np.ndarray) -> np.ndarray:
        """The final state of snapped moves. Mostly their effects just add, which is quicker."""
        if self.request.effects.need_settling:
            return Plans.of_moves(self.request, moves, who).after
        amounts = to_amounts(self.request, moves, who)
        if self.has_effects:
            amounts += knock_on(self.request, amounts, who)
        return self.request.before[who] + amounts

    def _keeps_rules(self, after: np.ndarray, who: np.ndarray) -> np.ndarray:
        return np.all([rule.is_kept(after, who) for rule in self.request.room.rules], axis=0)

    def plans(self, moves: Tensor, who: Tensor) -> Plans:
        """Moves as the user would receive them: a row each, rounded, in the data's units."""
        return Plans.of_moves(self.request, *_flat(moves, who))

    def allows(self, moves: Tensor, who: Tensor) -> Tensor:
        """Whether snapped moves keep what `snap` cannot always mend: cap, rules and codes."""
        ok = moves.count_nonzero(dim=-1) <= self.max_changes[who]
        if self._has_traps:
            ok &= torch.from_numpy(is_allowed(self.plans(moves, who))).view_as(ok)
        elif self.request.room.rules:
            rows, owners = _flat(moves, who)
            ok &= torch.from_numpy(self._keeps_rules(self._ends(rows, owners), owners)).view_as(ok)
        return ok

    def passes(self, moves: Tensor, who: Tensor) -> Tensor:
        """The one check, for a row a move: it asks the user's own model, after rounding."""
        return torch.from_numpy(check(self.model, self.plans(moves, who))[0])

    def effects(self, moves: Tensor, who: Tensor, *, rounded: bool = True) -> Tensor:
        """What follows from each move, in the data's units."""
        if rounded and self.request.effects.need_settling:
            plans = self.plans(moves, who)
            effects = plans.after - plans.acted
        else:
            rows, owners = _flat(moves, who)
            effects = knock_on(self.request, to_amounts(self.request, rows, owners), owners)
        return torch.from_numpy(effects).nan_to_num_().reshape(moves.shape)

    def state(self, moves: Tensor, who: Tensor, *, rounded: bool = True) -> Tensor:
        """Where each move and its effects leave the applicant, as the network's inputs."""
        effects = self.effects(moves, who, rounded=rounded) if self.has_effects else None
        return self.inputs[who] + self.lift(moves, who, effects)[..., : self.inputs.shape[1]]

    def margin(self, moves: Tensor, who: Tensor) -> Tensor:
        """The logit after each move, less the threshold. A positive margin is favourable.

        Under `leeway`, it is the least among the move and some allowed ones that go further.
        """
        margin = self._margin(moves, who)
        return self._with_leeway(margin, moves, who) if self.request.goal.leeway else margin

    def _margin(self, moves: Tensor, who: Tensor) -> Tensor:
        if self.model.logit is None:
            plans = self.plans(moves, who)
            after = plans.after
            if self.request.effects.equations:  # `allows` rules out what has no value
                after = np.where(np.isnan(after), plans.before, after)
            states = self.schema.features_of(after)
            logit = torch.tensor(self.model.quick_logit(states, self.continuous))
        else:
            with torch.no_grad():
                logit = self.model.logit(self.state(moves, who).flatten(0, -2))
        return logit.reshape(moves.shape[:-1]) - self.threshold

    def _with_leeway(self, margin: Tensor, moves: Tensor, who: Tensor) -> Tensor:
        goal = self.request.goal
        generator = torch.Generator().manual_seed(0)  # the same points for everybody
        shares = (2 * torch.rand(goal.probes, self.d, generator=generator) - 0.5).clamp(0, 1)
        shares[0] = 1  # the far corner
        shares[:, self.unordered] = shares[:, list(self.options)] = 0
        for some in shares.double().tensor_split(PROBE_TURNS):
            ok = margin > 0
            if not (ok.any() and len(some)):
                break
            near = moves[ok][:, None]
            own = who.expand_as(ok)[ok][:, None]
            step = self.step[own]
            extra = (goal.leeway * near.abs()).maximum(goal.extra_steps * step * (near != 0))
            size = to_grid(near.abs() + extra * some, step, 0)
            far = size.copysign(near).clamp(self.low[own], self.high[own])
            margins = self._margin(far, own)
            if not goal.extra_steps:  # a letter's reader knows nothing of the rules
                margins = margins.where(self.allows(far, own), torch.inf)
            margin[ok] = margin[ok].minimum(margins.amin(dim=1))
        return margin

    def margin_and_slope(self, moves: Tensor, who: Tensor) -> tuple[Tensor, Tensor]:
        """The margin, and its gradient in each feature but the unordered categories."""
        logit, gradient = self.logit_and_slope(self.state(moves, who, rounded=False))
        gradient = self.pull_back(gradient, moves, who)
        slope = torch.zeros_like(moves)
        slope[..., self.schema.quantities] = gradient[..., self.schema.slots].to(slope)
        return logit - self.threshold, slope * self.stretch[who]

    def logit_and_slope(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """The logit that `threshold` applies to, and its gradient in the network's inputs."""
        logit, slope = self.model.logit_and_slope(states.flatten(0, -2))
        return logit.reshape(states.shape[:-1]), slope.reshape(states.shape)

    def pull_back(self, gradient: Tensor, moves: Tensor, who: Tensor) -> Tensor:
        """From a gradient in the state after these moves, to one in their own `lift`."""
        if not self.has_effects:
            return gradient
        schema, request = self.schema, self.request
        rows, owners = _flat(moves, who)
        scale = schema.scale[schema.quantities]
        slope = np.pad(gradient.reshape(len(rows), -1), [(0, 0), (0, len(schema.actions))])
        worth = np.zeros(rows.shape)
        worth[:, schema.quantities] = slope[:, schema.slots] / scale
        worth = pull_back(request, worth, to_amounts(request, rows, owners), owners)
        slope[:, schema.slots] = worth[:, schema.quantities] * scale
        return torch.from_numpy(slope).view(*gradient.shape[:-1], -1)

    def lift(
        self, moves: Tensor, who: Tensor, effects: Tensor | np.ndarray | None = None
    ) -> Tensor:
        """Moves, and any `effects`, as shifts of the network's inputs, and then of the actions.

        A category is one-hot.
        """
        schema = self.schema
        moves = moves * self.stretch[who]
        effects = None if effects is None else torch.as_tensor(effects)
        if effects is not None:
            moves = moves + effects * ~self.unordered / torch.from_numpy(schema.scale)
        if schema.width == len(schema.quantities):
            return moves
        shifts = moves.new_zeros(*moves.shape[:-1], schema.width)
        shifts[..., schema.slots] = moves[..., schema.quantities]
        for j, block in schema.one_hots.items():
            if moves[..., j].any():
                shifts[..., block] = self._to_level(j, moves[..., j, None], who)
            if effects is not None and effects[..., j].any():
                shifts[..., block] += self._by_levels(j, effects[..., j, None], who)
        return shifts

    def _to_level(self, j: int, level: Tensor, who: Tensor) -> Tensor:
        """The shift of a category's one-hot block under a move of its own."""
        trained = list(self.schema.features[j].trained_levels)
        shift = -self.inputs[:, self.schema.one_hots[j]][who] * (level > 0)
        shift[..., trained] += level.ceil() == torch.arange(1, len(trained) + 1)
        return shift

    def _by_levels(self, j: int, effect: Tensor, who: Tensor) -> Tensor:
        """The same under an action, whose effect is a number of levels."""
        now = torch.from_numpy(self.request.before)[who, j, None]
        levels = torch.arange(len(self.schema.features[j].levels))
        return (now + effect == levels).int() - (now == levels).int()

    def lower(self, shifts: Tensor, who: Tensor) -> Tensor:
        """The inverse of `lift`. A mixed one-hot block becomes its largest level."""
        schema = self.schema
        if schema.width == len(schema.quantities):
            return shifts / self.stretch[who]
        moves = shifts.new_zeros(*shifts.shape[:-1], self.d)
        moves[..., schema.quantities] = shifts[..., schema.slots]
        for j in schema.one_hots:
            if self.high[:, j].any():
                moves[..., j] = self._largest_level(j, shifts, who)
        return moves / self.stretch[who]

    def _largest_level(self, j: int, shifts: Tensor, who: Tensor) -> Tensor:
        block = self.schema.one_hots[j]
        own = self.inputs[:, block][who]
        mixture = own + shifts[..., block]
        largest, level = mixture[..., list(self.schema.features[j].trained_levels)].max(dim=-1)
        return (level + 1) * (largest > (mixture * own).sum(dim=-1))


def _has_traps(request: Request) -> bool:
    """Whether a move that `snap` has been through can break more than the cap and the rules."""
    room, effects = request.room, request.effects
    if effects.follows[list(room.known_values)].any():
        return True
    if any(isinstance(equation.function, Formula) for equation in effects.equations):
        return True
    low, high = np.where(room.stuck | room.continuous, np.nan, room.reach(request.before, effects))
    codes = ((j, code) for j, f in enumerate(request.schema.features) for code in f.special_codes)
    return any(((low[:, j] <= code) & (code <= high[:, j])).any() for j, code in codes)


def _flat(moves: Tensor, who: Tensor) -> tuple[np.ndarray, np.ndarray]:
    rows = moves.detach().double().reshape(-1, moves.shape[-1])
    return rows.numpy(), who.expand(moves.shape[:-1]).flatten().numpy()


def to_grid(values: Tensor, step: Tensor, offset: float | Tensor = 0.5) -> Tensor:
    """Round to whole steps: down with offset 0, up with 1. A step of 0 leaves the value alone."""
    if not step.any():
        return values
    # The nudge keeps a value that is already on the grid there, whatever the offset.
    nudge = offset * (1 - 2e-7) + 1e-7
    return torch.where(step > 0, (values / step + nudge).floor_().mul_(step), values)
